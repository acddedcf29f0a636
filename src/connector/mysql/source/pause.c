/* Each table is locked by a connection of its own, as far as they go round. One that held a table while it
 * waited for another could close a cycle, and the server would then fail the application's statement. */
#include "connector/mysql/source/pause.h"

#include "base/monitor.h"
#include "connector/mysql/source/long_statement.sql.h"
#include "connector/mysql/source/oldest_transaction.sql.h"
#include "connector/mysql/source/tables.h"

#include <mysqld_error.h>
#include <poll.h>

enum { MOST_CONNECTIONS = 12, WAIT_MS = 200, TABLES_PER_MS = 10, FROZEN_SECONDS = 10 };

struct MyPause {
    GPtrArray *connections;
};

void my_pause_free(MyPause *pause) {
    g_ptr_array_unref(pause->connections);
    g_free(pause);
}

static bool refuse(MyConnection *connection, GError **error) {
    switch (mysql_errno(connection->handle)) {
    case ER_ACCESS_DENIED_ERROR:
    case ER_DBACCESS_DENIED_ERROR:
    case ER_TABLEACCESS_DENIED_ERROR:
    case ER_SPECIFIC_ACCESS_DENIED_ERROR:
        return fail(error, ERROR_REFUSED, "%s", mysql_error(connection->handle));
    default: return my_fail(connection, error);
    }
}

/* The server's own time-outs count in whole seconds, which is too long to queue an application. */
static bool run_until(MyConnection *control, MyConnection *connection, const char *sql, gint64 deadline,
                      GError **error) {
    MYSQL *handle = connection->handle;
    if (mysql_send_query(handle, sql, strlen(sql)))
        return my_fail(connection, error);
    struct pollfd socket = {.fd = (int)mysql_get_socket(handle), .events = POLLIN};
    if (poll(&socket, 1, (int)MAX((deadline - g_get_monotonic_time()) / 1000, 1)) > 0)
        return mysql_read_query_result(handle) == 0 || refuse(connection, error);
    return my_run(control, error, "KILL %D", (int64_t)mysql_thread_id(handle)) &&
           fail(error, ERROR_TRANSIENT, "the source's tables are busy");
}

/* If `brief`, the server drops the locks of a process that freezes while it holds them. With autocommit off,
 * InnoDB also locks a table, and so waits for prepared transactions that no session owns. */
static MyPause *take_locks(MyConnection *control, const GPtrArray *statements, bool brief, int wait_ms,
                           GError **error) {
    g_autoptr(MyPause) pause = g_new(MyPause, 1);
    pause->connections = list_new(my_close);
    while (pause->connections->len < statements->len) {
        MyConnection *connection = my_connect(&control->access, error);
        if (!connection)
            return NULL;
        g_ptr_array_add(pause->connections, connection);
        if (!my_run(connection, error,
                    "SET autocommit = 0, innodb_table_locks = 1, lock_wait_timeout = 2, "
                    "innodb_lock_wait_timeout = 2") ||
            (brief && !my_run(connection, error, "SET wait_timeout = %d", FROZEN_SECONDS)))
            return NULL;
    }
    gint64 deadline = deadline_after(wait_ms / 1000.0);
    EACH (char, statement, statements)
        if (!run_until(control, pause->connections->pdata[statement_at], statement, deadline, error))
            return NULL;
    return g_steal_pointer(&pause);
}

MyPause *my_pause_tables(MyConnection *control, const GPtrArray *tables, GError **error) {
    g_autoptr(GPtrArray) statements = list_new(g_free);
    guint count = MIN(tables->len, MOST_CONNECTIONS);
    bool brief = true;
    for (guint first = 0; first < count; first++) {
        GString *sql = g_string_new("LOCK TABLES ");
        for (guint i = first; i < tables->len; i += count) {
            const Table *table = tables->pdata[i];
            sql_append(sql, DIALECT_MYSQL, "%s%Q READ", i == first ? "" : ", ", table->schema, table->name);
            brief &= my_table_is_transactional(table);
        }
        /* One order can stall again and again behind transactions that take the tables in another. */
        g_ptr_array_insert(statements, g_random_int_range(0, (gint)first + 1), g_string_free(sql, FALSE));
    }
    return take_locks(control, statements, brief, WAIT_MS + (int)tables->len / TABLES_PER_MS, error);
}

MyPause *my_pause_server(MyConnection *control, GError **error) {
    /* Even a flush that is given up makes a table's users wait for each statement that has it open. */
    int64_t long_statements;
    if (!my_query_number(control, &long_statements, NULL, long_statement_sql)) {
        refuse(control, error);
        return NULL;
    }
    if (long_statements) {
        fail(error, ERROR_TRANSIENT, "a long statement is running on the source");
        return NULL;
    }
    g_autoptr(GPtrArray) statements = g_ptr_array_new();
    g_ptr_array_add(statements, "FLUSH TABLES WITH READ LOCK");
    return take_locks(control, statements, true, WAIT_MS, error);
}

bool my_pause_end(MyPause *pause, GError **error) {
    bool held = true;
    EACH (MyConnection, connection, pause->connections)
        held &= my_run(connection, error, "UNLOCK TABLES");
    return held;
}

char *my_oldest_transaction(MyConnection *connection) {
    g_autofree char *found = my_query_text(connection, NULL, oldest_transaction_sql);
    return g_strdup(!found   ? "an open transaction (with the PROCESS right, rowlift would name it)"
                    : *found ? found
                             : "a running statement");
}
