/* The PostgreSQL source: its table of functions, and those that are short. */
#include "connector/postgres/reader.h"
#include "connector/postgres/schema/schema.h"
#include "connector/postgres/source/capture.h"
#include "connector/postgres/source/check.h"
#include "connector/postgres/source/fence.h"
#include "connector/postgres/source/identity.h"
#include "connector/postgres/source/slot.h"
#include "connector/postgres/source/stream.h"
#include "connector/registry.h"

typedef struct {
    Source base;
    PgConnection *connection;
} PgSource;

static PgConnection *connection_of(Source *source) {
    return ((PgSource *)source)->connection;
}

/* A physical standby, and so a promoted one, has the same identity as its primary. */
static char *source_identify(Source *source, GError **error) {
    return pg_query_text(connection_of(source), error,
                         "SELECT format('postgres %%s %%s', system_identifier, d.oid) "
                         "FROM pg_control_system(), pg_database d WHERE datname = current_database()");
}

/* The definitions are recorded first, so that `attach` also notices DDL made while the catalog is read. */
static Catalog *source_read_catalog(Source *source, TableFilter filter, GError **error) {
    g_autoptr(PgMembers) members = pg_members_read(connection_of(source), NULL, error);
    Catalog *catalog = members ? postgres_read_catalog(connection_of(source), filter, error) : NULL;
    if (!catalog)
        return NULL;
    EACH (Table, table, catalog->tables) {
        pg_members_record(members, table);
        pg_identity_decide(catalog, table, pg_members_of(members, table));
    }
    return catalog;
}

static bool source_check(Source *source, const Catalog *catalog, bool needs_log, GPtrArray *findings,
                         GError **error) {
    return pg_source_check(connection_of(source), catalog, needs_log, findings, error);
}

static GPtrArray *source_open_readers(Source *source, const ReadersRequest *request, LogPoint *point,
                                      GError **error) {
    PgConnection *connection = connection_of(source);
    if (request->moment != MOMENT_LOGGED)
        return pg_readers_open(&connection->access, request, NULL, error);
    g_autoptr(PgSlotStart) start = pg_slot_create(connection, NULL, error);
    if (!start)
        return NULL;
    *point = pg_point(start->lsn);
    return pg_readers_open(&connection->access, request, start->snapshot, error);
}

static GPtrArray *source_read_sequences(Source *source, const Catalog *catalog, GError **error) {
    return postgres_read_source_sequences(connection_of(source), catalog, error);
}

static char *source_attach(Source *source, const char *capture, Catalog *catalog, GError **error) {
    return pg_capture_attach(connection_of(source), capture, catalog, error);
}

static bool source_detach(Source *source, const char *capture, const Catalog *catalog, GError **error) {
    return pg_capture_detach(connection_of(source), capture, catalog, error);
}

static Stream *source_open_stream(Source *source, const char *capture, const Catalog *catalog,
                                  G_GNUC_UNUSED TableFilter filter, const char *checkpoint, GError **error) {
    return pg_stream_open(&connection_of(source)->access, capture, catalog, checkpoint, error);
}

/* A marker, flushed by the commit behind it. The flush position would miss asynchronous commits, and the
 * insert position may never be reached. */
static bool source_barrier(Source *source, const char *capture, LogPoint *point, GError **error) {
    g_autofree char *lsn =
        pg_query_text(connection_of(source), error,
                      "SET LOCAL synchronous_commit = local;"
                      "SELECT pg_logical_emit_message(false, %L, ''::text), txid_current()",
                      capture);
    *point = pg_point(pg_lsn_parse(lsn));
    return lsn != NULL;
}

static bool source_probe(Source *source, const char *capture, LogPoint applied G_GNUC_UNUSED, Probe *probe,
                         GError **error) {
    g_autoptr(PGresult) result =
        pg_query(connection_of(source), error,
                 "SELECT flushed, (extract(epoch FROM clock_timestamp()) * 1000000)::bigint, "
                 "(SELECT greatest(flushed - restart_lsn, 0) FROM pg_replication_slots WHERE slot_name = %L) "
                 "FROM pg_current_wal_flush_lsn() AS flushed",
                 capture);
    if (result)
        *probe = (Probe){pg_point(pg_lsn_parse(pg_text(result, 0, 0))), pg_integer(result, 0, 1),
                         pg_integer(result, 0, 2)};
    return result != NULL;
}

static bool source_fence(Source *source, const Catalog *catalog, gint64 deadline, GError **error) {
    return pg_fence_raise(connection_of(source), catalog, deadline, error);
}

static bool source_unfence(Source *source, GError **error) {
    return pg_fence_remove(connection_of(source), error);
}

static void source_free(Source *source) {
    pg_close(connection_of(source));
    g_free(source);
}

static const SourceFunctions functions = {
    .identify = source_identify,
    .read_catalog = source_read_catalog,
    .check = source_check,
    .open_readers = source_open_readers,
    .read_sequences = source_read_sequences,
    .attach = source_attach,
    .detach = source_detach,
    .open_stream = source_open_stream,
    .barrier = source_barrier,
    .probe = source_probe,
    .fence = source_fence,
    .unfence = source_unfence,
    .close = source_free,
};

Source *postgres_source_open(const Access *access, GError **error) {
    PgConnection *connection = pg_connect(access, error);
    if (!connection)
        return NULL;
    PgSource *source = g_new(PgSource, 1);
    *source = (PgSource){{&functions, "postgres"}, connection};
    return &source->base;
}
