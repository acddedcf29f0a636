/* Turns the messages about published leaves into changes to the catalog's tables. What it can't, it reports
 * to the watch. */
#pragma once

#include "connector/postgres/source/pgoutput.h"
#include "connector/postgres/source/watch.h"

typedef struct PgChanges PgChanges;

PgChanges *pg_changes_new(PgWatch *watch, const Catalog *catalog, const PgMembers *members, int money_scale);
void pg_changes_free(PgChanges *changes);

/* Takes in a MESSAGE_RELATION, which holds until the next one, whatever becomes of its transaction. */
void pg_changes_describe(PgChanges *changes, const PgMessage *message);

/* For an INSERT, UPDATE or DELETE. It leaves change->table NULL if the message is passed over. */
bool pg_changes_take_rows(PgChanges *changes, PgMessage *message, PgTransaction transaction, Arena *arena,
                          Change *change, GError **error);

/* For a TRUNCATE: adds the tables that it empties to the list. */
bool pg_changes_take_truncate(PgChanges *changes, PgMessage *message, PgTransaction transaction,
                              GPtrArray *tables, GError **error);
