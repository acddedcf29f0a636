#include "engine/client/verify.h"
#include "cli/output.h"
#include "cli/verbs.h"

static char *quoted(const json_t *column, const char *side) {
    const char *value = json_get_text(column, side);
    return value ? g_strconcat("\"", value, "\"", NULL) : g_strdup("NULL");
}

static void print_difference(const json_t *difference) {
    const char *table = json_get_text(difference, "table"), *key = json_get_text(difference, "key");
    const json_t *columns = json_object_get(difference, "columns");
    if (!json_array_size(columns))
        print_line("%s, %s: %s on the target", table, key, json_get_text(difference, "kind"));
    size_t at;
    json_t *column;
    json_array_foreach (columns, at, column) {
        g_autofree char *source = quoted(column, "source");
        g_autofree char *target = quoted(column, "target");
        print_line("%s, %s: \"%s\" is %s on the source and %s on the target", table, key,
                   json_get_text(column, "name"), source, target);
    }
}

static void print_report(const json_t *report) {
    const json_t *tables = json_object_get(report, "tables"),
                 *differences = json_object_get(report, "differences");
    size_t at;
    json_t *item;
    json_array_foreach (differences, at, item)
        print_difference(item);
    int64_t rows = 0, differing = 0;
    json_array_foreach (tables, at, item) {
        rows += json_get_integer(item, "source_rows");
        differing += json_get_integer(item, "differences");
    }
    differing = MAX(differing, (int64_t)json_array_size(differences));
    if (differing > (int64_t)json_array_size(differences))
        print_line("and %" G_GINT64_FORMAT " more", differing - (int64_t)json_array_size(differences));
    g_autofree char *verdict =
        !differing
            ? g_strdup("equal")
            : g_strdup_printf("%" G_GINT64_FORMAT " differences%s", differing,
                              json_is_true(json_object_get(report, "repaired")) ? ", all repaired" : "");
    print_line("%s: compared %" G_GINT64_FORMAT " rows of %zu tables", verdict, rows,
               json_array_size(tables));
}

bool verb_verify(Command *command, GError **error) {
    g_auto(Session) session = {0};
    json_auto_t *report = session_open(&session, command->task, command->stop, error)
                              ? verify_task(&session, command->task->repair, error)
                              : NULL;
    if (!report)
        return false;
    (command->task->json ? print_json : print_report)(report);
    command->status = json_is_true(json_object_get(report, "equal")) ? EXIT_DONE : EXIT_NO;
    return true;
}
