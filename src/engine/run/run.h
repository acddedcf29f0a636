/* One attempt at running a task, from taking it over until it ends or fails. Private to this folder.
 *
 * Threads: the director (the caller's) moves the task from phase to phase; the control thread keeps the
 * heartbeat and the mailbox; the stream has a reader and an applier; workers copy and catch up. The first
 * failure stops them all, and the next attempt starts from what the target has stored. */
#pragma once

#include "base/monitor.h"
#include "engine/apply/links.h"
#include "engine/session.h"

#include <stdatomic.h>

typedef struct Group Group;
typedef struct Pool Pool;

/* `record` belongs to the thread that has the table's group. */
typedef struct {
    const Table *table;
    Group *group;
    GPtrArray *steps;  /* Step */
    Table destination; /* A shallow copy of its target, under the name that it is copied to */
    TableRecord record;
    atomic_int_fast64_t rows_copied;
    atomic_bool is_copying;
} TableRun;

typedef enum {
    GROUP_IDLE,     /* The director has yet to give it to the workers. */
    GROUP_BUSY,     /* The workers have it. */
    GROUP_ENTERING, /* The applier has it, and makes it live at the next source commit. */
    GROUP_LIVE,
} GroupState;

/* Tables that unlogged cascades tie together share a spool, and go live together. Most are alone. */
struct Group {
    int number;        /* That of its first table */
    GPtrArray *tables; /* TableRun */
    atomic_int state;  /* GroupState, changed under the run's monitor */
    atomic_int unfinished_jobs;
    atomic_int_fast64_t spooled; /* The last sequence that has entries for it, as far as is known */
    int64_t replayed;
    gint64 copied_at;    /* By the monotonic clock */
    atomic_bool is_lost; /* The stream passes over its changes, so it waits for a revision. */
    bool resync_wanted;  /* Under the run's monitor */
};

typedef enum { HOLD_NONE, HOLD_ASKED, HOLD_HELD, HOLD_ADVANCING, HOLD_ARRIVED } HoldState;

typedef struct {
    const Task *task;
    Cancel *cancel;
    int64_t epoch;
    Session session; /* The director's. The others use only its catalog, and its record's capture. */
    Links *links;
    TableRun *tables;
    GHashTable *numbered; /* Table, by its number */
    GPtrArray *groups;    /* Group */
    bool is_new;          /* This attempt created the target's tables. */
    Pool *pool;

    Monitor source_monitor; /* Guards `source`, which is for quick calls from any thread */
    Source *source;
    Monitor reconcile_monitor; /* One at a time, as each takes a snapshot and many connections */

    Monitor
        tables_monitor; /* Held by the control thread while it uses the catalog, the tables and the groups */

    Monitor monitor; /* Guards the rest */
    GError *failure;
    int blamed_number; /* Of a table that must be read again if the task is to get past the failure; or -1 */
    bool blame_heals;  /* That alone will do it. */
    bool stopping;
    bool is_prepared; /* The tables and groups above exist. */
    bool is_ready;    /* The first load is complete. */
    guint live_groups;
    guint idle_groups;
    bool has_orders; /* A group wants to enter the stream, or to leave it. */
    guint jobs;      /* Those that wait or run */
    bool wants_revision;
    bool is_settling; /* The stream is applying the last of what came before the DDL. */
    json_t *notes;    /* Those that are not stored yet */

    LogPoint applied;     /* The target has everything before this. */
    LogPoint last_change; /* Where the newest transaction with changes that has been read begins */
    gint64 passed_as_of;  /* By the monotonic clock: when the latest barrier that the stream has passed was
                             asked for */
    LogPoint log_end;     /* As last probed */
    int64_t applied_time; /* The source's clock at the last commit that was applied */
    int64_t sequence;
    int64_t changes;
    guint waiters; /* Threads that wait for `applied` to move */
    HoldState hold;
    LogPoint hold_at;
    bool is_sealed;       /* The source is fenced and drained, so no change may come. */
    bool has_late_change; /* One did. */

    char *cutover_key; /* The request that the director is to carry out */
    double cutover_timeout;
    Cancel *cutover_cancel;
} Run;

static inline const Catalog *run_catalog(const Run *run) {
    return run->session.catalog;
}

static inline bool run_streams(const Run *run) {
    return !run->session.record.one_off;
}

/* Records the first failure, taking it over, and stops every thread. NULL stops them with no failure. */
void run_stop(Run *run, GError *failure);

/* With the monitor held. */
void group_set_state(Run *run, Group *group, GroupState state);
bool run_is_caught_up(const Run *run, LogPoint point);

/* With the monitor held. Notes why the task is to be revised. `table` may be NULL. */
void run_add_note(Run *run, const Table *table, const char *text, bool lost);

/* Stores the notes in the open transaction. */
bool run_store_notes(Run *run, Target *target, GError **error);

/* Waits until the stream has passed all that the source had committed by now, or by a time on the monotonic
 * clock. */
bool run_pass_barrier(Run *run, GError **error);
bool run_pass_time(Run *run, gint64 time, GError **error);

bool run_barrier(Run *run, LogPoint *point, GError **error);

/* Waits until the target has everything before the point. It also returns on a late change. */
bool run_wait_applied(Run *run, LogPoint point, Cancel *cancel, GError **error);

/* Readers of one moment, which has every change that the stream has passed. `tables` is a list of Table. */
GPtrArray *run_open_snapshot(Run *run, const GPtrArray *tables, LogPoint *point, GError **error);

/* Builds the tables and groups from the catalog and the stored records. */
bool run_prepare(Run *run, GError **error);
void run_unprepare(Run *run);

/* Stores the phase of each of the group's tables, in the open transaction. */
bool group_store_phase(Target *target, Group *group, TablePhase phase, GError **error);
