/* What a task puts on the source to keep its log: a slot and a publication, both named by `capture`, wide
 * enough replica identities, and the guard. */
#pragma once

#include "connector/postgres/source/members.h"

char *pg_capture_attach(PgConnection *connection, const char *capture, Catalog *catalog, GError **error);
bool pg_capture_reattach(PgConnection *connection, const char *capture, Catalog *catalog, GError **error);
bool pg_capture_detach(PgConnection *connection, const char *capture, GError **error);

/* These hand on what attaching has recorded, to a revised catalog and to each of its intact tables. Any other
 * table is taken up anew by pg_capture_reattach. */
void pg_capture_carry(const Catalog *before, Catalog *after);
void pg_capture_carry_table(const Table *before, Table *after, const GPtrArray *members);

/* The table's changes count only in transactions that commit from here on. */
uint64_t pg_capture_start(const Table *table);
