#include "connector/postgres/source/fence.h"

#include "base/log.h"
#include "base/monitor.h"
#include "connector/postgres/source/locks.h"
#include "connector/postgres/source/members.h"
#include "connector/postgres/source/timeline.h"

/* Shorter than the usual deadlock_timeout, so that in a deadlock it is the fence that gives way. */
enum { FENCE_WAIT_MS = 500, REMOVAL_SECONDS = 5 };

static char *fence_name(const PgConnection *connection) {
    return g_strconcat("rowlift_fence_", connection->access.task_name, NULL);
}

static bool define_function(PgConnection *connection, const char *name, const char *body, GError **error) {
    return pg_run(connection, error,
                  "CREATE OR REPLACE FUNCTION _rowlift.%I() RETURNS trigger LANGUAGE plpgsql AS %L", name,
                  body);
}

static void append_trigger(GString *sql, const PgMember *member, const char *function, const char *suffix,
                           const char *events, const char *level) {
    g_autofree char *name = g_strconcat(function, suffix, NULL);
    sql_append(sql, DIALECT_POSTGRES,
               "CREATE TRIGGER %I BEFORE %s ON %s FOR EACH %s EXECUTE PROCEDURE _rowlift.%I();"
               "ALTER TABLE ONLY %s ENABLE ALWAYS TRIGGER %I;",
               name, events, member->name, level, function, member->name, name);
}

/* The lock waits for open and prepared writers. Row triggers stop what fires no statement trigger here: a
 * subscription, or a statement on a parent that the task leaves out. */
static bool fence_table(PgConnection *connection, const Table *table, const GPtrArray *members,
                        GHashTable *fenced, gint64 deadline, GError **error) {
    g_autofree char *function = fence_name(connection);
    g_autoptr(GString) oids = g_string_new(NULL);
    g_autoptr(GString) gentle = g_string_new(NULL);
    g_autoptr(GString) sql = g_string_new(NULL);
    EACH (PgMember, member, members) {
        if (member->kind == 'f')
            continue;
        g_string_append_printf(oids, "%s%u", oids->len ? "," : "", member->oid);
        g_string_append_printf(gentle, "LOCK ONLY %s IN SHARE UPDATE EXCLUSIVE MODE;", member->name);
        g_string_append_printf(sql, "LOCK ONLY %s IN SHARE ROW EXCLUSIVE MODE;", member->name);
        if (g_hash_table_contains(fenced, GUINT_TO_POINTER(member->oid)))
            continue;
        append_trigger(sql, member, function, "", "INSERT OR UPDATE OR DELETE OR TRUNCATE", "STATEMENT");
        if (pg_member_is_leaf(member))
            append_trigger(sql, member, function, " row", "INSERT OR UPDATE OR DELETE", "ROW");
    }
    g_autofree char *label = table_label(table);
    PgLockedWork work = {label, oids->str, gentle->str, sql->str, FENCE_WAIT_MS, false, deadline};
    return pg_run_patiently(connection, &work, error);
}

/* The OID and name of each table that has the fence's triggers, and statements that drop those. */
static PGresult *find_triggers(PgConnection *connection, const char *function, GError **error) {
    return pg_query(
        connection, error,
        "SELECT tgrelid, tgrelid::regclass, "
        "string_agg(format('DROP TRIGGER %%I ON %%s', tgname, tgrelid::regclass), ';') FROM pg_trigger "
        "JOIN pg_proc p ON p.oid = tgfoid WHERE proname = %L AND pronamespace = to_regnamespace('_rowlift') "
        "GROUP BY tgrelid",
        function);
}

bool pg_fence_raise(PgConnection *connection, const Catalog *catalog, gint64 deadline, GError **error) {
    static const char refusal[] =
        "BEGIN RAISE read_only_sql_transaction USING "
        "MESSAGE = format('%I.%I takes no more writes: rowlift has moved it', TG_TABLE_SCHEMA, "
        "TG_TABLE_NAME), "
        "HINT = 'Write to the new database. To reopen this one: rowlift release --reopen-source'; END";
    if (pg_is_standby(connection)) {
        fail(error, ERROR_REFUSED, "the source is a standby, where writes can't be stopped");
        return error_hint(error, "stop its primary and promote it, and then cut over");
    }
    g_autofree char *function = fence_name(connection);
    g_autoptr(PgMembers) members = pg_members_read(connection, catalog->tables, NULL, error);
    g_autoptr(PGresult) triggers = members ? find_triggers(connection, function, error) : NULL;
    if (!triggers || !pg_run(connection, error, "CREATE SCHEMA IF NOT EXISTS _rowlift") ||
        !define_function(connection, function, refusal, error))
        return false;
    g_autoptr(GHashTable) fenced = g_hash_table_new(NULL, NULL);
    for (int row = 0; row < PQntuples(triggers); row++)
        g_hash_table_add(fenced, GUINT_TO_POINTER(pg_integer(triggers, row, 0)));
    EACH (Table, table, catalog->tables)
        if (!fence_table(connection, table, pg_members_of(members, table), fenced, deadline, error))
            return false;
    return true;
}

/* Dropping a trigger waits even for readers, so the function is disarmed first, which needs no lock. */
bool pg_fence_remove(PgConnection *connection, GError **error) {
    static const char consent[] = "BEGIN IF TG_LEVEL = 'STATEMENT' THEN RETURN NULL; "
                                  "ELSIF TG_OP = 'DELETE' THEN RETURN OLD; END IF; RETURN NEW; END";
    if (pg_is_standby(connection))
        return true;
    g_autofree char *function = fence_name(connection);
    g_autoptr(PGresult) triggers = find_triggers(connection, function, error);
    if (!triggers || (PQntuples(triggers) && !define_function(connection, function, consent, error)))
        return false;
    gint64 deadline = deadline_after(REMOVAL_SECONDS);
    bool complete = true;
    for (int row = 0; row < PQntuples(triggers); row++) {
        g_autoptr(GError) cause = NULL;
        if (pg_alter_patiently(connection, (Oid)pg_integer(triggers, row, 0), pg_text(triggers, row, 1),
                               pg_text(triggers, row, 2), deadline, &cause))
            continue;
        if (!error_is(cause, ERROR_REFUSED)) {
            g_propagate_error(error, g_steal_pointer(&cause));
            return false;
        }
        complete = false;
        log_warning("%s; it takes writes, but keeps idle triggers until `rowlift release --reopen-source`",
                    cause->message);
    }
    if (complete && !pg_run(connection, error, "DROP FUNCTION IF EXISTS _rowlift.%I()", function))
        return false;
    /* This fails, as it should, if the schema holds anything else. */
    pg_run(connection, NULL, "DROP SCHEMA IF EXISTS _rowlift");
    return true;
}
