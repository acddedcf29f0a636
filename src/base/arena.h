/* Memory for many small things that all end together. One thread at a time. */
#pragma once

#include <glib.h>

typedef struct Arena Arena;

Arena *arena_new(void);
void arena_free(Arena *arena);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Arena, arena_free)

/* Aligned to 8 bytes, not cleared, never NULL. */
void *arena_alloc(Arena *arena, size_t size);
void *arena_copy(Arena *arena, const void *data, size_t size);

/* Bytes handed out since the last reset. */
size_t arena_size(const Arena *arena);

/* Ends everything in it, and keeps ordinary blocks for reuse. */
void arena_reset(Arena *arena);
