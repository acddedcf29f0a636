/* Notices DDL, which the log does not show, by comparing the source's catalog with the task's.
 *
 * The comparison is made for one table whenever the stream describes it, which the server does before the
 * first change after any DDL; and for all tables at each barrier, and now and then. */
#pragma once

#include "connector/postgres/layout.h"
#include "connector/postgres/source/pgoutput.h"

/* A published leaf. */
typedef struct {
    const Table *table;
    guint leaves;           /* How many the table has */
    const PgLayout *layout; /* NULL until the stream has described it */
    PgLoggedColumns logged;
} PgRelation;

typedef struct PgWatch PgWatch;

typedef struct {
    const Table *table; /* NULL as long as nothing has happened */
    const char *text;
} PgAlteration;

/* It takes the connection over, and has compared all tables when it returns. */
PgWatch *pg_watch_new(PgConnection *connection, const Catalog *catalog, const char *capture,
                      const char *publication_digest, GError **error);
void pg_watch_free(PgWatch *watch);

const PgAlteration *pg_watch_alteration(const PgWatch *watch);
void pg_watch_report(PgWatch *watch, const Table *table, const char *text);

/* NULL if it is not one of the catalog's. */
const PgRelation *pg_watch_relation(const PgWatch *watch, Oid oid);

/* Takes in a MESSAGE_RELATION of the transaction `xid`. */
bool pg_watch_describe(PgWatch *watch, PgMessage *message, uint32_t xid, GError **error);

/* Compares all tables, unless that has been done since the log reached `lsn`. With `sparingly`, it first
 * waits for as long as it takes to keep the load on the source small. */
bool pg_watch_cover(PgWatch *watch, uint64_t lsn, bool sparingly, GError **error);

/* Compares all tables if it is time to. */
bool pg_watch_patrol(PgWatch *watch, GError **error);
