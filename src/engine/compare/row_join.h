/* Finds the rows that differ between two sides, given in any order and in any number. */
#pragma once

#include "model/schema.h"

typedef enum { SIDE_SOURCE, SIDE_TARGET } Side;

typedef struct {
    uint64_t key[2]; /* Of its key */
    uint64_t row;    /* Of all its values */
} RowDigest;

/* One of the rows is NULL if only the other side has the key. They are valid during the call. */
typedef bool (*DifferenceSink)(void *context, const Table *table, const Value *source_row,
                               const Value *target_row, GError **error);

typedef struct RowJoin RowJoin;

RowJoin *row_join_new(const Table *table);
void row_join_free(RowJoin *join);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RowJoin, row_join_free)

/* Any thread may add. `scratch` is overwritten. */
bool row_join_add(RowJoin *join, Side side, RowDigest digest, const Value *row, GString *scratch,
                  GError **error);

bool row_join_finish(RowJoin *join, DifferenceSink sink, void *context, GError **error);
