/* Makes tables equal to a snapshot of the source, by comparing them and writing only the rows that differ.
 * It is one transaction, so readers never see a table half done. Nothing else may be writing these tables. */
#pragma once

#include "engine/run/run.h"

/* `tables` is a list of Table, and `snapshot` one of Reader, which it closes. It returns with the target's
 * transaction open. */
bool reconcile(const Task *task, Target *target, const GPtrArray *tables, GPtrArray *snapshot,
               int64_t *corrected, GError **error);
