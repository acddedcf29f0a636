#include "connector/mysql/target/check.h"

#include "connector/mysql/schema/rights.h"
#include "connector/mysql/schema/schema.h"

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

static bool check_state_rights(MyTarget *self, GPtrArray *findings, GError **error) {
    static const char *const needed[] = {
        "SELECT", "INSERT", "UPDATE", "DELETE", "CREATE", "DROP", "CREATE TEMPORARY TABLES"};
    g_autoptr(GPtrArray) rights = rights_read(self->connection, NULL, error);
    g_autofree char *account = rights ? account_of_session(self->connection, error) : NULL;
    g_autoptr(GString) missing = g_string_new(NULL);
    for (size_t i = 0; account && i < G_N_ELEMENTS(needed); i++)
        if (!rights_include(rights, needed[i], MY_STATE_DATABASE, NULL))
            g_string_append_printf(missing, "%s%s", missing->len ? ", " : "", needed[i]);
    if (missing->len)
        finding_set_fix(findings_add(findings, FINDING_FAILURE,
                                     "%s lacks rights on the target's database " MY_STATE_DATABASE
                                     ", where rowlift keeps the task's state",
                                     account),
                        "GRANT %s ON `" MY_STATE_DATABASE "`.* TO %s", missing->str, account);
    return account != NULL;
}

bool my_check_target(Target *target, const Catalog *catalog, GPtrArray *findings, GError **error) {
    MyTarget *self = my_target(target);
    check_version(self->connection, findings);
    return check_settings(self, findings, error) && check_state_rights(self, findings, error) &&
           my_check_plan(self->connection, catalog, findings, error);
}
