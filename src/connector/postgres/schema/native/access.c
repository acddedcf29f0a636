/* Plans roles, owners and grants between equal engines. An object's owner and grants are one step, so nothing
 * is opened to others while it still runs with the rights of the user who migrates. */
#include "connector/postgres/schema/native/native.h"

static bool owns_something(const Catalog *catalog, const char *role) {
    EACH (Table, table, catalog->tables)
        if (g_strcmp0(NOTE(table, "owner"), role) == 0)
            return true;
    EACH (Sequence, sequence, catalog->sequences)
        if (g_strcmp0(NOTE(sequence, "owner"), role) == 0)
            return true;
    EACH (Object, object, catalog->objects)
        if (g_strcmp0(NOTE(object, "owner"), role) == 0)
            return true;
    return false;
}

/* Roles belong to the whole server, so one goes only if nothing is tied to it. */
static void note_role_removal(Step *step, const char *role) {
    g_autofree char *ties =
        SQL("SELECT FROM pg_auth_members WHERE %L IN (pg_get_userbyid(roleid), pg_get_userbyid(member)) "
            "AND pg_get_userbyid(member) <> current_user",
            role);
    g_autofree char *drop = SQL("DROP ROLE %I", role), *removal = pg_unless_exists(ties, drop);
    pg_step_note(step, "remove", "SELECT _rowlift.undo(%L, %L)", NOTE(step, "address"), removal);
}

static void plan_role(Planner *planner, const Role *role) {
    Subject subject = {NULL, "role", NULL, role->name};
    const char *powers = NOTE(role, "powers");
    g_autoptr(GString) sql = g_string_new(NULL);
    APPEND(sql, "ROLE %I %s %s %s", role->name, role->can_log_in ? "LOGIN" : "NOLOGIN", NOTE(role, "options"),
           powers && planner->superuser ? powers : "");
    /* Only a member of a role can hand objects to it. */
    if (!planner->superuser && owns_something(planner->catalog, role->name))
        APPEND(sql, "; GRANT %I TO %I", role->name, planner->user);
    g_autofree char *change = SQL(
        "ALTER ROLE %I INHERIT CONNECTION LIMIT -1 VALID UNTIL 'infinity'%s; ALTER %s", role->name,
        planner->superuser ? " NOSUPERUSER NOCREATEDB NOCREATEROLE NOREPLICATION NOBYPASSRLS" : "", sql->str);
    pg_append_comment(sql, NOTE(role, "comment"), "ROLE %I", role->name);
    Step *step = pg_plan_optional(planner, STAGE_CREATE, subject, "CREATE %s", sql->str);
    pg_step_note(pg_step_makes(step, CLASS_NONE, "ROLE %I", role->name), "alter", "%s", change);
    note_role_removal(step, role->name);
    if (powers && !planner->superuser)
        pg_plan_remark(planner, REMARK_CHANGED, subject, NULL,
                       "it lacks %s, as the target's user is no superuser", powers);
    if (role->can_log_in)
        pg_plan_remark(planner, REMARK_CHANGED, subject, NULL,
                       "passwords are never copied, so set one on the target");
}

static void plan_membership(Planner *planner, const Role *member, const json_t *membership) {
    const char *role = row_text(membership, "role");
    bool inherit = row_flag(membership, "inherit"), set = row_flag(membership, "set");
    bool has_options = planner->version >= 16;
    if (!has_options && !inherit && !set)
        return;
    g_autoptr(GString) grant = g_string_new(NULL);
    APPEND(grant, "GRANT %I TO %I", role, member->name);
    if (has_options)
        APPEND(grant, " WITH ADMIN %s, INHERIT %s, SET %s", row_flag(membership, "admin") ? "TRUE" : "FALSE",
               inherit ? "TRUE" : "FALSE", set ? "TRUE" : "FALSE");
    else if (row_flag(membership, "admin"))
        g_string_append(grant, " WITH ADMIN OPTION");
    g_autofree char *evidence =
        SQL("SELECT FROM pg_auth_members WHERE pg_get_userbyid(roleid) = %L AND pg_get_userbyid(member) = %L",
            role, member->name);
    g_autofree char *revocation = SQL("REVOKE %I FROM %I", role, member->name);
    APPEND(grant, "; PERFORM _rowlift.note_made(%L, 0, false)", revocation);
    g_autofree char *sql = pg_unless_exists(evidence, grant->str);
    g_autofree char *label = g_strdup_printf("%s in %s", member->name, role);
    Step *step =
        pg_plan_optional(planner, STAGE_CREATE, (Subject){NULL, "membership", NULL, label}, "%s", sql);
    pg_step_note(step, "remove", "SELECT _rowlift.undo(%L, %L)", revocation, revocation);
    attribute_set(&step->attributes, "role", role);
    attribute_set(&step->attributes, "member", member->name);
}

void native_plan_roles(Planner *planner) {
    EACH (Role, role, planner->catalog->roles)
        if (!g_hash_table_contains(planner->roles, role->name))
            plan_role(planner, role);
    EACH (Role, role, planner->catalog->roles) {
        json_auto_t *memberships = attribute_json(role->attributes, "member_of");
        for (size_t i = 0; i < json_array_size(memberships); i++)
            plan_membership(planner, role, json_array_get(memberships, i));
    }
}

/* Empty if the target knows none of them. */
static char *list_privileges(const Planner *planner, const json_t *grant) {
    GString *list = g_string_new(row_flag(grant, "all") ? "ALL" : "");
    const json_t *privileges = json_object_get(grant, "privileges");
    for (size_t i = 0; !row_flag(grant, "all") && i < json_array_size(privileges); i++) {
        const char *privilege = json_string_value(json_array_get(privileges, i));
        if (planner->version < 17 && g_str_equal(privilege, "MAINTAIN"))
            continue;
        APPEND(list, "%s%s", list->len ? ", " : "", privilege);
        if (row_text(grant, "column"))
            APPEND(list, " (%I)", row_text(grant, "column"));
    }
    return g_string_free(list, FALSE);
}

static void append_grants(GString *sql, const Planner *planner, Attributes *attributes, const char *prefix) {
    const char *securable = attribute_get(attributes, "securable");
    if (attribute_get(attributes, "has_acl"))
        APPEND(sql, "; %s REVOKE ALL ON %s FROM PUBLIC, %I", prefix, securable,
               attribute_get(attributes, "owner"));
    json_auto_t *grants = attribute_json(attributes, "grants");
    for (size_t i = 0; i < json_array_size(grants); i++) {
        const json_t *grant = json_array_get(grants, i);
        const char *role = row_text(grant, "role"),
                   *grantor = planner->superuser ? row_text(grant, "grantor") : NULL;
        g_autofree char *privileges = list_privileges(planner, grant);
        if (!*privileges)
            continue;
        if (grantor)
            APPEND(sql, "; SET LOCAL ROLE %I", grantor);
        APPEND(sql, "; %s GRANT %s ON %s TO ", prefix, privileges, securable);
        APPEND(sql, role ? "%I" : "PUBLIC", role);
        APPEND(sql, "%s%s", row_flag(grant, "grantable") ? " WITH GRANT OPTION" : "",
               grantor ? "; RESET ROLE" : "");
    }
}

/* Unless a superuser hands it over, the new owner must be able to create in the schema, if only for a moment.
 */
static void append_owner(GString *sql, const Planner *planner, const char *schema, const char *address,
                         const char *owner) {
    if (planner->superuser || !schema) {
        APPEND(sql, "; ALTER %s OWNER TO %I", address, owner);
        return;
    }
    g_autofree char *body =
        SQL("DECLARE lent boolean := NOT has_schema_privilege(%L, %L::name, 'CREATE'); BEGIN "
            "IF lent THEN GRANT CREATE ON SCHEMA %I TO %I; END IF; ALTER %s OWNER TO %I; "
            "IF lent THEN REVOKE CREATE ON SCHEMA %I FROM %I; END IF; END",
            owner, schema, schema, owner, address, owner, schema, owner);
    APPEND(sql, "; DO %L", body);
}

static Step *plan_owner_and_grants(Planner *planner, Stage stage, Subject subject, Attributes *attributes,
                                   const char *address, const char *first) {
    const char *owner = attribute_get(attributes, "owner");
    g_autoptr(GString) sql = g_string_new(first);
    if (owner && !g_str_equal(owner, planner->user))
        append_owner(sql, planner, subject.table ? subject.schema : NULL, address, owner);
    append_grants(sql, planner, attributes, "");
    subject.kind = "owner and grants";
    return sql->len ? pg_plan_optional(planner, stage, subject, "%s", sql->str) : NULL;
}

void native_plan_access(Planner *planner, Stage stage, Subject subject, Attributes *attributes,
                        const char *address) {
    plan_owner_and_grants(planner, stage, subject, attributes, address, NULL);
}

void native_plan_table_access(Planner *planner, const Table *root, const Table *relation) {
    g_autofree char *address = SQL("TABLE %Q", relation->schema, relation->name);
    g_autofree char *force =
        NOTE(relation, "force_row_security") ? SQL("ALTER %s FORCE ROW LEVEL SECURITY", address) : NULL;
    Step *step = plan_owner_and_grants(planner, STAGE_FINISH, relation_part(root, relation, NULL, NULL),
                                       relation->attributes, address, force);
    if (step)
        step->undo_sql = SQL("ALTER TABLE IF EXISTS %Q NO FORCE ROW LEVEL SECURITY, OWNER TO CURRENT_USER",
                             relation->schema, relation->name);
}

void native_plan_default_privileges(Planner *planner, const Object *object) {
    g_autoptr(GString) sql = g_string_new(NULL);
    append_grants(sql, planner, object->attributes, object->definition);
    pg_plan_optional(planner, STAGE_FINISH, (Subject){NULL, object->kind, object->schema, object->name}, "%s",
                     sql->str);
}
