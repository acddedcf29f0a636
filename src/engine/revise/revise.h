/* Brings a task's catalog and its target to the schema that the source has now. docs/architecture.md has the
 * design. Nothing else may be writing for the task, and the session has its catalog and a target that has
 * joined. */
#pragma once

#include "engine/session.h"

/* Finishes a revision that was begun, and makes a new one if a note or a request calls for it. */
bool revise_if_due(Session *session, GError **error);

/* For a source that has taken over from the task's own, or that the user says is to. */
bool revise_adopt_source(Session *session, bool is_new_source, GError **error);
