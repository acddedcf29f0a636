/* Gives rows that were logged before some DDL the columns that their table has after it.
 *
 * The log describes a table by the names and types of its columns, but not by their numbers. So the catalog
 * lists every column that the log may show, in order, with each name and type that it is known to have had.
 * A description counts only if it fits that list in exactly one way. */
#pragma once

#include "connector/postgres/source/pgoutput.h"
#include "model/revision.h"

/* For an intact table, whose fills are still the server's text. The stream resumes at `position`, and all the
 * DDL was committed before `end`. */
void pg_history_record(const Succession *succession, uint64_t position, uint64_t end);
void pg_history_forget(Table *table);

/* Maps a MESSAGE_RELATION of a transaction that commits at `lsn`. False if it does not fit. */
bool pg_history_map(const Table *table, PgMessage *message, uint64_t lsn, PgLoggedColumns *logged);
void pg_history_clear_map(PgLoggedColumns *logged);
