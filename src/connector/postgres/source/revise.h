/* Revises a task's catalog, with no log of the DDL: form.h says which tables are intact, and history.h how
 * their older rows are read. */
#pragma once

#include "connector/postgres/connection.h"
#include "connector/source.h"

bool pg_revise(PgConnection *connection, const char *capture, TableFilter filter, const char *checkpoint,
               Revision *revision, GError **error);
