/* Measures a run, for `status` and for the operator. It is the control thread's. */
#pragma once

#include "engine/run/run.h"

typedef struct Progress Progress;

/* A quiet one shows nothing. */
Progress *progress_new(Run *run, bool quiet);
void progress_free(Progress *progress);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Progress, progress_free)

/* Probes the source, shows the progress, and returns the figures. No two results are equal. */
json_t *progress_measure(Progress *progress, GError **error);
