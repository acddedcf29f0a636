/* A revision that has been decided on. It is stored before the target is touched, and carried out step by
 * step, so that any process can finish it. */
#pragma once

#include "engine/revise/fate.h"
#include "engine/session.h"

#define JOURNAL_PREFIX "revision/"

typedef struct {
    Catalog *catalog; /* The new one */
    Catalog *plan;    /* Only its steps count. Their attributes give each its topic and its subject. */
    /* "records" by number, of tables whose record changes (null if gone), "spools" to drop, "requests" to
     * answer, and the "checkpoint" of a capture that has started afresh */
    json_t *outcome;
} Journal;

void journal_clear(Journal *journal);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Journal, journal_clear)

/* Takes the revision's new catalog and its steps over. `notes` give the source's words for messages. A table
 * that is gone without a trace in the log is never dropped unasked. */
Journal journal_of(const Fates *fates, const json_t *notes, LogPoint settles_at);

/* These leave `catalog` NULL if none is stored. The first is for an open transaction. */
bool journal_store(Target *target, const Journal *journal, GError **error);
bool journal_load(Target *target, Journal *journal, GError **error);

/* Runs the steps that are left. It stops at one that fails or that the task's policy holds, until the user
 * has given a verdict. */
bool journal_run(Session *session, Journal *journal, GError **error);

/* Makes the new catalog the session's, and removes the journal. */
bool journal_finish(Session *session, Journal *journal, GError **error);
