#include "connector/mysql/source/tables.h"

#include "base/buffer.h"

struct MyTables {
    const Catalog *catalog;
    bool names_ignore_case;
    GHashTable *by_name;  /* GString -> Table */
    GHashTable *charsets; /* name -> MyCharset */
    GPtrArray *layouts;   /* For each table, a list of the MyLayout seen so far */
    GString *key;
};

static void string_free(void *string) {
    g_string_free(string, TRUE);
}

static void layout_free(MyLayout *layout) {
    for (guint i = 0; i < layout->width; i++)
        my_cell_clear(&layout->cells[i]);
    g_free(layout->cells);
    g_bytes_unref(layout->definition);
    g_free(layout);
}

static void append_name(const MyTables *tables, GString *key, Value name) {
    size_t start = key->len;
    buffer_append(key, name.data, (size_t)name.size);
    if (tables->names_ignore_case && g_utf8_validate(name.data, name.size, NULL)) {
        key->len = start;
        for (const char *at = name.data; at < name.data + name.size; at = g_utf8_next_char(at))
            key->len +=
                (size_t)g_unichar_to_utf8(g_unichar_tolower(g_utf8_get_char(at)), buffer_reserve(key, 6));
    }
    buffer_append_byte(key, '\0');
}

static GString *make_key(MyTables *tables, Value schema, Value name) {
    tables->key->len = 0;
    append_name(tables, tables->key, schema);
    append_name(tables, tables->key, name);
    return tables->key;
}

MyTables *my_tables_new(const Catalog *catalog, bool names_ignore_case) {
    MyTables *tables = g_new(MyTables, 1);
    *tables = (MyTables){
        .catalog = catalog,
        .names_ignore_case = names_ignore_case,
        .by_name =
            g_hash_table_new_full((GHashFunc)g_string_hash, (GEqualFunc)g_string_equal, string_free, NULL),
        .charsets = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)my_charset_free),
        .layouts = list_new(g_ptr_array_unref),
        .key = g_string_new(NULL),
    };
    EACH (Table, table, catalog->tables) {
        const GString *key = make_key(tables, value_of(table->schema), value_of(table->name));
        if (!table->unlogged)
            g_hash_table_insert(tables->by_name, g_string_new_len(key->str, (gssize)key->len), table);
        g_ptr_array_add(tables->layouts, list_new(layout_free));
        EACH (Column, column, table->columns)
            if (!my_charset_is_plain(column->charset) &&
                !g_hash_table_contains(tables->charsets, column->charset))
                g_hash_table_insert(tables->charsets, column->charset, my_charset_new(column->charset));
    }
    return tables;
}

void my_tables_free(MyTables *tables) {
    g_hash_table_unref(tables->by_name);
    g_hash_table_unref(tables->charsets);
    g_ptr_array_unref(tables->layouts);
    string_free(tables->key);
    g_free(tables);
}

bool my_tables_load_charsets(MyTables *tables, MyConnection *connection, GError **error) {
    GHashTableIter each;
    g_hash_table_iter_init(&each, tables->charsets);
    for (void *charset; g_hash_table_iter_next(&each, NULL, &charset);)
        if (!my_charset_load(charset, connection, error))
            return false;
    return true;
}

const Catalog *my_tables_catalog(const MyTables *tables) {
    return tables->catalog;
}

const Table *my_tables_find(MyTables *tables, Value schema, Value name) {
    return g_hash_table_lookup(tables->by_name, make_key(tables, schema, name));
}

bool my_tables_same_name(const MyTables *tables, const char *a, const char *b) {
    g_autoptr(GString) first = g_string_new(NULL);
    g_autoptr(GString) second = g_string_new(NULL);
    append_name(tables, first, value_of(a));
    append_name(tables, second, value_of(b));
    return g_string_equal(first, second);
}

bool my_table_is_transactional(const Table *table) {
    const char *engine = attribute_get(table->attributes, "engine");
    return !engine || g_ascii_strcasecmp(engine, "InnoDB") == 0;
}

static bool has_implicit_period(const Table *table) {
    return g_strcmp0(attribute_get(table->attributes, "system_versioned"), "implicit") == 0;
}

/* MariaDB logs the hash of each long unique key. MySQL leaves out the columns behind indexed expressions. */
static guint hidden_columns(const Table *table) {
    guint count = has_implicit_period(table) ? 2 : 0;
    EACH (Index, index, table->indexes)
        count += attribute_get(index->attributes, "long_unique") != NULL;
    return count;
}

static bool bind_cells(const MyTables *tables, MyLayout *layout, Cursor types, Cursor metadata) {
    const Table *table = layout->table;
    if (cursor_left(&types) != table->columns->len + hidden_columns(table))
        return false;
    layout->width = (guint)cursor_left(&types);
    layout->cells = g_new0(MyCell, layout->width);
    layout->row_end = has_implicit_period(table) ? (int)table->columns->len + 1 : -1;
    for (guint i = 0; i < layout->width; i++) {
        if (!my_cell_parse(&layout->cells[i], types.at[i], &metadata))
            return false;
        layout->json_cells += layout->cells[i].type == STORED_JSON;
    }
    EACH (Column, column, table->columns) {
        const MyCharset *charset =
            column->charset ? g_hash_table_lookup(tables->charsets, column->charset) : NULL;
        if (!my_cell_bind(&layout->cells[column_at], column, charset))
            return false;
        if (g_strcmp0(attribute_get(column->attributes, "system_time"), "end") == 0)
            layout->row_end = (int)column_at;
    }
    return !metadata.broken && cursor_left(&metadata) == 0;
}

static Value take_name(Cursor *map) {
    Cursor name = cursor_take(map, cursor_packed(map));
    cursor_take(map, 1);
    return cursor_rest(&name);
}

const MyLayout *my_tables_map(MyTables *tables, Cursor *map) {
    Value schema = take_name(map), name = take_name(map);
    const Table *table = my_tables_find(tables, schema, name);
    const uint8_t *start = map->at;
    Cursor types = cursor_take(map, cursor_packed(map)), metadata = cursor_take(map, cursor_packed(map));
    if (!table || map->broken)
        return NULL;
    size_t size = (size_t)(map->at - start);
    GPtrArray *known = tables->layouts->pdata[table->id];
    EACH (MyLayout, layout, known)
        if (g_bytes_get_size(layout->definition) == size &&
            memcmp(g_bytes_get_data(layout->definition, NULL), start, size) == 0)
            return layout;
    MyLayout *layout = g_new0(MyLayout, 1);
    layout->table = table;
    layout->definition = g_bytes_new(start, size);
    layout->matches = bind_cells(tables, layout, types, metadata);
    g_ptr_array_add(known, layout);
    return layout;
}
