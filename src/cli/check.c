#include "cli/output.h"
#include "cli/verbs.h"
#include "engine/precheck.h"

static const char *const level_names[] = {"ok", "warning", "failure"};

static bool write_access_script(const Session *session, const char *path, GError **error) {
    const char *script = session->catalog->access_script;
    g_autoptr(GError) cause = NULL;
    return g_file_set_contents(path,
                               script ? script : "-- There are no roles, grants or row policies to review.\n",
                               -1, &cause) ||
           fail(error, ERROR_USAGE, "%s", cause->message);
}

static bool gather(const Command *command, GPtrArray *findings, GError **error) {
    g_auto(Session) session = {0};
    return session_open(&session, command->task, command->stop, error) &&
           precheck(&session, findings, error) &&
           (!command->task->access_script ||
            write_access_script(&session, command->task->access_script, error)) &&
           (findings_count(findings, FINDING_FAILURE) || precheck_values(&session, findings, error));
}

static void print_findings(const GPtrArray *findings, guint failures) {
    for (FindingLevel level = FINDING_OK; level <= FINDING_FAILURE; level++)
        EACH (Finding, finding, findings) {
            if (finding->level != level)
                continue;
            print_line("%-8s %s", level_names[level], finding->message);
            if (finding->fix)
                print_line("    fix: %s", finding->fix);
        }
    if (failures)
        print_line("not ready: %u to fix", failures);
    else
        print_line("ready to run");
}

bool verb_check(Command *command, GError **error) {
    g_autoptr(GPtrArray) findings = findings_new();
    if (!gather(command, findings, error)) {
        if (error_is(*error, ERROR_USAGE) || cancel_has_fired(command->stop))
            return false;
        Finding *finding = findings_add(findings, FINDING_FAILURE, "%s", (*error)->message);
        finding->fix = g_strdup(error_get_hint(*error));
        g_clear_error(error);
    }
    guint failures = findings_count(findings, FINDING_FAILURE);
    command->status = failures ? EXIT_NO : EXIT_DONE;
    if (!command->task->json) {
        print_findings(findings, failures);
        return true;
    }
    json_auto_t *report = json_pack("{sb s[]}", "ready", !failures, "findings");
    EACH (Finding, finding, findings)
        json_array_append_new(json_object_get(report, "findings"),
                              json_pack("{ss so so}", "level", level_names[finding->level], "message",
                                        json_text(finding->message), "fix", json_text(finding->fix)));
    print_json(report);
    return true;
}
