/* Whether a plan can be carried out: the user's rights, the server's demands, and names that are taken. */
#include "connector/mysql/schema/inventory.h"
#include "connector/mysql/schema/rights.h"
#include "connector/mysql/schema/schema.h"
#include "connector/mysql/schema/text.h"

enum { MOST_COLUMNS = 1017 };

typedef struct {
    MyConnection *connection;
    const Catalog *catalog;
    GPtrArray *findings;
    GPtrArray *rights;
    char *account;
    bool folds_table_names;
    GHashTable *schemas; /* Those that have been looked at */
    GHashTable *taken;   /* The statement that frees each name, by occupant_key */
    GHashTable *missed;  /* Rights that have been reported */
} Checking;

static bool list_taken(Checking *checking, const char *schema, GError **error) {
    g_autoptr(GPtrArray) inventory = inventory_of_schema(checking->connection, schema, error);
    if (!inventory)
        return false;
    EACH (Occupant, occupant, inventory)
        g_hash_table_insert(
            checking->taken,
            occupant_key(occupant->space, schema, occupant->name, checking->folds_table_names),
            occupant_removal(occupant, schema, occupant->table));
    return true;
}

static void need_right(Checking *checking, FindingLevel level, const char *privilege, const char *schema,
                       const char *purpose) {
    g_autofree char *scope = schema ? ddl_format("%I.*", schema) : g_strdup("*.*");
    if (rights_include(checking->rights, privilege, schema, NULL) ||
        !g_hash_table_add(checking->missed, g_strconcat(privilege, scope, NULL)))
        return;
    Finding *finding = findings_add(checking->findings, level, "the target's user lacks %s on %s, %s",
                                    privilege, scope, purpose);
    finding_set_fix(finding, "GRANT %s ON %s TO %s", privilege, scope, checking->account);
}

static bool visit_schema(Checking *checking, const char *schema, GError **error) {
    static const char *const privileges[] = {"CREATE", "ALTER",  "DROP",  "SELECT",
                                             "INSERT", "UPDATE", "DELETE"};
    if (!g_hash_table_add(checking->schemas, g_strdup(schema)))
        return true;
    for (size_t i = 0; i < G_N_ELEMENTS(privileges); i++)
        need_right(checking, FINDING_FAILURE, privileges[i], schema,
                   "which it needs to build and fill tables");
    return list_taken(checking, schema, error);
}

static bool is_free(Checking *checking, const char *kind, const char *space, const char *schema,
                    const char *name) {
    g_autofree char *key = occupant_key(space, schema, name, checking->folds_table_names);
    const char *statement = g_hash_table_lookup(checking->taken, key);
    if (statement)
        finding_set_fix(findings_add(checking->findings, FINDING_FAILURE,
                                     "the name of the %s %s.%s is already taken on the target", kind, schema,
                                     name),
                        "%s", statement);
    return !statement;
}

static void check_rights_of(Checking *checking, const Step *step, const char *schema) {
    static const char *const needs[][2] = {
        {"view", "CREATE VIEW"},
        {"function", "CREATE ROUTINE"},
        {"procedure", "CREATE ROUTINE"},
        {"trigger", "TRIGGER"},
        {"event", "EVENT"},
        {"foreign key", "REFERENCES"},
        {"user", "CREATE USER"},
        {"role", "CREATE USER"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(needs); i++) {
        if (!g_str_equal(step->kind, needs[i][0]))
            continue;
        g_autofree char *purpose = g_strdup_printf("so each %s will be left behind", step->kind);
        need_right(checking, FINDING_WARNING, needs[i][1], schema, purpose);
    }
}

/* A constraint whose table is in the way will go with it, and is not worth a finding of its own. */
static bool check_steps(Checking *checking, GError **error) {
    g_autoptr(GHashTable) blocked = g_hash_table_new(NULL, NULL);
    EACH (Step, step, checking->catalog->steps) {
        const char *space = attribute_get(step->attributes, "name_space");
        const char *schema = attribute_get(step->attributes, "target_schema");
        const Table *table = step->table < 0 ? NULL : checking->catalog->tables->pdata[step->table];
        check_rights_of(checking, step, schema);
        if (!space || g_hash_table_contains(blocked, table))
            continue;
        if (!visit_schema(checking, schema, error))
            return false;
        bool vacant =
            is_free(checking, step->kind, space, schema, attribute_get(step->attributes, "target_name"));
        if (!table || !g_str_equal(space, "table"))
            continue;
        if (!vacant)
            g_hash_table_add(blocked, (void *)table);
        EACH (Check, check, table->target->checks)
            if (vacant && !checking->connection->is_mariadb)
                is_free(checking, "check", "check", schema, check->name);
    }
    return true;
}

static void check_widths(const Checking *checking) {
    EACH (Table, table, checking->catalog->tables) {
        guint count = table->columns->len;
        if (count > 0 && count <= MOST_COLUMNS)
            continue;
        g_autofree char *label = table_label(table);
        finding_set_fix(findings_add(checking->findings, FINDING_FAILURE,
                                     "%s has %u columns, and an InnoDB table has from 1 to %d", label, count,
                                     MOST_COLUMNS),
                        "add `- exclude: \"%s\"` to `tables` in the task file", label);
    }
}

static const Table *first_without_primary_key(const Catalog *catalog) {
    EACH (Table, table, catalog->tables) {
        const Index *first = table->target->indexes->len ? table->target->indexes->pdata[0] : NULL;
        if (!first || !first->primary || !attribute_get(first->attributes, "with_table"))
            return table;
    }
    return NULL;
}

static bool check_settings(Checking *checking, GError **error) {
    g_autoptr(MyResult) rows = my_query(
        checking->connection, error,
        "SHOW SESSION VARIABLES WHERE Variable_name IN ('lower_case_table_names', 'sql_require_primary_key', "
        "'sql_generate_invisible_primary_key', 'innodb_force_primary_key') AND Value NOT IN ('0', 'OFF')");
    const Table *keyless = first_without_primary_key(checking->catalog);
    for (MYSQL_ROW row; rows && (row = mysql_fetch_row(rows));) {
        if (g_str_has_prefix(row[0], "lower"))
            checking->folds_table_names = true;
        else if (keyless)
            finding_set_fix(
                findings_add(checking->findings, FINDING_FAILURE,
                             "the target has %s on, and the table %s is created without a primary key",
                             row[0], keyless->name),
                "SET GLOBAL %s = OFF", row[0]);
    }
    return rows != NULL;
}

/* With its binary log on, the server wants more than TRIGGER or CREATE ROUTINE. */
static bool check_trust(Checking *checking, GError **error) {
    bool needs_trust = false;
    EACH (Step, step, checking->catalog->steps)
        needs_trust = needs_trust || word_listed("function trigger", step->kind);
    int64_t distrusts = 0;
    if (needs_trust && !my_query_number(checking->connection, &distrusts, error,
                                        "SELECT @@log_bin AND NOT @@log_bin_trust_function_creators"))
        return false;
    if (distrusts && !rights_include(checking->rights, "SUPER", NULL, NULL))
        finding_set_fix(findings_add(checking->findings, FINDING_WARNING,
                                     "the target's binary log is on and its user lacks SUPER, so functions "
                                     "and triggers will be left behind"),
                        "SET GLOBAL log_bin_trust_function_creators = 1");
    return true;
}

bool my_check_plan(MyConnection *connection, const Catalog *catalog, GPtrArray *findings, GError **error) {
    g_autoptr(GPtrArray) rights = rights_read(connection, NULL, error);
    g_autofree char *account = rights ? account_of_session(connection, error) : NULL;
    g_autoptr(GHashTable) schemas = string_set_new(), missed = string_set_new();
    g_autoptr(GHashTable) taken = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    Checking checking = {connection, catalog, findings, rights, account, false, schemas, taken, missed};
    check_widths(&checking);
    return account && check_settings(&checking, error) && check_steps(&checking, error) &&
           check_trust(&checking, error);
}
