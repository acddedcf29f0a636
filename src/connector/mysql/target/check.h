/* The precheck of a target. */
#pragma once

#include "connector/mysql/target/session.h"

/* As a Target's `check`. */
bool my_check_target(Target *target, const Catalog *catalog, GPtrArray *findings, GError **error);
