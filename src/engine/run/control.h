/* The control thread: it holds the task's lock, keeps its heartbeat, and serves its mailbox. */
#pragma once

#include "engine/run/run.h"

typedef struct Control Control;

/* Takes over `target`, the connection that claimed the task. */
Control *control_start(Run *run, Target *target, bool quiet);

/* For the director: lets it see the run's tables, and waits until it has read the mailbox and probed the
 * source. */
bool control_open(Control *control, GError **error);

/* Takes the tables away from it again. */
void control_close(Control *control);

/* After run_stop. The task's lock goes with it. */
void control_free(Control *control);
