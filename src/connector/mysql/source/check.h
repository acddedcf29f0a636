/* The precheck of a MySQL or MariaDB source. */
#pragma once

#include "connector/finding.h"
#include "connector/mysql/connection.h"
#include "model/schema.h"

/* As `check` in connector/source.h. */
bool my_check_source(MyConnection *connection, const Catalog *catalog, bool needs_log, GPtrArray *findings,
                     GError **error);
