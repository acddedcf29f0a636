/* In doubt a statement counts as a change: stopping the task for nothing is better than missing one. */
#include "connector/mysql/source/statement.h"

#include "base/log.h"

enum { MOST_QUOTED_BYTES = 400 };

struct MyJudge {
    MyTables *tables;
    GHashTable *indirect; /* A set of folded "schema.name" */
};

/* The judging of one statement. */
typedef struct {
    MyJudge *judge;
    const MyStatement *statement;
    MyTransaction *transaction;
    Lexer lexer;
    bool writes_rows;
    char *schema, *name; /* The name that was read last */
} Reading;

static char *indirect_key(const char *schema, const char *name) {
    g_autofree char *joined = g_strconcat(schema, ".", name, NULL);
    g_autofree char *valid = g_utf8_make_valid(joined, -1);
    return g_utf8_casefold(valid, -1);
}

void my_judge_add_indirect(MyJudge *judge, const char *schema, const char *name) {
    g_hash_table_add(judge->indirect, indirect_key(schema, name));
}

MyJudge *my_judge_new(MyTables *tables) {
    MyJudge *judge = g_new(MyJudge, 1);
    *judge = (MyJudge){tables, g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
    EACH (Object, object, my_tables_catalog(tables)->objects)
        if (object->schema)
            my_judge_add_indirect(judge, object->schema, object->table ? object->table : object->name);
    return judge;
}

void my_judge_free(MyJudge *judge) {
    g_hash_table_unref(judge->indirect);
    g_free(judge);
}

static void accuse(const Reading *reading, const Table *table) {
    if (!table)
        return;
    Value text = reading->statement->text;
    g_autofree char *start = printable(text.data, MIN(text.size, MOST_QUOTED_BYTES));
    g_autofree char *message = g_strconcat(
        reading->writes_rows ? "logged as a statement, not as rows (set binlog_format = ROW): " : "", start,
        text.size > MOST_QUOTED_BYTES ? "..." : "", NULL);
    my_transaction_add_ddl(reading->transaction, table, message);
}

/* `schema` is NULL for every one. */
static void accuse_all(const Reading *reading, const char *schema) {
    const MyTables *tables = reading->judge->tables;
    EACH (Table, table, my_tables_catalog(tables)->tables)
        if (!table->unlogged && (!schema || my_tables_same_name(tables, table->schema, schema)))
            accuse(reading, table);
}

static void convert_name(const Reading *reading, char **name) {
    if (!*name || !reading->statement->encoding || g_str_is_ascii(*name))
        return;
    char *converted = g_convert(*name, -1, "UTF-8", reading->statement->encoding, NULL, NULL, NULL);
    if (!converted) {
        accuse_all(reading, NULL);
        return;
    }
    g_free(*name);
    *name = converted;
}

static bool read_name(Reading *reading) {
    g_clear_pointer(&reading->schema, g_free);
    g_clear_pointer(&reading->name, g_free);
    lexer_accept(&reading->lexer, ".");
    if (!lexer_accept_qualified(&reading->lexer, &reading->schema, &reading->name))
        return false;
    convert_name(reading, &reading->schema);
    convert_name(reading, &reading->name);
    if (!reading->schema)
        reading->schema = g_strdup(reading->statement->database);
    return true;
}

static const Table *named_table(const Reading *reading) {
    return my_tables_find(reading->judge->tables, value_of(reading->schema), value_of(reading->name));
}

static bool named_is_indirect(const Reading *reading) {
    g_autofree char *key = indirect_key(reading->schema, reading->name);
    return g_hash_table_contains(reading->judge->indirect, key);
}

/* Reads a name that the grammar demands. */
static bool expect_name(Reading *reading) {
    bool found = read_name(reading);
    if (!found)
        accuse_all(reading, NULL);
    return found;
}

static const Table *expect_table(Reading *reading) {
    return expect_name(reading) ? named_table(reading) : NULL;
}

static bool at_end(const Lexer *lexer) {
    return lexer->token.kind == TOKEN_END || lexer->token.kind == TOKEN_UNCLOSED;
}

/* Moves to the next of the listed keywords that is outside parentheses. */
static bool skip_to(Lexer *lexer, const char *list) {
    while (!at_end(lexer) && !lexer_at_any(lexer, list))
        lexer_skip(lexer);
    return !at_end(lexer);
}

static bool skip_past(Lexer *lexer, const char *list) {
    bool found = skip_to(lexer, list);
    lexer_next(lexer);
    return found;
}

static void skip_any(Lexer *lexer, const char *list) {
    while (lexer_at_any(lexer, list))
        lexer_next(lexer);
}

static bool accept_condition(Lexer *lexer) {
    return lexer_accept(lexer, "IF NOT EXISTS") || lexer_accept(lexer, "IF EXISTS");
}

/* Goes through the rest of a statement that writes rows. Up to `written_until`, names may be written to. */
static void judge_names(Reading *reading, const char *written_until) {
    reading->writes_rows = true;
    for (const char *token; !at_end(&reading->lexer) && (token = reading->lexer.token.start);) {
        if (written_until && token >= written_until)
            written_until = NULL;
        if (!read_name(reading)) {
            if (reading->lexer.token.start == token)
                lexer_next(&reading->lexer);
            continue;
        }
        if (written_until)
            accuse(reading, named_table(reading));
        if (named_is_indirect(reading) && (written_until || !named_table(reading))) {
            accuse_all(reading, NULL);
            return;
        }
    }
}

/* UPDATE and DELETE name their tables before a keyword. */
static void judge_names_before(Reading *reading, const char *keyword) {
    Lexer ahead = reading->lexer;
    judge_names(reading, skip_to(&ahead, keyword) ? ahead.token.start : ahead.end);
}

static void judge_insert(Reading *reading) {
    skip_any(&reading->lexer, "LOW_PRIORITY DELAYED HIGH_PRIORITY IGNORE INTO TABLE");
    judge_names(reading, reading->lexer.token.start + 1);
}

static bool changes_nothing(Lexer lexer) {
    static const char *const harmless[] = {"DISABLE KEYS", "ENABLE KEYS", "FORCE"};
    if (lexer_at_any(&lexer, "ANALYZE CHECK OPTIMIZE REBUILD")) {
        lexer_next(&lexer);
        return lexer_at(&lexer, "PARTITION");
    }
    for (size_t i = 0; i < G_N_ELEMENTS(harmless); i++)
        if (lexer_accept(&lexer, harmless[i]))
            return at_end(&lexer);
    return false;
}

/* A table keeps its triggers under a new name. */
static void judge_new_name(Reading *reading, bool was_indirect) {
    if (!expect_name(reading))
        return;
    accuse(reading, named_table(reading));
    if (was_indirect)
        my_judge_add_indirect(reading->judge, reading->schema, reading->name);
}

static void judge_alter_table(Reading *reading) {
    Lexer *lexer = &reading->lexer;
    accept_condition(lexer);
    if (!expect_name(reading) || changes_nothing(*lexer))
        return;
    accuse(reading, named_table(reading));
    bool indirect = named_is_indirect(reading);
    /* A partition can be exchanged with, or made from, another table. */
    while (skip_past(lexer, "TABLE RENAME")) {
        skip_any(lexer, "TO AS =");
        if (!lexer_at_any(lexer, "COLUMN INDEX KEY"))
            judge_new_name(reading, indirect);
    }
}

static void judge_create_table(Reading *reading, bool temporary) {
    bool conditional = accept_condition(&reading->lexer);
    const Table *table = expect_table(reading);
    if (!temporary && !conditional)
        accuse(reading, table);
    /* Its SELECT is in the log only in statement format, and may call a function that writes. */
    for (Lexer *lexer = &reading->lexer; !at_end(lexer); lexer_next(lexer))
        if (lexer_at(lexer, "SELECT"))
            judge_names(reading, NULL);
}

static void judge_table_list(Reading *reading, bool only_without_transactions) {
    accept_condition(&reading->lexer);
    do {
        const Table *table = expect_table(reading);
        if (table && !(only_without_transactions && my_table_is_transactional(table)))
            accuse(reading, table);
    } while (skip_past(&reading->lexer, ","));
}

static void judge_rename(Reading *reading) {
    accept_condition(&reading->lexer);
    while (expect_name(reading)) {
        accuse(reading, named_table(reading));
        skip_past(&reading->lexer, "TO");
        judge_new_name(reading, named_is_indirect(reading));
        if (!lexer_accept(&reading->lexer, ","))
            return;
    }
}

static void judge_trigger(Reading *reading, bool dropped) {
    accept_condition(&reading->lexer);
    if (!expect_name(reading) || g_str_has_prefix(reading->name, MY_FENCE_PREFIX))
        return;
    MyTables *tables = reading->judge->tables;
    if (dropped) {
        EACH (Object, object, my_tables_catalog(tables)->objects)
            if (object->table && g_str_equal(object->kind, "trigger") &&
                my_tables_same_name(tables, object->name, reading->name))
                accuse(reading, my_tables_find(tables, value_of(reading->schema), value_of(object->table)));
        return;
    }
    g_autofree char *schema = g_strdup(reading->schema);
    skip_past(&reading->lexer, "ON");
    if (!expect_name(reading))
        return;
    accuse(reading, my_tables_find(tables, value_of(schema), value_of(reading->name)));
    accuse(reading, named_table(reading));
    my_judge_add_indirect(reading->judge, schema, reading->name);
    my_judge_add_indirect(reading->judge, reading->schema, reading->name);
}

/* CREATE, ALTER or DROP, with the lexer past that word. */
static void judge_definition(Reading *reading, bool creates, bool drops) {
    static const char kinds[] =
        "TABLE TABLES INDEX DATABASE SCHEMA TRIGGER VIEW FUNCTION PROCEDURE PACKAGE EVENT "
        "USER ROLE SEQUENCE SERVER TABLESPACE LOGFILE INSTANCE RESOURCE REFERENCE LIBRARY";
    Lexer *lexer = &reading->lexer;
    bool replaces = lexer_accept(lexer, "OR REPLACE"), temporary = lexer_accept(lexer, "TEMPORARY");
    if (!skip_to(lexer, kinds)) {
        accuse_all(reading, NULL);
    } else if (lexer_accept(lexer, "TABLE") || lexer_accept(lexer, "TABLES")) {
        if (creates)
            judge_create_table(reading, temporary);
        else if (!drops)
            judge_alter_table(reading);
        else if (!temporary)
            judge_table_list(reading, false);
    } else if (lexer_accept(lexer, "INDEX")) {
        skip_past(lexer, "ON");
        accuse(reading, expect_table(reading));
    } else if (lexer_accept(lexer, "DATABASE") || lexer_accept(lexer, "SCHEMA")) {
        accept_condition(lexer);
        if ((drops || replaces) && expect_name(reading))
            accuse_all(reading, reading->name);
    } else if (lexer_accept(lexer, "TRIGGER")) {
        judge_trigger(reading, drops);
    } else if (creates && (lexer_accept(lexer, "VIEW") || lexer_accept(lexer, "FUNCTION") ||
                           lexer_accept(lexer, "PACKAGE"))) {
        accept_condition(lexer);
        if (read_name(reading))
            my_judge_add_indirect(reading->judge, reading->schema, reading->name);
    }
}

static bool judge_truncate(Reading *reading, GError **error) {
    lexer_accept(&reading->lexer, "TABLE");
    const Table *table = expect_table(reading);
    if (table && !reading->statement->doubtful)
        return my_transaction_add(reading->transaction, table, (MyRowsHeader){.kind = CHANGE_TRUNCATE},
                                  cursor_on("", 0), error);
    accuse(reading, table);
    return true;
}

/* Moves past what MariaDB allows before any statement. */
static void skip_prefixes(Lexer *lexer) {
    while (lexer_accept(lexer, "SET STATEMENT"))
        skip_past(lexer, "FOR");
    Lexer ahead = *lexer;
    if (lexer_accept(&ahead, "ANALYZE") && !lexer_at_any(&ahead, "TABLE TABLES LOCAL NO_WRITE_TO_BINLOG") &&
        skip_to(&ahead, "INSERT REPLACE UPDATE DELETE SELECT WITH"))
        *lexer = ahead;
}

static bool judge_verb(Reading *reading, GError **error) {
    Lexer *lexer = &reading->lexer;
    skip_prefixes(lexer);
    bool creates = lexer_at(lexer, "CREATE"), drops = lexer_at(lexer, "DROP");
    if (lexer->token.kind == TOKEN_END || lexer_at(lexer, "RENAME USER") || lexer_at(lexer, "SET PASSWORD") ||
        lexer_at(lexer, "SET DEFAULT ROLE") ||
        lexer_at_any(lexer, "ANALYZE OPTIMIZE FLUSH GRANT REVOKE INSTALL UNINSTALL RELEASE"))
        return true;
    if (lexer_accept(lexer, "TRUNCATE"))
        return judge_truncate(reading, error);
    if (creates || drops || lexer_at(lexer, "ALTER")) {
        lexer_next(lexer);
        judge_definition(reading, creates, drops);
    } else if (lexer_accept(lexer, "RENAME")) {
        lexer_next(lexer);
        judge_rename(reading);
    } else if (lexer_accept(lexer, "REPAIR")) {
        skip_past(lexer, "TABLE TABLES VIEW");
        judge_table_list(reading, true);
    } else if (lexer_accept(lexer, "INSERT") || lexer_accept(lexer, "REPLACE") ||
               (lexer_accept(lexer, "LOAD") && skip_to(lexer, "INTO"))) {
        judge_insert(reading);
    } else if (lexer_at_any(lexer, "UPDATE DELETE WITH")) {
        judge_names_before(reading, lexer_at(lexer, "UPDATE") ? "SET" : "WHERE");
    } else {
        /* SELECT and DO are logged for a function that has written somewhere. */
        reading->writes_rows = true;
        accuse_all(reading, NULL);
    }
    return true;
}

bool my_judge_statement(MyJudge *judge, const MyStatement *statement, MyTransaction *transaction,
                        GError **error) {
    Reading reading = {judge, statement, transaction,
                       lexer_start(statement->syntax, statement->text.data, statement->text.size)};
    bool judged = judge_verb(&reading, error);
    g_free(reading.schema);
    g_free(reading.name);
    return judged;
}
