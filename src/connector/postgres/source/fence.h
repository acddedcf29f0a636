/* The fence: triggers that refuse every write, whatever the user's rights or session_replication_role. */
#pragma once

#include "connector/postgres/connection.h"
#include "model/schema.h"

bool pg_fence_raise(PgConnection *connection, const Catalog *catalog, gint64 deadline, GError **error);
bool pg_fence_remove(PgConnection *connection, GError **error);
