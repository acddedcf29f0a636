#include "cli/output.h"

#include "base/log.h"
#include "engine/state.h"

#include <stdio.h>

void print_line(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *line = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *safe = printable(line, -1);
    puts(safe);
    fflush(stdout);
}

void print_json(const json_t *json) {
    json_dumpf(json, stdout, JSON_INDENT(2) | JSON_REAL_PRECISION(6));
    putchar('\n');
}

void print_exceptions(const json_t *status) {
    if (json_get_integer(status, "substitutions"))
        print_line("substitutions: %" G_GINT64_FORMAT
                   " values have a stand-in; the originals are in _rowlift.substitutions",
                   json_get_integer(status, "substitutions"));
    size_t at;
    json_t *remark;
    json_array_foreach (json_object_get(status, "left_behind"), at, remark)
        print_line("left behind: %s %s: %s", json_get_text(remark, "kind"), json_get_text(remark, "name"),
                   json_get_text(remark, "reason"));
}
