/* Reads owners, grants and roles. */
#include "connector/postgres/schema/read/reading.h"

#include "connector/postgres/schema/read/privileges.sql.h"
#include "connector/postgres/schema/read/roles.sql.h"

/* Something that has an owner. `schema` is set if another engine could use its grants. */
typedef struct {
    Attributes **attributes;
    const char *schema, *name;
} Owned;

static void add_owned(Reading *reading, Attributes **attributes, const char *schema, const char *name) {
    const char *id = attribute_get(*attributes, "id");
    Owned owned = {attributes, schema, name};
    if (id)
        g_hash_table_insert(reading->owned, (char *)id, g_memdup2(&owned, sizeof owned));
}

static void add_grant(Catalog *catalog, const char *role, const char *privilege, const char *schema,
                      const char *object, const char *column, bool with_grant_option) {
    *catalog_add_grant(catalog) = (Grant){g_strdup(role),   g_strdup(privilege), g_strdup(schema),
                                          g_strdup(object), g_strdup(column),    with_grant_option};
}

static void want_role(Reading *reading, const char *name) {
    if (name)
        g_hash_table_add(reading->role_names, g_strdup(name));
}

static void set_json(Attributes **attributes, const char *name, const json_t *json) {
    g_autofree char *text = json ? json_dumps(json, JSON_COMPACT) : NULL;
    attribute_set(attributes, name, text);
}

static void read_privileges(Reading *reading, json_t *row) {
    const Owned *owned = g_hash_table_lookup(reading->owned, row_text(row, "id"));
    if (!owned)
        return;
    const char *owner = row_text(row, "owner");
    json_t *grants = json_object_get(row, "grants"), *grant, *privilege;
    attribute_set(owned->attributes, "owner", owner);
    attribute_set(owned->attributes, "securable",
                  grants || row_flag(row, "has_acl") ? row_text(row, "securable") : NULL);
    attribute_set(owned->attributes, "has_acl", row_flag(row, "has_acl") ? "true" : NULL);
    set_json(owned->attributes, "grants", grants);
    want_role(reading, owner);
    if (owned->schema)
        add_grant(reading->catalog, owner, "OWNER", owned->schema, owned->name, NULL, false);
    size_t i, j;
    json_array_foreach (grants, i, grant) {
        const char *role = row_text(grant, "role");
        want_role(reading, role);
        if (!owned->schema || g_strcmp0(role, owner) == 0)
            continue;
        json_array_foreach (json_object_get(grant, "privileges"), j, privilege) {
            add_grant(reading->catalog, role, json_string_value(privilege), owned->schema, owned->name,
                      row_text(grant, "column"), row_flag(grant, "grantable"));
        }
    }
}

static void read_role(Reading *reading, json_t *row) {
    want_role(reading, row_text(row, "name"));
    Role *role = catalog_add_role(reading->catalog, NULL);
    shape_from_json(&role_shape, role, row);
    json_t *memberships = json_object_get(row, "member_of"), *membership;
    set_json(&role->attributes, "member_of", memberships);
    size_t i;
    json_array_foreach (memberships, i, membership) {
        add_grant(reading->catalog, role->name, "MEMBER", NULL, row_text(membership, "role"), NULL,
                  row_flag(membership, "admin"));
    }
}

static void remove_strangers_settings(Reading *reading) {
    GPtrArray *objects = reading->catalog->objects;
    for (guint i = objects->len; i-- > 0;) {
        const char *role = NOTE((Object *)objects->pdata[i], "role");
        if (role && !g_hash_table_contains(reading->role_names, role))
            g_ptr_array_remove_index(objects, i);
    }
}

bool pg_read_access(Reading *reading, GError **error) {
    Catalog *catalog = reading->catalog;
    json_auto_t *names = json_array();
    EACH (Table, table, catalog->tables)
        add_owned(reading, &table->attributes, table->schema, table->name);
    EACH (Table, partition, reading->partitions)
        add_owned(reading, &partition->attributes, NULL, NULL);
    EACH (Sequence, sequence, catalog->sequences)
        add_owned(reading, &sequence->attributes, NULL, NULL);
    EACH (Object, object, catalog->objects) {
        add_owned(reading, &object->attributes, object->query ? object->schema : NULL, object->name);
        json_auto_t *named = attribute_json(object->attributes, "roles");
        json_array_extend(names, named);
    }
    if (!pg_read_each(reading, privileges_sql, NULL, read_privileges, error))
        return false;

    GHashTableIter each;
    void *name;
    for (g_hash_table_iter_init(&each, reading->role_names); g_hash_table_iter_next(&each, &name, NULL);)
        json_array_append_new(names, json_string(name));
    g_autofree char *parameter = json_dumps(names, JSON_COMPACT);
    if (!pg_read_each(reading, roles_sql, parameter, read_role, error))
        return false;
    remove_strangers_settings(reading);
    return true;
}
