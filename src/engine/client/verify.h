/* Compares both sides by value. While the task streams, rows that seem to differ are read again from two
 * snapshots of exactly the same commit, so the answer is exact however busy the source is. */
#pragma once

#include "engine/client/client.h"

/* The report, as `verify --json` prints it. With `repair`, what differs is corrected and compared again. */
json_t *verify_task(Session *session, bool repair, GError **error);
