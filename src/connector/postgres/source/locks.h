/* Waiting for the application's transactions without making the application wait for rowlift. */
#pragma once

#include "connector/postgres/connection.h"

#define NO_DEADLINE G_MAXINT64

typedef struct {
    const char *subject; /* What is being locked, for messages */
    const char *oids;    /* The relations that it locks, joined by commas */
    /* Statements whose locks hold up no reads or writes. They may wait long enough for autovacuum to yield.
     */
    const char *gentle_sql;
    const char *blocking_sql; /* Then these, whose locks do */
    int blocking_ms;          /* The longest that they wait */
    bool blocks_readers;
    gint64 deadline;
} PgLockedWork;

/* Runs it as one transaction, again and again until it gets its locks, and says which transaction it waits
 * for. Past the deadline it fails with ERROR_REFUSED. */
bool pg_run_patiently(PgConnection *connection, const PgLockedWork *work, GError **error);

/* The same, for statements that lock one relation against everything. */
bool pg_alter_patiently(PgConnection *connection, Oid oid, const char *name, const char *sql, gint64 deadline,
                        GError **error);

/* Waits for the statement that was sent on `waiter`, and says which transaction holds it up. */
PGresult *pg_await(PgConnection *connection, PgConnection *waiter, const char *purpose, GError **error);
