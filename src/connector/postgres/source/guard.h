/* A task's own schema on the source, with the event triggers that keep the application's DDL from making its
 * UPDATEs fail, and with notes on what was done to tables.
 *
 * A note is an empty type with a comment. Unlike a row, it is never published, needs no right to be read, and
 * can be looked for where the schema does not exist. */
#pragma once

#include "connector/postgres/connection.h"

/* Sets *guarded to whether the user had the right to create the triggers. Safe to repeat. */
bool pg_guard_install(PgConnection *connection, const char *capture, bool *guarded, GError **error);

/* Removes the schema and all that is in it. Safe to repeat. */
bool pg_guard_remove(PgConnection *connection, const char *capture, GError **error);

/* Statements that note the identity that a leaf had, in the form of a PgMember's `own_identity`. */
char *pg_note_widening_sql(const char *capture, Oid leaf, const char *identity);

/* The leaves that have such a note: see widenings.sql. */
PGresult *pg_note_widenings(PgConnection *connection, const char *capture, GError **error);
