/* What stands between a streaming task and its cutover. */
#pragma once

#include "engine/client/client.h"

/* Fails with ERROR_REFUSED for a known difference, an object left behind or high lag, unless the task's
 * options waive it. Estimates how long writes would stop. */
bool readiness_check(Session *session, Client *client, double *stop_seconds, GError **error);
