/* Keys and replica identities. The log must carry a table's key for each old row, or all of the row if there
 * is no key. Where a leaf's identity does neither, it is widened to FULL while the task lasts. So is every
 * leaf's if there is no guard, since the application might drop the index that it rests on. */
#pragma once

#include "connector/postgres/source/members.h"

/* Sets the table's key and its unlogged columns, and makes it unlogged if it can't be streamed. */
void pg_identity_decide(const PgConnection *connection, Catalog *catalog, Table *table,
                        const GPtrArray *members, bool logs_generated);

/* Whether it is one of the indexes that keep the table's key unique. */
bool pg_index_is_key(const Table *table, const Index *index);

void pg_identity_set_guarded(Catalog *catalog, bool guarded);
bool pg_identity_is_guarded(const Catalog *catalog);

bool pg_identity_is_too_narrow(const Table *table, const PgMember *member, bool guarded);
bool pg_identity_widen(PgConnection *connection, const char *capture, const PgMember *leaf, GError **error);

/* Call it once the task's publication is gone. Safe to repeat. */
bool pg_identity_restore(PgConnection *connection, const char *capture, GError **error);
