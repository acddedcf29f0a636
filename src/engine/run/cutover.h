/* The director's part of a cutover: fence, drain, finish the schema, retire. The task's phase is its journal:
 * a cutover that did not reach retirement is undone, and one that did is completed. */
#pragma once

#include "engine/run/run.h"

/* Carries out the run's cutover request, and answers it. If it can't be completed, the source is reopened
 * and the run goes on; this fails only if the run has. */
bool cutover_carry_out(Run *run, GError **error);

/* Reopens the source and takes the target back to where it can stream, on connections of its own. */
bool cutover_undo(Run *run, GError **error);

/* After retirement, with the stream stopped: lets the source's log go, and validates constraints. */
bool cutover_complete(Run *run, GError **error);

/* Has the target fetch the data that is in no table, if it can. */
bool carry_loose_data(const Run *run, Target *target, Cancel *cancel, GError **error);

/* Moves the sequences, and runs STAGE_FINISH. */
bool finish_schema(Source *source, Target *target, const Catalog *catalog, GError **error);

/* Stores the task's phase, durably. */
bool run_store_phase(Run *run, Target *target, TaskPhase phase, GError **error);
