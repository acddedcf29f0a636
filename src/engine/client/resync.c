#include "engine/client/resync.h"

#include "engine/run/reconcile.h"

/* A finished copy has its triggers and foreign keys, which would act on the corrections. */
static bool check_silence(const Session *session, const GPtrArray *tables, GError **error) {
    unsigned capabilities = session->target->capabilities;
    EACH (Step, step, session->catalog->steps) {
        bool fires =
            g_str_equal(step->kind, "trigger") && !(capabilities & TARGET_SILENCES_TRIGGERS) &&
            (step->table < 0 ||
             g_ptr_array_find((GPtrArray *)tables, session->catalog->tables->pdata[step->table], NULL));
        if (!fires &&
            !(g_str_equal(step->kind, "foreign key") && !(capabilities & TARGET_SILENCES_FOREIGN_KEYS)))
            continue;
        fail(error, ERROR_REFUSED, "%s %s would act on the corrected rows, and this user can't switch it off",
             step->kind, step->name);
        return error_hint(error, "release the task, drop its tables and copy again");
    }
    return true;
}

static bool resync_finished_copy(Session *session, const GPtrArray *tables, GError **error) {
    Target *target = session->target;
    int64_t epoch;
    if (!target->functions->claim(target, false, &epoch, error))
        return false;
    if (!epoch)
        return fail(error, ERROR_REFUSED, "another process is writing for this task");
    ReadersRequest request = {MOMENT_SHARED, (guint)session->task->workers, tables};
    GPtrArray *snapshot =
        check_silence(session, tables, error)
            ? session->source->functions->open_readers(session->source, &request, &(LogPoint){0}, error)
            : NULL;
    return snapshot && reconcile(session->task, target, tables, snapshot, &(int64_t){0}, error) &&
           target->functions->commit(target, true, error);
}

bool resync_tables(Session *session, Client *client, const GPtrArray *tables, GError **error) {
    if (!session_require_task(session, error))
        return false;
    if (phase_is_retired(session->record.phase))
        return fail(error, ERROR_REFUSED, "task \"%s\" is retired, and never writes again",
                    session->task->name);
    if (session->record.phase == TASK_COPIED)
        return resync_finished_copy(session, tables, error);
    if (session->record.one_off)
        return fail(error, ERROR_REFUSED, "the one-off copy has not finished");
    json_t *numbers = json_array();
    EACH (Table, table, tables)
        json_array_append_new(numbers, json_integer(table->number));
    return client_post(client, REQUEST_RESYNC, json_pack("{so}", "tables", numbers), error) &&
           client_await(client, STATE_DONE, ABSENT_RUN, NO_DEADLINE, NULL, error) &&
           client_withdraw(client, error);
}
