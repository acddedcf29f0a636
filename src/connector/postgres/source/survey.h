/* Reads the source's schema together with all that later tells what has changed. */
#pragma once

#include "connector/postgres/source/members.h"
#include "connector/source.h"

/* All from one snapshot. `capture` may be NULL. If `members` isn't, it gets the tables' members, in detail.
 */
Catalog *pg_survey(PgConnection *connection, TableFilter filter, const char *capture, PgMembers **members,
                   GError **error);

/* Looks beyond the catalog's tables, and sets *news to what has changed there, in words, or to NULL. */
bool pg_survey_others(PgConnection *connection, const Catalog *catalog, TableFilter filter, char **news,
                      GError **error);
