/* Places in a source's log, and the changes found there. */
#pragma once

#include "model/schema.h"

/* A place between two transactions. Later places compare greater. */
typedef struct {
    uint64_t major, minor;
} LogPoint;

static inline bool point_reached(LogPoint point, LogPoint goal) {
    return point.major != goal.major ? point.major > goal.major : point.minor >= goal.minor;
}

typedef enum { CHANGE_INSERT, CHANGE_UPDATE, CHANGE_DELETE, CHANGE_TRUNCATE } ChangeKind;

/* An inserted row is whole, but for unlogged and generated columns. An old row has at least the key; in a
 * table with no key it is whole. A value absent from an update's new row is unchanged. */
typedef struct {
    ChangeKind kind;
    bool cascades; /* The source carried out the unlogged actions of foreign keys that refer to this row. */
    const Table *table;
    Value *old_row; /* NULL for an insert, and optionally for an update that keeps its key */
    Value *new_row;
    LogPoint point; /* That of its transaction's start. The engine fills it in. */
} Change;
