#include "base/monitor.h"
#include "cli/output.h"
#include "cli/verbs.h"
#include "engine/client/client.h"

bool verb_wait(Command *command, GError **error) {
    double timeout = command->task->timeout;
    gint64 deadline = timeout < 0 ? NO_DEADLINE : deadline_after(timeout);
    g_auto(Session) session = {0};
    if (!session_open(&session, command->task, command->stop, error))
        return false;
    g_autoptr(Client) client = client_new(&session);
    bool timed_out = false;
    if (client_catch_up(client, ABSENT_WAIT, deadline, &timed_out, error)) {
        print_line("the target has caught up");
        return true;
    }
    if (!timed_out)
        return false;
    g_clear_error(error);
    fail(error, ERROR_REFUSED, "timed out after %g s: %s", timeout,
         session.record.phase == TASK_NONE ? "the task has not started" : "the target has not caught up");
    return error_hint(error, "`rowlift status` shows how far it is");
}
