#include "connector/postgres/source/watch.h"

#include "base/monitor.h"
#include "connector/postgres/source/capture.h"
#include "connector/postgres/source/identity.h"
#include "connector/postgres/source/slot.h"

/* Comparing takes at most a 50th of the time on patrol, and a 10th where every commit asks for it. */
enum { PATROL_SHARE = 50, SPARING_SHARE = 10, VISIBILITY_POLL_MS = 5, VISIBILITY_POLLS = 200 };

struct PgWatch {
    PgConnection *connection;
    const Catalog *catalog;
    char *capture;
    char *publication_digest;
    PgLayouts *layouts;
    GHashTable *relations; /* OID -> PgRelation */
    PgAlteration alteration;

    /* Of the last comparison of all tables */
    uint64_t covered; /* The end of the log before it */
    gint64 ended;
    gint64 duration;
};

static void relation_free(PgRelation *relation) {
    g_free(relation->logged.columns);
    g_free(relation);
}

void pg_watch_report(PgWatch *watch, const Table *table, const char *text) {
    if (!watch->alteration.table)
        watch->alteration = (PgAlteration){table, text};
}

static PgMembers *compare(PgWatch *watch, const GPtrArray *tables, GError **error) {
    PgMembers *members = pg_members_read(watch->connection, tables, error);
    if (!members)
        return NULL;
    EACH (Table, table, tables) {
        const char *change = pg_members_change(members, table);
        if (!change && !pg_identity_is_intact(table, pg_members_of(members, table)))
            change = "the table's replica identity was altered";
        if (change)
            pg_watch_report(watch, table, change);
    }
    return members;
}

static PgMembers *compare_all(PgWatch *watch, GError **error) {
    gint64 start = g_get_monotonic_time();
    g_autofree char *end_of_log =
        pg_query_text(watch->connection, error, "SELECT pg_current_wal_insert_lsn()");
    /* In this order, a dropped table is reported as that, and not as a change to the publication. */
    g_autofree char *digest =
        end_of_log ? pg_publication_digest(watch->connection, watch->capture, error) : NULL;
    g_autoptr(PgMembers) members = digest ? compare(watch, watch->catalog->tables, error) : NULL;
    if (!members)
        return NULL;
    if (!watch->alteration.table && !g_str_equal(digest, watch->publication_digest)) {
        fail(error, ERROR_FAILED, "the publication %s on the source was %s, so changes may have been missed",
             watch->capture, *digest ? "altered" : "dropped");
        error_hint(error, "`rowlift release` the task, and run it again into an empty target");
        return NULL;
    }
    watch->covered = pg_lsn_parse(end_of_log);
    watch->ended = g_get_monotonic_time();
    watch->duration = watch->ended - start;
    return g_steal_pointer(&members);
}

static void add_relations(PgWatch *watch, const Table *table, const GPtrArray *members) {
    PgRelation relation = {table};
    EACH (PgMember, member, members)
        relation.leaves += pg_member_is_leaf(member);
    EACH (PgMember, member, members)
        if (pg_member_is_leaf(member))
            g_hash_table_insert(watch->relations, GUINT_TO_POINTER(member->oid),
                                g_memdup2(&relation, sizeof relation));
}

PgWatch *pg_watch_new(PgConnection *connection, const Catalog *catalog, const char *capture,
                      const char *publication_digest, GError **error) {
    PgWatch *watch = g_new(PgWatch, 1);
    *watch =
        (PgWatch){connection,        catalog,
                  g_strdup(capture), g_strdup(publication_digest),
                  pg_layouts_new(),  g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)relation_free)};
    g_autoptr(PgMembers) members = compare_all(watch, error);
    if (!members) {
        pg_watch_free(watch);
        return NULL;
    }
    EACH (Table, table, catalog->tables)
        add_relations(watch, table, pg_members_of(members, table));
    return watch;
}

void pg_watch_free(PgWatch *watch) {
    pg_close(watch->connection);
    g_free(watch->capture);
    g_free(watch->publication_digest);
    g_hash_table_unref(watch->relations);
    g_hash_table_unref(watch->layouts);
    g_free(watch);
}

const PgAlteration *pg_watch_alteration(const PgWatch *watch) {
    return &watch->alteration;
}

const PgRelation *pg_watch_relation(const PgWatch *watch, Oid oid) {
    return g_hash_table_lookup(watch->relations, GUINT_TO_POINTER(oid));
}

/* The transaction may itself hold the DDL, and be in the log a moment before the catalog shows it. One that
 * stays hidden for longer is waiting for a standby, and is left to the next barrier or patrol. */
static bool wait_until_visible(PgWatch *watch, uint32_t xid, GError **error) {
    for (int i = 0; i < VISIBILITY_POLLS; i++) {
        g_autoptr(PGresult) running = pg_query(
            watch->connection, error, "SELECT FROM pg_locks WHERE transactionid = '%D'", (int64_t)xid);
        if (PQntuples(running) == 0)
            return running != NULL;
        if (!cancel_sleep(watch->connection->access.cancel, VISIBILITY_POLL_MS, error))
            return false;
    }
    return true;
}

/* False if the log's columns aren't the table's, or if its old rows would not tell rows apart. */
static bool map_columns(PgRelation *relation, PgMessage *message) {
    const Table *table = relation->table;
    g_autofree enum {
        MISSING,
        LOGGED,
        IDENTIFYING
    } *roles = g_malloc0_n(table->columns->len + 1, sizeof *roles);
    g_free(relation->logged.columns);
    relation->logged =
        (PgLoggedColumns){table->columns->len, message->count, g_new0(PgLoggedColumn, message->count)};
    for (guint i = 0; i < message->count; i++) {
        const char *name;
        bool in_identity;
        int place =
            pg_message_take_column(message, &name, &in_identity) ? table_find_column(table, name) : -1;
        if (place < 0 || roles[place] != MISSING)
            return false;
        relation->logged.columns[i] = (PgLoggedColumn){(guint)place, in_identity};
        roles[place] = in_identity ? IDENTIFYING : LOGGED;
    }
    EACH (Column, column, table->columns)
        if (roles[column_at] == MISSING && !column->unlogged)
            return false;
    for (guint i = 0; i < table->key->len; i++)
        if (roles[table_key_column(table, i)] != IDENTIFYING)
            return false;
    return table->key->len > 0 || message->full_identity;
}

bool pg_watch_describe(PgWatch *watch, PgMessage *message, uint32_t xid, GError **error) {
    PgRelation *relation = g_hash_table_lookup(watch->relations, GUINT_TO_POINTER(message->relation));
    if (!relation)
        return true;
    g_autoptr(GPtrArray) tables = g_ptr_array_new();
    g_ptr_array_add(tables, (Table *)relation->table);
    g_autoptr(PgMembers) members =
        wait_until_visible(watch, xid, error) ? compare(watch, tables, error) : NULL;
    if (!members)
        return false;
    if (!map_columns(relation, message))
        pg_watch_report(watch, relation->table, "the table's columns or replica identity were altered");
    if (watch->alteration.table)
        return true;
    relation->layout = pg_layout_get(watch->layouts, watch->connection, relation->table, error);
    return relation->layout != NULL;
}

bool pg_watch_cover(PgWatch *watch, uint64_t lsn, bool sparingly, GError **error) {
    if (lsn <= watch->covered)
        return true;
    gint64 pause = watch->ended + SPARING_SHARE * watch->duration - g_get_monotonic_time();
    if (sparingly && pause > 0 && !cancel_sleep(watch->connection->access.cancel, (int)(pause / 1000), error))
        return false;
    g_autoptr(PgMembers) members = compare_all(watch, error);
    return members != NULL;
}

bool pg_watch_patrol(PgWatch *watch, GError **error) {
    return !deadline_passed(watch->ended + MAX(G_USEC_PER_SEC, PATROL_SHARE * watch->duration)) ||
           pg_watch_cover(watch, UINT64_MAX, false, error);
}
