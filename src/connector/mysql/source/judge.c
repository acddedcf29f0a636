#include "connector/mysql/source/judge.h"

#include "connector/mysql/filter.h"
#include "connector/mysql/schema/text.h"

struct MyJudge {
    MyTables *tables;
    MyWriters *writers;
    TableFilter filter;
    const MyWitness *witness;
    GHashTable *strangers; /* The names that my_judge_stranger has seen */
    GString *key;
};

/* The judging of one statement. */
typedef struct {
    MyJudge *judge;
    const MyStatement *statement;
    MyTransaction *transaction;
    char *quoted;
} Trial;

MyJudge *my_judge_new(MyTables *tables) {
    MyJudge *judge = g_new(MyJudge, 1);
    *judge = (MyJudge){tables, my_writers_new(), .strangers = string_set_new(), .key = g_string_new(NULL)};
    EACH (Object, object, my_tables_catalog(tables)->objects)
        if (object->schema)
            my_writers_add(judge->writers, object->schema, object->table ? object->table : object->name,
                           !object->table);
    return judge;
}

void my_judge_free(MyJudge *judge) {
    my_writers_free(judge->writers);
    g_hash_table_unref(judge->strangers);
    g_string_free(judge->key, TRUE);
    g_free(judge);
}

void my_judge_set_filter(MyJudge *judge, TableFilter filter) {
    judge->filter = filter;
}

void my_judge_set_witness(MyJudge *judge, const MyWitness *witness) {
    judge->witness = witness;
}

bool my_judge_is_witnessed(const MyJudge *judge) {
    return judge->witness != NULL;
}

MyWriters *my_judge_writers(MyJudge *judge) {
    return judge->writers;
}

static bool has_schema(const MyJudge *judge, const char *schema) {
    const char *own = my_tables_catalog(judge->tables)->default_schema;
    g_autofree char *folded = my_tables_fold(judge->tables, schema);
    return (own && my_tables_same_name(judge->tables, own, schema)) ||
           my_filter_adds_schema(judge->filter, schema) || my_filter_adds_schema(judge->filter, folded);
}

static bool is_wanted(const MyJudge *judge, const char *schema, const char *name) {
    if (!judge->filter.takes || !has_schema(judge, schema))
        return false;
    g_autofree char *folded_schema = my_tables_fold(judge->tables, schema);
    g_autofree char *folded_name = my_tables_fold(judge->tables, name);
    return my_filter_takes(judge->filter, schema, name) ||
           my_filter_takes(judge->filter, folded_schema, folded_name);
}

/* Whether anything in the catalog may have that name. */
static bool is_known(const MyJudge *judge, const char *schema, const char *name) {
    const Catalog *catalog = my_tables_catalog(judge->tables);
    if (!has_schema(judge, schema))
        return false;
    EACH (Table, table, catalog->tables)
        if (my_tables_same_name(judge->tables, table->name, name))
            return true;
    EACH (Object, object, catalog->objects)
        if (my_tables_same_name(judge->tables, object->name, name))
            return true;
    EACH (Sequence, sequence, catalog->sequences)
        if (my_tables_same_name(judge->tables, sequence->name, name))
            return true;
    return false;
}

static void report(Trial *trial, const MyDeed *deed, const Table *table) {
    bool is_loss = deed->kind == DEED_WRITE || deed->kind == DEED_REPAIR;
    if (!trial->quoted)
        trial->quoted = my_statement_quote(trial->statement);
    g_autofree char *text =
        g_strconcat(deed->is_dml ? "logged as a statement, not as rows (set binlog_format = ROW): " : "",
                    trial->quoted, NULL);
    my_transaction_note(trial->transaction, is_loss ? EVENT_LOSS : EVENT_DDL, table, text);
}

static void judge_wholesale(Trial *trial, const MyDeed *deed) {
    const MyTables *tables = trial->judge->tables;
    EACH (Table, table, my_tables_catalog(tables)->tables)
        if (!table->unlogged && (!deed->schema || my_tables_same_name(tables, table->schema, deed->schema)))
            report(trial, deed, table);
    if (deed->schema && has_schema(trial->judge, deed->schema))
        report(trial, deed, NULL);
}

static const Table *find(const Trial *trial, const char *schema, const char *name) {
    return name ? my_tables_find(trial->judge->tables, value_of(schema), value_of(name)) : NULL;
}

static void judge_arrival(Trial *trial, const MyDeed *deed, const char *schema, const char *name) {
    const Table *table = find(trial, schema, name);
    if (table ? deed->kind != DEED_ENSURE : is_wanted(trial->judge, schema, name))
        report(trial, deed, table);
}

static bool judge_deed(Trial *trial, const MyDeed *deed, GError **error) {
    const Table *table = find(trial, deed->schema, deed->name);
    if (deed->kind == DEED_OBJECT) {
        if (has_schema(trial->judge, deed->schema))
            report(trial, deed, NULL);
    } else if (!deed->name) {
        judge_wholesale(trial, deed);
    } else if (deed->kind == DEED_TRUNCATE) {
        return !table || my_transaction_add(trial->transaction, table,
                                            (MyRowsHeader){.kind = CHANGE_TRUNCATE}, cursor_on("", 0), error);
    } else if (deed->kind == DEED_WRITE || deed->kind == DEED_REPAIR) {
        if (table && (deed->kind == DEED_WRITE || !my_table_is_transactional(table)))
            report(trial, deed, table);
    } else if (deed->kind == DEED_CREATE || deed->kind == DEED_ENSURE) {
        judge_arrival(trial, deed, deed->schema, deed->name);
    } else if (table || is_known(trial->judge, deed->schema, deed->name)) {
        report(trial, deed, deed->kind == DEED_TRIGGER ? NULL : table);
    }
    if (deed->kind == DEED_RENAME)
        judge_arrival(trial, deed, deed->new_schema, deed->new_name);
    return true;
}

bool my_judge_statement(MyJudge *judge, const MyStatement *statement, MyTransaction *transaction,
                        GError **error) {
    g_autoptr(GPtrArray) deeds = my_statement_read(statement, judge->writers);
    while (judge->witness && deeds->len)
        judge->witness->deed(judge->witness->context, my_tables_point(judge->tables),
                             g_ptr_array_steal_index(deeds, 0));
    Trial trial = {judge, statement, transaction};
    bool judged = true;
    EACH (MyDeed, deed, deeds)
        judged = judged && judge_deed(&trial, deed, error);
    g_free(trial.quoted);
    return judged;
}

/* A table that the user may not read is never in the catalog, however often that is revised. */
static bool may_lack_tables(const Catalog *catalog) {
    EACH (Remark, remark, catalog->remarks)
        if (remark->level == REMARK_LEFT_BEHIND && word_listed("table tables sequence", remark->kind))
            return true;
    return false;
}

void my_judge_stranger(MyJudge *judge, Value schema, Value name, MyTransaction *transaction) {
    enum { MOST_REMEMBERED = 100000 };
    if (judge->witness || !my_tables_are_current(judge->tables))
        return;
    GString *key = g_string_append_len(g_string_truncate(judge->key, 0), schema.data, schema.size);
    g_string_append_len(g_string_append_c(key, '.'), name.data, name.size);
    if (g_hash_table_contains(judge->strangers, key->str))
        return;
    if (g_hash_table_size(judge->strangers) == MOST_REMEMBERED)
        g_hash_table_remove_all(judge->strangers);
    g_hash_table_add(judge->strangers, g_strdup(key->str));
    g_autofree char *database = g_strndup(key->str, (size_t)schema.size);
    const char *table = key->str + schema.size + 1;
    if (g_utf8_validate(key->str, (gssize)key->len, NULL) && is_wanted(judge, database, table) &&
        !is_known(judge, database, table) && !may_lack_tables(my_tables_catalog(judge->tables))) {
        g_autofree char *text = g_strdup_printf("the log has rows of a new table, %s", key->str);
        my_transaction_note(transaction, EVENT_DDL, NULL, text);
    }
}
