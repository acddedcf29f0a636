/* Folds a table's changes into one net change for each key.
 *
 * A slot belongs to a key, not to a row, so rows that trade keys become plain updates. A row that moves
 * carries its `origin` along, which is where the target has the values that the log left out. In a table with
 * no key, a slot counts the copies of one row that were added or removed. */
#pragma once

#include "model/change.h"

typedef struct {
    uint64_t hash;
    Value *key;     /* A row that holds this slot's key */
    Value *row;     /* The row that has the key now, or NULL */
    Value *origin;  /* The old row that `row` began as, or NULL if it was inserted */
    bool existed;   /* A row had the key before these changes. */
    bool moved;     /* `row` has had another key. */
    int64_t copies; /* With no key: how many more there are now */
} Slot;

typedef struct {
    const Table *table;
    bool truncated; /* Before the slots apply */
    GArray *slots;  /* Slot */
    GArray *parts;  /* int: the columns that tell slots apart */
    uint32_t *index;
    uint32_t index_mask;
} Fold;

Fold *fold_new(const Table *table);
void fold_free(Fold *fold);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Fold, fold_free)

/* It keeps the change's rows, and fills in values that the new one lacks. Returns false if the change
 * contradicts those before it. */
bool fold_add(Fold *fold, const Change *change);

/* Gives `row` the values that it lacks and `from` has. */
void row_complete(Value *row, const Value *from, guint width);
