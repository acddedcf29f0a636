/* The task's state, and the originals of substituted values. */
#include "connector/postgres/target/writer.h"

#include "connector/postgres/target/state_list.sql.h"

enum { TEXT_FORMAT, BINARY_FORMAT };

/* Where rowlift's tables don't exist, a statement on them finds nothing. Takes `cause` over. */
static bool forgive_missing_tables(const PgWriter *writer, GError *cause, GError **error) {
    if (cause && !pg_failed_with(writer->connection, "42P01") &&
        !pg_failed_with(writer->connection, "3F000")) {
        g_propagate_error(error, cause);
        return false;
    }
    g_clear_error(&cause);
    return true;
}

bool pg_target_state_put(Target *target, const char *key, const void *value, size_t size, GError **error) {
    PgWriter *writer = pg_writer(target);
    PgConnection *connection = writer->connection;
    if (size > G_MAXINT32)
        return fail(error, ERROR_FAILED, "the task's state \"%s\" is too large for PostgreSQL", key);
    if (!pg_writer_flush(writer, error))
        return false;
    const char *values[] = {connection->access.task_name, key, size ? value : ""};
    g_autoptr(PGresult) result =
        pg_checked(connection,
                   PQexecParams(connection->pq,
                                "INSERT INTO _rowlift.state VALUES ($1, $2, $3) "
                                "ON CONFLICT (task, key) DO UPDATE SET value = excluded.value",
                                3, NULL, values, (int[]){0, 0, (int)size},
                                (int[]){TEXT_FORMAT, TEXT_FORMAT, BINARY_FORMAT}, TEXT_FORMAT),
                   error);
    return result != NULL;
}

GPtrArray *pg_target_state_list(Target *target, const char *first, const char *last, size_t max_bytes,
                                GError **error) {
    PgWriter *writer = pg_writer(target);
    PgConnection *connection = writer->connection;
    if (!pg_writer_flush(writer, error))
        return NULL;
    g_autofree char *limit = g_strdup_printf("%zu", max_bytes);
    const char *values[] = {connection->access.task_name, first, last, limit};
    GError *cause = NULL;
    g_autoptr(PGresult) result = pg_checked(
        connection, PQexecParams(connection->pq, state_list_sql, 4, NULL, values, NULL, NULL, BINARY_FORMAT),
        &cause);
    if (!forgive_missing_tables(writer, cause, error))
        return NULL;
    GPtrArray *entries = state_entries_new();
    for (int row = 0; row < PQntuples(result); row++)
        state_entries_add(entries, PQgetvalue(result, row, 0), PQgetvalue(result, row, 1),
                          (size_t)PQgetlength(result, row, 1));
    return entries;
}

bool pg_target_state_remove(Target *target, const char *first, const char *last, GError **error) {
    PgWriter *writer = pg_writer(target);
    GError *cause = NULL;
    pg_writer_run(writer, &cause, "DELETE FROM _rowlift.state WHERE task = %L AND key BETWEEN %L AND %L",
                  writer->connection->access.task_name, first, last);
    return forgive_missing_tables(writer, cause, error);
}

bool pg_target_record_substitutions(Target *target, const Substitution *items, size_t count, GError **error) {
    PgWriter *writer = pg_writer(target);
    PgConnection *connection = writer->connection;
    if (!pg_writer_run(writer, error, "COPY _rowlift.substitutions FROM STDIN"))
        return false;
    g_autoptr(GString) line = g_string_new(NULL);
    for (size_t i = 0; i < count; i++) {
        const char *texts[] = {connection->access.task_name, items[i].table, items[i].row_key,
                               items[i].column};
        line->len = 0;
        for (size_t j = 0; j < G_N_ELEMENTS(texts); j++) {
            pg_copy_append(line, (PgForm){FORM_SAME}, value_of(texts[j] ? texts[j] : ""));
            buffer_append_byte(line, '\t');
        }
        pg_copy_append(line, (PgForm){FORM_HEX}, items[i].original);
        buffer_append_byte(line, '\n');
        if (PQputCopyData(connection->pq, line->str, (int)line->len) != 1)
            return pg_fail(connection, error);
    }
    if (PQputCopyEnd(connection->pq, NULL) != 1)
        return pg_fail(connection, error);
    g_autoptr(PGresult) result = pg_finish(connection, error);
    return result != NULL;
}

bool pg_target_clear_substitutions(Target *target, const char *table, GError **error) {
    PgWriter *writer = pg_writer(target);
    return pg_writer_run(writer, error,
                         "DELETE FROM _rowlift.substitutions WHERE task = %L AND table_name = %L",
                         writer->connection->access.task_name, table);
}

bool pg_target_count_substitutions(Target *target, int64_t *count, GError **error) {
    PgWriter *writer = pg_writer(target);
    GError *cause = NULL;
    g_autoptr(PGresult) result =
        pg_writer_query(writer, &cause, "SELECT count(*) FROM _rowlift.substitutions WHERE task = %L",
                        writer->connection->access.task_name);
    *count = result ? pg_integer(result, 0, 0) : 0;
    return forgive_missing_tables(writer, cause, error);
}
