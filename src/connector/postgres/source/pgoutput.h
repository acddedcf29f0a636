/* Parses what a walsender sends for pgoutput's first protocol. No I/O, and any input is safe. */
#pragma once

#include "model/value.h"

typedef enum {
    MESSAGE_NONE,
    MESSAGE_BEGIN = 'B',
    MESSAGE_COMMIT = 'C',
    MESSAGE_DELETE = 'D',
    MESSAGE_INSERT = 'I',
    MESSAGE_MARKER = 'M',
    MESSAGE_ORIGIN = 'O',
    MESSAGE_RELATION = 'R',
    MESSAGE_TRUNCATE = 'T',
    MESSAGE_UPDATE = 'U',
    MESSAGE_TYPE = 'Y',
    MESSAGE_KEEPALIVE = 'k',
} PgMessageKind;

/* It points into the bytes that it was parsed from. */
typedef struct {
    PgMessageKind kind;
    /* BEGIN: where its commit record starts. COMMIT, MARKER: where its record ends.
     * KEEPALIVE: how far the sender has read. */
    uint64_t lsn;
    int64_t time;       /* COMMIT: microseconds since 2000 */
    uint32_t xid;       /* BEGIN */
    uint32_t relation;  /* RELATION, INSERT, UPDATE, DELETE */
    uint32_t count;     /* RELATION: its columns. TRUNCATE: its relations. */
    uint32_t type;      /* RELATION: that of the column last taken */
    bool wants_reply;   /* KEEPALIVE */
    bool transactional; /* MARKER */
    bool full_identity; /* RELATION */
    const char *prefix; /* MARKER */
    Value rest;         /* The columns, relations or rows, for the functions below */
} PgMessage;

/* False if it is malformed or of an unknown kind. */
bool pg_message_parse(Value bytes, PgMessage *message);

/* The same, for pgoutput's own bytes, with none of a walsender's around them. */
bool pg_message_parse_output(Value bytes, PgMessage *message);

/* These take the next of a RELATION's or a TRUNCATE's `count` items. */
bool pg_message_take_column(PgMessage *message, const char **name, bool *in_identity);
bool pg_message_take_relation(PgMessage *message, uint32_t *relation);

typedef struct {
    guint place; /* In a row. A column that has been dropped since has the place after the last, and needs
                    `fills`. */
    bool in_identity;
} PgLoggedColumn;

typedef struct {
    guint width; /* Of a row */
    guint count;
    PgLoggedColumn *columns;
    Value
        *fills; /* A row: what whole rows hold where the log has no column. If it is NULL, they are absent. */
} PgLoggedColumns;

/* Takes the rows of an INSERT, UPDATE or DELETE, as the server's text; NULL for one that isn't there. What
 * the log lacks is absent, unless it is an unchanged value that the old row has. */
bool pg_message_take_rows(PgMessage *message, const PgLoggedColumns *logged, Arena *arena, Value **old_row,
                          Value **new_row);
