#include "base/log.h"
#include "base/monitor.h"
#include "cli/output.h"
#include "cli/verbs.h"
#include "engine/client/status.h"
#include "engine/run/runner.h"

static bool print_copy(const Command *command, double seconds, GError **error) {
    g_auto(Session) session = {command->task, command->stop};
    session.target = task_open_target(command->task, command->stop, 0, error);
    json_auto_t *status =
        session.target && session_refresh(&session, error) ? task_status(&session, error) : NULL;
    if (!status)
        return false;
    g_autofree char *time = describe_seconds(seconds);
    print_line("copied %" G_GINT64_FORMAT " rows of %zu tables in %s",
               json_get_integer(status, "rows_copied"), json_array_size(json_object_get(status, "tables")),
               time);
    print_exceptions(status);
    return true;
}

bool verb_run(Command *command, GError **error) {
    const Task *task = command->task;
    gint64 start = g_get_monotonic_time();
    RunEnd end;
    if (!runner_run(task, (RunOptions){command->stop}, &end, error))
        return false;
    switch (end) {
    case RUN_ENDED_COPIED: return print_copy(command, seconds_since(start), error);
    case RUN_ENDED_CAUGHT_UP: return true;
    case RUN_ENDED_RETIRED: log_info("the task is cut over and retired"); return true;
    case RUN_ENDED_RELEASED: log_info("the task was released"); break;
    case RUN_ENDED_STOPPED:
        log_info("stopped; run again to resume, or `rowlift release` to let the source's log go");
    }
    return !(task->one_off || task->until) || fail(error, ERROR_FAILED, "the run ended before it was done");
}
