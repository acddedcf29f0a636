#include "connector/mysql/source/log.h"

static void log_file_free(MyLogFile *file) {
    g_free(file->name);
    g_free(file);
}

GPtrArray *my_log_files(MyConnection *connection, GError **error) {
    g_autoptr(MyResult) result = my_query(connection, error, "SHOW BINARY LOGS");
    if (!result)
        return NULL;
    GPtrArray *files = list_new(log_file_free);
    for (MYSQL_ROW row; (row = mysql_fetch_row(result));) {
        MyLogFile file = {g_strdup(row[0]), my_file_number(row[0]), g_ascii_strtoull(row[1], NULL, 10)};
        g_ptr_array_add(files, g_memdup2(&file, sizeof file));
    }
    return files;
}

MyResult *my_log_status(MyConnection *connection, GError **error) {
    bool renamed = !connection->is_mariadb && connection->version >= 80200;
    g_autoptr(MyResult) result =
        my_query(connection, error, renamed ? "SHOW BINARY LOG STATUS" : "SHOW MASTER STATUS");
    if (result && mysql_num_rows(result) == 1)
        return g_steal_pointer(&result);
    fail(error, ERROR_FAILED, "the source's binary log is off");
    return NULL;
}

bool my_log_end(MyConnection *connection, MyPlace *place, GError **error) {
    g_autoptr(MyResult) result = my_log_status(connection, error);
    if (!result)
        return false;
    MYSQL_ROW row = mysql_fetch_row(result);
    my_place_set(place, row[0], g_ascii_strtoull(row[1], NULL, 10));
    return true;
}

bool my_log_has_seen(MyConnection *connection, const MyGtids *gtids, bool *has_seen, GError **error) {
    g_autofree char *set = my_gtids_print(gtids);
    g_autofree char *answer =
        connection->is_mariadb
            ? my_query_text(connection, error, "SELECT @@GLOBAL.gtid_binlog_state")
            : my_query_text(connection, error,
                            "SELECT @@gtid_mode = 'ON' AND GTID_SUBSET(%L, @@GLOBAL.gtid_executed)", set);
    *has_seen =
        answer && (connection->is_mariadb ? my_gtids_within_state(gtids, answer) : g_str_equal(answer, "1"));
    return answer != NULL;
}

bool my_names_ignore_case(MyConnection *connection, bool *ignores_case, GError **error) {
    int64_t setting;
    bool known = my_query_number(connection, &setting, error, "SELECT @@lower_case_table_names");
    *ignores_case = setting != 0;
    return known;
}

static char *shown_value(MyConnection *connection, const char *scope, const char *list, const char *name,
                         GError **error) {
    g_autoptr(MyResult) result = my_query(connection, error, "SHOW %s %s LIKE %L", scope, list, name);
    MYSQL_ROW row = result ? mysql_fetch_row(result) : NULL;
    return result ? g_strdup(row && row[1] ? row[1] : "") : NULL;
}

char *my_variable(MyConnection *connection, const char *name, GError **error) {
    return shown_value(connection, "GLOBAL", "VARIABLES", name, error);
}

char *my_status(MyConnection *connection, const char *scope, const char *name, GError **error) {
    return shown_value(connection, scope, "STATUS", name, error);
}
