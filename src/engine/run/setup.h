/* Brings a task that the run has claimed to where its tables can be loaded. */
#pragma once

#include "engine/run/run.h"

/* Checks a task that has not begun, logs what was found, and fails with ERROR_REFUSED if it can't run. */
bool setup_precheck(Session *session, GError **error);

/* Refuses to resume a task with options that it was not started with. */
bool setup_check_resume(const Session *session, GError **error);

/* For a task that setup_precheck has passed: stores it, and starts keeping the source's log. */
bool setup_begin(Run *run, GError **error);

/* Takes on the task file's changes, and creates the target's tables. */
bool setup_tables(Run *run, GError **error);

/* For a one-off copy, which has no stream to report DDL, once its snapshot is open: fails with
 * ERROR_TRANSIENT, and has the next attempt revise the task, if its tables or their columns are no longer the
 * source's. */
bool setup_confirm_schema(Session *session, GError **error);

/* Takes back a setup_begin that did not end. */
bool setup_undo(Session *session, GError **error);
