/* One writer at a time. The owner holds one advisory lock, and all writers share a second, by which the next
 * owner finds them. An epoch is a transaction id, so it never repeats. */
#include "connector/postgres/target/writer.h"

#include "connector/postgres/target/drop_tables.sql.h"
#include "connector/postgres/target/object_routines.sql.h"
#include "connector/postgres/target/table_routines.sql.h"
#include "connector/postgres/target/tables.sql.h"
#include "connector/postgres/target/writer_session.sql.h"

#include <xxhash.h>

enum { POLL_MS = 20 };

typedef enum { LOCK_OWNER, LOCK_WRITERS, LOCK_TABLES } LockKind;

static int64_t lock_key(const PgWriter *writer, LockKind kind) {
    const char *name = kind == LOCK_TABLES ? "_rowlift" : writer->connection->access.task_name;
    return (int64_t)(XXH64(name, strlen(name), kind) >> 1);
}

/* Counts the other connections that hold a lock, and ends them if asked to. */
static bool find_holders(PgWriter *writer, LockKind kind, bool end, bool *found, GError **error) {
    g_autoptr(PGresult) result = pg_writer_query(
        writer, error,
        "SELECT count(%s) FROM pg_locks WHERE locktype = 'advisory' AND granted AND pid <> pg_backend_pid() "
        "AND database = (SELECT oid FROM pg_database WHERE datname = current_database()) "
        "AND objsubid = 1 AND (classid::bigint << 32 | objid::bigint) = %D",
        end ? "pg_terminate_backend(pid)" : "*", lock_key(writer, kind));
    *found = result && pg_integer(result, 0, 0) > 0;
    return result != NULL;
}

static bool end_holders(PgWriter *writer, LockKind kind, GError **error) {
    for (bool found; find_holders(writer, kind, true, &found, error);)
        if (!found || !cancel_sleep(writer->connection->access.cancel, POLL_MS, error))
            return !found;
    return error_context(error, "ending the connections of the task's last process");
}

static bool take_owner_lock(PgWriter *writer, bool force, bool *taken, GError **error) {
    do {
        if (force && !end_holders(writer, LOCK_OWNER, error))
            return false;
        g_autoptr(PGresult) result =
            pg_writer_query(writer, error, "SELECT pg_try_advisory_lock(%D)", lock_key(writer, LOCK_OWNER));
        if (!result)
            return false;
        *taken = pg_boolean(result, 0, 0);
    } while (force && !*taken);
    return true;
}

static bool start_epoch(PgWriter *writer, int64_t *epoch, GError **error) {
    PgConnection *connection = writer->connection;
    if (!pg_run(connection, error,
                "BEGIN; SET LOCAL synchronous_commit = on; SELECT pg_advisory_xact_lock(%D)",
                lock_key(writer, LOCK_TABLES)))
        return false;
    g_autoptr(PGresult) missing =
        pg_query(connection, error,
                 "SELECT to_regnamespace('_rowlift') IS NULL, to_regclass('_rowlift.tasks') IS NULL");
    if (!missing || (pg_boolean(missing, 0, 0) && !pg_run(connection, error, "CREATE SCHEMA _rowlift")) ||
        (pg_boolean(missing, 0, 1) &&
         !pg_run(connection, error, "%s%s%s", tables_sql, object_routines_sql, table_routines_sql)))
        return error_context(error, "creating rowlift's tables in the schema _rowlift");
    g_autoptr(PGresult) result =
        pg_query(connection, error,
                 "INSERT INTO _rowlift.tasks VALUES (%L, txid_current()) "
                 "ON CONFLICT (name) DO UPDATE SET epoch = excluded.epoch RETURNING epoch",
                 connection->access.task_name);
    if (!result)
        return false;
    *epoch = pg_integer(result, 0, 0);
    return pg_run(connection, error, "COMMIT");
}

bool pg_target_claim(Target *target, bool force, int64_t *epoch, GError **error) {
    PgWriter *writer = pg_writer(target);
    bool taken;
    *epoch = 0;
    if (!take_owner_lock(writer, force, &taken, error))
        return false;
    if (!taken)
        return true;
    /* Old writers go first too, since a frozen one may hold a lock on the task's row. */
    return end_holders(writer, LOCK_WRITERS, error) && start_epoch(writer, epoch, error) &&
           end_holders(writer, LOCK_WRITERS, error) && pg_target_join(target, *epoch, error);
}

bool pg_target_is_claimed(Target *target, bool *claimed, GError **error) {
    return find_holders(pg_writer(target), LOCK_OWNER, false, claimed, error);
}

bool pg_target_join(Target *target, int64_t epoch, GError **error) {
    PgWriter *writer = pg_writer(target);
    if (!pg_writer_run(writer, error, "%s; SET rowlift.task = %L; SELECT pg_advisory_lock_shared(%D)",
                       writer_session_sql, writer->connection->access.task_name,
                       lock_key(writer, LOCK_WRITERS)))
        return false;
    /* Only a superuser, or a role that was granted this setting, may. */
    if (pg_run(writer->connection, NULL, "SET session_replication_role = replica"))
        target->capabilities = TARGET_SILENCES_TRIGGERS | TARGET_SILENCES_FOREIGN_KEYS;
    writer->epoch = epoch;
    return pg_target_begin(target, error) && pg_target_commit(target, false, error);
}

bool pg_target_forget(Target *target, GError **error) {
    PgWriter *writer = pg_writer(target);
    const char *task = writer->connection->access.task_name;
    g_autoptr(PGresult) exists = pg_writer_query(writer, error,
                                                 "BEGIN; SELECT pg_advisory_xact_lock(%D);"
                                                 "SELECT to_regclass('_rowlift.tasks') IS NOT NULL",
                                                 lock_key(writer, LOCK_TABLES));
    if (!exists || !pg_boolean(exists, 0, 0))
        return exists && pg_writer_run(writer, error, "COMMIT");
    g_autoptr(PGresult) others = pg_writer_query(writer, error,
                                                 "DELETE FROM _rowlift.state WHERE task = %L;"
                                                 "DELETE FROM _rowlift.substitutions WHERE task = %L;"
                                                 "DELETE FROM _rowlift.objects WHERE task = %L;"
                                                 "DELETE FROM _rowlift.large_objects WHERE task = %L;"
                                                 "DELETE FROM _rowlift.tasks WHERE name = %L;"
                                                 "SELECT FROM _rowlift.tasks LIMIT 1",
                                                 task, task, task, task, task);
    if (!others)
        return false;
    if (PQntuples(others) == 0) {
        if (!pg_writer_run(writer, error, "%s", drop_tables_sql))
            return false;
        /* The schema stays if it holds more, such as the fence of a task whose source this was. */
        pg_writer_attempt(writer);
        pg_writer_settle(writer, pg_writer_run(writer, NULL, "DROP SCHEMA _rowlift"));
    }
    return pg_writer_run(writer, error, "COMMIT");
}
