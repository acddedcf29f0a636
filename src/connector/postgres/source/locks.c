#include "connector/postgres/source/locks.h"

#include "base/log.h"
#include "base/monitor.h"
#include "connector/postgres/source/blocker.sql.h"

#include <poll.h>

enum {
    GENTLE_MS = 2500,
    EXCLUSIVE_MS = 100,
    FIRST_PAUSE_MS = 100,
    LONGEST_PAUSE_MS = 1000,
    NOTICE_MS = 1000
};

/* Sets *blocker, and announces it if it is a new one. */
static bool name_blocker(PgConnection *connection, const char *const parameters[3], const char *purpose,
                         char **blocker, GError **error) {
    g_autoptr(PGresult) result = pg_query_with(connection, blocker_sql, 3, parameters, error);
    if (PQntuples(result) == 0)
        return result != NULL;
    char *found = printable(PQgetvalue(result, 0, 0), -1);
    if (g_strcmp0(found, *blocker) != 0)
        log_info("waiting for %s on the source, to %s", found, purpose);
    g_free(*blocker);
    *blocker = found;
    return true;
}

static int within_deadline(int milliseconds, gint64 deadline) {
    return (int)CLAMP((deadline - g_get_monotonic_time()) / 1000, MIN(EXCLUSIVE_MS, milliseconds),
                      milliseconds);
}

bool pg_run_patiently(PgConnection *connection, const PgLockedWork *work, GError **error) {
    g_autofree char *oids = g_strdup_printf("{%s}", work->oids);
    g_autofree char *purpose = g_strconcat("lock ", work->subject, NULL);
    g_autofree char *blocker = NULL;
    for (int pause = FIRST_PAUSE_MS;; pause = MIN(2 * pause, LONGEST_PAUSE_MS)) {
        g_autoptr(GError) cause = NULL;
        if (pg_run(connection, &cause, "SET LOCAL lock_timeout = %d; %s; SET LOCAL lock_timeout = %d; %s",
                   within_deadline(GENTLE_MS, work->deadline), work->gentle_sql,
                   within_deadline(work->blocking_ms, work->deadline), work->blocking_sql))
            return true;
        if (!pg_failed_with(connection, "55P03") && !pg_failed_with(connection, "40P01")) {
            g_propagate_error(error, g_steal_pointer(&cause));
            return false;
        }
        if (!name_blocker(connection, (const char *[]){oids, work->blocks_readers ? "t" : "f", NULL}, purpose,
                          &blocker, error))
            return false;
        if (deadline_passed(work->deadline)) {
            fail(error, ERROR_REFUSED, "could not lock %s on the source in time, because of %s",
                 work->subject, blocker ? blocker : "other transactions");
            return error_hint(error, "end that transaction, or allow more time with --timeout");
        }
        if (!cancel_sleep(connection->access.cancel, within_deadline(pause, work->deadline), error))
            return false;
    }
}

bool pg_alter_patiently(PgConnection *connection, Oid oid, const char *name, const char *sql, gint64 deadline,
                        GError **error) {
    g_autofree char *oids = g_strdup_printf("%u", oid);
    g_autofree char *lock = g_strdup_printf("LOCK ONLY %s IN SHARE UPDATE EXCLUSIVE MODE", name);
    return pg_run_patiently(connection, &(PgLockedWork){name, oids, lock, sql, EXCLUSIVE_MS, true, deadline},
                            error);
}

PGresult *pg_await(PgConnection *connection, PgConnection *waiter, const char *purpose, GError **error) {
    g_autofree char *pid = g_strdup_printf("%d", PQbackendPID(waiter->pq));
    g_autofree char *blocker = NULL;
    while (PQconsumeInput(waiter->pq) && PQisBusy(waiter->pq))
        if (poll(&(struct pollfd){PQsocket(waiter->pq), POLLIN}, 1, NOTICE_MS) == 0 &&
            !name_blocker(connection, (const char *[]){"{}", "f", pid}, purpose, &blocker, error))
            return NULL;
    return pg_finish(waiter, error);
}
