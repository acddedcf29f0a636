/* Runs a task: starts or resumes it, stands by while another process has it, and retries what may heal. */
#pragma once

#include "task/task.h"

typedef enum {
    RUN_ENDED_STOPPED,
    RUN_ENDED_CAUGHT_UP,
    RUN_ENDED_COPIED,
    RUN_ENDED_RETIRED,
    RUN_ENDED_RELEASED,
} RunEnd;

typedef struct {
    Cancel *stop;
    bool for_a_verb; /* It serves another verb: it never starts a task, shows no progress, and retries
                        briefly. */
} RunOptions;

bool runner_run(const Task *task, RunOptions options, RunEnd *end, GError **error);
