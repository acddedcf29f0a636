#include "connector/postgres/source/sender.h"

#include "base/monitor.h"
#include "connector/postgres/binary.h"
#include "connector/postgres/source/slot.h"

#include <poll.h>

enum {
    FIRST_VERSION_WITH_OWN_TIMEOUT = 120000,
    FIRST_VERSION_WITH_MARKERS = 140000,
    NAP_MICROSECONDS = 1000
};

struct PgSender {
    PgConnection *connection;
    char *message;
    bool flowing; /* Something has come since the last nap. */
};

bool pg_sender_shows_markers(const PgSender *sender) {
    return sender->connection->version >= FIRST_VERSION_WITH_MARKERS;
}

PgSender *pg_sender_open(const Access *access, const char *capture, uint64_t lsn, GError **error) {
    PgConnection *connection = pg_connect_replication(access, error);
    if (!connection)
        return NULL;
    PgSender *sender = g_new(PgSender, 1);
    *sender = (PgSender){connection};
    g_autofree char *start = pg_lsn_format(lsn);
    if ((connection->version < FIRST_VERSION_WITH_OWN_TIMEOUT ||
         pg_run(connection, error, "SET wal_sender_timeout = '2min'")) &&
        pg_run(connection, error,
               "START_REPLICATION SLOT %I LOGICAL %s (proto_version '1', publication_names %L%s)", capture,
               start, capture, pg_sender_shows_markers(sender) ? ", messages 'true'" : ""))
        return sender;
    pg_sender_close(sender);
    return NULL;
}

void pg_sender_close(PgSender *sender) {
    PQfreemem(sender->message);
    pg_close(sender->connection);
    g_free(sender);
}

/* The server sends each message at once. Waking for each would cost both sides more than decoding it does, so
 * while messages flow, they are left to queue for a moment. */
static bool wait_for_input(PgSender *sender, gint64 deadline) {
    struct pollfd socket = {PQsocket(sender->connection->pq), POLLIN};
    if (sender->flowing && !deadline_passed(deadline) && poll(&socket, 1, 0) == 0) {
        sender->flowing = false;
        g_usleep(NAP_MICROSECONDS);
    }
    return poll(&socket, 1, (int)MAX((deadline - g_get_monotonic_time() + 999) / 1000, 0)) != 0;
}

static bool report_end(PgSender *sender, GError **error) {
    PQclear(pg_finish(sender->connection, error));
    return fail(error, ERROR_TRANSIENT, "the source ended the stream of changes");
}

bool pg_sender_receive(PgSender *sender, int timeout_ms, Value *message, GError **error) {
    PGconn *pq = sender->connection->pq;
    g_clear_pointer(&sender->message, PQfreemem);
    gint64 deadline = 0;
    int size;
    /* TLS may hold back the rest of a record where poll can't see it, so it reads twice before it waits. */
    for (int reads = 0; (size = PQgetCopyData(pq, &sender->message, true)) == 0; reads++) {
        if (reads == 2)
            deadline = deadline_after(timeout_ms / 1000.0);
        if (reads >= 2 && reads % 2 == 0 && !wait_for_input(sender, deadline))
            break;
        if (!PQconsumeInput(pq))
            return pg_fail(sender->connection, error);
    }
    if (size < 0)
        return size == -1 ? report_end(sender, error) : pg_fail(sender->connection, error);
    sender->flowing |= size > 0;
    *message = (Value){sender->message, size};
    return true;
}

bool pg_sender_report(PgSender *sender, uint64_t received, uint64_t stored, bool ask, GError **error) {
    g_autoptr(GString) status = g_string_new("r");
    pg_append_int64(status, received);
    pg_append_int64(status, stored); /* Flushed */
    pg_append_int64(status, stored); /* Applied */
    pg_append_int64(status, (uint64_t)(g_get_real_time() - PG_EPOCH_MICROSECONDS));
    buffer_append_byte(status, (char)ask);
    PGconn *pq = sender->connection->pq;
    return (PQputCopyData(pq, status->str, (int)status->len) == 1 && PQflush(pq) == 0) ||
           pg_fail(sender->connection, error);
}
