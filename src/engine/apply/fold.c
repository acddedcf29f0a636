#include "engine/apply/fold.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

enum { FIRST_INDEX_SIZE = 16 };

Fold *fold_new(const Table *table) {
    Fold *fold = g_new(Fold, 1);
    *fold = (Fold){.table = table,
                   .slots = g_array_new(FALSE, FALSE, sizeof(Slot)),
                   .parts = g_array_copy(table->key),
                   .index = g_new0(uint32_t, FIRST_INDEX_SIZE),
                   .index_mask = FIRST_INDEX_SIZE - 1};
    if (!table->key->len)
        EACH (Column, column, table->target->columns)
            if (!column->generated)
                g_array_append_val(fold->parts, column_at);
    return fold;
}

void fold_free(Fold *fold) {
    g_array_unref(fold->slots);
    g_array_unref(fold->parts);
    g_free(fold->index);
    g_free(fold);
}

void row_complete(Value *row, const Value *from, guint width) {
    for (guint i = 0; i < width; i++)
        if (value_is_absent(row[i]))
            row[i] = from[i];
}

static uint64_t hash_key(const Fold *fold, const Value *row) {
    uint64_t hash = 0;
    for (guint i = 0; i < fold->parts->len; i++) {
        Value value = row[g_array_index(fold->parts, int, i)];
        hash = XXH3_64bits_withSeed(value.data, (size_t)MAX(value.size, 0), hash + (value.size < 0));
    }
    return hash;
}

static bool same_key(const Fold *fold, const Value *a, const Value *b) {
    for (guint i = 0; i < fold->parts->len; i++) {
        int column = g_array_index(fold->parts, int, i);
        if (!value_equal(a[column], b[column]))
            return false;
    }
    return true;
}

/* Open addressing: an entry is a slot's place plus one. */
static void grow_index(Fold *fold) {
    g_free(fold->index);
    fold->index_mask = fold->index_mask * 4 + 3;
    fold->index = g_new0(uint32_t, (size_t)fold->index_mask + 1);
    for (guint i = 0; i < fold->slots->len; i++) {
        uint32_t at = g_array_index(fold->slots, Slot, i).hash & fold->index_mask;
        while (fold->index[at])
            at = (at + 1) & fold->index_mask;
        fold->index[at] = i + 1;
    }
}

/* The slot is valid until the next call. */
static Slot *find_slot(Fold *fold, Value *row, bool *is_new) {
    if (fold->slots->len * 2 > fold->index_mask)
        grow_index(fold);
    uint64_t hash = hash_key(fold, row);
    uint32_t at = hash & fold->index_mask;
    for (; fold->index[at]; at = (at + 1) & fold->index_mask) {
        Slot *slot = &g_array_index(fold->slots, Slot, fold->index[at] - 1);
        if (slot->hash == hash && same_key(fold, slot->key, row)) {
            *is_new = false;
            return slot;
        }
    }
    *is_new = true;
    g_array_append_vals(fold->slots, &(Slot){.hash = hash, .key = row}, 1);
    fold->index[at] = fold->slots->len;
    return &g_array_index(fold->slots, Slot, fold->slots->len - 1);
}

static bool place(Fold *fold, Value *row, Value *origin, bool moved) {
    bool is_new;
    Slot *slot = find_slot(fold, row, &is_new);
    if (slot->row)
        return false;
    slot->row = row;
    slot->origin = origin;
    slot->moved = moved;
    return true;
}

static bool add_keyed(Fold *fold, const Change *change) {
    if (change->kind == CHANGE_INSERT)
        return place(fold, change->new_row, NULL, false);
    bool is_new;
    Slot *slot = find_slot(fold, change->old_row ? change->old_row : change->new_row, &is_new);
    if (is_new) {
        slot->existed = true;
        slot->origin = slot->key;
    } else if (!slot->row) {
        return false;
    }
    Value *earlier = slot->row;
    slot->row = NULL;
    if (change->kind == CHANGE_DELETE)
        return true;
    if (earlier)
        row_complete(change->new_row, earlier, fold->table->columns->len);
    if (change->old_row && !same_key(fold, change->old_row, change->new_row))
        return place(fold, change->new_row, slot->origin, true);
    slot->row = change->new_row;
    return true;
}

bool fold_add(Fold *fold, const Change *change) {
    if (change->kind == CHANGE_TRUNCATE) {
        fold->truncated = true;
        g_array_set_size(fold->slots, 0);
        memset(fold->index, 0, ((size_t)fold->index_mask + 1) * sizeof *fold->index);
        return true;
    }
    if (change->old_row && change->new_row)
        row_complete(change->new_row, change->old_row, fold->table->columns->len);
    if (fold->table->key->len)
        return add_keyed(fold, change);
    bool is_new;
    if (change->old_row)
        find_slot(fold, change->old_row, &is_new)->copies--;
    if (change->new_row)
        find_slot(fold, change->new_row, &is_new)->copies++;
    return change->old_row || change->kind == CHANGE_INSERT;
}
