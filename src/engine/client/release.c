#include "engine/client/release.h"

#include "engine/revise/journal.h"

/* A revision that is under way may have put more on the source than the task's catalog knows of. */
static bool detach(const Session *session, GError **error) {
    Source *source = session->source;
    g_auto(Journal) journal = {0};
    return journal_load(session->target, &journal, error) &&
           (!journal.catalog ||
            source->functions->detach(source, session->record.capture, journal.catalog, error)) &&
           source->functions->detach(source, session->record.capture, session->catalog, error);
}

bool release_task(Session *session, bool *still_fenced, GError **error) {
    Source *source = session->source;
    Target *target = session->target;
    TaskRecord *record = &session->record;
    bool reopens = session->task->reopen_source;
    if (record->phase == TASK_NONE)
        return !reopens || source->functions->unfence(source, error);
    if (!target->functions->claim(target, true, &(int64_t){0}, error) || !session_refresh(session, error))
        return false;
    if (record->phase != TASK_NONE && !record->one_off) {
        *still_fenced = phase_is_retired(record->phase) && !reopens;
        record->releasing = true;
        if (!task_record_store(target, record, error) || !session_load_catalog(session, error) ||
            ((reopens || phase_is_cutover(record->phase)) && !source->functions->unfence(source, error)) ||
            !detach(session, error))
            return false;
    }
    return target->functions->forget(target, error);
}
