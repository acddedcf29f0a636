/* Moves a task that the run has claimed and set up through its phases. */
#pragma once

#include "engine/run/control.h"

/* Returns when the copy is complete, the task is retired, or the target has caught up if that was asked. */
bool director_run(Run *run, Control *control, GError **error);
