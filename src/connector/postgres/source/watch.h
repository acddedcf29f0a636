/* Notices DDL, which the log does not show, by comparing the source's catalog with the task's.
 *
 * One table is compared whenever the stream has described it, which the server does before the first change
 * after any DDL on it. All is compared at each barrier, and now and then. */
#pragma once

#include "connector/postgres/source/members.h"
#include "connector/source.h"

typedef struct PgWatch PgWatch;

/* The open transaction. */
typedef struct {
    uint32_t xid;
    uint64_t lsn; /* Of its commit */
} PgTransaction;

/* It has compared all when it returns, and then sets *members. The connection must outlive it. */
PgWatch *pg_watch_new(PgConnection *connection, const Catalog *catalog, TableFilter filter,
                      const char *capture, PgMembers **members, GError **error);
void pg_watch_free(PgWatch *watch);

/* Queues an EVENT_DDL or EVENT_LOSS, unless the table has had one. */
void pg_watch_report(PgWatch *watch, EventKind kind, const Table *table, const char *text);
bool pg_watch_has_reported(const PgWatch *watch, const Table *table);

/* Takes the next from the queue. False if there is none. */
bool pg_watch_take(PgWatch *watch, Event *event);

/* Compares a table, or with NULL all, with all DDL that came before the transaction's changes or among them.
 */
bool pg_watch_compare(PgWatch *watch, const Table *table, PgTransaction transaction, GError **error);

/* DDL on a type brings no new description of its tables. So those that are put on this list are compared
 * before each transaction that changes one, unless that has been done since its commit. */
void pg_watch_list_types(PgWatch *watch, const Table *table);
bool pg_watch_cover_types(PgWatch *watch, uint64_t lsn, GError **error);

/* Compares all, unless that has been done since the log reached `lsn`. With `sparingly`, it first waits for
 * as long as it takes to keep the load on the source small. */
bool pg_watch_cover(PgWatch *watch, uint64_t lsn, bool sparingly, GError **error);

/* Compares all if it is time to. */
bool pg_watch_patrol(PgWatch *watch, GError **error);
