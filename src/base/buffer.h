/* Inline appends to a GString, for the paths that every value takes. They write no closing NUL. */
#pragma once

#include <glib.h>
#include <string.h>

/* Makes room for `size` more bytes and returns where they start. The caller adds what it wrote to `len`. */
static inline char *buffer_reserve(GString *buffer, size_t size) {
    if (G_UNLIKELY(buffer->len + size >= buffer->allocated_len)) {
        size_t length = buffer->len;
        g_string_set_size(buffer, length + size);
        buffer->len = length;
    }
    return buffer->str + buffer->len;
}

static inline void buffer_append(GString *buffer, const void *data, size_t size) {
    if (size)
        memcpy(buffer_reserve(buffer, size), data, size);
    buffer->len += size;
}

static inline void buffer_append_byte(GString *buffer, char byte) {
    *buffer_reserve(buffer, 1) = byte;
    buffer->len++;
}
