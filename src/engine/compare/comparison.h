/* Compares tables by value, assuming nothing of how either side orders its keys.
 *
 * A first pass sums the digests of the rows into buckets by key, adding for the source and subtracting for
 * the target. A second pass reads again only the tables with a bucket that is not zero, and keeps only the
 * rows of those buckets. The passes may see different moments: a lasting difference shows in both. */
#pragma once

#include "engine/compare/row_join.h"

typedef struct {
    GPtrArray *source; /* Reader */
    GPtrArray *target;
} Readers;

void readers_clear(Readers *readers);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Readers, readers_clear)

typedef struct Comparison Comparison;

/* `tables` is a list of the source's tables, which outlives it. */
Comparison *comparison_new(const GPtrArray *tables);
void comparison_free(Comparison *comparison);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Comparison, comparison_free)

bool comparison_digest(Comparison *comparison, Readers readers, GError **error);

/* After the first pass: a new list of the tables that may differ. */
GPtrArray *comparison_suspects(const Comparison *comparison);

/* The second pass. Source rows come as they were read, without stand-ins. */
bool comparison_find_rows(Comparison *comparison, Readers readers, DifferenceSink sink, void *context,
                          GError **error);

/* As of the last pass that read the table at this place in `tables`. */
int64_t comparison_row_count(const Comparison *comparison, guint place, Side side);
