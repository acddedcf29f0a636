#include "engine/steps.h"

#include "base/log.h"
#include "engine/state.h"

#include <xxhash.h>

/* Few enough for a server's table of locks. */
enum { STEPS_PER_TRANSACTION = 50 };

bool step_run(Target *target, const Step *step, GError **error) {
    g_autoptr(GError) cause = NULL;
    g_autofree char *key =
        g_strdup_printf("left/%016" G_GINT64_MODIFIER "x", XXH3_64bits(step->sql, strlen(step->sql)));
    if (target->functions->run_step(target, step, &cause))
        return !step->optional || state_remove_key(target, key, error);
    if (!step->optional ||
        !(error_is(cause, ERROR_FAILED) || error_is(cause, ERROR_CLASH) || error_is(cause, ERROR_MISFIT))) {
        g_propagate_error(error, g_steal_pointer(&cause));
        return error_context(error, "%s %s", step->kind, step->name);
    }
    log_warning("left behind: %s %s: %s", step->kind, step->name, cause->message);
    Remark remark = {REMARK_LEFT_BEHIND, step->kind, step->name, cause->message, step->sql};
    return state_put_json(target, key, remark_to_json(&remark), error);
}

bool steps_run(Target *target, const GPtrArray *steps, Stage stage, GError **error) {
    /* In the other stages a writer is at work, and locks that pile up could deadlock with it. */
    int most = stage == STAGE_CREATE || stage == STAGE_FINISH ? STEPS_PER_TRANSACTION : 1, open = 0;
    EACH (Step, step, steps) {
        if (step->stage != stage)
            continue;
        if ((!open && !target->functions->begin(target, error)) || !step_run(target, step, error))
            return false;
        open = (open + 1) % most;
        if (!open && !target->functions->commit(target, false, error))
            return false;
    }
    return !open || target->functions->commit(target, false, error);
}

bool steps_undo_finish(Target *target, const GPtrArray *steps, GError **error) {
    g_autoptr(GPtrArray) undoing = list_new(g_free);
    for (guint i = steps->len; i-- > 0;) {
        const Step *step = steps->pdata[i];
        if (step->stage != STAGE_FINISH || !step->undo_sql)
            continue;
        Step *undo = g_memdup2(step, sizeof *step);
        undo->sql = step->undo_sql;
        undo->optional = false;
        g_ptr_array_add(undoing, undo);
    }
    return steps_run(target, undoing, STAGE_FINISH, error);
}
