#include "connector/mysql/target/check.h"

#include "connector/mysql/schema/schema.h"

#include <mysqld_error.h>

enum { OLDEST_MYSQL = 50708, OLDEST_MARIADB = 100200, SMALL_PACKET = 1024 * 1024 };

static void check_version(const MyConnection *connection, GPtrArray *findings) {
    const char *name = connection->is_mariadb ? "MariaDB" : "MySQL";
    int version = connection->version;
    bool supported = version >= (connection->is_mariadb ? OLDEST_MARIADB : OLDEST_MYSQL);
    Finding *finding = findings_add(findings, supported ? FINDING_OK : FINDING_FAILURE,
                                    "the target is %s %d.%d.%d%s", name, version / 10000, version / 100 % 100,
                                    version % 100, supported ? "" : ", which is too old");
    if (!supported)
        finding_set_fix(finding, "upgrade it to MySQL 5.7 or MariaDB 10.2, or later");
}

static bool check_settings(MyTarget *self, GPtrArray *findings, GError **error) {
    g_autoptr(MyResult) result = my_query(
        self->connection, error, "SELECT CONCAT(@@read_only) NOT IN ('0', 'OFF') OR @@innodb_read_only");
    if (!result)
        return false;
    MYSQL_ROW row = mysql_fetch_row(result);
    if (g_str_equal(row[0], "1"))
        finding_set_fix(findings_add(findings, FINDING_FAILURE, "the target is read-only"),
                        "SET GLOBAL read_only = OFF");
    if (self->connection->max_packet < SMALL_PACKET)
        finding_set_fix(findings_add(findings, FINDING_WARNING,
                                     "the target's max_allowed_packet is only %" G_GINT64_FORMAT " bytes",
                                     self->connection->max_packet),
                        "SET GLOBAL max_allowed_packet = 1073741824");
    if (self->repeatable_read)
        finding_set_fix(
            findings_add(findings, FINDING_WARNING,
                         "the target logs statements, so rowlift has to write under REPEATABLE READ, "
                         "where its connections may wait for each other"),
            "SET GLOBAL binlog_format = 'ROW'");
    findings_add(findings, FINDING_OK, "rows will be loaded by %s",
                 self->loads ? "LOAD DATA" : "INSERT, since local_infile is off");
    return true;
}

/* Preparing a statement checks its rights, however they were granted, and changes nothing. */
static bool is_allowed(MyTarget *self, const char *sql, bool *allowed, GError **error) {
    g_autoptr(GError) refusal = NULL;
    if (!my_run(self->connection, &refusal, "PREPARE rowlift_probe FROM %L", sql) &&
        !error_is(refusal, ERROR_FAILED)) {
        g_propagate_error(error, g_steal_pointer(&refusal));
        return false;
    }
    unsigned number = mysql_errno(self->connection->handle);
    *allowed = number != ER_DBACCESS_DENIED_ERROR && number != ER_TABLEACCESS_DENIED_ERROR;
    return true;
}

static bool check_state_rights(MyTarget *self, GPtrArray *findings, GError **error) {
    static const char *const probes[] = {
        "SELECT epoch FROM " MY_STATE_DATABASE ".tasks",
        "INSERT INTO " MY_STATE_DATABASE ".tasks (epoch) VALUES (0)",
        "UPDATE " MY_STATE_DATABASE ".tasks SET epoch = 0",
        "DELETE FROM " MY_STATE_DATABASE ".tasks",
        "CREATE TABLE " MY_STATE_DATABASE ".tasks (epoch int PRIMARY KEY)",
        "CREATE TEMPORARY TABLE " MY_STATE_DATABASE ".staged (n int PRIMARY KEY)",
    };
    bool allowed = true;
    for (size_t i = 0; allowed && i < G_N_ELEMENTS(probes); i++)
        if (!is_allowed(self, probes[i], &allowed, error))
            return false;
    if (allowed)
        return true;
    g_autofree char *user = my_query_text(self->connection, error, "SELECT CURRENT_USER()");
    if (!user)
        return false;
    char *at = strrchr(user, '@');
    if (at)
        *at = '\0';
    g_autofree char *account = sql_format(DIALECT_MYSQL, "%L@%L", user, at ? at + 1 : "%");
    finding_set_fix(findings_add(findings, FINDING_FAILURE,
                                 "%s lacks rights on the target's database " MY_STATE_DATABASE
                                 ", where rowlift keeps the task's state",
                                 account),
                    "GRANT SELECT, INSERT, UPDATE, DELETE, CREATE, DROP, CREATE TEMPORARY TABLES "
                    "ON `" MY_STATE_DATABASE "`.* TO %s",
                    account);
    return true;
}

bool my_check_target(Target *target, const Catalog *catalog, GPtrArray *findings, GError **error) {
    MyTarget *self = my_target(target);
    check_version(self->connection, findings);
    return check_settings(self, findings, error) && check_state_rights(self, findings, error) &&
           my_check_plan(self->connection, catalog, findings, error);
}
