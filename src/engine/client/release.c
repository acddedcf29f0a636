#include "engine/client/release.h"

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
            !source->functions->detach(source, record->capture, session->catalog, error))
            return false;
    }
    return target->functions->forget(target, error);
}
