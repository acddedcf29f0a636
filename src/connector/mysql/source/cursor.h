/* Reads bytes that can't be trusted. Reading past the end gives zeros, and marks the cursor for good. */
#pragma once

#include "model/value.h"

typedef struct {
    const uint8_t *at, *end;
    bool broken;
} Cursor;

static inline Cursor cursor_on(const void *data, size_t size) {
    return (Cursor){data, (const uint8_t *)data + size, false};
}

static inline size_t cursor_left(const Cursor *cursor) {
    return (size_t)(cursor->end - cursor->at);
}

static inline Value cursor_rest(const Cursor *cursor) {
    return (Value){(const char *)cursor->at, (int64_t)cursor_left(cursor)};
}

/* The next `size` bytes, or an empty and broken cursor if there are fewer. */
static inline Cursor cursor_take(Cursor *cursor, uint64_t size) {
    if (G_UNLIKELY(size > cursor_left(cursor))) {
        *cursor = (Cursor){cursor->end, cursor->end, true};
        return *cursor;
    }
    cursor->at += size;
    return (Cursor){cursor->at - size, cursor->at, cursor->broken};
}

/* A number of up to eight bytes, the least significant first. */
static inline uint64_t cursor_little(Cursor *cursor, size_t size) {
    Cursor bytes = cursor_take(cursor, size);
    uint64_t number = 0;
    while (bytes.end > bytes.at)
        number = number << 8 | *--bytes.end;
    return number;
}

static inline uint64_t cursor_big(Cursor *cursor, size_t size) {
    Cursor bytes = cursor_take(cursor, size);
    uint64_t number = 0;
    while (bytes.at < bytes.end)
        number = number << 8 | *bytes.at++;
    return number;
}

/* `size` is 1 to 8. */
static inline int64_t cursor_signed(Cursor *cursor, size_t size) {
    uint64_t sign = UINT64_C(1) << (8 * size - 1);
    return (int64_t)((cursor_little(cursor, size) ^ sign) - sign);
}

/* The protocol's length-encoded integer. */
static inline uint64_t cursor_packed(Cursor *cursor) {
    uint64_t first = cursor_little(cursor, 1);
    return first < 252 ? first : cursor_little(cursor, first == 252 ? 2 : first == 253 ? 3 : 8);
}

/* Bit `place` of the bitmap under the cursor; false beyond its end. */
static inline bool cursor_bit(const Cursor *bitmap, size_t place) {
    return place / 8 < cursor_left(bitmap) && bitmap->at[place / 8] >> (place % 8) & 1;
}
