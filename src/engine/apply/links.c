#include "engine/apply/links.h"

static void link_free(Link *link) {
    g_array_unref(link->parent_columns);
    g_array_unref(link->child_columns);
    g_free(link->rules);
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

static TextRules *find_rules(const Link *link) {
    g_autofree TextRules *rules = g_new0(TextRules, link->child_columns->len);
    bool is_looser = false;
    for (guint i = 0; i < link->child_columns->len; i++) {
        guint place = g_array_index(link->child_columns, guint, i);
        const Column *column = table_column(link->child, place);
        if (column->type.kind != TYPE_TEXT)
            continue;
        rules[i] = text_rules(column);
        is_looser |= column->native
                         ? column->ignores_case && !table_column(link->child->target, place)->ignores_case
                         : rules[i].pads || !rules[i].binary;
    }
    return is_looser ? g_steal_pointer(&rules) : NULL;
}

static bool has_place(const GArray *places, int place) {
    for (guint i = 0; i < places->len; i++)
        if (g_array_index(places, int, i) == place)
            return true;
    return false;
}

static bool is_unique(const Table *table, const GArray *columns) {
    EACH (Index, index, table->indexes) {
        bool within = index->unique || index->primary;
        EACH (IndexPart, part, index->parts)
            within &= has_place(columns, part->column);
        if (within)
            return true;
    }
    return false;
}

static bool mentions(const char *expression, const char *name) {
    g_autofree char *escaped = g_regex_escape_string(name, -1);
    g_autofree char *word = g_strconcat("(?<!\\w)", escaped, "(?!\\w)", NULL);
    return g_regex_match_simple(word, expression, G_REGEX_CASELESS, 0);
}

static const Column *find_derived(const Link *link) {
    g_autoptr(GArray) changing = g_array_copy(link->child_columns);
    EACH (Column, column, link->child->columns) {
        bool changes = false;
        for (guint i = 0; column->generated_sql && i < changing->len; i++)
            changes |= mentions(column->generated_sql,
                                table_column(link->child, g_array_index(changing, guint, i))->name);
        if (changes && !table_column(link->child->target, column_at)->generated)
            return column;
        if (changes)
            g_array_append_val(changing, column_at);
    }
    return NULL;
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
    link->rules = find_rules(link);
    link->parent_is_unique = is_unique(parent, link->parent_columns);
    link->derived = find_derived(link);
    g_ptr_array_add(links->all, link);
    if (!links->by_parent[parent->id])
        links->by_parent[parent->id] = g_ptr_array_new();
    g_ptr_array_add(links->by_parent[parent->id], link);
    links->is_child[child->id] = true;
}

Links *links_new(const Catalog *catalog) {
    guint count = catalog->tables->len;
    Links *links = g_new(Links, 1);
    *links = (Links){list_new(link_free), g_new0(GPtrArray *, count), g_new0(bool, count), count,
                     g_new0(atomic_uint, 1)};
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
    g_free(links->writers_ended);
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

Value link_reference(const Link *link, guint part, Value value) {
    const Type *parent = &table_column(link->parent, g_array_index(link->parent_columns, guint, part))->type;
    const Column *child = table_column(link->child, g_array_index(link->child_columns, guint, part));
    if (parent->kind != TYPE_ENUM || child->type.kind != TYPE_ENUM)
        return value;
    /* Enums refer to each other by their labels' places. */
    EACH (char, label, parent->labels)
        if (label_at < child->type.labels->len && value_equal(value, value_of(label)))
            return value_of(child->type.labels->pdata[label_at]);
    return value;
}

Likeness link_likeness(const Link *link, const Value *a, const Value *b) {
    Likeness least = TEXT_SAME;
    for (guint i = 0; least && i < link->parent_columns->len; i++) {
        guint column = g_array_index(link->parent_columns, guint, i);
        if (table_column(link->parent, column)->type.kind == TYPE_TEXT) {
            Likeness likeness = text_likeness(link->rules[i], a[column], b[column]);
            least = MIN(least, likeness);
            continue;
        }
        g_autoptr(GString) left = g_string_new(NULL), right = g_string_new(NULL);
        normal_append(left, link->parent, column, a[column]);
        normal_append(right, link->parent, column, b[column]);
        least = g_string_equal(left, right) ? least : TEXT_DIFFERENT;
    }
    return least;
}
