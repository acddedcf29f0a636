/* Runs the steps of a target's plan. */
#pragma once

#include "connector/target.h"

/* Runs one in the open transaction, as steps_run does. */
bool step_run(Target *target, const Step *step, GError **error);

/* Runs those of `steps` that belong to the stage, in order, in transactions of its own. An optional step
 * that the target rejects is recorded as left behind. */
bool steps_run(Target *target, const GPtrArray *steps, Stage stage, GError **error);

/* Takes back those of STAGE_FINISH, last first. */
bool steps_undo_finish(Target *target, const GPtrArray *steps, GError **error);
