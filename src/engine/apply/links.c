#include "engine/apply/links.h"

static void link_free(Link *link) {
    g_array_unref(link->parent_columns);
    g_array_unref(link->child_columns);
    g_free(link);
}

static Action changing(Action action) {
    return action == ACTION_CASCADE || action == ACTION_SET_NULL ? action : ACTION_NONE;
}

static GArray *find_columns(const Table *table, const GPtrArray *names) {
    GArray *places = g_array_new(FALSE, FALSE, sizeof(int));
    EACH (char, name, names) {
        int place = table_find_column(table, name);
        if (place >= 0)
            g_array_append_val(places, place);
    }
    return places;
}

static void add_link(Links *links, const Table *parent, const Table *child, const ForeignKey *key) {
    Link *link = g_new(Link, 1);
    *link = (Link){parent,
                   child,
                   find_columns(parent, key->parent_columns),
                   find_columns(child, key->columns),
                   changing(key->on_delete),
                   changing(key->on_update)};
    /* A key may name a column that its parent no longer has. It then never acts. */
    if (link->parent_columns->len != key->columns->len || link->child_columns->len != key->columns->len) {
        link_free(link);
        return;
    }
    g_ptr_array_add(links->all, link);
    if (!links->by_parent[parent->id])
        links->by_parent[parent->id] = g_ptr_array_new();
    g_ptr_array_add(links->by_parent[parent->id], link);
    links->is_child[child->id] = true;
}

Links *links_new(const Catalog *catalog) {
    guint count = catalog->tables->len;
    Links *links = g_new(Links, 1);
    *links = (Links){list_new(link_free), g_new0(GPtrArray *, count), g_new0(bool, count), count};
    EACH (Table, child, catalog->tables)
        EACH (ForeignKey, key, child->foreign_keys) {
            if (!key->unlogged_actions || !(changing(key->on_delete) || changing(key->on_update)))
                continue;
            const Table *parent = catalog_find_table(catalog, key->parent_schema, key->parent_table);
            if (parent)
                add_link(links, parent, child, key);
        }
    return links;
}

void links_free(Links *links) {
    for (guint i = 0; i < links->table_count; i++)
        g_clear_pointer(&links->by_parent[i], g_ptr_array_unref);
    g_ptr_array_unref(links->all);
    g_free(links->by_parent);
    g_free(links->is_child);
    g_free(links);
}

Action link_action(const Link *link, const Change *change) {
    if (!change->cascades || !change->old_row)
        return ACTION_NONE;
    bool changed = change->kind == CHANGE_DELETE;
    for (guint i = 0; i < link->parent_columns->len; i++) {
        int column = g_array_index(link->parent_columns, int, i);
        if (value_is_null(change->old_row[column]))
            return ACTION_NONE;
        changed = changed || (!value_is_absent(change->new_row[column]) &&
                              !value_equal(change->old_row[column], change->new_row[column]));
    }
    return !changed ? ACTION_NONE : change->kind == CHANGE_DELETE ? link->on_delete : link->on_update;
}
