/* Brings groups from wherever their records say they are to the stream: copy, catch up, go live. */
#pragma once

#include "engine/run/pool.h"

/* For the director. Gives the groups, which it has marked busy, to the workers. */
bool copy_groups(Run *run, const GPtrArray *groups, GError **error);

/* Takes over a group whose tables are all copied. */
void catch_up_start(Run *run, Group *group);
