#include "engine/client/status.h"
#include "base/log.h"
#include "base/monitor.h"
#include "cli/output.h"
#include "cli/verbs.h"

enum { MOST_TABLES_LISTED = 50 };

static void print_tables(const json_t *tables) {
    size_t at, live = 0, listed = 0, count = json_array_size(tables);
    json_t *table;
    json_array_foreach (tables, at, table)
        live += g_str_equal(json_get_text(table, "state"), "live");
    print_line("tables:   %zu of %zu live", live, count);
    json_array_foreach (tables, at, table) {
        const char *state = json_get_text(table, "state");
        if ((count <= MOST_TABLES_LISTED || !g_str_equal(state, "live")) && listed++ < MOST_TABLES_LISTED)
            print_line("  %-40s %-12s %12" G_GINT64_FORMAT " rows copied", json_get_text(table, "name"),
                       state, json_get_integer(table, "rows"));
    }
}

static void print_figure(const json_t *status, const char *name, const char *format,
                         char *(*describe)(double)) {
    const json_t *figure = json_object_get(status, name);
    g_autofree char *text = json_is_number(figure) ? describe(json_number_value(figure)) : NULL;
    if (text)
        print_line(format, text);
}

static char *describe_count(double count) {
    return g_strdup_printf("%.0f", count);
}

static char *describe_bytes(double bytes) {
    return g_format_size((guint64)bytes);
}

static void print_status(const json_t *status) {
    print_line("task:     %s", json_get_text(status, "task"));
    print_line("phase:    %s%s", json_get_text(status, "phase"),
               json_is_true(json_object_get(status, "running")) ? "" : " (not running)");
    print_figure(status, "rows_copied", "load:     %s rows", describe_count);
    print_figure(status, "rows_per_second", "          %s rows a second", describe_count);
    print_figure(status, "seconds_left", "          about %s left", describe_seconds);
    print_figure(status, "changes_applied", "stream:   %s changes", describe_count);
    print_figure(status, "changes_per_second", "          %s changes a second", describe_count);
    print_figure(status, "lag_seconds", "lag:      %s", describe_seconds);
    print_figure(status, "log_held_bytes", "log held: %s on the source", describe_bytes);
    print_tables(json_object_get(status, "tables"));
    print_exceptions(status);
    if (json_get_text(status, "last_error"))
        print_line("last error: %s", json_get_text(status, "last_error"));
    if (json_get_text(status, "last_error_hint"))
        print_line("hint: %s", json_get_text(status, "last_error_hint"));
}

bool verb_status(Command *command, GError **error) {
    const Task *task = command->task;
    g_auto(Session) session = {task, command->stop};
    /* The status matters most when the source is down. */
    g_autoptr(GError) unreachable = NULL;
    if (task->source && !(session.source = task_open_source(task, command->stop, &unreachable)))
        log_warning("%s", unreachable->message);
    session.target = task_open_target(task, command->stop, 0, error);
    json_auto_t *status =
        session.target && session_refresh(&session, error) ? task_status(&session, error) : NULL;
    if (status)
        (task->json ? print_json : print_status)(status);
    return status != NULL;
}
