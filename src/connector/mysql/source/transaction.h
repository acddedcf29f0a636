/* What one transaction did to the captured tables. The log can hold work that is undone further on, so it
 * is kept, on disk if it is large, until its end is known. Then it is played back. */
#pragma once

#include "connector/mysql/source/rows.h"

typedef struct MyTransaction MyTransaction;

MyTransaction *my_transaction_new(void);
void my_transaction_free(MyTransaction *transaction);

void my_transaction_clear(MyTransaction *transaction);
bool my_transaction_is_empty(const MyTransaction *transaction);

/* A truncation has the kind CHANGE_TRUNCATE, and no layout or body. */
bool my_transaction_add(MyTransaction *transaction, const Table *table, MyRowsHeader header, Cursor body,
                        GError **error);

/* Notes an EVENT_DDL or EVENT_LOSS, for a table or for NULL. No rollback takes that back. */
void my_transaction_note(MyTransaction *transaction, EventKind kind, const Table *table, const char *text);

void my_transaction_save(MyTransaction *transaction, const char *savepoint);

/* Undoes the work since the savepoint, or all of it for NULL. False if there is no such savepoint. */
bool my_transaction_roll_back(MyTransaction *transaction, const char *savepoint);

/* Gives each note, then each change, and at last EVENT_NONE. `tables` stands at the transaction's commit, and
 * decides which of them are due. */
bool my_transaction_next(MyTransaction *transaction, MyTables *tables, Arena *arena, Event *event,
                         GError **error);
