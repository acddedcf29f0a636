/* Views, routines, triggers and events. Each keeps the session settings under which it was made. */
#include "connector/mysql/schema/reading.h"
#include "connector/mysql/schema/rights.h"

static void take_definer(Object *object) {
    Lexer lexer = definition_lexer(object);
    while (!lexer_at(&lexer, "DEFINER =") &&
           lexer_at_any(&lexer, "CREATE OR REPLACE ALGORITHM = UNDEFINED MERGE TEMPTABLE"))
        lexer_next(&lexer);
    if (!lexer_accept(&lexer, "DEFINER ="))
        return;
    g_autofree char *user = NULL, *host = NULL;
    account_take(&lexer, &user, &host);
    g_autofree char *definer = account_sql(user, host);
    attribute_set(&object->attributes, "definer", definer);
}

/* False if the definition is hidden, or is not text. */
static bool fill_object(Object *object, MyResult *rows) {
    MYSQL_ROW row = mysql_fetch_row(rows);
    for (unsigned i = 0; i < mysql_num_fields(rows); i++) {
        const char *field = mysql_fetch_field_direct(rows, i)->name;
        if (word_listed("sql_mode time_zone character_set_client collation_connection", field))
            attribute_set(&object->attributes, field, row[i]);
        else if (row[i] && (g_str_has_prefix(field, "Create ") || g_str_has_prefix(field, "SQL Original")))
            object->definition = g_strdup(row[i]);
    }
    /* It comes as UTF-8 now, whatever its author's client spoke. */
    const char *client = attribute_get(object->attributes, "character_set_client");
    if (!client || !g_str_has_prefix(client, "utf8"))
        attribute_set(&object->attributes, "character_set_client", "utf8mb4");
    return object->definition && *object->definition && g_utf8_validate(object->definition, -1, NULL);
}

/* Leaves *object NULL, with a remark, if it can't be read. */
static bool read_object(Reading *reading, const char *kind, const char *schema, const char *name,
                        Object **object, GError **error) {
    MyConnection *connection = reading->connection;
    g_autoptr(MyResult) rows = NULL;
    *object = NULL;
    if (!my_run(connection, error, "SET character_set_results = utf8mb4") ||
        !reading_show(reading, kind, schema, name, &rows, error) ||
        !my_run(connection, error, "SET character_set_results = binary"))
        return false;
    if (!rows)
        return true;
    GPtrArray *objects = reading->catalog->objects;
    Object *added = catalog_add_object(reading->catalog, kind, schema, name);
    if (fill_object(added, rows)) {
        take_definer(added);
        *object = added;
        return true;
    }
    reading_miss(reading, kind, schema, name,
                 added->definition ? "its text is not valid in its character set"
                                   : "the source's user may not read its text");
    g_ptr_array_set_size(objects, (int)objects->len - 1);
    return true;
}

static void parse_view(Object *view) {
    Lexer lexer = ddl_lexer(view->definition, -1);
    while (!lexer_accept(&lexer, "AS") && lexer_skip(&lexer))
        if (lexer_at(&lexer, "SQL SECURITY INVOKER"))
            attribute_set(&view->attributes, "invoker", "1");
    Lexer start = lexer;
    while (!lexer_at(&lexer, "WITH CASCADED CHECK") && !lexer_at(&lexer, "WITH LOCAL CHECK") &&
           lexer_skip(&lexer))
        continue;
    view->query = ddl_text_since(&lexer, &start);
    if (lexer_accept(&lexer, "WITH"))
        attribute_set(&view->attributes, "check_option", lexer_at(&lexer, "LOCAL") ? "LOCAL" : "CASCADED");
}

bool read_view(Reading *reading, const char *schema, const char *name, GError **error) {
    Object *view;
    if (!read_object(reading, "view", schema, name, &view, error))
        return false;
    if (view)
        parse_view(view);
    return true;
}

static GHashTable *views_by_name(const Catalog *catalog, const char *schema) {
    GHashTable *views = g_hash_table_new(g_str_hash, g_str_equal);
    EACH (Object, object, catalog->objects)
        if (object->query && g_str_equal(object->schema, schema))
            g_hash_table_insert(views, object->name, object);
    return views;
}

bool read_view_columns(Reading *reading, const char *schema, GError **error) {
    g_autoptr(GHashTable) views = views_by_name(reading->catalog, schema);
    GHashTableIter each;
    g_hash_table_iter_init(&each, views);
    for (Object *view; g_hash_table_iter_next(&each, NULL, (void **)&view);) {
        g_autoptr(MyResult) rows =
            my_query(reading->connection, error,
                     "SELECT COLUMN_NAME, COLUMN_TYPE, CHARACTER_SET_NAME, COLLATION_NAME, IS_NULLABLE "
                     "FROM information_schema.COLUMNS WHERE TABLE_SCHEMA = %L AND TABLE_NAME = %L "
                     "ORDER BY ORDINAL_POSITION",
                     schema, view->name);
        if (!rows)
            return false;
        for (MYSQL_ROW row; (row = mysql_fetch_row(rows));) {
            Column *column = columns_add(view->columns, row[0]);
            Lexer lexer = ddl_lexer(row[1], -1);
            parse_column_type(&lexer, column);
            column->charset = g_strdup(row[2]);
            column->collation = g_strdup(row[3]);
            column->ignores_case = row[3] && g_str_has_suffix(row[3], "_ci");
            column->nullable = g_str_equal(row[4], "YES");
        }
    }
    return true;
}

/* `waiting` holds the views not yet placed, by their qualified names. */
static void place_view(GHashTable *waiting, const char *schema, const char *name, GPtrArray *ordered) {
    g_autofree char *key = ddl_format("%Q", schema, name);
    Object *view = g_hash_table_lookup(waiting, key);
    if (!g_hash_table_remove(waiting, key))
        return;
    Lexer lexer = ddl_lexer(view->query, -1);
    for (bool table_follows = false; lexer.token.kind != TOKEN_END; lexer_next(&lexer)) {
        Lexer ahead = lexer;
        g_autofree char *first = NULL, *second = NULL;
        if (table_follows && lexer.token.kind == TOKEN_NAME &&
            lexer_accept_qualified(&ahead, &first, &second))
            place_view(waiting, first ? first : schema, second, ordered);
        table_follows =
            lexer_at_any(&lexer, "from join straight_join") || (table_follows && lexer_at(&lexer, "("));
    }
    g_ptr_array_add(ordered, view);
}

void order_views(Catalog *catalog) {
    g_autoptr(GHashTable) waiting = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GPtrArray) ordered = g_ptr_array_new();
    EACH (Object, object, catalog->objects) {
        if (object->query)
            g_hash_table_insert(waiting, ddl_format("%Q", object->schema, object->name), object);
        else
            g_ptr_array_add(ordered, object);
    }
    EACH (Object, object, catalog->objects)
        if (object->query)
            place_view(waiting, object->schema, object->name, ordered);
    EACH (Object, object, ordered)
        catalog->objects->pdata[object_at] = object;
}

/* The server lists only what the user has a right on, and says nothing of the rest. */
static void remark_hidden_programs(Reading *reading, const char *schema) {
    const GPtrArray *rights = reading->rights;
    bool has_proc_table = reading->connection->is_mariadb || reading->connection->version < 80000;
    if (!rights_include(rights, "EVENT", schema, NULL))
        reading_miss(reading, "events", schema, "*",
                     "the source's user needs EVENT on the database to see if it has any");
    if (!rights_include(rights, "EXECUTE", schema, NULL) &&
        !rights_include(rights, "ALTER ROUTINE", schema, NULL) &&
        !rights_include(rights, "SHOW_ROUTINE", NULL, NULL) &&
        !rights_include(rights, "SELECT", NULL, NULL) &&
        !(has_proc_table && rights_include(rights, "SELECT", "mysql", "proc")))
        reading_miss(reading, "routines", schema, "*",
                     "the source's user needs EXECUTE on the database to see if it has any");
    EACH (Table, table, reading->catalog->tables) {
        if (g_str_equal(table->schema, schema) && !rights_include(rights, "TRIGGER", schema, table->name)) {
            reading_miss(reading, "triggers", schema, "*",
                         "the source's user needs TRIGGER on the database to see if it has any");
            break;
        }
    }
}

bool read_programs(Reading *reading, const char *schema, GError **error) {
    static const char *const listings[] = {
        "SELECT LOWER(ROUTINE_TYPE), ROUTINE_NAME, NULL FROM information_schema.ROUTINES "
        "WHERE ROUTINE_SCHEMA = %L AND CAST(ROUTINE_SCHEMA AS BINARY) = %L ORDER BY 1, 2",
        "SELECT 'trigger', TRIGGER_NAME, EVENT_OBJECT_TABLE FROM information_schema.TRIGGERS "
        "WHERE EVENT_OBJECT_SCHEMA = %L AND CAST(TRIGGER_SCHEMA AS BINARY) = %L "
        "ORDER BY CAST(EVENT_OBJECT_TABLE AS BINARY), ACTION_TIMING, EVENT_MANIPULATION, ACTION_ORDER",
        "SELECT 'event', EVENT_NAME, NULL FROM information_schema.EVENTS "
        "WHERE EVENT_SCHEMA = %L AND CAST(EVENT_SCHEMA AS BINARY) = %L ORDER BY 2",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(listings); i++) {
        g_autoptr(MyResult) rows = my_query(reading->connection, error, listings[i], schema, schema);
        if (!rows)
            return false;
        for (MYSQL_ROW row; (row = mysql_fetch_row(rows));) {
            if (row[2] &&
                (g_str_has_prefix(row[1], "_rowlift_") || !reading_find_table(reading, schema, row[2])))
                continue;
            Object *object;
            if (!read_object(reading, row[0], schema, row[1], &object, error))
                return false;
            if (object)
                object->table = g_strdup(row[2]);
        }
    }
    remark_hidden_programs(reading, schema);
    return true;
}
