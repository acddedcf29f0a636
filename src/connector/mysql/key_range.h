/* Ranges of a table's key, in the order of its index. Only the server ever compares two keys. */
#pragma once

#include "connector/mysql/field.h"

typedef struct {
    MyField field; /* Text is raw. A BIT, an ENUM or a SET is its number. */
    bool descending;
    int choices; /* For an ENUM or a SET: its numbers are those below this. */
} MyKeyPart;

/* A list of MyKeyPart: the leading columns of the key by which an index can both seek and sort. */
GArray *my_key_parts(const MyConnection *connection, const Table *table);

static inline MyKeyPart *my_key_part(const GArray *parts, guint at) {
    return &g_array_index(parts, MyKeyPart, at);
}

/* Values for the first `count` parts. With none, it bounds nothing. */
typedef struct {
    Value *values;
    guint count;
} MyBound;

typedef enum { BOUND_FROM, BOUND_BEFORE, BOUND_THROUGH } MyBoundSide;

/* Appends " AND (...)". */
void my_append_bound(GString *sql, const GArray *parts, MyBoundSide side, MyBound bound);

/* A chunk is "FROM/BEFORE", with each value as a full stop and its bytes in hex. */
char *my_chunk_format(MyBound from, MyBound before);

/* Appends the WHERE clause of a chunk, if it needs one. */
bool my_append_chunk(GString *sql, const GArray *parts, const char *chunk, GError **error);
