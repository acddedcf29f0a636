#include "connector/mysql/target/staging.h"

#include "base/log.h"
#include "connector/mysql/target/inserter.h"

#include <mysqld_error.h>

/* MySQL's own number: before 8.0.13, GTIDs rule out making a temporary table in a transaction. */
enum { MYSQL_GTID_UNSAFE_TEMPORARY_TABLE = 1787 };

char *my_staged_name(const MyField *field) {
    return g_strdup_printf("c%u", field->place);
}

static bool create_table(MyTarget *target, const Table *table, const GArray *fields, GError **error) {
    g_autoptr(GString) sql = g_string_new("CREATE TEMPORARY TABLE " MY_STAGING_TABLE
                                          " (n bigint PRIMARY KEY) ENGINE=InnoDB SELECT 0 AS n");
    for (guint at = 0; at < fields->len; at++) {
        g_autofree char *name = my_staged_name(my_field(fields, at));
        sql_append(sql, DIALECT_MYSQL, ",%I AS %I", my_field(fields, at)->column->name, name);
    }
    sql_append(sql, DIALECT_MYSQL, " FROM %Q LIMIT 0", table->schema, table->name);
    return my_execute(target->connection, sql->str, sql->len, error);
}

bool my_stage(MyTarget *target, const Table *table, GArray *fields, Rows rows, bool *staged, GError **error) {
    g_autoptr(GError) refusal = NULL;
    int64_t added;
    *staged = !target->cannot_stage && create_table(target, table, fields, &refusal);
    if (*staged)
        return my_insert(target, table, fields, INSERT_STAGED, rows, &added, error);
    if (refusal && !error_is(refusal, ERROR_FAILED)) {
        g_propagate_error(error, g_steal_pointer(&refusal));
        return false;
    }
    /* Any other cause lies with this table, such as a row with no room for one more column. */
    unsigned number = refusal ? mysql_errno(target->connection->handle) : 0;
    if (number == ER_DBACCESS_DENIED_ERROR || number == MYSQL_GTID_UNSAFE_TEMPORARY_TABLE) {
        target->cannot_stage = true;
        log_warning("some changes will be applied row by row, which is slower: %s", refusal->message);
    }
    return true;
}

bool my_unstage(MyTarget *target, GError **error) {
    return my_run(target->connection, error, "DROP TEMPORARY TABLE " MY_STAGING_TABLE);
}
