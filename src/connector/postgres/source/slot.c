#include "connector/postgres/source/slot.h"

#include "connector/postgres/source/locks.h"
#include "connector/postgres/source/timeline.h"

enum { POLL_MS = 20, FIRST_VERSION_WITH_FAILOVER = 170000 };

char *pg_lsn_format(uint64_t lsn) {
    return g_strdup_printf("%X/%X", (unsigned)(lsn >> 32), (unsigned)lsn);
}

uint64_t pg_lsn_parse(const char *text) {
    char *rest = NULL;
    uint64_t high = text ? g_ascii_strtoull(text, &rest, 16) : 0;
    return rest && *rest == '/' ? high << 32 | g_ascii_strtoull(rest + 1, NULL, 16) : 0;
}

void pg_slot_start_free(PgSlotStart *start) {
    g_clear_pointer(&start->holder, pg_close);
    g_free(start->snapshot);
    g_free(start);
}

PgSlotStart *pg_slot_create(PgConnection *connection, const char *name, GError **error) {
    g_autoptr(PgSlotStart) start = g_new0(PgSlotStart, 1);
    start->holder = pg_connect_replication(&connection->access, error);
    if (!start->holder)
        return NULL;
    g_autofree char *temporary = g_strdup_printf("rowlift_snapshot_%d", PQbackendPID(start->holder->pq));
    bool fails_over =
        name && connection->version >= FIRST_VERSION_WITH_FAILOVER && !pg_is_standby(connection);
    g_autofree char *command = sql_format(
        DIALECT_POSTGRES, "CREATE_REPLICATION_SLOT %I %s LOGICAL pgoutput %s", name ? name : temporary,
        name ? "" : "TEMPORARY", fails_over ? "(SNAPSHOT 'export', FAILOVER)" : "EXPORT_SNAPSHOT");
    if (!PQsendQuery(start->holder->pq, command)) {
        pg_fail(start->holder, error);
        return NULL;
    }
    g_autoptr(PGresult) result =
        pg_await(connection, start->holder, name ? "start reading its log" : "take a snapshot", error);
    if (!result)
        return NULL;
    start->lsn = pg_lsn_parse(pg_text(result, 0, 1));
    start->snapshot = g_strdup(pg_text(result, 0, 2));
    return g_steal_pointer(&start);
}

bool pg_slot_seize(PgConnection *connection, const char *name, PgSlot *slot, GError **error) {
    do {
        g_autoptr(PGresult) result = pg_query(
            connection, error,
            "SELECT pg_terminate_backend(active_pid) IS NOT NULL, confirmed_flush_lsn, "
            "to_json(s) ->> 'wal_status' = 'lost' OR to_json(s) ->> 'invalidation_reason' IS NOT NULL "
            "FROM pg_replication_slots s WHERE slot_name = %L AND database = current_database()",
            name);
        *slot = (PgSlot){0};
        if (PQntuples(result) == 0)
            return result != NULL;
        *slot = (PgSlot){true, pg_boolean(result, 0, 2), pg_lsn_parse(pg_text(result, 0, 1))};
        if (!pg_boolean(result, 0, 0))
            return true;
    } while (cancel_sleep(connection->access.cancel, POLL_MS, error));
    return false;
}

bool pg_slot_drop(PgConnection *connection, const char *name, GError **error) {
    PgSlot slot;
    return pg_slot_seize(connection, name, &slot, error) &&
           (!slot.exists || pg_run(connection, error, "SELECT pg_drop_replication_slot(%L)", name));
}
