#include "engine/run/setup.h"

#include "base/log.h"
#include "engine/precheck.h"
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
    g_autoptr(Catalog) now = session_read_catalog(session, session->task->rules, error);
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
                           rules_new()};
    EACH (Rule, rule, run->task->rules)
        rules_add(record->rules, rule->pattern, rule->excludes);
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
            !target->functions->commit(target, false, error))
            return false;
    }
    return run_store_phase(run, target, TASK_CREATING, error);
}

static bool forget_table(Target *target, const Table *table, TableRecord record, GError **error) {
    g_autofree char *label = table_label(table);
    log_info("the types of %s have changed, so it is built again", label);
    /* Once its spool is in use, only a comparison can bring it back to the stream. */
    record.phase = record.phase == TABLE_COPYING ? TABLE_COPYING : TABLE_DOUBTFUL;
    return target->functions->begin(target, error) && table_record_store(target, table, record, error) &&
           state_remove_all(target, TABLE_KEY("chunk", table->id, "/"), error) &&
           (!target->functions->clear_substitutions ||
            target->functions->clear_substitutions(target, label, error)) &&
           target->functions->drop_table(target, table->target, error) &&
           target->functions->commit(target, false, error);
}

static void remove_repeated_remarks(GPtrArray *remarks) {
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = remarks->len; i-- > 0;) {
        const Remark *remark = remarks->pdata[i];
        if (!g_hash_table_add(seen, g_strjoin("\n", remark->kind, remark->name, remark->reason, NULL)))
            g_ptr_array_remove_index(remarks, i);
    }
}

static bool apply_new_types(Run *run, GError **error) {
    Session *session = &run->session;
    Target *target = session->target;
    g_autoptr(GPtrArray) changed = g_ptr_array_new();
    if (!run->task->rules->len || !session_choose_types(session, changed, error) || !changed->len)
        return !*error;
    g_autofree TableRecord *records = table_records_load(target, session->catalog, error);
    if (!records || !run_store_phase(run, target, TASK_CREATING, error))
        return false;
    EACH (Table, table, changed)
        if (!forget_table(target, table, records[table->id], error))
            return false;
    catalog_clear_plan(session->catalog);
    if (!target->functions->plan(target, session->catalog, error))
        return false;
    remove_repeated_remarks(session->catalog->remarks);
    return target->functions->begin(target, error) && state_store_catalog(target, session->catalog, error) &&
           target->functions->commit(target, true, error);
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
    if (!run->is_new && session->record.phase <= TASK_STREAMING && !apply_new_types(run, error))
        return false;
    if (session->record.phase == TASK_CREATING &&
        !(steps_run(session->target, session->catalog->steps, STAGE_CREATE, error) &&
          run_store_phase(run, session->target, TASK_LOADING, error)))
        return false;
    return run->is_new || !session->record.one_off || session->record.phase != TASK_LOADING ||
           restart_one_off(session, error);
}
