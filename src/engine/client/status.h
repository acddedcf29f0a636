/* What the target knows of a task. */
#pragma once

#include "engine/session.h"

/* As `status --json` prints it. It gives the session its catalog. */
json_t *task_status(Session *session, GError **error);
