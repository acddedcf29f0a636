/* From copied to live. The key is indexed; the spool is replayed over the copy until it has passed every
 * chunk's moment, or the group is reconciled if that can't be done; the other indexes are built, since only
 * now are unique values unique; and the applier takes the group over with the last of its spool. */
#include "engine/run/copy.h"

#include "base/log.h"
#include "engine/run/reconcile.h"
#include "engine/run/spool.h"
#include "engine/steps.h"

typedef struct {
    Group *group;
    Stage stage;
    GPtrArray *steps;
    JobFunction then;
} StepsJob;

static void steps_job_free(void *job) {
    g_ptr_array_unref(((StepsJob *)job)->steps);
    g_free(job);
}

static void job_is_done(Run *run, Group *group, JobFunction then) {
    if (--group->unfinished_jobs == 0)
        pool_add(run->pool, group, JOB_NEXT, then, group, NULL);
}

static bool steps_job(Worker *worker, void *argument, GError **error) {
    const StepsJob *job = argument;
    if (!steps_run(worker->target, job->steps, job->stage, error))
        return false;
    job_is_done(worker->run, job->group, job->then);
    return true;
}

/* Tables side by side, and in STAGE_INDEX each step too. Afterwards `then` gets the group. */
static void run_stage(Run *run, Group *group, Stage stage, JobFunction then) {
    g_autoptr(GPtrArray) jobs = g_ptr_array_new();
    EACH (TableRun, table, group->tables) {
        StepsJob *job = NULL;
        EACH (Step, step, table->steps) {
            if (step->stage != stage)
                continue;
            if (!job || stage == STAGE_INDEX)
                g_ptr_array_add(
                    jobs, job = g_memdup2(&(StepsJob){group, stage, g_ptr_array_new(), then}, sizeof *job));
            g_ptr_array_add(job->steps, step);
        }
    }
    group->unfinished_jobs = (int)jobs->len + 1;
    EACH (StepsJob, job, jobs)
        pool_add(run->pool, group, JOB_NEXT, steps_job, job, steps_job_free);
    job_is_done(run, group, then);
}

static int64_t committed_sequence(Run *run) {
    HOLD(&run->monitor);
    return run->sequence;
}

static bool enter_job(Worker *worker, void *argument, GError **error) {
    enum { MOST_ROUNDS = 20 };
    static const double SHORT_SECONDS = 0.1;
    Run *run = worker->run;
    Target *target = worker->target;
    Group *group = argument;
    /* The applier stands still while it replays the rest, so leave it little. */
    for (int round = 0; round < MOST_ROUNDS && group->replayed < group->spooled; round++) {
        gint64 start = g_get_monotonic_time();
        Replay replay = {committed_sequence(run), run_write_mode(run), .may_commit = true};
        if (!target->functions->begin(target, error) || !spool_replay(run, target, group, &replay, error) ||
            !target->functions->commit(target, false, error))
            return false;
        if (seconds_since(start) < SHORT_SECONDS)
            break;
    }
    if (!run_streams(run) &&
        !(target->functions->begin(target, error) && group_store_phase(target, group, TABLE_LIVE, error) &&
          target->functions->commit(target, false, error)))
        return false;
    HOLD(&run->monitor);
    group_set_state(run, group, run_streams(run) ? GROUP_ENTERING : GROUP_LIVE);
    return true;
}

static bool statistics_job(Worker *worker, void *group, G_GNUC_UNUSED GError **error) {
    run_stage(worker->run, group, STAGE_STATISTICS, enter_job);
    return true;
}

/* Returns with a transaction open. */
static bool reconcile_group(Worker *worker, Group *group, GError **error) {
    Run *run = worker->run;
    g_autoptr(GPtrArray) tables = g_ptr_array_new();
    EACH (TableRun, table, group->tables)
        g_ptr_array_add(tables, (void *)table->table);
    HOLD(&run->reconcile_monitor);
    LogPoint point;
    int64_t corrected;
    g_autoptr(GPtrArray) snapshot = run_open_snapshot(run, tables, &point, error);
    if (!snapshot || !run_pass_barrier(run, error) ||
        !reconcile(run->task, worker->target, tables, g_steal_pointer(&snapshot), &corrected, error))
        return false;
    ++*run->links->writers_ended;
    EACH (TableRun, table, group->tables)
        table->record.exact_from = point;
    g_autofree char *label = table_label(tables->pdata[0]);
    log_info("compared %s%s with the source, and corrected %" G_GINT64_FORMAT " rows", label,
             tables->len > 1 ? " and the tables that cascade with it" : "", corrected);
    return true;
}

static bool make_consistent(Worker *worker, Group *group, bool doubtful, GError **error) {
    Run *run = worker->run;
    Target *target = worker->target;
    if (!doubtful) {
        if (!run_pass_time(run, group->copied_at, error))
            return false;
        Replay replay = {committed_sequence(run), WRITE_OVER_COPY, .may_commit = true};
        if (!target->functions->begin(target, error) || !spool_replay(run, target, group, &replay, error))
            return false;
        doubtful = replay.doubtful;
        if (doubtful && !(group_store_phase(target, group, TABLE_DOUBTFUL, error) &&
                          target->functions->commit(target, false, error)))
            return false;
    }
    return (!doubtful || reconcile_group(worker, group, error)) &&
           group_store_phase(target, group, TABLE_CONSISTENT, error) &&
           target->functions->commit(target, false, error);
}

static bool settle_job(Worker *worker, void *argument, GError **error) {
    Group *group = argument;
    bool doubtful = false, consistent = true;
    EACH (TableRun, table, group->tables) {
        doubtful |= table->record.phase == TABLE_DOUBTFUL;
        consistent &= table->record.phase >= TABLE_CONSISTENT;
    }
    if (run_streams(worker->run) && !consistent && !make_consistent(worker, group, doubtful, error))
        return false;
    run_stage(worker->run, group, STAGE_INDEX, statistics_job);
    return true;
}

static bool swap_in(Worker *worker, TableRun *table, GError **error) {
    Target *target = worker->target;
    table->record.aside = false;
    return target->functions->begin(target, error) &&
           target->functions->swap_table(target, table->table->target, error) &&
           table_record_store(target, table->table, table->record, error) &&
           target->functions->commit(target, false, error);
}

/* Someone may have dropped the table that is to be read again. */
static bool restore_job(Worker *worker, void *argument, GError **error) {
    Group *group = argument;
    Target *target = worker->target;
    EACH (TableRun, table, group->tables) {
        bool exists = true;
        if (table->record.aside && !swap_in(worker, table, error))
            return false;
        if (table->record.phase == TABLE_DOUBTFUL &&
            !target->functions->has_table(target, table->table->target, &exists, error))
            return false;
        if (!exists && !steps_run(target, table->steps, STAGE_CREATE, error))
            return false;
        HOLD(&worker->run->monitor);
        /* Its views went with it. */
        worker->run->is_ready &= exists;
    }
    run_stage(worker->run, group, STAGE_KEY, settle_job);
    return true;
}

void catch_up_start(Run *run, Group *group) {
    /* A barrier may cost a look at every table, so small groups wait for each other and share one. */
    enum { SMALL_BYTES = 16 << 20 };
    int64_t bytes = 0;
    EACH (TableRun, table, group->tables)
        bytes += table->table->estimated_bytes;
    group->copied_at = g_get_monotonic_time();
    pool_add(run->pool, group, bytes < SMALL_BYTES ? JOB_LAST : JOB_NEXT, restore_job, group, NULL);
}
