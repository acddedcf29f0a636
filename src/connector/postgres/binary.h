/* Writes values in PostgreSQL's binary forms, which the server takes in faster than text. No I/O. */
#pragma once

#include "base/buffer.h"
#include "connector/postgres/values.h"

/* Binary timestamps count from 2000-01-01. */
#define PG_EPOCH_MICROSECONDS INT64_C(946684800000000)

/* What binary COPY data starts with: a signature, flags, and the size of an extension. */
#define PG_COPY_HEADER "PGCOPY\n\377\r\n\0\0\0\0\0\0\0\0\0"
enum { PG_COPY_HEADER_SIZE = sizeof PG_COPY_HEADER - 1 };

/* Appends a value's bytes. False if the type has no such value. */
typedef bool (*PgEncoder)(GString *out, Value value);

/* For the column's values, stored as `type`. NULL if they must go as text. */
PgEncoder pg_encoder_of(const Column *column, uint32_t type);

/* For types whose binary form is their text. */
bool pg_encode_text(GString *out, Value value);

static inline void pg_append_int16(GString *out, int number) {
    uint16_t bytes = GUINT16_TO_BE((uint16_t)number);
    buffer_append(out, &bytes, sizeof bytes);
}

static inline void pg_store_int32(char *at, int64_t number) {
    uint32_t bytes = GUINT32_TO_BE((uint32_t)number);
    memcpy(at, &bytes, sizeof bytes);
}

static inline void pg_append_int32(GString *out, int64_t number) {
    pg_store_int32(buffer_reserve(out, 4), number);
    out->len += 4;
}

static inline void pg_append_int64(GString *out, uint64_t number) {
    uint64_t bytes = GUINT64_TO_BE(number);
    buffer_append(out, &bytes, sizeof bytes);
}

/* Appends a value, or NULL, after its size, as both COPY and arrays have it. */
static inline bool pg_append_field(GString *out, PgEncoder encode, Value value) {
    size_t start = out->len;
    pg_append_int32(out, -1);
    if (value.size < 0)
        return true;
    if (value.size > G_MAXINT32 || !encode(out, value))
        return false;
    pg_store_int32(out->str + start, (int64_t)(out->len - start - 4));
    return true;
}
