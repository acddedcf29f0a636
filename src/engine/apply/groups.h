/* Tables that unlogged cascades tie together form a group, which shares a spool and goes live together. */
#pragma once

#include "engine/apply/links.h"

/* For each table's id, the id of the first table in its group. */
int *groups_find_leaders(const Links *links);
