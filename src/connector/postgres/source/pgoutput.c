#include "connector/postgres/source/pgoutput.h"

/* Reading past the end makes the cursor's size negative, and gives zeros from then on. */
static const char *take_bytes(Value *cursor, int64_t size) {
    if (size > cursor->size) {
        cursor->size = -1;
        return NULL;
    }
    const char *start = cursor->data;
    *cursor = (Value){start + size, cursor->size - size};
    return start;
}

static inline uint64_t take_number(Value *cursor, int size) {
    const char *bytes = take_bytes(cursor, size);
    uint64_t number = 0;
    if (bytes)
        memcpy((char *)&number + 8 - size, bytes, (size_t)size);
    return GUINT64_FROM_BE(number);
}

static const char *take_string(Value *cursor) {
    return take_bytes(cursor,
                      cursor->size > 0 ? (int64_t)strnlen(cursor->data, (size_t)cursor->size) + 1 : 1);
}

static bool parse_output(Value *cursor, PgMessage *message) {
    message->kind = (PgMessageKind)take_number(cursor, 1);
    switch (message->kind) {
    case MESSAGE_BEGIN:
        message->lsn = take_number(cursor, 8);
        take_bytes(cursor, 8);
        message->xid = (uint32_t)take_number(cursor, 4);
        return true;
    case MESSAGE_COMMIT:
        take_bytes(cursor, 1 + 8);
        message->lsn = take_number(cursor, 8);
        message->time = (int64_t)take_number(cursor, 8);
        return true;
    case MESSAGE_INSERT:
    case MESSAGE_UPDATE:
    case MESSAGE_DELETE: message->relation = (uint32_t)take_number(cursor, 4); return true;
    case MESSAGE_RELATION:
        message->relation = (uint32_t)take_number(cursor, 4);
        take_string(cursor);
        take_string(cursor);
        message->full_identity = take_number(cursor, 1) == 'f';
        message->count = (uint32_t)take_number(cursor, 2);
        return true;
    case MESSAGE_TRUNCATE:
        message->count = (uint32_t)take_number(cursor, 4);
        take_bytes(cursor, 1);
        return cursor->size == 4 * (int64_t)message->count;
    case MESSAGE_MARKER:
        message->transactional = take_number(cursor, 1) & 1;
        message->lsn = take_number(cursor, 8);
        message->prefix = take_string(cursor);
        return true;
    case MESSAGE_ORIGIN:
    case MESSAGE_TYPE: return true;
    default: return false;
    }
}

bool pg_message_parse_output(Value bytes, PgMessage *message) {
    *message = (PgMessage){.rest = bytes};
    return parse_output(&message->rest, message) && message->rest.size >= 0;
}

bool pg_message_parse(Value bytes, PgMessage *message) {
    uint64_t kind = take_number(&bytes, 1);
    if (kind == 'w')
        return take_bytes(&bytes, 3 * 8) && pg_message_parse_output(bytes, message);
    *message = (PgMessage){MESSAGE_KEEPALIVE, .lsn = take_number(&bytes, 8)};
    take_bytes(&bytes, 8);
    message->wants_reply = take_number(&bytes, 1);
    return kind == MESSAGE_KEEPALIVE && bytes.size >= 0;
}

bool pg_message_take_column(PgMessage *message, const char **name, bool *in_identity) {
    *in_identity = take_number(&message->rest, 1) & 1;
    *name = take_string(&message->rest);
    message->type = (uint32_t)take_number(&message->rest, 4);
    return take_bytes(&message->rest, 4) != NULL;
}

bool pg_message_take_relation(PgMessage *message, uint32_t *relation) {
    *relation = (uint32_t)take_number(&message->rest, 4);
    return message->rest.size >= 0;
}

/* A row that has only the identity shows NULL in its other columns. */
static Value *take_row(Value *cursor, const PgLoggedColumns *logged, bool only_identity, const Value *old_row,
                       Arena *arena) {
    if (take_number(cursor, 2) != logged->count)
        return NULL;
    Value *row = arena_alloc(arena, (logged->width + (logged->fills != NULL)) * sizeof *row);
    for (guint i = 0; (logged->fills || logged->count != logged->width) && i < logged->width; i++)
        row[i] = logged->fills && !only_identity ? value_copy(arena, logged->fills[i]) : VALUE_ABSENT;
    for (guint i = 0; i < logged->count; i++) {
        guint place = logged->columns[i].place;
        switch (take_number(cursor, 1)) {
        case 't':
            row[place].size = (int64_t)take_number(cursor, 4);
            row[place].data = take_bytes(cursor, row[place].size);
            break;
        case 'n':
            row[place] = only_identity && !logged->columns[i].in_identity ? VALUE_ABSENT : VALUE_NULL;
            break;
        case 'u': row[place] = old_row ? old_row[place] : VALUE_ABSENT; break;
        default: return NULL;
        }
    }
    return cursor->size >= 0 ? row : NULL;
}

bool pg_message_take_rows(PgMessage *message, const PgLoggedColumns *logged, Arena *arena, Value **old_row,
                          Value **new_row) {
    Value *cursor = &message->rest;
    uint64_t tag = take_number(cursor, 1);
    *old_row = *new_row = NULL;
    if (message->kind != MESSAGE_INSERT && (tag == 'K' || tag == 'O')) {
        *old_row = take_row(cursor, logged, tag == 'K', NULL, arena);
        if (!*old_row || message->kind == MESSAGE_DELETE)
            return *old_row && cursor->size == 0;
        tag = take_number(cursor, 1);
    }
    if (tag != 'N' || message->kind == MESSAGE_DELETE)
        return false;
    *new_row = take_row(cursor, logged, false, *old_row, arena);
    return *new_row && cursor->size == 0;
}
