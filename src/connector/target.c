#include "connector/target.h"

static void state_entry_free(StateEntry *entry) {
    g_free(entry->key);
    g_bytes_unref(entry->value);
    g_free(entry);
}

GPtrArray *state_entries_new(void) {
    return list_new(state_entry_free);
}

void state_entries_add(GPtrArray *entries, const char *key, const void *value, size_t size) {
    StateEntry *entry = g_new(StateEntry, 1);
    *entry = (StateEntry){g_strdup(key), g_bytes_new(value, size)};
    g_ptr_array_add(entries, entry);
}
