/* Writes a table's folded changes with a few set-based statements: deletes, then updates, then inserts. */
#pragma once

#include "connector/target.h"
#include "engine/apply/fold.h"

/* Normally the table is as the changes found it, and one that misses its row is an error. If `doubtful` is
 * given, a keyed table may already have any of them: they are replayed so that this does no harm, and
 * *doubtful is set where that is not possible. The fold's rows are changed. */
bool net_change_write(Target *target, Fold *fold, bool *doubtful, GError **error);

/* Gives each of `rows` the values that it lacks, from the target's row with the key in the same item of
 * `origins`. No key comes twice. The values are made in `arena`. */
bool rows_complete_from_target(Target *target, const Table *table, const GPtrArray *rows,
                               const GPtrArray *origins, Arena *arena, GError **error);

/* The error for changes that don't find the target as the source had it. */
bool fail_out_of_step(const Table *table, const char *what, const Value *row, GError **error);
