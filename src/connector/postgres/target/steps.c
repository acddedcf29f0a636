/* Runs the steps that build and change a schema. */
#include "connector/postgres/target/writer.h"

#include "base/log.h"
#include "connector/postgres/schema/planner.h"

#include "connector/postgres/target/lock_holders.sql.h"

/* Readers queue behind a statement that waits for a lock, so it gives way to them now and then. The wait is
 * longer than the second after which autovacuum yields. */
enum { LOCK_WAIT_MS = 2000, LOCK_PAUSE_MS = 500, WAITS_PER_MESSAGE = 12 };

static bool exists_already(const PgConnection *connection, const char *sql) {
    /* A relation, another object, a schema, a function, a column */
    static const char *const duplicates[] = {"42P07", "42710", "42P06", "42723", "42701"};
    for (size_t i = 0; i < G_N_ELEMENTS(duplicates); i++)
        if (pg_failed_with(connection, duplicates[i]))
            return true;
    /* A second primary key is refused before its name is looked at. */
    return pg_failed_with(connection, "42P16") && g_str_has_prefix(sql, "ALTER TABLE") &&
           strstr(sql, "PRIMARY KEY");
}

/* A bad value, a broken constraint, or an entry too large for its index */
static bool rows_break_it(const PgConnection *connection) {
    return g_str_has_prefix(connection->sqlstate, "22") || g_str_has_prefix(connection->sqlstate, "23") ||
           pg_failed_with(connection, "54000");
}

static bool give_way(PgWriter *writer, const Step *step, int waits, GError **error) {
    g_autoptr(PGresult) holders = pg_writer_query(writer, error, "%s", lock_holders_sql);
    if (holders && waits % WAITS_PER_MESSAGE == 0 && pg_text(holders, 0, 0))
        log_info("%s %s waits for a lock on the target; the oldest transactions there are in %s", step->kind,
                 step->name, pg_text(holders, 0, 0));
    return holders && cancel_sleep(writer->connection->access.cancel, LOCK_PAUSE_MS, error);
}

static char *complete_sql(const Step *step) {
    const char *turn = NOTE(step, "turn") ? NOTE(step, "turn") : "";
    GString *sql = g_string_new(NULL);
    bool is_users = g_strcmp0(step->kind, STEP_REPLACEMENT) == 0;
    g_string_append(sql, is_users ? "SET LOCAL search_path TO DEFAULT;" : "");
    /* The user's own statement may end in a comment. */
    APPEND(sql, "SET LOCAL lock_timeout = %d; %s; %s\n; %s; SET LOCAL lock_timeout = 0", LOCK_WAIT_MS, turn,
           step->sql, turn);
    g_string_append(sql, is_users ? "; SET LOCAL search_path = ''" : "");
    if (NOTE(step, "address"))
        APPEND(sql, "; SELECT _rowlift.note_made(%L, %L, %s)", NOTE(step, "address"), NOTE(step, "class"),
               step->stage == STAGE_DEPENDENTS ? "true" : "false");
    return g_string_free(sql, FALSE);
}

bool pg_target_run_step(Target *target, const Step *step, GError **error) {
    PgWriter *writer = pg_writer(target);
    g_autofree char *sql = complete_sql(step);
    g_hash_table_remove_all(writer->layouts);
    pg_writer_allow_scans(writer, true);
    for (int waits = 0;; waits++) {
        g_autoptr(GError) cause = NULL;
        pg_writer_attempt(writer);
        /* The savepoint goes ahead alone, since a syntax error would stop all that is sent with it. */
        if (!pg_writer_flush(writer, error))
            return false;
        if (pg_writer_settle(writer, pg_writer_run(writer, &cause, "%s", sql)) ||
            (!step->once && exists_already(writer->connection, step->sql)))
            return true;
        if (!pg_failed_with(writer->connection, "55P03")) {
            if (error_is(cause, ERROR_FAILED) && rows_break_it(writer->connection))
                cause->code = ERROR_MISFIT;
            g_propagate_error(error, g_steal_pointer(&cause));
            return false;
        }
        if (!give_way(writer, step, waits, error))
            return false;
    }
}

static bool run_on_table(Target *target, const Table *table, const char *sql, GError **error) {
    g_autofree char *label = table_label(table);
    return pg_target_run_step(
               target, &(Step){.kind = "table", .name = label, .sql = (char *)sql, .once = true}, error) ||
           error_context(error, "table %s", label);
}

bool pg_target_swap_table(Target *target, const Table *table, GError **error) {
    g_autofree char *sql = pg_swap_sql(table);
    return run_on_table(target, table, sql, error);
}

bool pg_target_empty_table(Target *target, const Table *table, GError **error) {
    const PgLayout *layout = pg_writer_layout(pg_writer(target), table, error);
    g_autofree char *sql = layout ? g_strconcat("TRUNCATE ", layout->relation, NULL) : NULL;
    return sql && run_on_table(target, table, sql, error);
}
