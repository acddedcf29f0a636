/* `skip`, and `replace`, which differs only in its statement. */
#include "cli/output.h"
#include "cli/verbs.h"
#include "engine/revise/verdict.h"

static bool give_verdict(const Command *command, const char *sql, GError **error) {
    g_auto(Session) session = {command->task, command->stop};
    session.target = task_open_target(command->task, command->stop, 0, error);
    g_autofree char *change =
        session.target && session_refresh(&session, error) && session_require_task(&session, error)
            ? verdict_give(session.target, sql, error)
            : NULL;
    if (change)
        print_line("the next `run` %s this: %s", sql ? "replaces" : "skips", change);
    return change != NULL;
}

bool verb_skip(Command *command, GError **error) {
    return give_verdict(command, NULL, error);
}

bool verb_replace(Command *command, GError **error) {
    const char *sql = command->arguments->len == 1 ? command->arguments->pdata[0] : "";
    if (*sql && g_utf8_validate(sql, -1, NULL))
        return give_verdict(command, sql, error);
    return fail(error, ERROR_USAGE, "replace takes one statement for the target, in quotes and in UTF-8");
}
