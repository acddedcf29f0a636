/* Deleting from a table with no key.
 *
 * Such a row has no address in SQL, and only LIMIT can tell equal rows apart. A batch is therefore staged and
 * reduced to digests. One pass counts the table's rows for each digest, and one deletes them. Where the table
 * has more of a row than the batch, the surplus is put back, or if that is dearer, LIMIT does the job. */
#include "connector/mysql/target/inserter.h"
#include "connector/mysql/target/rows.h"
#include "connector/mysql/target/staging.h"

#define DIGESTS_TABLE MY_STATE_DATABASE ".digests"

enum { FEW_ROWS = 4, MAX_SURPLUS = 100, SAMPLED_ROWS = 64 };

typedef struct {
    MyTarget *target;
    const Table *table;
    GArray *fields;
    Rows rows;
    bool whole;
} Batch;

/* Rows of the batch that are equal */
typedef struct {
    int64_t first; /* The place of one of them */
    int64_t wanted, present;
} Group;

static bool leads_an_index(const Table *table, const MyField *field) {
    EACH (Index, index, table->indexes)
        if (index->method <= INDEX_HASH && index->parts->len &&
            ((IndexPart *)index->parts->pdata[0])->column == (int)field->place)
            return true;
    return false;
}

static bool is_comparable(const MyField *field) {
    return field->storage != FIELD_JSON && field->storage != FIELD_SPATIAL;
}

/* Whether the column is sure to equal the constant that it was stored from. */
static bool can_filter(const MyField *field) {
    bool odd_size =
        (field->storage == FIELD_FLOAT && field->size) || (field->storage == FIELD_YEAR && field->size == 2);
    return is_comparable(field) && !odd_size;
}

/* A number is compared as a reader would see it, and its angle tells -0 from 0. */
static void append_number_match(GString *sql, const MyField *field, Value value) {
    const char *name = field->column->name;
    MyField unlimited = *field;
    unlimited.size = 0;
    g_string_append(sql, " AND ");
    my_append_selection(sql, field, name);
    g_string_append_c(sql, '=');
    my_append_constant(sql, &unlimited, value);
    if (field->storage != FIELD_YEAR && value_to_double(value, 64) == 0)
        sql_append(sql, DIALECT_MYSQL, " AND ATAN2(%I,-1)=ATAN2(%s0e0,-1)", name,
                   value.data[0] == '-' ? "-" : "");
}

static bool append_exact_match(const Batch *batch, GString *sql, const MyField *field, Value value,
                               GError **error) {
    const char *name = field->column->name;
    MyStorage storage = field->storage;
    bool collated = storage == FIELD_TEXT || storage == FIELD_ENUM || storage == FIELD_SET;
    bool number = storage == FIELD_FLOAT || storage == FIELD_DOUBLE || storage == FIELD_YEAR;
    bool plain = value.size < 0 || (!collated && !number && is_comparable(field));
    if (plain || (can_filter(field) && value.size <= MY_LONGEST_KEY && leads_an_index(batch->table, field))) {
        sql_append(sql, DIALECT_MYSQL, " AND %I<=>", name);
        if (!my_append_value(batch->target, sql, field, value, batch->fields->len, error))
            return false;
    }
    if (!plain && number)
        append_number_match(sql, field, value);
    if (plain || number)
        return true;
    sql_append(sql, DIALECT_MYSQL,
               field->recoded ? " AND CAST(CONVERT(%I USING utf8mb4) AS BINARY)="
                              : " AND CAST(%I AS BINARY)=",
               name);
    g_string_append(sql, storage == FIELD_JSON ? "CAST(CAST(" : "");
    if (!my_append_value(batch->target, sql, field, value, batch->fields->len, error))
        return false;
    g_string_append(sql, storage == FIELD_JSON ? " AS JSON) AS BINARY)" : "");
    return true;
}

static bool delete_copies(const Batch *batch, const Value *row, int64_t copies, int64_t *found,
                          GError **error) {
    g_autoptr(GString) sql = g_string_new(NULL);
    sql_append(sql, DIALECT_MYSQL, "DELETE FROM %Q WHERE TRUE", batch->table->schema, batch->table->name);
    for (guint at = 0; at < batch->fields->len; at++) {
        const MyField *field = my_field(batch->fields, at);
        if (!append_exact_match(batch, sql, field, row[field->place], error))
            return false;
    }
    sql_append(sql, DIALECT_MYSQL, " LIMIT %D", copies);
    MyOutcome outcome;
    if (!my_write(batch->target, sql, 0, &outcome, error))
        return false;
    *found += outcome.affected;
    return true;
}

/* Each part has no comma and is short, whatever the value. */
static void append_digest(GString *sql, const GArray *fields, bool staged) {
    g_string_append(sql, "UNHEX(SHA2(CONCAT_WS(','");
    for (guint at = 0; at < fields->len; at++) {
        const MyField *field = my_field(fields, at);
        g_autofree char *name = staged ? my_staged_name(field) : g_strdup(field->column->name);
        g_string_append(sql, ",IFNULL(CONCAT(");
        if (field->large)
            sql_append(sql, DIALECT_MYSQL, is_comparable(field) ? "SHA2(%I,256)" : "SHA2(CONCAT(%I),256)",
                       name);
        else if (field->storage >= FIELD_TEXT)
            sql_append(sql, DIALECT_MYSQL, "HEX(%I)", name);
        else
            my_append_selection(sql, field, name);
        g_string_append(sql, "),'N')");
    }
    g_string_append(sql, "),256))");
}

static guint count_distinct(const Batch *batch, guint place) {
    size_t count = MIN(batch->rows.count, SAMPLED_ROWS), stride = batch->rows.count / count;
    guint distinct = 0;
    for (size_t i = 0; i < count; i++) {
        size_t j = 0;
        while (j < i &&
               !value_equal(batch->rows.rows[i * stride][place], batch->rows.rows[j * stride][place]))
            j++;
        distinct += j == i;
    }
    return distinct;
}

/* The most telling column, with a bonus for one that has an index. NULL if none will do. */
static const MyField *choose_filter_field(const Batch *batch) {
    const MyField *best = NULL;
    guint best_score = 0;
    for (guint at = 0; at < batch->fields->len; at++) {
        const MyField *field = my_field(batch->fields, at);
        bool indexed = leads_an_index(batch->table, field);
        if (!can_filter(field) || (field->large && !indexed))
            continue;
        guint score = count_distinct(batch, field->place) * (indexed ? SAMPLED_ROWS / 2 : 1);
        if (score > best_score) {
            best = field;
            best_score = score;
        }
    }
    return best;
}

/* A cheap condition that every wanted row meets, so that few digests are computed and an index may serve. */
static void append_filter(GString *sql, const Batch *batch) {
    const MyField *field = choose_filter_field(batch);
    size_t start = sql->len, limit = my_statement_limit(batch->target) / 2;
    if (!field)
        return;
    bool has_null = false, has_value = false;
    sql_append(sql, DIALECT_MYSQL, " AND (%I IN (", field->column->name);
    for (size_t i = 0; i < batch->rows.count; i++) {
        Value value = batch->rows.rows[i][field->place];
        has_null = has_null || value_is_null(value);
        if (value_is_null(value))
            continue;
        if (sql->len + 2 * (size_t)value.size > limit) {
            g_string_truncate(sql, start);
            return;
        }
        g_string_append(sql, has_value ? "," : "");
        my_append_constant(sql, field, value);
        has_value = true;
    }
    sql_append(sql, DIALECT_MYSQL, has_null ? "%s) OR %I IS NULL)" : "%s))", has_value ? "" : "NULL",
               field->column->name);
}

static bool make_digests(const Batch *batch, GError **error) {
    g_autoptr(GString) sql = g_string_new("INSERT INTO " DIGESTS_TABLE " SELECT ");
    append_digest(sql, batch->fields, true);
    g_string_append(sql, " AS digest, MIN(n), COUNT(*) FROM " MY_STAGING_TABLE " GROUP BY digest");
    MyOutcome outcome;
    return my_run(batch->target->connection, error,
                  "CREATE TEMPORARY TABLE " DIGESTS_TABLE " (_rowlift_digest binary(32) PRIMARY KEY, "
                  "_rowlift_first bigint, _rowlift_wanted bigint) ENGINE=InnoDB") &&
           my_write(batch->target, sql, 0, &outcome, error);
}

static GArray *count_groups(const Batch *batch, const GString *join, GError **error) {
    MyConnection *connection = batch->target->connection;
    g_autoptr(GString) sql = g_string_new("SELECT _rowlift_first, _rowlift_wanted, COUNT(*)");
    g_string_append_len(sql, join->str, (gssize)join->len);
    g_string_append_printf(sql, " GROUP BY 1, 2%s", my_session_fresh_read(batch->target));
    g_autoptr(MyResult) result = mysql_real_query(connection->handle, sql->str, sql->len)
                                     ? NULL
                                     : mysql_store_result(connection->handle);
    if (!result) {
        my_fail(connection, error);
        return NULL;
    }
    GArray *groups = g_array_new(FALSE, FALSE, sizeof(Group));
    for (MYSQL_ROW row; (row = mysql_fetch_row(result));) {
        Group group = {g_ascii_strtoll(row[0], NULL, 10), g_ascii_strtoll(row[1], NULL, 10),
                       g_ascii_strtoll(row[2], NULL, 10)};
        g_array_append_val(groups, group);
    }
    return groups;
}

/* Deals with the groups that are best left to LIMIT, and takes them out of the digests and of `groups`. */
static bool delete_limited(const Batch *batch, GArray *groups, int64_t *found, GError **error) {
    g_autoptr(GString) done = g_string_new(NULL);
    for (guint at = groups->len; at-- > 0;) {
        Group group = g_array_index(groups, Group, at);
        if (group.present - group.wanted <= (batch->whole ? MAX(MAX_SURPLUS, group.wanted) : 0))
            continue;
        if (!delete_copies(batch, batch->rows.rows[group.first], group.wanted, found, error))
            return false;
        sql_append(done, DIALECT_MYSQL, "%s%D", done->len ? "," : "", group.first);
        g_array_remove_index_fast(groups, at);
    }
    return !done->len || my_run(batch->target->connection, error,
                                "DELETE FROM " DIGESTS_TABLE " WHERE _rowlift_first IN (%s)", done->str);
}

static bool delete_groups(const Batch *batch, const GArray *groups, const GString *join, int64_t *found,
                          GError **error) {
    g_autoptr(GString) sql = g_string_new("DELETE t");
    g_string_append_len(sql, join->str, (gssize)join->len);
    MyOutcome outcome;
    if (!my_write(batch->target, sql, 0, &outcome, error))
        return false;
    g_autoptr(MyInserter) inserter = my_inserter_new(batch->target, batch->table, batch->fields, INSERT_MANY);
    for (guint at = 0; at < groups->len; at++) {
        Group group = g_array_index(groups, Group, at);
        for (int64_t copy = group.wanted; copy < group.present; copy++)
            if (!my_inserter_add(inserter, batch->rows.rows[group.first], error))
                return false;
    }
    int64_t restored;
    if (!my_inserter_finish(inserter, &restored, error))
        return false;
    *found += outcome.affected - restored;
    return true;
}

static bool delete_staged(const Batch *batch, int64_t *found, GError **error) {
    g_autoptr(GString) join = g_string_new(NULL);
    sql_append(join, DIALECT_MYSQL,
               " FROM %Q t STRAIGHT_JOIN " DIGESTS_TABLE " d WHERE _rowlift_digest=", batch->table->schema,
               batch->table->name);
    append_digest(join, batch->fields, false);
    append_filter(join, batch);
    g_autoptr(GArray) groups = make_digests(batch, error) ? count_groups(batch, join, error) : NULL;
    return groups && delete_limited(batch, groups, found, error) &&
           (!groups->len || delete_groups(batch, groups, join, found, error)) &&
           my_run(batch->target->connection, error, "DROP TEMPORARY TABLE " DIGESTS_TABLE) &&
           my_unstage(batch->target, error);
}

static bool delete_batch(MyTarget *target, const Table *table, Rows rows, int64_t *found, GError **error) {
    g_autoptr(GArray) written = my_written_fields(target, table, NULL);
    g_autoptr(GArray) fields = my_written_fields(target, table, rows.rows[0]);
    Batch batch = {target, table, fields, rows, fields->len == written->len};
    if (!fields->len)
        return delete_copies(&batch, NULL, (int64_t)rows.count, found, error);
    /* A comparison with a constant can't take a value that is larger than a packet. */
    bool staged = rows.count > FEW_ROWS;
    for (size_t i = 0; i < rows.count && !staged; i++)
        staged = my_row_size(fields, rows.rows[i]) > my_statement_limit(target);
    if (staged && !my_stage(target, table, fields, rows, &staged, error))
        return false;
    if (staged)
        return delete_staged(&batch, found, error);
    for (size_t i = 0; i < rows.count; i++)
        if (!delete_copies(&batch, rows.rows[i], 1, found, error))
            return false;
    return true;
}

static bool have_same_columns(const Table *table, const Value *a, const Value *b) {
    EACH (Column, column, table->columns)
        if (column->generated == GENERATED_NO &&
            value_is_absent(a[column_at]) != value_is_absent(b[column_at]))
            return false;
    return true;
}

bool my_delete_equal(MyTarget *target, const Table *table, Rows rows, int64_t *found, GError **error) {
    *found = 0;
    for (size_t start = 0, end; start < rows.count; start = end) {
        end = start + 1;
        while (end < rows.count && have_same_columns(table, rows.rows[start], rows.rows[end]))
            end++;
        if (!delete_batch(target, table, (Rows){rows.rows + start, end - start}, found, error))
            return false;
    }
    return true;
}
