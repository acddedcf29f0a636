#include "connector/postgres/source/capture.h"

#include "connector/postgres/source/identity.h"
#include "connector/postgres/source/locks.h"
#include "connector/postgres/source/slot.h"

enum { TABLES_A_STATEMENT = 200, POLL_MS = 10, FIRST_VERSION_THAT_PUBLISHES_GENERATED = 180000 };

char *pg_publication_digest(PgConnection *connection, const char *capture, GError **error) {
    return pg_query_text(connection, error,
                         "SELECT md5(concat(p.oid, to_jsonb(p) - 'pubowner' - 'oid', "
                         "ARRAY(SELECT oid FROM pg_publication_rel WHERE prpubid = p.oid ORDER BY 1))) "
                         "FROM pg_publication p WHERE pubname = %L",
                         capture);
}

static PgMembers *read_unchanged(PgConnection *connection, const Catalog *catalog, bool widened,
                                 GError **error) {
    g_autoptr(PgMembers) members = pg_members_read(connection, catalog->tables, error);
    if (!members)
        return NULL;
    EACH (Table, table, catalog->tables) {
        if (pg_members_change(members, table) ||
            (widened && !pg_identity_is_intact(table, pg_members_of(members, table)))) {
            g_autofree char *label = table_label(table);
            fail(error, ERROR_TRANSIENT, "%s changed on the source while the task was starting", label);
            return NULL;
        }
    }
    return g_steal_pointer(&members);
}

/* A few at a time, since each is locked and a server has room for only so many locks. */
static bool publish_leaves(PgConnection *connection, const char *capture, const GPtrArray *leaves,
                           GError **error) {
    for (guint first = 0; first < leaves->len; first += TABLES_A_STATEMENT) {
        g_autoptr(GString) sql = g_string_new(NULL);
        g_autoptr(GString) oids = g_string_new(NULL);
        sql_append(sql, DIALECT_POSTGRES, "ALTER PUBLICATION %I ADD TABLE", capture);
        for (guint i = first; i < MIN(first + TABLES_A_STATEMENT, leaves->len); i++) {
            const PgMember *leaf = leaves->pdata[i];
            g_string_append_printf(sql, "%s ONLY %s", i > first ? "," : "", leaf->name);
            g_string_append_printf(oids, "%s%u", i > first ? "," : "", leaf->oid);
        }
        PgLockedWork work = {"the tables to publish", oids->str, sql->str, "", .deadline = NO_DEADLINE};
        if (!pg_run_patiently(connection, &work, error))
            return false;
    }
    return true;
}

/* Identities come first: a published table that lacks one refuses the application's UPDATEs. Leaves are
 * published by name, so a partition that is made later is not, and can't meet that fate. */
static bool publish(PgConnection *connection, const char *capture, const Catalog *catalog, GError **error) {
    g_autoptr(PgMembers) members = read_unchanged(connection, catalog, false, error);
    if (!members)
        return false;
    g_autoptr(GPtrArray) leaves = g_ptr_array_new();
    EACH (Table, table, catalog->tables) {
        if (!pg_identity_widen(connection, table, pg_members_of(members, table), error))
            return false;
        EACH (PgMember, member, pg_members_of(members, table))
            if (!table->unlogged && pg_member_is_leaf(member))
                g_ptr_array_add(leaves, member);
    }
    g_autoptr(PgMembers) widened = read_unchanged(connection, catalog, true, error);
    return widened &&
           pg_run(connection, error, "DROP PUBLICATION IF EXISTS %I; CREATE PUBLICATION %I %s", capture,
                  capture,
                  connection->version >= FIRST_VERSION_THAT_PUBLISHES_GENERATED
                      ? "WITH (publish_generated_columns = stored)"
                      : "") &&
           publish_leaves(connection, capture, leaves, error);
}

/* A commit is in the log before snapshots see it, and for long if it waits for a standby. */
static bool wait_until_visible(PgConnection *connection, const char *snapshot, GError **error) {
    g_autofree char *logged = pg_query_text(connection, error,
                                            "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY;"
                                            "SET TRANSACTION SNAPSHOT %L; SELECT txid_current_snapshot()",
                                            snapshot);
    if (!logged || !pg_run(connection, error, "COMMIT"))
        return false;
    do {
        g_autoptr(PGresult) hidden = pg_query(
            connection, error,
            "SELECT FROM txid_current_snapshot() AS now, LATERAL (SELECT txid_snapshot_xip(now) UNION ALL "
            "SELECT generate_series(txid_snapshot_xmax(now), txid_snapshot_xmax(%L))) AS running (xid) "
            "WHERE txid_visible_in_snapshot(xid, %L) AND xid < txid_snapshot_xmax(%L) "
            "AND EXISTS (SELECT FROM pg_locks WHERE transactionid::text = (xid %% 4294967296)::text)",
            logged, logged, logged);
        if (PQntuples(hidden) == 0)
            return hidden != NULL;
    } while (cancel_sleep(connection->access.cancel, POLL_MS, error));
    return false;
}

/* The publication must be older than the slot, which reads it as of each change. */
char *pg_capture_attach(PgConnection *connection, const char *capture, const Catalog *catalog,
                        GError **error) {
    PgSlot slot;
    if (!pg_slot_seize(connection, capture, &slot, error))
        return NULL;
    uint64_t lsn = slot.confirmed;
    if (lsn == 0 || slot.lost) {
        if (!pg_slot_drop(connection, capture, error) || !publish(connection, capture, catalog, error))
            return NULL;
        g_autoptr(PgSlotStart) start = pg_slot_create(connection, capture, error);
        if (!start || !wait_until_visible(connection, start->snapshot, error))
            return NULL;
        lsn = start->lsn;
    }
    g_autoptr(PgMembers) members = read_unchanged(connection, catalog, true, error);
    g_autofree char *digest = members ? pg_publication_digest(connection, capture, error) : NULL;
    g_autofree char *place = pg_lsn_format(lsn);
    return digest ? g_strconcat(place, " ", digest, NULL) : NULL;
}

bool pg_capture_detach(PgConnection *connection, const char *capture, const Catalog *catalog,
                       GError **error) {
    if (!pg_slot_drop(connection, capture, error) ||
        !pg_run(connection, error, "DROP PUBLICATION IF EXISTS %I", capture))
        return false;
    if (catalog)
        EACH (Table, table, catalog->tables)
            if (!pg_identity_restore(connection, table, error))
                return false;
    return true;
}
