/* A source's collation may let 'ABC' refer to 'abc', where the target finds only exact values. This keeps
 * track of strays: the values by which children refer to no parent exactly. They are usually few. */
#pragma once

#include "base/spill.h"
#include "connector/target.h"
#include "engine/apply/links.h"

typedef struct StrayFinder StrayFinder;

/* Writes a table's waiting changes, so that it can be searched. */
typedef bool (*TableFlush)(void *context, const Table *table, GError **error);

StrayFinder *stray_finder_new(Target *target, const Links *links, TableFlush flush, void *context);
void stray_finder_free(StrayFinder *finder);

/* Sees each change that is written. */
bool stray_finder_follow(StrayFinder *finder, const Change *change, GError **error);

/* Adds the rows by which children refer to this parent: its own values, and other spellings of them. Fails
 * with ERROR_GAP where only the source could tell. */
bool stray_finder_spell(StrayFinder *finder, const Link *link, const Value *parent_row, Spill *spellings,
                        GError **error);
