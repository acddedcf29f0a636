/* What stands between a streaming task and its cutover. */
#pragma once

#include "engine/client/client.h"

/* Remarks on all that is left behind, also what the source has gained or changed since the task began. */
json_t *readiness_left_behind(const Session *session, GError **error);

/* Fails with ERROR_REFUSED for a known difference, an object left behind or high lag, unless the task's
 * options waive it. Estimates how long writes would stop. */
bool readiness_check(Session *session, Client *client, double *stop_seconds, GError **error);
