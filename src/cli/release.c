#include "engine/client/release.h"
#include "cli/output.h"
#include "cli/verbs.h"

bool verb_release(Command *command, GError **error) {
    const Task *task = command->task;
    g_auto(Session) session = {0};
    if (!session_open(&session, task, command->stop, error))
        return false;
    bool existed = session.record.phase != TASK_NONE, still_fenced = false;
    if (!release_task(&session, &still_fenced, error))
        return false;
    print_line(existed ? "released task \"%s\"" : "there is no task \"%s\" to release", task->name);
    if (still_fenced)
        print_line("the old source still refuses writes; `rowlift release --reopen-source` reopens it");
    if (task->reopen_source)
        print_line("the source takes writes");
    return true;
}
