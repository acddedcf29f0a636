#include "connector/mysql/source/tables.h"

#include "base/buffer.h"

typedef struct {
    const Table *table;
    MyHistory *history; /* NULL if it has none */
    GPtrArray *layouts; /* MyLayout: those seen so far */
    bool reported, children_taken;
} Captured;

/* A table that had a name at some time. */
typedef struct {
    Captured *captured;
    const MyEra *era; /* NULL for the present */
} Bearer;

struct MyTables {
    const Catalog *catalog;
    bool names_ignore_case;
    GHashTable *by_name;  /* GString -> GArray of Bearer, the past ones first */
    GHashTable *charsets; /* name -> MyCharset */
    Captured *captured;   /* By the table's id */
    LogPoint point, horizon;
    GString *key;
};

static void string_free(void *string) {
    g_string_free(string, TRUE);
}

static void layout_free(MyLayout *layout) {
    for (guint i = 0; i < layout->width; i++)
        my_cell_clear(&layout->cells[i]);
    g_free(layout->cells);
    g_free(layout->sources);
    g_free(layout->fills);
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

GString *my_tables_key(const MyTables *tables, GString *key, Value schema, Value name) {
    key->len = 0;
    append_name(tables, key, schema);
    append_name(tables, key, name);
    return key;
}

GHashTable *my_name_table_new(GDestroyNotify free_value) {
    return g_hash_table_new_full((GHashFunc)g_string_hash, (GEqualFunc)g_string_equal, string_free,
                                 free_value);
}

void my_name_table_add(GHashTable *table, const GString *key, void *value) {
    g_hash_table_insert(table, g_string_new_len(key->str, (gssize)key->len), value);
}

static void add_bearer(MyTables *tables, const char *schema, const char *name, Bearer bearer) {
    const GString *key = my_tables_key(tables, tables->key, value_of(schema), value_of(name));
    GArray *bearers = g_hash_table_lookup(tables->by_name, key);
    if (!bearers)
        my_name_table_add(tables->by_name, key, bearers = g_array_new(FALSE, FALSE, sizeof bearer));
    if (!bearer.captured->table->unlogged)
        g_array_prepend_val(bearers, bearer);
}

MyTables *my_tables_new(const Catalog *catalog, bool names_ignore_case) {
    MyTables *tables = g_new(MyTables, 1);
    *tables = (MyTables){
        .catalog = catalog,
        .names_ignore_case = names_ignore_case,
        .by_name = my_name_table_new((GDestroyNotify)g_array_unref),
        .charsets = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)my_charset_free),
        .captured = g_new0(Captured, catalog->tables->len),
        .key = g_string_new(NULL),
    };
    EACH (Table, table, catalog->tables) {
        tables->captured[table_at] = (Captured){table, .layouts = list_new(layout_free)};
        add_bearer(tables, table->schema, table->name, (Bearer){&tables->captured[table_at]});
        EACH (Column, column, table->columns)
            if (!my_charset_is_plain(column->charset) &&
                !g_hash_table_contains(tables->charsets, column->charset))
                g_hash_table_insert(tables->charsets, column->charset, my_charset_new(column->charset));
    }
    return tables;
}

void my_tables_recall(MyTables *tables, const MyPlace *place) {
    if (!my_horizon_load(tables->catalog, place, &tables->horizon))
        return;
    EACH (Table, table, tables->catalog->tables) {
        Captured *captured = &tables->captured[table_at];
        captured->history = my_history_load(table);
        EACH (MyEra, era, captured->history->eras) {
            add_bearer(tables, era->schema, era->name, (Bearer){captured, era});
            EACH (MyEraColumn, column, era->columns)
                if (column->former && column->place >= 0)
                    column->former->native = table_column(table, (guint)column->place)->native;
        }
    }
}

void my_tables_free(MyTables *tables) {
    EACH (Table, table, tables->catalog->tables) {
        g_ptr_array_unref(tables->captured[table->id].layouts);
        g_clear_pointer(&tables->captured[table->id].history, my_history_free);
    }
    g_hash_table_unref(tables->by_name);
    g_hash_table_unref(tables->charsets);
    g_free(tables->captured);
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

void my_tables_move(MyTables *tables, LogPoint point) {
    tables->point = point;
}

LogPoint my_tables_point(const MyTables *tables) {
    return tables->point;
}

bool my_tables_are_current(const MyTables *tables) {
    return point_reached(tables->point, tables->horizon);
}

static bool bears_now(const MyTables *tables, const Bearer *bearer) {
    const MyHistory *history = bearer->captured->history;
    if (!bearer->era)
        return !history || point_reached(tables->point, history->since);
    return point_reached(tables->point, bearer->era->from) &&
           !point_reached(tables->point, bearer->era->until);
}

static const Bearer *find_bearer(MyTables *tables, Value schema, Value name) {
    const GArray *bearers =
        g_hash_table_lookup(tables->by_name, my_tables_key(tables, tables->key, schema, name));
    const Bearer *found = NULL;
    /* Nobody knows since when a table that is read again has had its name, so another's claim is better. */
    for (guint i = 0; bearers && i < bearers->len; i++) {
        const Bearer *bearer = &g_array_index(bearers, Bearer, i);
        if (!bears_now(tables, bearer))
            continue;
        if (my_tables_fate(tables, bearer->captured->table) != FATE_COPIED)
            return bearer;
        found = found ? found : bearer;
    }
    return found;
}

const Table *my_tables_find(MyTables *tables, Value schema, Value name) {
    const Bearer *bearer = find_bearer(tables, schema, name);
    return bearer ? bearer->captured->table : NULL;
}

MyFate my_tables_fate(const MyTables *tables, const Table *table) {
    const Captured *captured = &tables->captured[table->id];
    const MyHistory *history = captured->history;
    if (history && !point_reached(tables->point, history->copied_to))
        return FATE_COPIED;
    return captured->reported || (history && history->unsettled) ? FATE_DROPPED : FATE_DELIVERED;
}

bool my_tables_report(MyTables *tables, EventKind kind, const Table *table) {
    if (kind == EVENT_DDL && !my_tables_are_current(tables))
        return false;
    if (!table)
        return true;
    if (tables->captured[table->id].reported || my_tables_fate(tables, table) == FATE_COPIED)
        return false;
    return tables->captured[table->id].reported = true;
}

GPtrArray *my_tables_take_children(MyTables *tables, const Table *parent) {
    if (tables->captured[parent->id].children_taken)
        return NULL;
    tables->captured[parent->id].children_taken = true;
    GPtrArray *children = g_ptr_array_new();
    EACH (Table, table, tables->catalog->tables)
        if (my_table_cascades_to(parent, table))
            g_ptr_array_add(children, table);
    return children;
}

char *my_tables_fold(const MyTables *tables, const char *name) {
    GString *folded = g_string_new(NULL);
    append_name(tables, folded, value_of(name));
    return g_string_free(folded, FALSE);
}

bool my_tables_same_name(const MyTables *tables, const char *a, const char *b) {
    if (!tables->names_ignore_case)
        return g_str_equal(a, b);
    g_autofree char *first = my_tables_fold(tables, a), *second = my_tables_fold(tables, b);
    return g_str_equal(first, second);
}

guint my_table_count_cascades(const Table *child) {
    guint count = 0;
    EACH (ForeignKey, key, child->foreign_keys)
        count += key->unlogged_actions;
    return count;
}

bool my_table_cascades_to(const Table *parent, const Table *child) {
    EACH (ForeignKey, key, child->foreign_keys)
        if (key->unlogged_actions && g_str_equal(key->parent_table, parent->name) &&
            g_str_equal(key->parent_schema, parent->schema))
            return true;
    return false;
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

/* The history doesn't say which long unique keys a table had, so any hashes may follow its columns. */
static bool has_right_width(const MyLayout *layout, Cursor types, guint columns) {
    const Table *table = layout->table;
    if (!layout->era)
        return cursor_left(&types) == columns + hidden_columns(table);
    cursor_take(&types, columns + (has_implicit_period(table) ? 2 : 0));
    while (cursor_left(&types) && *types.at == STORED_LONGLONG)
        types.at++;
    return !types.broken && cursor_left(&types) == 0;
}

static bool bind_cell(const MyTables *tables, MyLayout *layout, guint at) {
    MyEraColumn then = layout->era ? *(MyEraColumn *)layout->era->columns->pdata[at] : (MyEraColumn){(int)at};
    if (then.place < 0)
        return my_cell_knows_size(&layout->cells[at]);
    const Column *column = then.former ? then.former : table_column(layout->table, (guint)then.place);
    layout->sources[then.place] = (int)at;
    if (g_strcmp0(attribute_get(column->attributes, "system_time"), "end") == 0)
        layout->row_end = (int)at;
    return my_cell_bind(&layout->cells[at], column,
                        column->charset ? g_hash_table_lookup(tables->charsets, column->charset) : NULL);
}

static bool bind_cells(const MyTables *tables, MyLayout *layout, Cursor types, Cursor metadata) {
    const Table *table = layout->table;
    guint columns = layout->era ? layout->era->columns->len : table->columns->len;
    if (!has_right_width(layout, types, columns))
        return false;
    layout->width = (guint)cursor_left(&types);
    layout->cells = g_new0(MyCell, layout->width);
    layout->row_end = has_implicit_period(table) ? (int)columns + 1 : -1;
    for (guint i = 0; i < layout->width; i++) {
        if (!my_cell_parse(&layout->cells[i], types.at[i], &metadata))
            return false;
        layout->cells[i].json_place = layout->json_cells;
        layout->json_cells += layout->cells[i].type == STORED_JSON;
    }
    layout->sources = g_new(int, table->columns->len);
    layout->fills = layout->era ? g_new(Value, table->columns->len) : NULL;
    EACH (Column, column, table->columns) {
        layout->sources[column_at] = -1;
        if (layout->era)
            layout->fills[column_at] =
                value_of(attribute_get(tables->captured[table->id].history->fills, column->name));
    }
    for (guint i = 0; i < columns; i++)
        if (!bind_cell(tables, layout, i))
            return false;
    return !metadata.broken && cursor_left(&metadata) == 0;
}

const MyLayout *my_tables_map(MyTables *tables, Value schema, Value name, Cursor *map) {
    const Bearer *bearer = find_bearer(tables, schema, name);
    const uint8_t *start = map->at;
    Cursor types = cursor_take(map, cursor_packed(map)), metadata = cursor_take(map, cursor_packed(map));
    if (!bearer || map->broken)
        return NULL;
    size_t size = (size_t)(map->at - start);
    GPtrArray *known = bearer->captured->layouts;
    EACH (MyLayout, layout, known)
        if (layout->era == bearer->era && g_bytes_get_size(layout->definition) == size &&
            memcmp(g_bytes_get_data(layout->definition, NULL), start, size) == 0)
            return layout;
    MyLayout *layout = g_new0(MyLayout, 1);
    layout->table = bearer->captured->table;
    layout->era = bearer->era;
    layout->definition = g_bytes_new(start, size);
    layout->matches = bind_cells(tables, layout, types, metadata);
    g_ptr_array_add(known, layout);
    return layout;
}
