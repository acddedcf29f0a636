/* The precheck of a PostgreSQL source. */
#pragma once

#include "connector/postgres/connection.h"
#include "connector/source.h"

bool pg_source_check(PgConnection *connection, const Catalog *catalog, bool needs_log, GPtrArray *findings,
                     GError **error);
