/* Decides what a revision means for each table: whether it streams on, is compared, or is built again. */
#pragma once

#include "engine/state.h"
#include "model/revision.h"

typedef struct {
    Revision *revision;
    TableRecord *records; /* By id in `before` */
    bool *is_live;        /* Likewise: its whole group is, so it has no spool. */
    int *leaders;         /* Likewise: its group */
} Fates;

/* Takes `records` over. */
Fates fates_of(Revision *revision, TableRecord *records);
void fates_clear(Fates *fates);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Fates, fates_clear)

/* Once the tables are related: gives each its number. */
void fates_number_tables(const Fates *fates);

/* Once `after` is planned: sets `unchanged`, `rebuilt` and `has_rows`, and takes `intact` back where the
 * engine knows better. */
void fates_decide(const Fates *fates);

/* Once the target has planned the revision: the record of a table that is in `after`. */
TableRecord fate_record(const Fates *fates, const Succession *succession, LogPoint settles_at);

/* Whether the table goes on from where it is, with its chunks and its spool. */
static inline bool fate_goes_on(const Succession *succession) {
    return succession->before && succession->after && succession->intact && !succession->rebuilt;
}
