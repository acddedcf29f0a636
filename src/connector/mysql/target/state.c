/* A value is cut into parts that fit a packet. Rows are only ever locked by their whole key: a statement over
 * a range would also lock a neighbour, which may be in another connection's long transaction. */
#include "connector/mysql/target/state.h"

#include "connector/mysql/target/check.h"

#include <mysqld_error.h>

enum { MAX_ENTRIES = 1000, STATEMENT_OVERHEAD = 512 };

#define IN_RANGE " FROM " MY_STATE_TABLE " WHERE task = %L AND name >= %L AND name <= %L"

bool my_state_is_missing(const MyTarget *target) {
    unsigned number = mysql_errno(target->connection->handle);
    return number == ER_NO_SUCH_TABLE || number == ER_BAD_DB_ERROR;
}

/* Succeeds if that is why the last statement failed, and otherwise passes its error on. */
static bool forgive_missing(MyTarget *self, GError **cause, GError **error) {
    if (my_state_is_missing(self))
        return true;
    unsigned number = mysql_errno(self->connection->handle);
    if (number == ER_TABLEACCESS_DENIED_ERROR || number == ER_DBACCESS_DENIED_ERROR)
        my_explain_hidden_state(self, cause);
    g_propagate_error(error, g_steal_pointer(cause));
    return false;
}

static bool remove_part(MyTarget *self, const char *key, int64_t part, GError **error) {
    return my_run(self->connection, error,
                  "DELETE FROM " MY_STATE_TABLE " WHERE task = %L AND name = %L AND part = %D", self->task_id,
                  key, part);
}

static bool put_parts(MyTarget *self, const char *key, const char *value, int64_t size, GError **error) {
    int64_t room = (int64_t)MIN(my_statement_goal(self), (my_statement_limit(self) - STATEMENT_OVERHEAD) / 2);
    int64_t parts = MAX((size + room - 1) / room, 1), old_parts = 0;
    g_autoptr(GString) sql = g_string_new(NULL);
    for (int64_t part = 0; part < parts; part++) {
        g_string_truncate(sql, 0);
        sql_append(sql, DIALECT_MYSQL, "INSERT INTO " MY_STATE_TABLE " VALUES (%L, %L, %D, %D, %D, _binary",
                   self->task_id, key, part, parts, size);
        sql_append_literal(sql, DIALECT_MYSQL, size ? value + part * room : "",
                           MIN(room, size - part * room));
        /* LAST_INSERT_ID brings the old number of parts back with the reply. */
        sql_append(sql, DIALECT_MYSQL,
                   ") ON DUPLICATE KEY UPDATE parts = LAST_INSERT_ID(parts) - parts + %D, size = %D, "
                   "value = VALUES(value)",
                   parts, size);
        if (!my_execute(self->connection, sql->str, sql->len, error))
            return my_explain_lack_of_room(self, error);
        if (part == 0)
            old_parts = (int64_t)mysql_insert_id(self->connection->handle);
    }
    for (int64_t part = parts; part < old_parts; part++)
        if (!remove_part(self, key, part, error))
            return false;
    return true;
}

bool my_state_put(Target *target, const char *key, const void *value, size_t size, GError **error) {
    MyTarget *self = my_target(target);
    bool alone = !self->in_transaction;
    g_autoptr(GError) cause = NULL;
    if ((!alone || my_session_begin(self, &cause)) && put_parts(self, key, value, (int64_t)size, &cause))
        return !alone || my_session_commit(self, error);
    return forgive_missing(self, &cause, error) &&
           fail(error, ERROR_DEPOSED, "the task's state is gone from the target");
}

/* The key at which `max_bytes` or MAX_ENTRIES is reached, or else `last`. */
static char *find_end(MyTarget *self, const char *first, const char *last, size_t max_bytes, GError **error) {
    if (g_str_equal(first, last))
        return g_strdup(last);
    g_autoptr(MyResult) sizes = my_query(
        self->connection, error, "SELECT name, size" IN_RANGE " AND part = 0 ORDER BY name LIMIT %d%s",
        self->task_id, first, last, MAX_ENTRIES, my_session_fresh_read(self));
    if (!sizes)
        return NULL;
    size_t total = 0, count = 0;
    for (MYSQL_ROW row; (row = mysql_fetch_row(sizes));) {
        total += g_ascii_strtoull(row[1], NULL, 10);
        if (total > max_bytes || ++count == MAX_ENTRIES)
            return g_strdup(row[0]);
    }
    return g_strdup(last);
}

/* *full tells whether the entries reached a limit. */
static bool read_entries(MyTarget *self, const char *first, const char *last, size_t max_bytes,
                         GPtrArray *entries, bool *full, GError **error) {
    g_autoptr(MyResult) parts = my_query(
        self->connection, error, "SELECT name, part + 1 = parts, value" IN_RANGE " ORDER BY name, part%s",
        self->task_id, first, last, my_session_fresh_read(self));
    g_autoptr(GString) value = g_string_new(NULL);
    size_t total = 0;
    for (MYSQL_ROW row; parts && total <= max_bytes && (row = mysql_fetch_row(parts));) {
        g_string_append_len(value, row[2], (gssize)mysql_fetch_lengths(parts)[2]);
        if (!g_str_equal(row[1], "1"))
            continue;
        state_entries_add(entries, row[0], value->str, value->len);
        total += value->len;
        g_string_truncate(value, 0);
    }
    *full = total > max_bytes || entries->len >= MAX_ENTRIES;
    return parts != NULL;
}

GPtrArray *my_state_list(Target *target, const char *first, const char *last, size_t max_bytes,
                         GError **error) {
    MyTarget *self = my_target(target);
    /* Only a change between the two queries calls for another round. */
    for (;;) {
        g_autoptr(GPtrArray) entries = state_entries_new();
        g_autoptr(GError) cause = NULL;
        g_autofree char *end = find_end(self, first, last, max_bytes, &cause);
        bool full;
        if (!end || !read_entries(self, first, end, max_bytes, entries, &full, &cause))
            return forgive_missing(self, &cause, error) ? g_steal_pointer(&entries) : NULL;
        if (full || g_str_equal(end, last))
            return g_steal_pointer(&entries);
    }
}

bool my_state_remove(Target *target, const char *first, const char *last, GError **error) {
    MyTarget *self = my_target(target);
    g_autoptr(GError) cause = NULL;
    g_autoptr(MyResult) parts =
        my_query(self->connection, &cause, "SELECT name, part" IN_RANGE " ORDER BY 1, 2%s", self->task_id,
                 first, last, my_session_fresh_read(self));
    if (!parts)
        return forgive_missing(self, &cause, error);
    bool alone = !self->in_transaction;
    if (alone && !my_session_begin(self, error))
        return false;
    for (MYSQL_ROW row; (row = mysql_fetch_row(parts));)
        if (!remove_part(self, row[0], g_ascii_strtoll(row[1], NULL, 10), error))
            return false;
    return !alone || my_session_commit(self, error);
}
