#include "connector/mysql/target/check.h"

#include "connector/mysql/schema/rights.h"
#include "connector/mysql/schema/schema.h"
#include "connector/mysql/schema/text.h"

#define STATE_REFUSAL \
    "%s lacks rights on the target's database " MY_STATE_DATABASE ", where rowlift keeps the task's state"
#define STATE_PRIVILEGES "SELECT, INSERT, UPDATE, DELETE, CREATE, DROP, CREATE TEMPORARY TABLES"
/* All that a plan can need in a database */
#define PLAN_PRIVILEGES                                                                              \
    "SELECT, INSERT, UPDATE, DELETE, CREATE, ALTER, DROP, REFERENCES, CREATE VIEW, CREATE ROUTINE, " \
    "TRIGGER, EVENT"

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

/* The GRANT of those privileges that the user lacks on the schema, or NULL for none. */
static char *grant_missing(const GPtrArray *rights, const char *account, const char *privileges,
                           const char *schema) {
    g_autofree char *missing = rights_missing(rights, privileges, schema);
    return missing ? grant_sql(missing, schema, account) : NULL;
}

static void check_state_rights(const GPtrArray *rights, const char *account, GPtrArray *findings) {
    g_autofree char *grant = grant_missing(rights, account, STATE_PRIVILEGES, MY_STATE_DATABASE);
    if (grant)
        finding_set_fix(findings_add(findings, FINDING_FAILURE, STATE_REFUSAL, account), "%s", grant);
}

static bool has_step(const Catalog *catalog, const char *kinds) {
    EACH (Step, step, catalog->steps)
        if (word_listed(kinds, step->kind))
            return true;
    return false;
}

static bool may_pass_rights_on(const GPtrArray *rights, const char *schema) {
    EACH (Right, right, rights)
        if (right->may_pass_on && right_covers(right, schema))
            return true;
    return false;
}

/* A user can grant only what it holds. */
static void check_account_rights(const Catalog *catalog, const GPtrArray *rights, const char *account,
                                 GPtrArray *findings) {
    g_autofree char *to_see = grant_missing(rights, account, "SELECT", "mysql");
    if (to_see && has_step(catalog, "user role"))
        finding_set_fix(findings_add(findings, FINDING_WARNING,
                                     "the target's user can't see which accounts exist already"),
                        "%s", to_see);
    if (!has_step(catalog, "grant"))
        return;
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    EACH (Table, table, catalog->tables) {
        char *schema = table->target->schema;
        if (!g_hash_table_add(seen, schema) || may_pass_rights_on(rights, schema))
            continue;
        g_autofree char *grantee = g_strconcat(account, " WITH GRANT OPTION", NULL);
        g_autofree char *grant = grant_sql("ALL", schema, grantee);
        finding_set_fix(
            findings_add(findings, FINDING_WARNING,
                         "the target's user may not pass on rights on %s, so grants will be left behind",
                         schema),
            "%s", grant);
    }
}

static bool check_rights(MyTarget *self, const Catalog *catalog, GPtrArray *findings, GError **error) {
    g_autoptr(GPtrArray) rights = rights_read(self->connection, NULL, error);
    g_autofree char *account = rights ? account_of_session(self->connection, error) : NULL;
    if (!account)
        return false;
    check_state_rights(rights, account, findings);
    check_account_rights(catalog, rights, account, findings);
    return true;
}

/* Nothing can be planned or checked without the state, so the hint has the rights for that too. */
bool my_explain_hidden_state(MyTarget *self, GError **error) {
    g_autoptr(GPtrArray) rights = rights_read(self->connection, NULL, NULL);
    g_autofree char *account = rights ? account_of_session(self->connection, NULL) : NULL;
    if (!account)
        return false;
    g_autofree char *on_state = grant_missing(rights, account, STATE_PRIVILEGES, MY_STATE_DATABASE);
    g_autofree char *on_tables = grant_missing(rights, account, PLAN_PRIVILEGES, self->database);
    if (on_state)
        error_hint(error, "%s%s%s", on_state, on_tables ? " " : "", on_tables ? on_tables : "");
    return error_context(error, STATE_REFUSAL, account);
}

bool my_check_target(Target *target, const Catalog *catalog, GPtrArray *findings, GError **error) {
    MyTarget *self = my_target(target);
    check_version(self->connection, findings);
    return check_settings(self, findings, error) && check_rights(self, catalog, findings, error) &&
           my_check_plan(self->connection, catalog, findings, error);
}
