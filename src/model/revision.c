#include "model/revision.h"

#include "model/shape.h"

static void succession_free(Succession *succession) {
    for (guint i = 0; succession->after && i < succession->after->columns->len; i++)
        g_free(succession->fills[i]);
    g_free(succession->fills);
    g_free(succession->origins);
    g_free(succession);
}

static void step_free(Step *step) {
    shape_free(&step_shape, step);
}

Revision *revision_new(const Catalog *before) {
    Revision revision = {before, NULL, g_new0(bool, before->tables->len + 1), list_new(succession_free),
                         list_new(step_free)};
    return g_memdup2(&revision, sizeof revision);
}

void revision_free(Revision *revision) {
    g_ptr_array_unref(revision->successions);
    g_ptr_array_unref(revision->steps);
    g_clear_pointer(&revision->after, catalog_free);
    g_free(revision->lost);
    g_free(revision);
}

Succession *revision_relate(Revision *revision, const Table *before, Table *after) {
    guint width = after ? after->columns->len : 0;
    Succession *succession = g_new(Succession, 1);
    *succession = (Succession){before, after, .origins = g_new(int, width), .fills = g_new0(char *, width)};
    for (guint i = 0; i < width; i++)
        succession->origins[i] = before ? table_find_column(before, table_column(after, i)->name) : -1;
    g_ptr_array_add(revision->successions, succession);
    return succession;
}

/* A source that replaces another may call its default schema something else. */
static char *name_key(const Catalog *catalog, const Table *table) {
    bool is_default = !table->schema || g_strcmp0(table->schema, catalog->default_schema) == 0;
    return g_strdup_printf("%zu %s%s", strlen(table->name), table->name, is_default ? "" : table->schema);
}

void revision_relate_rest(Revision *revision) {
    g_autoptr(GHashTable) related = g_hash_table_new(NULL, NULL);
    EACH (Succession, succession, revision->successions) {
        g_hash_table_add(related, (Table *)succession->before);
        g_hash_table_add(related, succession->after);
    }
    g_autoptr(GHashTable) by_name = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    EACH (Table, table, revision->before->tables)
        if (!g_hash_table_contains(related, table))
            g_hash_table_insert(by_name, name_key(revision->before, table), table);
    EACH (Table, table, revision->after->tables) {
        g_autofree char *key = name_key(revision->after, table);
        if (!g_hash_table_contains(related, table))
            g_hash_table_add(
                related,
                (Table *)revision_relate(revision, g_hash_table_lookup(by_name, key), table)->before);
    }
    EACH (Table, table, revision->before->tables)
        if (!g_hash_table_contains(related, table))
            revision_relate(revision, table, NULL);
}

Step *revision_add_step(Revision *revision, Stage stage, const Table *table, const char *kind,
                        const char *name, const char *sql) {
    Step *step = shape_new(&step_shape);
    *step = (Step){stage, table ? table->id : -1, g_strdup(kind), g_strdup(name), g_strdup(sql)};
    g_ptr_array_add(revision->steps, step);
    return step;
}

Step *revision_copy_step(Revision *revision, Stage stage, const Step *step) {
    json_auto_t *json = shape_to_json(&step_shape, step);
    Step *copy = shape_new(&step_shape);
    shape_from_json(&step_shape, copy, json);
    copy->stage = stage;
    g_ptr_array_add(revision->steps, copy);
    return copy;
}

char *table_aside_name(const Table *table) {
    return g_strdup_printf("_rowlift_aside_%d", table->number);
}
