/* Helpers for GPtrArray, which is the list type throughout. */
#pragma once

#include <glib.h>

/* EACH (Table, table, catalog->tables) { ... }   The list holds no NULL. `table_at` is the item's place. */
#define EACH(Type, item, list)                                               \
    for (guint item##_at = 0, item##_once = 1; item##_once; item##_once = 0) \
        for (Type * item; item##_at < (list)->len && (item = (list)->pdata[item##_at], 1); item##_at++)

/* A list that owns its items. */
#define list_new(free_item) g_ptr_array_new_with_free_func((GDestroyNotify)(free_item))
