#include "engine/run/setup.h"

#include "base/log.h"
#include "engine/precheck.h"
#include "engine/revise/notes.h"
#include "engine/revise/revise.h"
#include "engine/run/cutover.h"
#include "engine/steps.h"

bool setup_precheck(Session *session, GError **error) {
    g_autoptr(GPtrArray) findings = findings_new();
    if (!precheck(session, findings, error))
        return false;
    EACH (Finding, finding, findings) {
        g_autoptr(GError) failure = NULL;
        if (finding->level == FINDING_WARNING)
            log_warning("%s%s%s", finding->message, finding->fix ? "; " : "",
                        finding->fix ? finding->fix : "");
        if (finding->level != FINDING_FAILURE)
            continue;
        fail(&failure, ERROR_REFUSED, "%s", finding->message);
        if (finding->fix)
            error_hint(&failure, "%s", finding->fix);
        log_error(failure);
    }
    return !findings_count(findings, FINDING_FAILURE) ||
           fail(error, ERROR_REFUSED, "the precheck failed, and nothing was changed");
}

/* Rules may be rewritten, say to add `types`, as long as they take the same tables. */
static bool check_same_tables(const Session *session, GError **error) {
    g_autoptr(Catalog) now = session_read_catalog(session, error);
    if (!now)
        return false;
    const Table *odd = NULL;
    EACH (Table, table, now->tables)
        if (!rules_take(session->record.rules, table->schema, table->name))
            odd = table;
    EACH (Table, table, session->catalog->tables)
        if (!rules_take(session->task->rules, table->schema, table->name))
            odd = table;
    if (!odd)
        return true;
    g_autofree char *label = table_label(odd);
    fail(error, ERROR_REFUSED, "the rules no longer take the tables that the task was started with: see %s",
         label);
    return error_hint(error, "restore the rules; other tables can go in another task, with another name");
}

bool setup_check_resume(const Session *session, GError **error) {
    const GPtrArray *rules = session->task->rules, *stored = session->record.rules;
    if (session->task->one_off != session->record.one_off) {
        fail(error, ERROR_REFUSED, "task \"%s\" was started %s", session->task->name,
             session->record.one_off ? "as a one-off copy" : "with a stream");
        return error_hint(error,
                          "resume it %s --phases schema,load, or `rowlift release` it and drop its tables",
                          session->record.one_off ? "with" : "without");
    }
    bool same = rules->len == stored->len;
    for (guint i = 0; same && i < rules->len; i++) {
        const Rule *a = rules->pdata[i], *b = stored->pdata[i];
        same = a->excludes == b->excludes && g_str_equal(a->pattern, b->pattern);
    }
    return same || !rules->len || check_same_tables(session, error);
}

bool setup_undo(Session *session, GError **error) {
    g_autoptr(Catalog) stored = state_load_catalog(session->target, error);
    return stored &&
           (session->record.one_off ||
            session->source->functions->detach(session->source, session->record.capture, stored, error));
}

static void take_settings(TaskRecord *record, const Task *task) {
    g_clear_pointer(&record->rules, g_ptr_array_unref);
    record->rules = g_ptr_array_ref(task->rules);
    record->policies = task->policies;
}

bool setup_begin(Run *run, GError **error) {
    Session *session = &run->session;
    Source *source = session->source;
    Target *target = session->target;
    TaskRecord *record = &session->record;
    task_record_clear(record);
    *record = (TaskRecord){TASK_ATTACHING,
                           run->task->one_off,
                           g_strdup_printf("rowlift_%08x%08x", g_random_int(), g_random_int()),
                           source->functions->identify(source, error),
                           g_strdup(run->task->source->label),
                           .left_out = list_new(g_free)};
    take_settings(record, run->task);
    /* The record comes first, so that `release` can find whatever is then put on the source. */
    if (!record->source_identity || !target->functions->begin(target, error) ||
        !state_store_catalog(target, session->catalog, error) || !task_record_store(target, record, error) ||
        !target->functions->commit(target, true, error))
        return false;
    if (!record->one_off) {
        g_autofree char *checkpoint =
            source->functions->attach(source, record->capture, session->catalog, error);
        if (!checkpoint || !target->functions->begin(target, error) ||
            !position_store(target, &(Position){checkpoint}, error) ||
            !state_store_catalog(target, session->catalog, error) ||
            !target->functions->commit(target, false, error))
            return false;
    }
    return run_store_phase(run, target, TASK_CREATING, error);
}

/* A task file may choose other types, which takes a revision, or other policies. */
static bool take_new_settings(Session *session, GError **error) {
    const Task *task = session->task;
    Target *target = session->target;
    TaskRecord *record = &session->record;
    json_auto_t *wanted = rules_to_json(task->rules), *stored = rules_to_json(record->rules);
    bool new_rules = task->rules->len && !json_equal(wanted, stored);
    if (!new_rules && (!task->has_file || !memcmp(&task->policies, &record->policies, sizeof task->policies)))
        return true;
    if (new_rules && !rules_check_types(task->rules, session->catalog, error))
        return false;
    record->policies = task->policies;
    if (new_rules)
        take_settings(record, task);
    return target->functions->begin(target, error) && task_record_store(target, record, error) &&
           (!new_rules || note_store(target, NOTE_OTHER, "the task's rules have changed", false, error)) &&
           target->functions->commit(target, true, error);
}

static bool same_columns(const Table *a, const Table *b) {
    bool same = g_str_equal(a->name, b->name) && a->columns->len == b->columns->len;
    for (guint i = 0; same && i < a->columns->len; i++)
        same = g_str_equal(table_column(a, i)->name, table_column(b, i)->name) &&
               g_str_equal(table_column(a, i)->native_type, table_column(b, i)->native_type);
    return same;
}

bool setup_confirm_schema(Session *session, GError **error) {
    Source *source = session->source;
    g_autoptr(Catalog) now =
        source->functions->read_catalog(source, task_record_filter(&session->record), error);
    if (!now)
        return false;
    const GPtrArray *known = session->catalog->tables;
    bool same = now->tables->len == known->len;
    EACH (Table, table, now->tables)
        same = same && same_columns(table, known->pdata[table_at]);
    static const char cause[] = "the source's schema changed before the copy began";
    return same || (note_store(session->target, NOTE_OTHER, cause, false, error) &&
                    fail(error, ERROR_TRANSIENT, cause));
}

/* A one-off copy is of one moment, so it starts again unless every table has been read. */
static bool restart_one_off(Session *session, GError **error) {
    g_autofree TableRecord *records = table_records_load(session->target, session->catalog, error);
    if (!records)
        return false;
    bool complete = true;
    EACH (Table, table, session->catalog->tables)
        complete &= records[table->id].phase != TABLE_COPYING && records[table->id].phase != TABLE_DOUBTFUL;
    return complete || (session->target->functions->begin(session->target, error) &&
                        state_remove_all(session->target, "table/", error) &&
                        session->target->functions->commit(session->target, true, error));
}

bool setup_tables(Run *run, GError **error) {
    Session *session = &run->session;
    if (!run->is_new && session->record.phase <= TASK_STREAMING && !take_new_settings(session, error))
        return false;
    if (session->record.phase == TASK_CREATING &&
        !(steps_run(session->target, session->catalog->steps, STAGE_CREATE, error) &&
          run_store_phase(run, session->target, TASK_LOADING, error)))
        return false;
    return run->is_new || !session->record.one_off || session->record.phase != TASK_LOADING ||
           (revise_if_due(session, error) && restart_one_off(session, error));
}
