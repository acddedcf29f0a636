/* A revision takes a task from the schema that it has stored to the one that the source has now.
 *
 * It is made where the stream stands, which may be well before the last of the DDL. The target moves to the
 * newest schema at once, and the source delivers older rows as if their tables had that form already. */
#pragma once

#include "model/schema.h"

/* What has become of one table. */
typedef struct {
    const Table *before; /* NULL if it is new */
    Table *after;        /* NULL if it is gone, or has a name that the task does not take */

    /* Set by the source, where there are both. The table's rows are those that `before` had, with the columns
     * below, and with the changes that the stream will deliver. A column's type may have become one in which
     * all its values mean what they did. In any doubt this is false, and the table is read again. */
    bool intact;
    int *origins; /* For each column of `after`: its place in `before`, or -1 if it is new */
    char **fills; /* For each new one: what older rows hold, in the form of its values. NULL is NULL. */

    bool has_vanished; /* Set by the source, with no `after`: nothing says that it was dropped, so it may be
                          hidden. */

    /* Set by the engine for the target, which sets `rebuilt` too if it can't alter a table in place. */
    bool unchanged; /* The plan builds it exactly as before, with each column in its place. */
    bool rebuilt;   /* It is built anew, and copied. */
    bool has_rows;  /* The old table is complete, so readers keep it until the new one is swapped in. */
} Succession;

typedef struct {
    const Catalog *before;
    Catalog *after;
    bool *lost; /* By id in `before`: the task has passed over changes to it, so it can't be intact. */
    GPtrArray *successions; /* Succession: one for each table of either catalog */
    GPtrArray *steps;       /* Step: see plan_revision in connector/target.h */
} Revision;

Revision *revision_new(const Catalog *before);
void revision_free(Revision *revision);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Revision, revision_free)

/* Starts a succession that is not intact, with `origins` by the columns' names. */
Succession *revision_relate(Revision *revision, const Table *before, Table *after);

/* Relates the tables that are not related yet: by name, or else as gone or new. */
void revision_relate_rest(Revision *revision);

/* These add to its steps. `table` is one of `after`, or NULL. The second adds a copy of a step of a plan. */
Step *revision_add_step(Revision *revision, Stage stage, const Table *table, const char *kind,
                        const char *name, const char *sql);
Step *revision_copy_step(Revision *revision, Stage stage, const Step *step);

/* The name, in its own schema, under which a target's table is built while readers keep the old one. */
char *table_aside_name(const Table *table);
