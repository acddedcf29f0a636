#include "connector/mysql/target/steps.h"

#include "connector/mysql/schema/schema.h"
#include "connector/mysql/target/ownership.h"

#include <mysqld_error.h>

/* MySQL's own numbers, which libmariadb's header lacks */
enum { MYSQL_CHECK_NAME_TAKEN = 3822, MYSQL_NO_SUCH_CONSTRAINT = 3940 };

/* DDL would commit the open transaction without a look at the epoch, so that is done first. */
static bool suspend(MyTarget *self, bool *was_open, GError **error) {
    *was_open = self->in_transaction;
    return !*was_open || my_commit(&self->base, true, error);
}

static bool resume(MyTarget *self, bool was_open, bool done, GError **error) {
    return (!was_open || my_session_begin(self, error)) && done;
}

/* Whether the statement failed only because what it makes is there, or what it drops is gone. */
static bool was_done_before(MYSQL *handle, const char *sql) {
    switch (mysql_errno(handle)) {
    case ER_DB_CREATE_EXISTS:
    case ER_TABLE_EXISTS_ERROR:
    case ER_DUP_KEYNAME:
    case ER_MULTIPLE_PRI_KEY:
    case ER_SP_ALREADY_EXISTS:
    case ER_TRG_ALREADY_EXISTS:
    case ER_EVENT_ALREADY_EXISTS:
    case ER_DUP_CONSTRAINT_NAME:
    case MYSQL_CHECK_NAME_TAKEN:
    case ER_DUP_FIELDNAME:
    /* MySQL 5.7's words for a foreign key's name */
    case ER_DUP_KEY:
        /* In a CREATE, these say that it has one name twice. */
        return !g_str_has_prefix(sql, "CREATE TABLE") || mysql_errno(handle) == ER_TABLE_EXISTS_ERROR;
    case ER_CANT_CREATE_TABLE:
        return g_str_has_prefix(sql, "ALTER") && strstr(mysql_error(handle), "errno: 121");
    case ER_CANNOT_USER: return g_str_has_prefix(sql, "CREATE");
    case ER_CANT_DROP_FIELD_OR_KEY:
    case ER_TRG_DOES_NOT_EXIST:
    case ER_EVENT_DOES_NOT_EXIST:
    case MYSQL_NO_SUCH_CONSTRAINT: return strstr(sql, "DROP ") != NULL;
    default: return false;
    }
}

/* The statement in the step's client character set, or NULL in *encoded if that can't spell it. */
static bool encode_statement(MyTarget *self, const Step *step, const char *charset, GString **encoded,
                             GError **error) {
    g_autoptr(MyResult) result =
        my_query(self->connection, error,
                 "SELECT CAST(CONVERT(text USING %I) AS BINARY) FROM (SELECT %L AS text) statement WHERE "
                 "CAST(CONVERT(CONVERT(text USING %I) USING utf8mb4) AS BINARY) = CAST(text AS BINARY)",
                 charset, step->sql, charset);
    MYSQL_ROW row = result ? mysql_fetch_row(result) : NULL;
    *encoded = row && row[0] ? g_string_new_len(row[0], (gssize)mysql_fetch_lengths(result)[0]) : NULL;
    return result != NULL;
}

/* The server keeps these settings with a routine, a trigger, a view or an event. */
static bool enter_session(MyTarget *self, const Step *step, const char *charset, GError **error) {
    static const char *const names[] = {"sql_mode", "time_zone", "collation_connection"};
    const char *database = attribute_get(step->attributes, "database");
    const char *strict = attribute_get(step->attributes, "innodb_strict_mode");
    if (!my_run(self->connection, error,
                "SET @collation = @@collation_connection, @strict = @@innodb_strict_mode") ||
        (database && !my_run(self->connection, error, "USE %I", database)))
        return false;
    /* MySQL keeps this one for administrators, and most statements pass without it. */
    if (strict)
        my_run(self->connection, NULL, "SET SESSION innodb_strict_mode = %d", !g_str_equal(strict, "0"));
    g_autoptr(GString) sql = g_string_new(NULL);
    sql_append(sql, DIALECT_MYSQL, "SET SESSION character_set_client = %L", charset);
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        if (attribute_get(step->attributes, names[i]))
            sql_append(sql, DIALECT_MYSQL, ", %s = %L", names[i], attribute_get(step->attributes, names[i]));
    return my_execute(self->connection, sql->str, sql->len, error);
}

static bool leave_session(MyTarget *self, const Step *step, GError **error) {
    if (attribute_get(step->attributes, "innodb_strict_mode"))
        my_run(self->connection, NULL, "SET SESSION innodb_strict_mode = @strict");
    return my_run(self->connection, error,
                  "SET SESSION character_set_client = utf8mb4, collation_connection = @collation, sql_mode = "
                  "%L, "
                  "time_zone = '+00:00'",
                  MY_SQL_MODE) &&
           my_run(self->connection, error, "USE %I", self->database);
}

static bool run_once(MyTarget *self, const char *sql, size_t size, GError **error) {
    g_autoptr(GError) refusal = NULL;
    if (my_execute(self->connection, sql, size, &refusal) || was_done_before(self->connection->handle, sql))
        return true;
    g_propagate_error(error, g_steal_pointer(&refusal));
    return false;
}

static bool run_in_session(MyTarget *self, const Step *step, GError **error) {
    if (!step->attributes || !g_hash_table_size(step->attributes))
        return run_once(self, step->sql, strlen(step->sql), error);
    const char *charset = attribute_get(step->attributes, "character_set_client");
    g_autoptr(GString) encoded = NULL;
    if (charset && !g_str_equal(charset, "utf8mb4") &&
        !encode_statement(self, step, charset, &encoded, error))
        return false;
    bool done =
        enter_session(self, step, encoded ? charset : "utf8mb4", error) &&
        run_once(self, encoded ? encoded->str : step->sql, encoded ? encoded->len : strlen(step->sql), error);
    return leave_session(self, step, error) && done;
}

bool my_run_step(Target *target, const Step *step, GError **error) {
    MyTarget *self = my_target(target);
    bool was_open;
    return suspend(self, &was_open, error) &&
           resume(self, was_open, run_in_session(self, step, error), error);
}

/* The server stores a view with each table's name in full, and quoted. */
static bool drop_with_views(MyTarget *self, const char *kind, const char *schema, const char *name,
                            GError **error) {
    g_autofree char *quoted = sql_format(DIALECT_MYSQL, "%Q", schema, name);
    g_autoptr(MyResult) views =
        my_query(self->connection, error,
                 "SELECT table_name FROM information_schema.views WHERE table_schema = %L "
                 "AND LOCATE(CAST(%L AS BINARY), CAST(view_definition AS BINARY))",
                 schema, quoted);
    if (!views || !my_run(self->connection, error, "DROP %s IF EXISTS %s", kind, quoted))
        return false;
    for (MYSQL_ROW row; (row = mysql_fetch_row(views));)
        if (!g_str_equal(row[0], name) && !drop_with_views(self, "VIEW", schema, row[0], error))
            return false;
    return true;
}

bool my_drop_table(Target *target, const Table *table, GError **error) {
    MyTarget *self = my_target(target);
    bool was_open;
    return suspend(self, &was_open, error) &&
           resume(self, was_open, drop_with_views(self, "TABLE", table->schema, table->name, error), error);
}

bool my_empty_table(Target *target, const Table *table, GError **error) {
    g_autofree char *sql = sql_format(DIALECT_MYSQL, "TRUNCATE TABLE %Q", table->schema, table->name);
    return my_run_step(target, &(Step){.sql = sql}, error);
}

bool my_has_table(Target *target, const Table *table, bool *exists, GError **error) {
    int64_t count;
    bool asked = my_query_number(my_target(target)->connection, &count, error,
                                 "SELECT COUNT(*) FROM information_schema.tables WHERE table_schema = %L AND "
                                 "table_name = %L",
                                 table->schema, table->name);
    *exists = count > 0;
    return asked;
}

bool my_set_sequences(Target *target, const Catalog *catalog, const GPtrArray *next_values, GError **error) {
    MyTarget *self = my_target(target);
    bool was_open;
    return suspend(self, &was_open, error) &&
           resume(self, was_open, my_write_sequences(self->connection, catalog, next_values, error), error);
}
