/* A snapshot is first tried without any lock. MariaDB tells each snapshot's place in the log. On MySQL the
 * place is known if the log did not grow while the snapshot began, and no logged commit was still under way.
 * Only when that keeps failing are the application's commits paused. */
#include "connector/mysql/source/snapshot.h"

#include "base/log.h"
#include "base/monitor.h"
#include "connector/mysql/source/log.h"
#include "connector/mysql/source/lookout.h"
#include "connector/mysql/source/pause.h"
#include "connector/mysql/source/tables.h"

enum {
    LOCK_FREE_MS = 300,
    XA_SETTLE_MS = 50,
    RETRY_MS = 500,
    ROUNDS_BEFORE_NOTICE = 2,
    ROUNDS_BETWEEN_NOTICES = 30,
    SMALL_COPY_BYTES = 4 << 20,
};

typedef struct {
    MyConnection *control;
    GPtrArray *connections; /* Those that get the snapshot. With none, only a visible place is wanted. */
    GPtrArray *versioned;   /* Table: those that InnoDB's snapshot covers */
    GPtrArray *unversioned; /* Table: the others, which are copied aside while they are locked */
    bool needs_place;
    bool has_log;
    MyPlace place;
} Snapshot;

static void snapshot_clear(Snapshot *snapshot) {
    g_ptr_array_unref(snapshot->connections);
    g_ptr_array_unref(snapshot->versioned);
    g_ptr_array_unref(snapshot->unversioned);
    my_place_clear(&snapshot->place);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Snapshot, snapshot_clear)

static Snapshot snapshot_for(MyConnection *control, const GPtrArray *tables, bool needs_place) {
    Snapshot snapshot = {control,           list_new(my_close), g_ptr_array_new(),
                         g_ptr_array_new(), needs_place,        needs_place};
    for (guint i = 0; tables && i < tables->len; i++)
        g_ptr_array_add(my_table_is_transactional(tables->pdata[i]) ? snapshot.versioned
                                                                    : snapshot.unversioned,
                        tables->pdata[i]);
    return snapshot;
}

static bool moved(GError **error) {
    return fail(error, ERROR_TRANSIENT, "the source committed while the snapshot began");
}

static bool same_point(LogPoint a, LogPoint b) {
    return point_reached(a, b) && point_reached(b, a);
}

/* All are sent before any answer is read, so that they begin as nearly together as they can. */
static bool begin_all(const GPtrArray *connections, GError **error) {
    static const char sql[] = "START TRANSACTION WITH CONSISTENT SNAPSHOT";
    EACH (MyConnection, connection, connections)
        if (mysql_send_query(connection->handle, sql, strlen(sql)))
            return my_fail(connection, error);
    EACH (MyConnection, connection, connections)
        if (mysql_read_query_result(connection->handle))
            return my_fail(connection, error);
    return true;
}

static bool read_mariadb_place(MyConnection *connection, MyPlace *place, GError **error) {
    g_autofree char *file = my_status(connection, "SESSION", "binlog_snapshot_file", error);
    g_autofree char *offset =
        file ? my_status(connection, "SESSION", "binlog_snapshot_position", error) : NULL;
    if (offset)
        my_place_set(place, file, g_ascii_strtoull(offset, NULL, 10));
    return offset != NULL;
}

/* Text that changes with each XA transaction's commit; empty if the server has never begun one. */
static char *xa_activity(MyConnection *control, GError **error) {
    g_autofree char *commits = my_status(control, "GLOBAL", "Com_xa_commit", error);
    if (!commits || g_str_equal(commits, "0"))
        return commits ? g_strdup("") : NULL;
    g_autoptr(MyResult) prepared = my_query(control, error, "XA RECOVER");
    return prepared ? g_strdup_printf("%s %llu", commits, mysql_num_rows(prepared)) : NULL;
}

/* Each try sets *exact if it worked, and fails only for another reason. */

static bool try_mariadb(Snapshot *snapshot, bool *exact, GError **error) {
    g_autofree char *xa_before = xa_activity(snapshot->control, error);
    if (!xa_before || !begin_all(snapshot->connections, error))
        return false;
    EACH (MyConnection, connection, snapshot->connections) {
        LogPoint previous = snapshot->place.point;
        if (!read_mariadb_place(connection, &snapshot->place, error))
            return false;
        if (connection_at && !same_point(previous, snapshot->place.point))
            return true;
    }
    /* XA COMMIT is logged a moment before it shows, and that place takes no account of it. */
    if (*xa_before && !cancel_sleep(snapshot->control->access.cancel, XA_SETTLE_MS, error))
        return false;
    g_autofree char *xa_after = xa_activity(snapshot->control, error);
    *exact = g_strcmp0(xa_before, xa_after) == 0;
    return xa_after != NULL;
}

/* A transaction owns its id, or counts as anonymous, from before it is logged until it shows. */
static bool try_mysql(Snapshot *snapshot, bool *exact, GError **error) {
    MyConnection *control = snapshot->control;
    if (!my_log_end(control, &snapshot->place, error))
        return false;
    g_autofree char *owned = my_query_text(control, error, "SELECT @@GLOBAL.gtid_owned");
    g_autofree char *anonymous =
        owned ? my_status(control, "GLOBAL", "Ongoing_anonymous_transaction_count", error) : NULL;
    if (!anonymous || *owned || !g_str_equal(anonymous, "0"))
        return anonymous != NULL;
    g_auto(MyPlace) after = {0};
    if (!begin_all(snapshot->connections, error) || !my_log_end(control, &after, error))
        return false;
    *exact = snapshot->connections->len == 0 || same_point(after.point, snapshot->place.point);
    return true;
}

static bool take_without_lock(Snapshot *snapshot, GError **error) {
    if (!snapshot->needs_place && snapshot->connections->len == 1)
        return begin_all(snapshot->connections, error);
    bool exact = false;
    for (gint64 deadline = deadline_after(LOCK_FREE_MS / 1000.0);
         snapshot->has_log && !exact && !deadline_passed(deadline);)
        if (!(snapshot->control->is_mariadb ? try_mariadb : try_mysql)(snapshot, &exact, error))
            return false;
    return exact || moved(error);
}

static bool take_in_pause(Snapshot *snapshot, bool whole_server, GError **error) {
    MyConnection *control = snapshot->control;
    g_autoptr(MyPause) pause =
        whole_server ? my_pause_server(control, error) : my_pause_tables(control, snapshot->versioned, error);
    return pause && begin_all(snapshot->connections, error) &&
           (!snapshot->needs_place || my_log_end(control, &snapshot->place, error)) &&
           my_pause_end(pause, error);
}

/* A temporary table hides the real one from its connection. */
static bool copy_aside(MyConnection *connection, const Table *table, GError **error) {
    g_autoptr(GString) columns = g_string_new(NULL);
    g_autoptr(GString) key = g_string_new(NULL);
    EACH (Column, column, table->columns)
        sql_append(columns, DIALECT_MYSQL, "%s%I", column_at ? ", " : "", column->name);
    /* Chunks are ranges of the key. Its first column's index serves them, where it can have one. */
    const Column *first = table->key->len ? table_column(table, table_key_column(table, 0)) : NULL;
    if (first && !strstr(first->native_type, "text") && !strstr(first->native_type, "blob") &&
        first->type.length < 250)
        sql_append(key, DIALECT_MYSQL, "(KEY (%I))", first->name);
    if (my_run(connection, error, "DROP TEMPORARY TABLE IF EXISTS %Q", table->schema, table->name) &&
        my_run(connection, error,
               "CREATE TEMPORARY TABLE %Q %s ENGINE = MyISAM SELECT HIGH_PRIORITY %s FROM %Q", table->schema,
               table->name, key->str, columns->str, table->schema, table->name))
        return true;
    g_autofree char *label = table_label(table);
    return error_context(error, "can't copy %s, which has no snapshots, aside", label);
}

/* Tries each way in turn. Fails with ERROR_TRANSIENT if none works just now. */
static bool take_versioned(Snapshot *snapshot, int round, GError **error) {
    g_autoptr(GError) problem = NULL;
    if (take_without_lock(snapshot, &problem))
        return true;
    /* Writers overtake a table lock, so under a steady load only the server's lock is ever granted. */
    for (int way = 0; way <= MIN(round, 1) && !error_is(problem, ERROR_FAILED); way++) {
        g_clear_error(&problem);
        if (take_in_pause(snapshot, way == 1, &problem))
            return true;
    }
    if (error_is(problem, ERROR_REFUSED))
        return moved(error);
    g_propagate_error(error, g_steal_pointer(&problem));
    return false;
}

static bool take_once(Snapshot *snapshot, int round, GError **error) {
    g_autoptr(MyPause) pause = my_pause_tables(snapshot->control, snapshot->unversioned, error);
    if (!pause)
        return false;
    EACH (MyConnection, connection, snapshot->connections)
        EACH (Table, table, snapshot->unversioned)
            if (!copy_aside(connection, table, error))
                return false;
    return take_versioned(snapshot, round, error) && my_pause_end(pause, error);
}

static bool all_alive(const Snapshot *snapshot, GError **error) {
    EACH (MyConnection, connection, snapshot->connections)
        if (!my_run(connection, error, "ROLLBACK"))
            return false;
    return my_run(snapshot->control, error, "DO 0");
}

static bool take(Snapshot *snapshot, GError **error) {
    for (int round = 0;; round++) {
        g_autoptr(GError) problem = NULL;
        if (take_once(snapshot, round, &problem))
            return true;
        if (!error_is(problem, ERROR_TRANSIENT)) {
            fail(error, ERROR_FAILED, "can't take a snapshot of the source: %s", problem->message);
            return error_hint(error, "`rowlift check` shows the rights that the user needs");
        }
        if (!all_alive(snapshot, error))
            return false;
        /* A lone reader needs no moment of rest, unless its place is wanted. */
        if (!snapshot->needs_place && round == 1)
            g_ptr_array_set_size(snapshot->connections, 1);
        if (round % ROUNDS_BETWEEN_NOTICES == ROUNDS_BEFORE_NOTICE) {
            g_autofree char *transaction = my_oldest_transaction(snapshot->control);
            log_info(
                "waiting for a moment to take a snapshot of the source, held up by %s; under a heavy load "
                "that needs the rights LOCK TABLES, RELOAD and PROCESS",
                transaction);
        }
        if (!cancel_sleep(snapshot->control->access.cancel, RETRY_MS, error))
            return false;
    }
}

static bool connect_all(Snapshot *snapshot, guint count, GError **error) {
    while (snapshot->connections->len < count) {
        MyConnection *connection = my_connect(&snapshot->control->access, error);
        if (!connection)
            return false;
        g_ptr_array_add(snapshot->connections, connection);
    }
    return true;
}

GPtrArray *my_open_readers(MyConnection *control, const ReadersRequest *request, LogPoint *point,
                           GError **error) {
    bool shares = request->moment != MOMENT_EACH_READ;
    g_auto(Snapshot) snapshot =
        snapshot_for(control, shares ? request->tables : NULL, request->moment == MOMENT_LOGGED);
    if (request->moment == MOMENT_SHARED)
        snapshot.has_log = my_log_end(control, &snapshot.place, NULL);
    int64_t copied_bytes = 0;
    EACH (Table, table, snapshot.unversioned)
        copied_bytes += table->estimated_bytes;
    if (!connect_all(&snapshot, copied_bytes > SMALL_COPY_BYTES ? 1 : MAX(request->count, 1), error) ||
        (shares && !take(&snapshot, error)))
        return NULL;
    if (snapshot.needs_place)
        *point = snapshot.place.point;
    return my_watched_readers(snapshot.connections, shares);
}

bool my_visible_place(MyConnection *control, const GPtrArray *tables, MyPlace *place, GError **error) {
    g_auto(Snapshot) snapshot = snapshot_for(control, tables, true);
    /* A table without transactions shows a change before the log does. */
    g_ptr_array_set_size(snapshot.unversioned, 0);
    if (!connect_all(&snapshot, control->is_mariadb, error) || !take(&snapshot, error))
        return false;
    my_place_set(place, snapshot.place.file, snapshot.place.point.minor);
    return true;
}
