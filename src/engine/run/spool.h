/* Changes to groups that are not live, kept in the task's state and committed with the position. */
#pragma once

#include "engine/apply/writer.h"
#include "engine/run/run.h"

/* Gathers changes, and stores them in the target's open transaction. */
typedef struct Spooler Spooler;

Spooler *spooler_new(Target *target);
void spooler_free(Spooler *spooler);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Spooler, spooler_free)

void spooler_add(Spooler *spooler, Group *group, const Change *change);

/* `sequence` is that of the open transaction. */
bool spooler_flush(Spooler *spooler, int64_t sequence, GError **error);

typedef struct {
    int64_t last_sequence; /* It must be committed. */
    WriteMode mode;
    bool may_commit; /* A long replay then commits on the way, at source commits, and begins again. */
    bool doubtful;   /* Set if it stopped because the group must be compared with the source instead */
} Replay;

/* Applies the group's spool and removes it, in the open transaction. */
bool spool_replay(Run *run, Target *target, Group *group, Replay *replay, GError **error);

static inline WriteMode run_write_mode(const Run *run) {
    return policies_ignore_rows(&run->session.record.policies) ? WRITE_LOOSELY : WRITE_EXACTLY;
}

/* After the writer has failed: notes its table, if the log would stop every later run too. Returns false. */
bool run_blame_table(Run *run, const Writer *writer, GError **error);
