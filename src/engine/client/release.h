/* Removes all that a task put on both sides, and ends it if it is running. The migrated data stays. */
#pragma once

#include "engine/session.h"

/* After a cutover the source stays fenced, and *still_fenced is set, unless the task's options reopen it. */
bool release_task(Session *session, bool *still_fenced, GError **error);
