/* Rows that are found by the values of some columns. */
#include "connector/mysql/select.h"
#include "connector/mysql/target/inserter.h"
#include "connector/mysql/target/rows.h"
#include "connector/mysql/target/staging.h"

#include <stdlib.h>

enum {
    FEW_TO_INSERT = 100,
    FEW_TO_UPDATE = 20,
    /* From 1,000 values on, MariaDB turns a list into a subquery, and may then scan the table. */
    MAX_LISTED_VALUES = 999,
};

typedef struct {
    int64_t rank;
    const Value *row;
} RankedRow;

static int compare_ranks(const void *a, const void *b) {
    int64_t first = ((const RankedRow *)a)->rank, second = ((const RankedRow *)b)->rank;
    return (first > second) - (first < second);
}

/* Near the key's order, so that InnoDB visits each page once. It matters to speed alone. */
static int64_t rank_of(Value value, bool is_integer) {
    uint64_t rank = 0;
    if (!is_integer) {
        for (int64_t i = 0; i < 7; i++)
            rank = rank << 8 | (i < value.size ? (guchar)value.data[i] : 0);
        return (int64_t)rank;
    }
    bool negative = value.size > 0 && value.data[0] == '-';
    for (int64_t i = negative; i < value.size; i++)
        rank = rank * 10 + (guchar)value.data[i] - '0';
    return (int64_t)(negative ? -rank : rank);
}

static const Value **sort_by_key(const Table *table, Rows rows) {
    guint place = table_key_column(table, 0);
    bool is_integer = table_column(table, place)->type.kind == TYPE_INTEGER;
    g_autofree RankedRow *ranked = g_new(RankedRow, rows.count);
    for (size_t i = 0; i < rows.count; i++)
        ranked[i] = (RankedRow){rank_of(rows.rows[i][place], is_integer), rows.rows[i]};
    qsort(ranked, rows.count, sizeof *ranked, compare_ranks);
    const Value **sorted = g_new(const Value *, rows.count);
    for (size_t i = 0; i < rows.count; i++)
        sorted[i] = ranked[i].row;
    return sorted;
}

bool my_insert_rows(MyTarget *target, const Table *table, Rows rows, GError **error) {
    g_autoptr(GArray) fields = my_written_fields(target, table, NULL);
    g_autofree const Value **sorted = table->key->len ? sort_by_key(table, rows) : NULL;
    int64_t added;
    return my_insert(target, table, fields, rows.count <= FEW_TO_INSERT ? INSERT_FEW : INSERT_MANY,
                     sorted ? (Rows){sorted, rows.count} : rows, &added, error);
}

static void append_match(GString *sql, const GArray *fields, const Value *row) {
    for (guint at = 0; at < fields->len; at++) {
        const MyField *field = my_field(fields, at);
        sql_append(sql, DIALECT_MYSQL, "%s%I=", at ? " AND " : "", field->column->name);
        my_append_constant(sql, field, row[field->place]);
    }
}

/* Appends a WHERE clause for as many of the rows as suit one statement, and takes them off `rows`. */
static void append_some_matches(const MyTarget *target, GString *sql, const GArray *fields, Rows *rows) {
    const MyField *only = fields->len == 1 ? my_field(fields, 0) : NULL;
    sql_append(sql, DIALECT_MYSQL, only ? " WHERE %I IN (" : " WHERE (", only ? only->column->name : NULL);
    size_t taken = 0, most = MIN(rows->count, MAX(MAX_LISTED_VALUES / fields->len, 1));
    for (; taken < most && (!taken || sql->len < my_statement_goal(target)); taken++) {
        g_string_append(sql, !taken ? "" : only ? "," : " OR ");
        if (only)
            my_append_constant(sql, only, rows->rows[taken][only->place]);
        else
            append_match(sql, fields, rows->rows[taken]);
    }
    g_string_append_c(sql, ')');
    *rows = (Rows){rows->rows + taken, rows->count - taken};
}

bool my_delete_by_key(MyTarget *target, const Table *table, Rows rows, int64_t *found, GError **error) {
    g_autoptr(GArray) key = my_fields_at(target->connection, table, table->key);
    g_autofree const Value **sorted = sort_by_key(table, rows);
    g_autoptr(GString) sql = g_string_new(NULL);
    *found = 0;
    for (Rows rest = {sorted, rows.count}; rest.count;) {
        g_string_truncate(sql, 0);
        sql_append(sql, DIALECT_MYSQL, "DELETE FROM %Q", table->schema, table->name);
        append_some_matches(target, sql, key, &rest);
        MyOutcome outcome;
        if (!my_write(target, sql, 0, &outcome, error))
            return false;
        *found += outcome.affected;
    }
    return true;
}

bool my_find_rows(MyTarget *target, const Table *table, const GArray *columns, Rows rows, RowSink sink,
                  void *context, GError **error) {
    g_autoptr(GArray) fields = my_fields_at(target->connection, table, columns);
    g_autoptr(GString) clauses = g_string_new(NULL);
    for (int64_t count = 0; rows.count; g_string_truncate(clauses, 0)) {
        if (fields->len)
            append_some_matches(target, clauses, fields, &rows);
        else
            rows.count = 0;
        g_string_append(clauses, my_session_fresh_read(target));
        if (!my_select(target->connection, table, NULL, clauses, sink, context, &count, error))
            return false;
    }
    return true;
}

typedef struct {
    MyTarget *target;
    const Table *table;
    Rows rows;
    GArray *key;
    GArray *changed;
    GString *kept; /* Assignments that stop ON UPDATE CURRENT_TIMESTAMP in absent columns */
} Update;

/* An upsert is the cheapest update, but it takes any unique index's duplicate for the row to change. */
static bool key_is_only_unique_index(const Table *table) {
    guint count = 0;
    EACH (Index, index, table->indexes) {
        if (!index->unique && !index->primary)
            continue;
        if (index->parts->len != table->key->len)
            return false;
        EACH (IndexPart, part, index->parts)
            if (part->column < 0 || part->prefix || !my_is_key_column(table, (guint)part->column))
                return false;
        count++;
    }
    return count > 0;
}

static bool update_one(const Update *update, const Value *row, GString *sql, int64_t *found, GError **error) {
    const Table *table = update->table;
    if (!my_check_row(table, update->changed, row, error))
        return false;
    g_string_truncate(sql, 0);
    sql_append(sql, DIALECT_MYSQL, "UPDATE %Q t SET ", table->schema, table->name);
    int64_t blanks = 0;
    for (guint at = 0; at < update->changed->len; at++) {
        const MyField *field = my_field(update->changed, at);
        blanks += my_is_blank(field, row[field->place]);
        sql_append(sql, DIALECT_MYSQL, "%s%I=", at ? "," : "", field->column->name);
        if (!my_append_value(update->target, sql, field, row[field->place], update->changed->len, error))
            return false;
    }
    sql_append(sql, DIALECT_MYSQL, "%s WHERE ", update->kept->str);
    append_match(sql, update->key, row);
    MyOutcome outcome;
    if (!my_write(update->target, sql, blanks, &outcome, error))
        return false;
    *found += MAX(outcome.reported[0], 0);
    return true;
}

static void append_staged_pairs(GString *sql, const GArray *fields, const char *separator) {
    for (guint at = 0; at < fields->len; at++) {
        g_autofree char *staged = my_staged_name(my_field(fields, at));
        sql_append(sql, DIALECT_MYSQL, "%st.%I=s.%I", at ? separator : "", my_field(fields, at)->column->name,
                   staged);
    }
}

static bool update_from_staged(const Update *update, int64_t *found, GError **error) {
    g_autoptr(GString) sql = g_string_new(NULL);
    sql_append(sql, DIALECT_MYSQL, "UPDATE " MY_STAGING_TABLE " s STRAIGHT_JOIN %Q t ON ",
               update->table->schema, update->table->name);
    append_staged_pairs(sql, update->key, " AND ");
    g_string_append(sql, " SET ");
    append_staged_pairs(sql, update->changed, ",");
    g_string_append(sql, update->kept->str);
    MyOutcome outcome = {0};
    bool updated = my_write(update->target, sql, 0, &outcome, error);
    *found = MAX(outcome.reported[0], 0);
    return my_unstage(update->target, error) && updated;
}

static bool update_in_place(const Update *update, bool worth_staging, int64_t *found, GError **error) {
    g_autoptr(GArray) fields = g_array_copy(update->key);
    g_array_append_vals(fields, update->changed->data, update->changed->len);
    bool staged = false;
    if (worth_staging && !my_stage(update->target, update->table, fields, update->rows, &staged, error))
        return false;
    if (staged)
        return update_from_staged(update, found, error);
    g_autoptr(GString) sql = g_string_new(NULL);
    for (size_t i = 0; i < update->rows.count; i++)
        if (!update_one(update, update->rows.rows[i], sql, found, error))
            return false;
    return true;
}

/* Only LOAD DATA, and so only staging, takes a value that is larger than a packet. */
static bool has_oversized_row(const Update *update) {
    for (size_t i = 0; i < update->rows.count; i++)
        if (my_row_size(update->changed, update->rows.rows[i]) >
            (size_t)update->target->connection->max_packet)
            return true;
    return false;
}

/* Both the upsert and the join copy each value from one column to another. */
static bool can_be_copied(const Update *update) {
    for (guint at = 0; at < update->changed->len; at++) {
        const MyField *field = my_field(update->changed, at);
        for (size_t i = 0; field->size && field->storage <= FIELD_YEAR && i < update->rows.count; i++)
            if (my_field_refuses_copy(field, update->rows.rows[i][field->place]))
                return false;
    }
    return true;
}

bool my_update_rows(MyTarget *target, const Table *table, Rows rows, bool must_exist, int64_t *found,
                    GError **error) {
    g_autoptr(GArray) key = my_fields_at(target->connection, table, table->key);
    g_autoptr(GArray) written = my_written_fields(target, table, NULL);
    g_autoptr(GArray) changed = my_fields_new();
    g_autoptr(GString) kept = g_string_new(NULL);
    bool whole = true;
    for (guint at = 0; at < written->len; at++) {
        const MyField *field = my_field(written, at);
        bool absent = value_is_absent(rows.rows[0][field->place]);
        bool stays = absent || my_is_key_column(table, field->place);
        whole = whole && !absent;
        if (!stays)
            g_array_append_val(changed, *field);
        else if (field->storage == FIELD_DATE && (absent || field->column->on_update_now))
            sql_append(kept, DIALECT_MYSQL, ",t.%I=t.%I", field->column->name, field->column->name);
        whole = whole && !(stays && field->column->on_update_now);
    }
    /* If all that is present besides the key is generated, setting the key counts the rows. */
    bool counts_only = !changed->len;
    if (counts_only)
        g_array_append_val(changed, *my_field(key, 0));
    g_autofree const Value **sorted = sort_by_key(table, rows);
    Update update = {target, table, {sorted, rows.count}, key, changed, kept};
    *found = 0;
    if (counts_only || !can_be_copied(&update))
        return update_in_place(&update, false, found, error);
    bool oversized = has_oversized_row(&update);
    if (!must_exist || !whole || oversized || rows.count == 1 || !key_is_only_unique_index(table))
        return update_in_place(&update, oversized || rows.count > FEW_TO_UPDATE, found, error);
    int64_t added;
    if (!my_insert(target, table, written, INSERT_UPSERT, update.rows, &added, error))
        return false;
    *found = (int64_t)rows.count - added;
    return true;
}
