/* A transaction's point is where its commit record starts, and a checkpoint is where one ends. The server
 * resumes with the first commit that starts at or after it, so changes that share an LSN are no concern. */
#include "connector/postgres/source/stream.h"

#include "base/monitor.h"
#include "connector/postgres/source/sender.h"
#include "connector/postgres/source/slot.h"
#include "connector/postgres/source/watch.h"

enum { MESSAGES_BETWEEN_PATROLS = 1024 };

typedef struct {
    Stream base;
    PgSender *sender;
    PgWatch *watch;
    char *capture;
    char *publication_digest;
    uint64_t position; /* Everything before it has been delivered. */
    uint64_t stored;
    gint64 next_report;
    uint32_t xid;   /* 0 between transactions */
    bool is_repeat; /* The open transaction has been delivered before. */
    guint messages;
    GPtrArray *truncated; /* Table: those that are yet to be delivered */
} PgStream;

/* No point may pass a barrier before the catalog has been compared. Where markers don't show, any may be one.
 */
static bool advance(PgStream *stream, uint64_t lsn, EventKind kind, bool is_barrier, Event *event,
                    GError **error) {
    if ((is_barrier || !pg_sender_shows_markers(stream->sender)) &&
        !pg_watch_cover(stream->watch, lsn, !is_barrier, error))
        return false;
    if (pg_watch_alteration(stream->watch)->table)
        return true;
    stream->position = MAX(stream->position, lsn);
    event->kind = kind;
    event->point = pg_point(stream->position);
    return true;
}

static bool take_progress(PgStream *stream, uint64_t lsn, bool is_barrier, Event *event, GError **error) {
    return stream->xid || lsn <= stream->position ||
           advance(stream, lsn, EVENT_PROGRESS, is_barrier, event, error);
}

/* A relation that the task doesn't know means that someone added it to the publication. */
static const PgRelation *find_relation(PgStream *stream, Oid oid, GError **error) {
    const PgRelation *relation = pg_watch_relation(stream->watch, oid);
    if (relation && relation->layout && stream->xid)
        return relation;
    if (pg_watch_cover(stream->watch, UINT64_MAX, false, error) && !pg_watch_alteration(stream->watch)->table)
        pg_refuse_message(error);
    return NULL;
}

static bool take_change(PgStream *stream, PgMessage *message, Arena *arena, Event *event, GError **error) {
    const PgRelation *relation = find_relation(stream, message->relation, error);
    if (!relation)
        return pg_watch_alteration(stream->watch)->table != NULL;
    Change *change = &event->change;
    change->table = relation->table;
    change->kind = message->kind == MESSAGE_INSERT   ? CHANGE_INSERT
                   : message->kind == MESSAGE_UPDATE ? CHANGE_UPDATE
                                                     : CHANGE_DELETE;
    message->rest = value_copy(arena, message->rest);
    if (!pg_message_take_rows(message, &relation->logged, arena, &change->old_row, &change->new_row))
        return pg_refuse_message(error);
    event->kind = EVENT_CHANGE;
    return (!change->old_row ||
            pg_layout_decode(relation->layout, change->table, change->old_row, arena, error)) &&
           (!change->new_row ||
            pg_layout_decode(relation->layout, change->table, change->new_row, arena, error));
}

/* Only a TRUNCATE of all of a table's leaves empties the table. */
static bool take_truncate(PgStream *stream, PgMessage *message, GError **error) {
    g_autoptr(GHashTable) remaining = g_hash_table_new(NULL, NULL); /* Table -> its leaves not yet named */
    for (uint32_t oid; message->rest.size > 0 && pg_message_take_relation(message, &oid);) {
        const PgRelation *relation = find_relation(stream, oid, error);
        if (!relation)
            return pg_watch_alteration(stream->watch)->table != NULL;
        void *table = (Table *)relation->table, *left;
        if (!g_hash_table_lookup_extended(remaining, table, NULL, &left)) {
            left = GUINT_TO_POINTER(relation->leaves);
            g_ptr_array_add(stream->truncated, table);
        }
        g_hash_table_insert(remaining, table, GUINT_TO_POINTER(GPOINTER_TO_UINT(left) - 1));
    }
    EACH (Table, table, stream->truncated)
        if (g_hash_table_lookup(remaining, table))
            pg_watch_report(stream->watch, table, "some of the table's partitions were truncated");
    return true;
}

static bool take_message(PgStream *stream, PgMessage *message, Arena *arena, Event *event, GError **error) {
    switch (message->kind) {
    case MESSAGE_BEGIN:
        stream->xid = message->xid;
        stream->is_repeat = message->lsn < stream->position;
        event->kind = stream->is_repeat ? EVENT_NONE : EVENT_BEGIN;
        event->point = pg_point(message->lsn);
        return true;
    case MESSAGE_COMMIT:
        stream->xid = 0;
        event->commit_time = (int64_t)((uint64_t)message->time + PG_EPOCH_MICROSECONDS);
        return stream->is_repeat || advance(stream, message->lsn, EVENT_COMMIT, false, event, error);
    case MESSAGE_INSERT:
    case MESSAGE_UPDATE:
    case MESSAGE_DELETE: return stream->is_repeat || take_change(stream, message, arena, event, error);
    case MESSAGE_TRUNCATE: return stream->is_repeat || take_truncate(stream, message, error);
    case MESSAGE_RELATION: return pg_watch_describe(stream->watch, message, stream->xid, error);
    case MESSAGE_MARKER:
        /* Anyone can write one, so nothing in it is trusted: its place is the server's own. */
        return message->transactional || !g_str_equal(message->prefix, stream->capture) ||
               take_progress(stream, message->lsn, true, event, error);
    case MESSAGE_KEEPALIVE:
        return take_progress(stream, message->lsn, false, event, error) &&
               (!message->wants_reply ||
                pg_sender_report(stream->sender, stream->position, stream->stored, false, error));
    default: return true;
    }
}

static bool read_message(PgStream *stream, Arena *arena, int timeout_ms, bool *came, Event *event,
                         GError **error) {
    PgMessage message;
    if (!pg_sender_receive(stream->sender, timeout_ms, &message, error))
        return false;
    *came = message.kind != MESSAGE_NONE;
    bool is_quiet = !*came || message.kind == MESSAGE_KEEPALIVE;
    if ((is_quiet || ++stream->messages % MESSAGES_BETWEEN_PATROLS == 0) &&
        !pg_watch_patrol(stream->watch, error))
        return false;
    return take_message(stream, &message, arena, event, error);
}

static bool stream_next(Stream *base, Arena *arena, int timeout_ms, Event *event, GError **error) {
    PgStream *stream = (PgStream *)base;
    const PgAlteration *alteration = pg_watch_alteration(stream->watch);
    *event = (Event){EVENT_NONE};
    /* Messages that give no event neither start the wait afresh, nor keep the caller for ever. */
    bool came = true;
    for (int i = 0; event->kind == EVENT_NONE && came && i < MESSAGES_BETWEEN_PATROLS; i++) {
        if (alteration->table) {
            *event = (Event){EVENT_DDL, pg_point(stream->position), .change.table = alteration->table,
                             .text = alteration->text};
        } else if (stream->truncated->len) {
            event->kind = EVENT_CHANGE;
            event->change =
                (Change){CHANGE_TRUNCATE, .table = g_ptr_array_remove_index(stream->truncated, 0)};
        } else if (!read_message(stream, arena, i ? 0 : timeout_ms, &came, event, error)) {
            return false;
        }
    }
    return true;
}

static char *stream_checkpoint(Stream *base) {
    PgStream *stream = (PgStream *)base;
    g_autofree char *place = pg_lsn_format(stream->position);
    return g_strconcat(place, " ", stream->publication_digest, NULL);
}

/* Asking for a reply brings progress even while the server reads log that concerns other tables. */
static bool stream_acknowledge(Stream *base, LogPoint stored, GError **error) {
    PgStream *stream = (PgStream *)base;
    if (stored.minor <= stream->stored && !deadline_passed(stream->next_report))
        return true;
    stream->stored = MAX(stream->stored, stored.minor);
    stream->next_report = deadline_after(0.2);
    return pg_sender_report(stream->sender, stream->position, stream->stored, true, error);
}

static void stream_free(Stream *base) {
    PgStream *stream = (PgStream *)base;
    g_clear_pointer(&stream->sender, pg_sender_close);
    g_clear_pointer(&stream->watch, pg_watch_free);
    g_free(stream->capture);
    g_free(stream->publication_digest);
    g_ptr_array_unref(stream->truncated);
    g_free(stream);
}

/* Asked to start before the place that a slot has confirmed, the server would start there without a word. */
static bool seize_slot(PgConnection *connection, const char *capture, uint64_t position, GError **error) {
    PgSlot slot;
    if (!pg_slot_seize(connection, capture, &slot, error))
        return false;
    if (slot.exists && !slot.lost && slot.confirmed <= position)
        return true;
    fail(error, ERROR_FAILED,
         "the source's log no longer reaches the task's position: the replication slot %s %s", capture,
         !slot.exists ? "is gone"
         : slot.lost  ? "was invalidated"
                      : "has moved past it");
    return error_hint(error, "`rowlift release` the task, and run it again into an empty target");
}

Stream *pg_stream_open(const Access *access, const char *capture, const Catalog *catalog,
                       const char *checkpoint, GError **error) {
    static const StreamFunctions functions = {stream_next, stream_checkpoint, stream_acknowledge,
                                              stream_free};
    const char *space = strchr(checkpoint, ' ');
    PgStream *stream = g_new(PgStream, 1);
    *stream = (PgStream){.base = {&functions},
                         .capture = g_strdup(capture),
                         .publication_digest = g_strdup(space ? space + 1 : ""),
                         .position = pg_lsn_parse(checkpoint),
                         .truncated = g_ptr_array_new()};
    g_autoptr(Stream) opened = &stream->base;
    g_autoptr(PgConnection) connection = pg_connect(access, error);
    if (!connection || !seize_slot(connection, capture, stream->position, error))
        return NULL;
    stream->watch =
        pg_watch_new(g_steal_pointer(&connection), catalog, capture, stream->publication_digest, error);
    stream->sender = stream->watch ? pg_sender_open(access, capture, stream->position, error) : NULL;
    return stream->sender ? g_steal_pointer(&opened) : NULL;
}
