/* A MySQL or MariaDB server as a Source. Its log is kept for nobody in particular, so a task puts nothing on
 * the server before the fence. */
#include "connector/mysql/schema/schema.h"
#include "connector/mysql/source/check.h"
#include "connector/mysql/source/failover.h"
#include "connector/mysql/source/fence.h"
#include "connector/mysql/source/log.h"
#include "connector/mysql/source/revise.h"
#include "connector/mysql/source/snapshot.h"
#include "connector/mysql/source/stream.h"
#include "connector/registry.h"
#include "model/shape.h"

typedef struct {
    Source base;
    MyConnection *connection;
} MySource;

static MyConnection *connection_of(Source *source) {
    return ((MySource *)source)->connection;
}

static char *identify(Source *source, GError **error) {
    return my_identify(connection_of(source), error);
}

static Catalog *read_catalog(Source *source, TableFilter filter, GError **error) {
    return my_read_catalog(connection_of(source), filter, error);
}

static bool check(Source *source, const Catalog *catalog, bool needs_log, GPtrArray *findings,
                  GError **error) {
    return my_check_source(connection_of(source), catalog, needs_log, findings, error);
}

static GPtrArray *open_readers(Source *source, const ReadersRequest *request, LogPoint *point,
                               GError **error) {
    return my_open_readers(connection_of(source), request, point, error);
}

static GPtrArray *read_sequences(Source *source, const Catalog *catalog, GError **error) {
    return my_read_source_sequences(connection_of(source), catalog, error);
}

static bool is_in_catalog(const void *catalog, const char *schema, const char *table) {
    return catalog_find_table(catalog, schema, table) != NULL;
}

static bool has_schema(const void *catalog, const char *schema) {
    EACH (Table, table, ((const Catalog *)catalog)->tables)
        if (g_str_equal(table->schema, schema))
            return true;
    return false;
}

static void add_shapes(json_t *list, const Shape *shape, const GPtrArray *items) {
    EACH (void, item, items)
        json_array_append_new(list, shape_to_json(shape, item));
}

/* What the stream relies on, without what the engine has added to the columns. */
static json_t *outline(const Table *table) {
    json_t *list = json_array();
    EACH (Column, column, table->columns)
        json_array_append_new(list, json_pack("[s s s? s? s? b]", column->name, column->native_type,
                                              column->charset, column->default_sql, column->generated_sql,
                                              column->nullable));
    add_shapes(list, &index_shape, table->indexes);
    add_shapes(list, &foreign_key_shape, table->foreign_keys);
    return list;
}

static bool confirm_catalog(MyConnection *connection, const Catalog *catalog, GError **error) {
    g_autoptr(Catalog) current =
        my_read_catalog(connection, (TableFilter){is_in_catalog, catalog, has_schema}, error);
    if (!current)
        return false;
    EACH (Table, table, catalog->tables) {
        const Table *now = catalog_find_table(current, table->schema, table->name);
        json_auto_t *before = outline(table), *after = now ? outline(now) : NULL;
        if (!json_equal(before, after))
            return fail(error, ERROR_TRANSIENT, "%s.%s changed while the task was starting", table->schema,
                        table->name);
    }
    return true;
}

/* The server tells its GTIDs only as of now, so they are right once the stream has come that far. */
static bool add_gtids(MyConnection *connection, MyPlace *place, GError **error) {
    g_autofree char *gtids = my_query_text(
        connection, error,
        connection->is_mariadb ? "SELECT @@GLOBAL.gtid_binlog_pos"
                               : "SELECT IF(@@gtid_mode = 'ON', @@GLOBAL.gtid_executed, 'off')");
    g_auto(MyPlace) end = {0};
    if (!gtids || !my_log_end(connection, &end, error))
        return false;
    place->gtids = my_gtids_parse(gtids);
    place->gtids_from = end.point;
    return true;
}

static char *attach(Source *source, const char *capture, Catalog *catalog, GError **error) {
    MyConnection *connection = connection_of(source);
    g_auto(MyPlace) place = {0};
    bool found = my_visible_place(connection, catalog->tables, &place, error) &&
                 add_gtids(connection, &place, error) &&
                 my_stream_probe_file(&connection->access, capture, &place, error) &&
                 confirm_catalog(connection, catalog, error);
    if (found)
        my_horizon_clear(catalog);
    return found ? my_place_print(&place) : NULL;
}

static bool revise(Source *source, G_GNUC_UNUSED const char *capture, TableFilter filter,
                   const char *checkpoint, Revision *revision, GError **error) {
    return my_revise(connection_of(source), filter, checkpoint, revision, error);
}

static char *relocate(Source *source, const char *identity, const Catalog *catalog, const char *checkpoint,
                      GError **error) {
    return my_relocate(connection_of(source), identity, catalog, checkpoint, error);
}

/* A server whose log can't be read has no stream to end, so this can't fail. */
static bool detach(Source *source, const char *capture, G_GNUC_UNUSED const Catalog *catalog,
                   G_GNUC_UNUSED GError **error) {
    MyConnection *connection = connection_of(source);
    g_auto(MyPlace) end = {0};
    if (my_log_end(connection, &end, NULL))
        my_stream_probe_file(&connection->access, capture, &end, NULL);
    return true;
}

static Stream *open_stream(Source *source, const char *capture, const Catalog *catalog, TableFilter filter,
                           const char *checkpoint, GError **error) {
    return my_stream_open(&connection_of(source)->access, capture, catalog, filter, checkpoint, error);
}

static bool barrier(Source *source, G_GNUC_UNUSED const char *capture, LogPoint *point, GError **error) {
    g_auto(MyPlace) end = {0};
    if (!my_log_end(connection_of(source), &end, error))
        return false;
    *point = end.point;
    return true;
}

static bool probe(Source *source, const char *capture, LogPoint applied, Probe *found, GError **error) {
    MyConnection *connection = connection_of(source);
    *found = (Probe){0};
    if (!my_query_number(connection, &found->clock, error, "SELECT UNIX_TIMESTAMP(NOW(6)) * 1000000") ||
        !barrier(source, capture, &found->point, error))
        return false;
    if (applied.major == 0 || point_reached(applied, found->point))
        return true;
    found->held_bytes = (int64_t)found->point.minor - (int64_t)applied.minor;
    if (applied.major == found->point.major)
        return true;
    g_autoptr(GPtrArray) files = my_log_files(connection, error);
    if (!files)
        return false;
    EACH (MyLogFile, file, files)
        if (file->number >= applied.major && file->number < found->point.major)
            found->held_bytes += (int64_t)file->size;
    found->held_bytes = MAX(found->held_bytes, 0);
    return true;
}

static bool fence(Source *source, const Catalog *catalog, gint64 deadline, GError **error) {
    return my_fence(connection_of(source), catalog, deadline, error);
}

static bool unfence(Source *source, GError **error) {
    return my_unfence(connection_of(source), error);
}

static void close_source(Source *source) {
    my_close(connection_of(source));
    g_free(source);
}

Source *mysql_source_open(const Access *access, GError **error) {
    static const SourceFunctions functions = {
        .identify = identify,
        .read_catalog = read_catalog,
        .check = check,
        .open_readers = open_readers,
        .read_sequences = read_sequences,
        .attach = attach,
        .revise = revise,
        .relocate = relocate,
        .detach = detach,
        .open_stream = open_stream,
        .barrier = barrier,
        .probe = probe,
        .fence = fence,
        .unfence = unfence,
        .close = close_source,
    };
    MyConnection *connection = my_connect(access, error);
    if (!connection)
        return NULL;
    MySource *source = g_new(MySource, 1);
    *source = (MySource){{&functions, "mysql"}, connection};
    return &source->base;
}
