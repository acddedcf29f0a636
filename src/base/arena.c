#include "base/arena.h"

#include <string.h>

enum { BLOCK_SIZE = 64 * 1024 };

struct Arena {
    char *next;
    size_t room;
    size_t size;
    GPtrArray *blocks;
    guint blocks_used;
    GPtrArray *large;
};

Arena *arena_new(void) {
    Arena *arena = g_new0(Arena, 1);
    arena->blocks = g_ptr_array_new_with_free_func(g_free);
    arena->large = g_ptr_array_new_with_free_func(g_free);
    return arena;
}

void arena_free(Arena *arena) {
    g_ptr_array_unref(arena->blocks);
    g_ptr_array_unref(arena->large);
    g_free(arena);
}

void *arena_alloc(Arena *arena, size_t size) {
    size = (MAX(size, 1) + 7) & ~(size_t)7;
    arena->size += size;
    if (size > arena->room) {
        if (size > BLOCK_SIZE / 8) {
            void *large = g_malloc(size);
            g_ptr_array_add(arena->large, large);
            return large;
        }
        if (arena->blocks_used == arena->blocks->len)
            g_ptr_array_add(arena->blocks, g_malloc(BLOCK_SIZE));
        arena->next = arena->blocks->pdata[arena->blocks_used++];
        arena->room = BLOCK_SIZE;
    }
    void *memory = arena->next;
    arena->next += size;
    arena->room -= size;
    return memory;
}

void *arena_copy(Arena *arena, const void *data, size_t size) {
    void *copy = arena_alloc(arena, size);
    return size ? memcpy(copy, data, size) : copy;
}

size_t arena_size(const Arena *arena) {
    return arena->size;
}

void arena_reset(Arena *arena) {
    g_ptr_array_set_size(arena->large, 0);
    arena->blocks_used = 0;
    arena->room = 0;
    arena->size = 0;
}
