/* Keys and replica identities. The log must carry a table's key for each old row, or all of the row if there
 * is no key. Where a leaf's identity does neither, it is widened to FULL while the task lasts. */
#pragma once

#include "connector/postgres/source/members.h"

/* Sets the table's key and its unlogged columns, and records which identities are to be widened. */
void pg_identity_decide(Catalog *catalog, Table *table, const GPtrArray *members);

bool pg_identity_is_widened(const Table *table, const PgMember *member);

/* Whether each leaf has the identity that the task gave it, or found. */
bool pg_identity_is_intact(const Table *table, const GPtrArray *members);

bool pg_identity_widen(PgConnection *connection, const Table *table, const GPtrArray *members,
                       GError **error);

/* Call it once the task's publication is gone. Safe to repeat. */
bool pg_identity_restore(PgConnection *connection, const Table *table, GError **error);
