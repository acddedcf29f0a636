/* What a stream must know of the log that is older than its catalog. A revision stores it in attributes.
 *
 * A transaction, and so a statement, lies at the point where it starts. */
#pragma once

#include "connector/mysql/source/place.h"

typedef struct {
    int place;      /* In the table as it is now, or -1 if it has been dropped */
    Column *former; /* Its type and default at that time; NULL if they are today's */
} MyEraColumn;

/* A stretch of the log in which a table had another name or other columns. */
typedef struct {
    LogPoint from, until;
    char *schema, *name;
    GPtrArray *columns; /* MyEraColumn, in the log's order */
} MyEra;

typedef struct {
    GPtrArray *eras;    /* MyEra */
    LogPoint since;     /* From here the table is as the catalog has it. */
    LogPoint copied_to; /* What commits before this is passed over, because the table is read again. */
    bool unsettled;     /* It changed while the catalog was read, so none of its rows can be understood. */
    Attributes *fills;  /* By a column's name: its value in the eras that lack it, unless that is NULL */
} MyHistory;

MyHistory *my_history_new(void);
void my_history_free(MyHistory *history);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MyHistory, my_history_free)

MyEra *my_history_add_era(MyHistory *history, LogPoint from, LogPoint until, const char *schema,
                          const char *name);

/* It takes a copy of `former`, which may be NULL. */
MyEraColumn *my_era_add_column(MyEra *era, int place, const Column *former);

/* A table that has none stored gets an empty one. */
MyHistory *my_history_load(const Table *table);
void my_history_store(const MyHistory *history, Table *table);

/* The catalog reflects all DDL before its horizon. False if it has no history, or one from another log than
 * that of `place`. */
bool my_horizon_load(const Catalog *catalog, const MyPlace *place, LogPoint *horizon);
void my_horizon_store(Catalog *catalog, const MyPlace *place, LogPoint horizon);

/* Voids the catalog's history. */
void my_horizon_clear(Catalog *catalog);
