/* Checks a plan against the target. A step takes "already exists" as success, so no name may be taken. */
#include "connector/postgres/schema/planner.h"

#include "connector/postgres/schema/taken.sql.h"

static bool check_schema(PgConnection *connection, const char *schema, GPtrArray *findings, GError **error) {
    g_autoptr(PGresult) row = pg_query(
        connection, error,
        "SELECT n.oid IS NOT NULL, has_schema_privilege(n.oid, 'CREATE') AND has_schema_privilege(n.oid, "
        "'USAGE'),"
        "has_database_privilege(current_database(), 'CREATE'), quote_ident(current_user), quote_ident(%L),"
        "quote_ident(current_database()) FROM (SELECT) one LEFT JOIN pg_namespace n ON nspname = %L",
        schema, schema);
    if (!row)
        return false;
    const char *user = pg_text(row, 0, 3), *name = pg_text(row, 0, 4);
    if (pg_boolean(row, 0, 0) && !pg_boolean(row, 0, 1))
        finding_set_fix(findings_add(findings, FINDING_FAILURE,
                                     "%s may not create objects in the target's schema %s", user, name),
                        "GRANT USAGE, CREATE ON SCHEMA %s TO %s;", name, user);
    else if (!pg_boolean(row, 0, 0) && !pg_boolean(row, 0, 2))
        finding_set_fix(findings_add(findings, FINDING_FAILURE,
                                     "%s may not create the schema %s on the target", user, name),
                        "GRANT CREATE ON DATABASE %s TO %s;", pg_text(row, 0, 5), user);
    return true;
}

static bool check_schemas(PgConnection *connection, const Catalog *catalog, GPtrArray *findings,
                          GError **error) {
    g_autoptr(GHashTable) seen = names_new();
    EACH (Step, step, catalog->steps) {
        const char *schema = NOTE(step, "schema");
        /* Every database has `public`, so it matters only if something goes into it. */
        if (!schema || (!NOTE(step, "claims") && g_str_equal(schema, "public")))
            continue;
        if (g_hash_table_add(seen, g_strdup(schema)) && !check_schema(connection, schema, findings, error))
            return false;
    }
    return true;
}

static bool check_extension(PgConnection *connection, const Object *extension, GPtrArray *findings,
                            GError **error) {
    g_autoptr(PGresult) row = pg_query(
        connection, error,
        "SELECT e.installed_version IS NOT NULL, NOT v.superuser OR to_jsonb(v)->>'trusted' = 'true' OR "
        "current_setting('is_superuser')::boolean FROM pg_available_extensions e JOIN "
        "pg_available_extension_versions v "
        "ON v.name = e.name AND v.version = e.default_version WHERE e.name = %L",
        extension->name);
    if (!row)
        return false;
    /* Tables can't arrive without one that they need. Any other is just left behind. */
    FindingLevel level = NOTE(extension, "early") ? FINDING_FAILURE : FINDING_WARNING;
    if (!PQntuples(row))
        finding_set_fix(
            findings_add(findings, level, "the target's server lacks the extension %s", extension->name),
            "install the package that provides %s on the target's server", extension->name);
    else if (!pg_boolean(row, 0, 0) && !pg_boolean(row, 0, 1))
        finding_set_fix(findings_add(findings, FINDING_WARNING,
                                     "the extension %s may need a superuser to create it on the target",
                                     extension->name),
                        "%s;", extension->definition);
    return true;
}

static bool check_roles(PgConnection *connection, const Catalog *catalog, GPtrArray *findings,
                        GError **error) {
    g_autoptr(PGresult) row = pg_query(
        connection, error,
        "SELECT rolsuper OR rolcreaterole, quote_ident(rolname) FROM pg_roles WHERE rolname = current_user");
    if (!row)
        return false;
    EACH (Step, step, catalog->steps)
        if (!pg_boolean(row, 0, 0) && g_str_equal(step->kind, "role"))
            finding_set_fix(
                findings_add(
                    findings, FINDING_WARNING,
                    "%s may not create the role %s, so what it owns and is granted would be left behind",
                    pg_text(row, 0, 1), step->name),
                "ALTER ROLE %s CREATEROLE;", pg_text(row, 0, 1));
    return true;
}

static void report_taken(GPtrArray *findings, const char *kind, const char *identity, const char *address) {
    finding_set_fix(
        findings_add(findings, FINDING_FAILURE, "the target already has the %s %s", kind, identity),
        "DROP %s;  -- or rename it, or migrate to an empty database", address);
}

/* The same definition is no clash: another task may have brought it. Adds to `settled` the target's ids. */
static bool compare_objects(PgConnection *connection, const Catalog *catalog, GHashTable *settled,
                            GPtrArray *findings, GError **error) {
    g_autoptr(Catalog) present = postgres_read_catalog(connection, (TableFilter){0}, error);
    if (!present)
        return false;
    g_autoptr(GHashTable) by_address = names_new();
    EACH (Object, object, present->objects)
        if (NOTE(object, "address") && !object->table && !g_str_equal(object->kind, "schema") &&
            !g_str_equal(object->kind, "extension") && !g_str_equal(object->kind, "user mapping"))
            g_hash_table_insert(by_address, g_strdup(NOTE(object, "address")), object);
    EACH (Object, object, catalog->objects) {
        const char *address = NOTE(object, "address");
        const Object *other = address ? g_hash_table_lookup(by_address, address) : NULL;
        if (other)
            g_hash_table_add(settled, g_strdup(NOTE(other, "id")));
        if (other && g_strcmp0(other->definition, object->definition) != 0)
            report_taken(findings, other->kind, NOTE(other, "identity"), address);
    }
    return true;
}

static bool check_names(PgConnection *connection, const Catalog *catalog, GHashTable *settled,
                        GPtrArray *findings, GError **error) {
    json_auto_t *names = json_array();
    EACH (Step, step, catalog->steps)
        if (NOTE(step, "claims"))
            json_array_append_new(names, json_pack("[sss?]", NOTE(step, "schema"), NOTE(step, "claims"),
                                                   NOTE(step, "routine")));
    g_autofree char *parameter = json_dumps(names, JSON_COMPACT);
    g_autoptr(PGresult) rows = pg_query_with(connection, taken_sql, 1, (const char *[]){parameter}, error);
    for (int i = 0; i < PQntuples(rows); i++) {
        g_autofree char *keyword = g_ascii_strup(pg_text(rows, i, 0), -1);
        g_autofree char *address = g_strconcat(keyword, " ", pg_text(rows, i, 1), NULL);
        if (!g_hash_table_contains(settled, pg_text(rows, i, 2)))
            report_taken(findings, pg_text(rows, i, 0), pg_text(rows, i, 1), address);
    }
    return rows != NULL;
}

bool postgres_check_plan(PgConnection *connection, const Catalog *catalog, GPtrArray *findings,
                         GError **error) {
    guint before = findings->len;
    g_autoptr(GHashTable) settled = names_new();
    if (!check_schemas(connection, catalog, findings, error))
        return false;
    if (g_str_equal(catalog->engine, "postgres")) {
        EACH (Object, object, catalog->objects)
            if (g_str_equal(object->kind, "extension") &&
                !check_extension(connection, object, findings, error))
                return false;
        if (!check_roles(connection, catalog, findings, error) ||
            !compare_objects(connection, catalog, settled, findings, error))
            return false;
    }
    if (!check_names(connection, catalog, settled, findings, error))
        return false;
    if (findings->len == before)
        findings_add(findings, FINDING_OK,
                     "the schema can be created on the target, and none of its names is taken");
    return true;
}
