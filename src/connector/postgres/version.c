#include "connector/postgres/version.h"

char *pg_sql_for_version(const PgConnection *connection, const char *sql) {
    GString *text = g_string_new(NULL);
    for (const char *open; (open = strstr(sql, "{{"));) {
        char *colon;
        bool is_new = connection->version >= g_ascii_strtoll(open + 2, &colon, 10) * 10000;
        const char *bar = strstr(colon, " | "), *close = strstr(bar, "}}");
        g_string_append_len(text, sql, open - sql);
        g_string_append_len(text, is_new ? colon + 1 : bar + 2, is_new ? bar - colon - 1 : close - bar - 2);
        sql = close + 2;
    }
    return g_string_free(g_string_append(text, sql), FALSE);
}
