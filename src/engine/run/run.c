#include "engine/run/run.h"

#include "engine/apply/groups.h"
#include "engine/revise/notes.h"

void run_stop(Run *run, GError *failure) {
    {
        HOLD(&run->monitor);
        if (!run->stopping)
            run->failure = g_steal_pointer(&failure);
        run->stopping = true;
        monitor_wake(&run->monitor);
    }
    g_clear_error(&failure);
    cancel_fire(run->cancel);
}

void group_set_state(Run *run, Group *group, GroupState state) {
    run->live_groups += (state == GROUP_LIVE) - (group->state == GROUP_LIVE);
    run->idle_groups += (state == GROUP_IDLE) - (group->state == GROUP_IDLE);
    group->state = state;
    run->has_orders |= state == GROUP_ENTERING || group->resync_wanted;
    monitor_wake(&run->monitor);
}

bool run_is_caught_up(const Run *run, LogPoint point) {
    return run->is_ready && run->live_groups == run->groups->len && !run->has_orders &&
           !run->wants_revision && point_reached(run->applied, point);
}

void run_add_note(Run *run, const Table *table, const char *text, bool lost) {
    if (!run->notes)
        run->notes = json_object();
    notes_add(run->notes, NOTE_ON(table), text, lost);
    run->wants_revision = true;
    monitor_wake(&run->monitor);
}

bool run_store_notes(Run *run, Target *target, GError **error) {
    json_auto_t *notes = NULL;
    {
        HOLD(&run->monitor);
        notes = g_steal_pointer(&run->notes);
    }
    return notes_store(target, notes, error);
}

bool run_pass_barrier(Run *run, GError **error) {
    gint64 now = g_get_monotonic_time();
    LogPoint barrier;
    if (!run_barrier(run, &barrier, error) || !run_wait_applied(run, barrier, run->cancel, error))
        return false;
    HOLD(&run->monitor);
    run->passed_as_of = MAX(run->passed_as_of, now);
    return true;
}

bool run_pass_time(Run *run, gint64 time, GError **error) {
    {
        HOLD(&run->monitor);
        if (run->passed_as_of > time)
            return true;
    }
    return run_pass_barrier(run, error);
}

bool run_barrier(Run *run, LogPoint *point, GError **error) {
    HOLD(&run->source_monitor);
    return run->source->functions->barrier(run->source, run->session.record.capture, point, error);
}

bool run_wait_applied(Run *run, LogPoint point, Cancel *cancel, GError **error) {
    HOLD(&run->monitor);
    run->waiters++;
    bool arrived;
    while (!(arrived = point_reached(run->applied, point) || run->has_late_change) &&
           !cancel_has_fired(cancel))
        monitor_wait_until(&run->monitor, deadline_after(0.1));
    run->waiters--;
    return arrived || fail(error, ERROR_TRANSIENT, "interrupted while the stream caught up");
}

/* A commit can be in the log before snapshots see it, and the spool must start no later than the snapshot. */
GPtrArray *run_open_snapshot(Run *run, const GPtrArray *tables, LogPoint *point, GError **error) {
    g_autoptr(Source) source = task_open_source(run->task, run->cancel, error);
    LogPoint last_change;
    {
        HOLD(&run->monitor);
        last_change = run->last_change;
    }
    ReadersRequest request = {run_streams(run) ? MOMENT_LOGGED : MOMENT_SHARED, (guint)run->task->workers,
                              tables};
    while (source) {
        GPtrArray *readers = source->functions->open_readers(source, &request, point, error);
        if (!readers || !run_streams(run) || !point_reached(last_change, *point))
            return readers;
        g_ptr_array_unref(readers);
        if (!cancel_sleep(run->cancel, 50, error))
            break;
    }
    return NULL;
}

static void group_free(Group *group) {
    g_ptr_array_unref(group->tables);
    g_free(group);
}

static void form_groups(Run *run) {
    guint count = run_catalog(run)->tables->len;
    g_autofree int *leaders = groups_find_leaders(run->links);
    run->groups = list_new(group_free);
    for (int id = 0; id < (int)count; id++) {
        TableRun *leader = &run->tables[leaders[id]];
        if (!leader->group) {
            leader->group = g_new0(Group, 1);
            leader->group->number = leader->table->number;
            leader->group->tables = g_ptr_array_new();
            g_ptr_array_add(run->groups, leader->group);
        }
        run->tables[id].group = leader->group;
        g_ptr_array_add(leader->group->tables, &run->tables[id]);
    }
}

bool run_prepare(Run *run, GError **error) {
    const Catalog *catalog = run_catalog(run);
    g_autofree TableRecord *records = table_records_load(run->session.target, catalog, error);
    if (!records)
        return false;
    run->links = links_new(catalog);
    run->numbered = catalog_index_numbers(catalog);
    run->tables = g_new0(TableRun, catalog->tables->len + 1);
    EACH (Table, table, catalog->tables) {
        TableRecord record = records[table->id];
        TableRun *state = &run->tables[table->id];
        *state = (TableRun){table, .steps = g_ptr_array_new(), .destination = *table->target,
                            .record = record, .rows_copied = record.rows};
        state->destination.name = record.aside ? table_aside_name(table) : g_strdup(table->target->name);
    }
    EACH (Step, step, catalog->steps)
        if (step->table >= 0)
            g_ptr_array_add(run->tables[step->table].steps, step);
    form_groups(run);

    HOLD(&run->monitor);
    run->live_groups = 0;
    run->idle_groups = run->groups->len;
    run->has_orders = run->wants_revision = false;
    EACH (Group, group, run->groups) {
        bool live = true;
        EACH (TableRun, table, group->tables)
            live &= table->record.phase == TABLE_LIVE;
        if (live)
            group_set_state(run, group, GROUP_LIVE);
    }
    return true;
}

void run_unprepare(Run *run) {
    for (guint id = 0; run->tables && id < run_catalog(run)->tables->len; id++) {
        g_ptr_array_unref(run->tables[id].steps);
        g_free(run->tables[id].destination.name);
    }
    g_clear_pointer(&run->tables, g_free);
    g_clear_pointer(&run->numbered, g_hash_table_unref);
    g_clear_pointer(&run->groups, g_ptr_array_unref);
    g_clear_pointer(&run->links, links_free);
}

bool group_store_phase(Target *target, Group *group, TablePhase phase, GError **error) {
    EACH (TableRun, table, group->tables) {
        table->record.phase = phase;
        if (!table_record_store(target, table->table, table->record, error))
            return false;
    }
    return true;
}
