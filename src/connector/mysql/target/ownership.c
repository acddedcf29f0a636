/* The owner holds a named lock, and each writer holds one of the task's numbered locks, by which a new owner
 * finds it. A writer takes its lock and then reads the epoch; a new owner commits its epoch and then looks at
 * the locks. So an old writer either gives up or is found and ended, and the check before each commit can be
 * a plain read that locks nothing. */
#include "connector/mysql/target/ownership.h"

#include "base/log.h"
#include "connector/mysql/target/create_state.sql.h"
#include "connector/mysql/target/create_tasks.sql.h"
#include "connector/mysql/target/state.h"

#include <mysqld_error.h>

#define TASKS_TABLE MY_STATE_DATABASE ".tasks"
/* Held while a task comes or goes, since the last one to go drops the tables of all. */
#define TABLES_LOCK "'rowlift.tasks'"

enum {
    WRITER_SLOTS = 512,
    SLOTS_PER_QUERY = 8,
    POLL_MS = 20,
    POLLS_BEFORE_NOTICE = 250,
    TABLES_WAIT_SECONDS = 60
};

static char *lock_name(const MyTarget *self, int slot) {
    return slot < 0 ? g_strdup_printf("rowlift.%s", self->task_id)
                    : g_strdup_printf("rowlift.%s.%d", self->task_id, slot);
}

/* *holder is 0 unless another connection has the lock. */
static bool find_holder(MyTarget *self, int slot, int64_t *holder, GError **error) {
    g_autofree char *name = lock_name(self, slot);
    return my_query_number(self->connection, holder, error,
                           "SELECT NULLIF(IS_USED_LOCK(%L), CONNECTION_ID())", name);
}

static bool try_lock(MyTarget *self, int slot, bool *taken, GError **error) {
    g_autofree char *name = lock_name(self, slot);
    int64_t answer;
    bool asked = my_query_number(self->connection, &answer, error, "SELECT GET_LOCK(%L, 0)", name);
    *taken = answer == 1;
    return asked;
}

/* The server frees a connection's locks after it has rolled its work back. */
static bool evict_holder(MyTarget *self, int slot, GError **error) {
    int64_t holder, ended = 0;
    for (int polls = 0; find_holder(self, slot, &holder, error); polls++) {
        if (!holder)
            return true;
        g_autoptr(GError) refusal = NULL;
        if (holder != ended && !my_run(self->connection, &refusal, "KILL CONNECTION %D", holder) &&
            mysql_errno(self->connection->handle) != ER_NO_SUCH_THREAD) {
            g_propagate_error(error, g_steal_pointer(&refusal));
            error_hint(error,
                       "run rowlift as the same user as before, or on the target run: KILL %" G_GINT64_FORMAT,
                       holder);
            return error_context(error, "ending a connection of the task's earlier process");
        }
        ended = holder;
        if (polls == POLLS_BEFORE_NOTICE)
            log_info("waiting for the target to roll back the work of connection %" G_GINT64_FORMAT, holder);
        if (!cancel_sleep(self->connection->access.cancel, polls ? POLL_MS : 1, error))
            return false;
    }
    return false;
}

static bool evict_writers(MyTarget *self, GError **error) {
    g_autoptr(GString) sql = g_string_new(NULL);
    for (int first = 0; first < WRITER_SLOTS; first += SLOTS_PER_QUERY) {
        g_string_assign(sql, "SELECT COALESCE(");
        for (int slot = first; slot < first + SLOTS_PER_QUERY; slot++) {
            g_autofree char *name = lock_name(self, slot);
            sql_append(sql, DIALECT_MYSQL, "IS_USED_LOCK(%L), ", name);
        }
        int64_t any;
        if (!my_query_number(self->connection, &any, error, "%s0)", sql->str))
            return false;
        for (int slot = first; any && slot < first + SLOTS_PER_QUERY; slot++)
            if (!evict_holder(self, slot, error))
                return false;
    }
    return true;
}

static bool lock_tables(MyTarget *self, GError **error) {
    int64_t taken;
    return my_query_number(self->connection, &taken, error, "SELECT GET_LOCK(" TABLES_LOCK ", %d)",
                           TABLES_WAIT_SECONDS) &&
           (taken || fail(error, ERROR_TRANSIENT, "another task on the target holds the lock " TABLES_LOCK));
}

static bool unlock_tables(MyTarget *self, GError **error) {
    return my_run(self->connection, error, "DO RELEASE_LOCK(" TABLES_LOCK ")");
}

static bool count_tables(MyTarget *self, const char *condition, int64_t *count, GError **error) {
    return my_query_number(self->connection, count, error,
                           "SELECT COUNT(*) FROM information_schema.tables WHERE table_schema = %L AND %s",
                           MY_STATE_DATABASE, condition);
}

/* Even with IF NOT EXISTS, creating would wait for the transactions of other tasks. */
static bool create_tables(MyTarget *self, GError **error) {
    int64_t count;
    return count_tables(self, "table_name IN ('tasks', 'state')", &count, error) &&
           (count == 2 ||
            (my_run(self->connection, error, "CREATE DATABASE IF NOT EXISTS " MY_STATE_DATABASE) &&
             my_run(self->connection, error, "%s", create_state_sql) &&
             my_run(self->connection, error, "%s", create_tasks_sql)));
}

/* *epoch is 0 if the task is gone. */
static bool read_epoch(MyTarget *self, int64_t *epoch, GError **error) {
    g_autoptr(GError) cause = NULL;
    if (my_query_number(self->connection, epoch, &cause, "SELECT epoch FROM " TASKS_TABLE " WHERE task = %L",
                        self->task_id) ||
        my_state_is_missing(self))
        return true;
    g_propagate_error(error, g_steal_pointer(&cause));
    return false;
}

/* The server's clock keeps epochs from repeating once the row has been removed. */
static bool start_epoch(MyTarget *self, GError **error) {
    return my_run(self->connection, error,
                  "INSERT INTO " TASKS_TABLE " VALUES (%L, %L, %L, UNIX_TIMESTAMP(NOW(6)) * 1000000) "
                  "ON DUPLICATE KEY UPDATE epoch = GREATEST(epoch + 1, VALUES(epoch))",
                  self->task_id, self->database, self->connection->access.task_name);
}

bool my_claim(Target *target, bool force, int64_t *epoch, GError **error) {
    MyTarget *self = my_target(target);
    *epoch = 0;
    for (bool taken = false; !taken;) {
        if ((force && !evict_holder(self, -1, error)) || !try_lock(self, -1, &taken, error))
            return false;
        if (!taken && !force)
            return true;
    }
    return lock_tables(self, error) && create_tables(self, error) && start_epoch(self, error) &&
           unlock_tables(self, error) && read_epoch(self, epoch, error) && evict_writers(self, error) &&
           my_join(target, *epoch, error);
}

bool my_is_claimed(Target *target, bool *claimed, GError **error) {
    int64_t holder;
    bool asked = find_holder(my_target(target), -1, &holder, error);
    *claimed = holder != 0;
    return asked;
}

static bool check_epoch(MyTarget *self, int64_t expected, GError **error) {
    int64_t epoch;
    return read_epoch(self, &epoch, error) &&
           ((epoch && epoch == expected) ||
            fail(error, ERROR_DEPOSED,
                 epoch ? "another process has taken the task over" : "the task was released"));
}

bool my_join(Target *target, int64_t epoch, GError **error) {
    MyTarget *self = my_target(target);
    bool taken = self->epoch != 0;
    for (int slot = 0; !taken; slot++) {
        if (slot == WRITER_SLOTS)
            return fail(error, ERROR_FAILED, "a task can't have more than %d writers", WRITER_SLOTS);
        if (!try_lock(self, slot, &taken, error))
            return false;
    }
    self->epoch = epoch;
    return check_epoch(self, epoch, error);
}

/* Only a server-wide setting could make a commit less than durable. */
bool my_commit(Target *target, bool durable G_GNUC_UNUSED, GError **error) {
    MyTarget *self = my_target(target);
    return check_epoch(self, self->epoch, error) && my_session_commit(self, error);
}

static bool remove_task(MyTarget *self, GError **error) {
    MyConnection *connection = self->connection;
    int64_t tables, tasks;
    if (!count_tables(self, "table_name IN ('tasks', 'state')", &tables, error))
        return false;
    if (tables == 2) {
        if (!my_session_begin(self, error) || !my_state_remove(&self->base, "", "\x7f", error) ||
            !my_run(connection, error, "DELETE FROM " TASKS_TABLE " WHERE task = %L", self->task_id) ||
            !my_session_commit(self, error) ||
            !my_query_number(connection, &tasks, error, "SELECT COUNT(*) FROM " TASKS_TABLE))
            return false;
        if (tasks)
            return true;
    }
    return (!tables || my_run(connection, error, "DROP TABLE IF EXISTS " TASKS_TABLE ", " MY_STATE_TABLE)) &&
           count_tables(self, "TRUE", &tables, error) &&
           (tables || my_run(connection, error, "DROP DATABASE IF EXISTS " MY_STATE_DATABASE));
}

bool my_forget(Target *target, GError **error) {
    MyTarget *self = my_target(target);
    return lock_tables(self, error) && remove_task(self, error) && unlock_tables(self, error);
}
