#include "engine/run/control.h"

#include "engine/mailbox.h"
#include "engine/run/progress.h"

enum { IDLE_POLL_MS = 100, BUSY_POLL_MS = 15 };
static const double BEAT_SECONDS = 0.5;
/* The stream stands still at most this long for a comparison. */
static const double HOLD_SECONDS = 10;
/* The fence's own time-out comes first, as it can name the transaction in its way. */
static const double CUTOVER_GRACE_SECONDS = 1;
/* After this long, whoever asked is taken to be gone. */
static const double ANSWER_SECONDS = 600;

struct Control {
    Run *run;
    Target *target;
    bool quiet;
    pthread_t thread;
    GHashTable *first_seen; /* gint64 by key: for resyncs that are taken on, and for answers */
    char *hold_key;
    char *offered_key; /* Of a cutover */
    bool offer_is_open;
    gint64 hold_deadline, cutover_deadline;
    bool is_open; /* Under the run's monitor */
};

/* What follows, down to `serve`, runs with the run's monitor held. Each function that takes a request returns
 * whether it changed it. */

static bool set_state(json_t *request, const char *state) {
    return json_object_set_new(request, "state", json_string(state)) == 0;
}

static bool refuse(json_t *request, const char *message) {
    g_autoptr(GError) error = NULL;
    fail(&error, ERROR_REFUSED, "%s", message);
    json_object_set_new(request, "error", error_to_json(error));
    return set_state(request, STATE_FAILED);
}

static bool is_in(const json_t *request, const char *state) {
    return g_strcmp0(json_get_text(request, "state"), state) == 0;
}

static bool is_first_sight(Control *control, const char *key) {
    if (g_hash_table_contains(control->first_seen, key))
        return false;
    gint64 now = g_get_monotonic_time();
    return g_hash_table_insert(control->first_seen, g_strdup(key), g_memdup2(&now, sizeof now));
}

static bool serve_wait(const Run *run, json_t *request) {
    if (g_strcmp0(json_get_text(request, "source"), run->session.record.source_identity) != 0)
        return refuse(request, "the task reads from another server than the source that was named");
    return run_is_caught_up(run, point_from_json(json_object_get(request, "point"))) &&
           set_state(request, STATE_DONE);
}

static bool serve_resync(Control *control, const char *key, json_t *request) {
    Run *run = control->run;
    if (run->cutover_key)
        return refuse(request, "a cutover is under way");
    bool is_new = is_first_sight(control, key), done = true;
    size_t at;
    json_t *number;
    json_array_foreach (json_object_get(request, "tables"), at, number) {
        const Table *table = g_hash_table_lookup(run->numbered, GINT_TO_POINTER(json_integer_value(number)));
        if (!table)
            continue;
        Group *group = run->tables[table->id].group;
        group->resync_wanted |= is_new;
        done &= !group->resync_wanted && group->state == GROUP_LIVE && run->is_ready && !run->wants_revision;
    }
    run->has_orders |= is_new;
    return done && set_state(request, STATE_DONE);
}

static void end_hold(Control *control) {
    control->run->hold = HOLD_NONE;
    g_clear_pointer(&control->hold_key, g_free);
}

static bool serve_hold(Control *control, const char *key, json_t *request) {
    Run *run = control->run;
    if (!control->hold_key && is_in(request, STATE_POSTED) && !run->cutover_key) {
        control->hold_key = g_strdup(key);
        control->hold_deadline = deadline_after(HOLD_SECONDS);
        run->hold = HOLD_ASKED;
    }
    if (g_strcmp0(key, control->hold_key) != 0)
        return !is_in(request, STATE_POSTED) && refuse(request, "the stream has moved on");
    /* Only while the stream stands does the time count. */
    if (run->hold == HOLD_ASKED || run->hold == HOLD_ADVANCING)
        control->hold_deadline = deadline_after(HOLD_SECONDS);
    LogPoint point = point_from_json(json_object_get(request, "point"));
    bool advances = run->hold == HOLD_HELD && is_in(request, STATE_ADVANCING);
    if (deadline_passed(control->hold_deadline) || run->cutover_key || run->live_groups < run->groups->len ||
        run->has_orders || run->wants_revision || (advances && point_reached(run->last_change, point))) {
        end_hold(control);
        return refuse(request, "the stream has moved on");
    }
    if (advances) {
        run->hold = HOLD_ADVANCING;
        run->hold_at = point;
    }
    if (run->hold == HOLD_HELD && is_in(request, STATE_POSTED))
        return set_state(request, STATE_HELD);
    return run->hold == HOLD_ARRIVED && is_in(request, STATE_ADVANCING) && set_state(request, STATE_ARRIVED);
}

/* The asker confirms the offer, so that a request whose asker is gone never stops the source. */
static bool serve_cutover(Control *control, const char *key, json_t *request) {
    Run *run = control->run;
    if (is_in(request, STATE_POSTED)) {
        if (run->cutover_key)
            return refuse(request, "another cutover is under way");
        if (!run_is_caught_up(run, (LogPoint){0}))
            return false;
        g_free(control->offered_key);
        control->offered_key = g_strdup(key);
        control->offer_is_open = true;
        return set_state(request, STATE_HELD);
    }
    if (g_strcmp0(key, control->offered_key) != 0)
        return refuse(request, "the cutover was interrupted, and the source takes writes");
    if (control->offer_is_open && is_in(request, STATE_BEGUN)) {
        control->offer_is_open = false;
        run->cutover_key = g_strdup(key);
        run->cutover_timeout = json_number_value(json_object_get(request, "timeout"));
        control->cutover_deadline = deadline_after(run->cutover_timeout + CUTOVER_GRACE_SECONDS);
    }
    return false;
}

static bool serve_abort(Control *control, json_t *request) {
    control->cutover_deadline = 0;
    if (control->offer_is_open)
        g_clear_pointer(&control->offered_key, g_free);
    return !control->run->cutover_key && set_state(request, STATE_DONE);
}

static bool serve(Control *control, const char *key, json_t *request) {
    Run *run = control->run;
    HOLD(&run->monitor);
    monitor_wake(&run->monitor);
    const char *kind = json_get_text(request, "kind");
    if (g_strcmp0(kind, REQUEST_WAIT) == 0)
        return serve_wait(run, request);
    if (g_strcmp0(kind, REQUEST_REVISE) == 0) {
        run->wants_revision |= !run->cutover_key;
        return false;
    }
    if (g_strcmp0(kind, REQUEST_RESYNC) == 0)
        return serve_resync(control, key, request);
    if (g_strcmp0(kind, REQUEST_HOLD) == 0)
        return serve_hold(control, key, request);
    if (g_strcmp0(kind, REQUEST_CUTOVER) == 0)
        return serve_cutover(control, key, request);
    if (g_strcmp0(kind, REQUEST_ABORT) == 0)
        return serve_abort(control, request);
    return refuse(request, "the running rowlift is too old for this request");
}

static bool discard_if_stale(Control *control, const char *key, GError **error) {
    g_autofree char *answer_key = g_strconcat("answer ", key, NULL);
    is_first_sight(control, answer_key);
    const gint64 *seen = g_hash_table_lookup(control->first_seen, answer_key);
    return seconds_since(*seen) < ANSWER_SECONDS || state_remove_key(control->target, key, error);
}

/* Sets *busy if an answer is expected soon. */
static bool read_mailbox(Control *control, bool *busy, GError **error) {
    json_auto_t *requests = state_get_all(control->target, MAILBOX_PREFIX, error);
    if (!requests)
        return false;
    bool holder_is_there = false, waits = false;
    const char *name;
    json_t *request;
    json_object_foreach (requests, name, request) {
        g_autofree char *key = g_strconcat(MAILBOX_PREFIX, name, NULL);
        if (is_in(request, STATE_DONE) || is_in(request, STATE_FAILED)) {
            if (!discard_if_stale(control, key, error))
                return false;
        } else if (serve(control, key, request) &&
                   !state_put_json(control->target, key, json_incref(request), error)) {
            return false;
        }
        holder_is_there |= g_strcmp0(key, control->hold_key) == 0;
        waits |= !is_in(request, STATE_DONE) && !is_in(request, STATE_FAILED);
    }
    if (!json_object_size(requests))
        g_hash_table_remove_all(control->first_seen);
    Run *run = control->run;
    HOLD(&run->monitor);
    if (control->hold_key && !holder_is_there)
        end_hold(control);
    if (run->cutover_cancel && deadline_passed(control->cutover_deadline))
        cancel_fire(run->cutover_cancel);
    *busy = waits && run->is_ready;
    control->is_open = true;
    monitor_wake(&run->monitor);
    return true;
}

static bool is_prepared(Run *run) {
    HOLD(&run->monitor);
    return run->is_prepared;
}

static void wait_until_prepared(Run *run, gint64 deadline) {
    HOLD(&run->monitor);
    while (!run->is_prepared && !run->stopping && monitor_wait_until(&run->monitor, deadline))
        continue;
}

typedef struct {
    Progress *progress;
    gint64 next_beat;
    bool is_prepared, is_busy;
} Watch;

static bool look_round(Control *control, Watch *watch, GError **error) {
    HOLD(&control->run->tables_monitor);
    bool prepared = is_prepared(control->run);
    if (deadline_passed(watch->next_beat) || prepared != watch->is_prepared) {
        watch->next_beat = deadline_after(BEAT_SECONDS);
        json_t *figures = progress_measure(watch->progress, error);
        if (!figures || !state_put_json(control->target, "status", figures, error))
            return false;
    }
    watch->is_prepared = prepared;
    return !prepared || read_mailbox(control, &watch->is_busy, error);
}

static void control_loop(Control *control, GError **error) {
    Run *run = control->run;
    g_autoptr(Progress) progress = progress_new(run, control->quiet);
    for (Watch watch = {progress}; look_round(control, &watch, error);) {
        if (!watch.is_prepared)
            wait_until_prepared(run, watch.next_beat);
        if (!cancel_sleep(run->cancel,
                          !watch.is_prepared ? 0
                          : watch.is_busy    ? BUSY_POLL_MS
                                             : IDLE_POLL_MS,
                          error))
            return;
    }
}

static void *control_thread(void *argument) {
    Control *control = argument;
    GError *error = NULL;
    control_loop(control, &error);
    run_stop(control->run, error);
    return NULL;
}

Control *control_start(Run *run, Target *target, bool quiet) {
    Control *control = g_new(Control, 1);
    *control = (Control){run, target, quiet,
                         .first_seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free)};
    control->thread = thread_start(control_thread, control);
    return control;
}

bool control_open(Control *control, GError **error) {
    Run *run = control->run;
    HOLD(&run->monitor);
    run->is_prepared = true;
    monitor_wake(&run->monitor);
    while (!control->is_open && !run->stopping)
        monitor_wait(&run->monitor);
    return control->is_open || fail(error, ERROR_TRANSIENT, "interrupted");
}

void control_close(Control *control) {
    Run *run = control->run;
    HOLD(&run->tables_monitor);
    HOLD(&run->monitor);
    run->is_prepared = control->is_open = false;
    end_hold(control);
    /* Resyncs are taken on again, by the new groups. */
    g_hash_table_remove_all(control->first_seen);
}

void control_free(Control *control) {
    pthread_join(control->thread, NULL);
    target_close(control->target);
    g_hash_table_unref(control->first_seen);
    g_free(control->hold_key);
    g_free(control->offered_key);
    g_free(control);
}
