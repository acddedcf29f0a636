/* The captured tables as the log names them, and the layouts that its table maps give their rows. The log
 * need not name columns, so they come from the catalog and its history, and each map is checked against them.
 */
#pragma once

#include "connector/mysql/source/cell.h"
#include "connector/mysql/source/history.h"
#include "connector/source.h"

typedef struct {
    const Table *table;
    bool matches;  /* If not, the table has changed, and nothing below is set. */
    guint width;   /* The table's columns at that time, then the server's hidden ones */
    MyCell *cells; /* One that is hidden, or has been dropped since, has no column. */
    int *sources;  /* For each of the table's columns: its cell, or -1 if it has been added since */
    Value *fills;  /* For each of the table's columns: the value that it has if it has no cell */
    guint json_cells;
    int row_end;      /* The cell that tells a system-versioned table's history from its present, or -1 */
    const MyEra *era; /* NULL for the present */
    GBytes *definition;
} MyLayout;

typedef struct MyTables MyTables;

/* The catalog must outlive it. */
MyTables *my_tables_new(const Catalog *catalog, bool names_ignore_case);
void my_tables_free(MyTables *tables);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MyTables, my_tables_free)

/* Takes up the catalog's history, if it has one for the log of this place. */
void my_tables_recall(MyTables *tables, const MyPlace *place);

bool my_tables_load_charsets(MyTables *tables, MyConnection *connection, GError **error);

const Catalog *my_tables_catalog(const MyTables *tables);

/* Sets where the current transaction starts. What follows here is as of that point. */
void my_tables_move(MyTables *tables, LogPoint point);
LogPoint my_tables_point(const MyTables *tables);

/* Whether the point has reached the catalog's horizon. */
bool my_tables_are_current(const MyTables *tables);

/* NULL if it isn't captured. */
const Table *my_tables_find(MyTables *tables, Value schema, Value name);

/* Reads a table map from its number of columns on. The layout lives as long as `tables`. NULL if the table
 * isn't captured, or if the cursor is left broken. */
const MyLayout *my_tables_map(MyTables *tables, Value schema, Value name, Cursor *map);

typedef enum {
    FATE_DELIVERED,
    FATE_COPIED,  /* A later snapshot has the change. */
    FATE_DROPPED, /* The table has been reported. */
} MyFate;

/* What becomes of a change to the table. */
MyFate my_tables_fate(const MyTables *tables, const Table *table);

/* Whether to give an EVENT_DDL or EVENT_LOSS. If so, the table, which may be NULL, counts as reported. */
bool my_tables_report(MyTables *tables, EventKind kind, const Table *table);

/* The tables that unlogged cascades from this one change: a list the first time, and NULL after that. */
GPtrArray *my_tables_take_children(MyTables *tables, const Table *parent);

/* Names, as the server compares them. `my_tables_key` fills `key` and returns it. */
char *my_tables_fold(const MyTables *tables, const char *name);
bool my_tables_same_name(const MyTables *tables, const char *a, const char *b);
GString *my_tables_key(const MyTables *tables, GString *key, Value schema, Value name);

/* A hash table by such keys, which it copies. */
GHashTable *my_name_table_new(GDestroyNotify free_value);
void my_name_table_add(GHashTable *table, const GString *key, void *value);

/* Whether a snapshot covers the table, and a rollback undoes its changes. */
bool my_table_is_transactional(const Table *table);

/* Of foreign keys whose actions the log omits */
guint my_table_count_cascades(const Table *child);
bool my_table_cascades_to(const Table *parent, const Table *child);
