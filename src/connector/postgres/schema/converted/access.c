/* Writes another engine's roles and grants as a script for the DBA to review. rowlift never runs it. */
#include "base/log.h"
#include "connector/postgres/schema/converted/converted.h"

static void append_note(GString *script, const char *format, ...) G_GNUC_PRINTF(2, 3);

static void append_note(GString *script, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_strdelimit(text, "\r\n", ' ');
    g_autofree char *line = printable(text, -1);
    APPEND(script, "-- %s\n", line);
}

/* What the grant is on, as it follows the privilege. NULL if that does not arrive. */
static char *describe_object(const Conversion *conversion, const Grant *grant) {
    if (!grant->object)
        return SQL("ON ALL TABLES IN SCHEMA %I", converted_schema(conversion, grant->schema));
    const Table *table = converted_find_table(conversion, grant->schema, grant->object);
    int place = table && grant->column ? table_find_column(table, grant->column) : -1;
    if (place >= 0)
        return SQL("(%I) ON %Q", table_column(table->target, (guint)place)->name, table->target->schema,
                   table->target->name);
    if (table && !grant->column)
        return SQL("ON %Q", table->target->schema, table->target->name);
    EACH (Object, view, conversion->planner->catalog->objects) {
        if (!NOTE(view, "target_name") || !g_str_equal(view->name, grant->object) ||
            g_strcmp0(view->schema, grant->schema))
            continue;
        g_autofree char *column = grant->column ? SQL("(%I) ", grant->column) : g_strdup("");
        return SQL("%sON %Q", column, NOTE(view, "target_schema"), NOTE(view, "target_name"));
    }
    return NULL;
}

static void append_once(GString *script, GHashTable *written, char *line) {
    if (!g_hash_table_contains(written, line))
        g_string_append(script, line);
    g_hash_table_add(written, line);
}

static void append_grant(GString *script, GHashTable *written, const Conversion *conversion,
                         const Grant *grant) {
    static const char *const known[] = {"SELECT",     "INSERT",  "UPDATE", "DELETE", "TRUNCATE",
                                        "REFERENCES", "TRIGGER", "ALL",    NULL};
    g_autofree char *role = grant->role ? SQL("%I", grant->role) : g_strdup("PUBLIC");
    if (g_str_equal(grant->privilege, "MEMBER")) {
        APPEND(script, "GRANT %I TO %s%s;\n", grant->object, role,
               grant->with_grant_option ? " WITH ADMIN OPTION" : "");
        return;
    }
    g_autofree char *object = describe_object(conversion, grant);
    if (!object || !g_strv_contains(known, grant->privilege)) {
        append_note(script, "No equivalent: %s on %s for %s", grant->privilege,
                    grant->object ? grant->object : "the schema", role);
        return;
    }
    const char *schema = converted_schema(conversion, grant->schema);
    append_once(script, written, SQL("GRANT USAGE ON SCHEMA %I TO %s;\n", schema, role));
    APPEND(script, "GRANT %s %s TO %s%s;\n", grant->privilege, object, role,
           grant->with_grant_option ? " WITH GRANT OPTION" : "");
    if (g_str_equal(grant->privilege, "INSERT") || g_str_equal(grant->privilege, "ALL"))
        append_once(script, written, SQL("GRANT USAGE ON ALL SEQUENCES IN SCHEMA %I TO %s;\n", schema, role));
}

char *converted_access_script(const Conversion *conversion) {
    const Planner *planner = conversion->planner;
    const Catalog *catalog = planner->catalog;
    g_autoptr(GString) script = g_string_new(NULL);
    g_autoptr(GHashTable) written = names_new();
    EACH (Role, role, catalog->roles)
        if (g_hash_table_contains(planner->roles, role->name))
            append_note(script, "The target already has the role %s.", role->name);
        else
            APPEND(script, "CREATE ROLE %I %s;\n", role->name, role->can_log_in ? "LOGIN" : "NOLOGIN");
    EACH (Grant, grant, catalog->grants)
        append_grant(script, written, conversion, grant);
    EACH (Object, object, catalog->objects)
        if (g_str_equal(object->kind, "row policy"))
            append_note(script, "Write this row policy before you grant access to its table: %s",
                        object->definition);
    return script->len
               ? g_strconcat("-- The source's roles and grants, for review. Passwords are never copied.\n",
                             script->str, NULL)
               : NULL;
}
