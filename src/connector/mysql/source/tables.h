/* The captured tables as the log names them, and the layouts that its table maps give their rows. The log
 * need not name columns, so they come from the catalog, and each map is checked against it. */
#pragma once

#include "connector/mysql/source/cell.h"

typedef struct {
    const Table *table;
    bool matches;  /* If not, the table has changed, and nothing below is set. */
    guint width;   /* The table's columns, then the server's hidden ones */
    MyCell *cells; /* A hidden one has no column. */
    guint json_cells;
    int row_end; /* The cell that tells a system-versioned table's history from its present, or -1 */
    GBytes *definition;
} MyLayout;

typedef struct MyTables MyTables;

/* The catalog must outlive it. */
MyTables *my_tables_new(const Catalog *catalog, bool names_ignore_case);
void my_tables_free(MyTables *tables);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MyTables, my_tables_free)

bool my_tables_load_charsets(MyTables *tables, MyConnection *connection, GError **error);

const Catalog *my_tables_catalog(const MyTables *tables);

/* NULL if it isn't captured. */
const Table *my_tables_find(MyTables *tables, Value schema, Value name);

bool my_tables_same_name(const MyTables *tables, const char *a, const char *b);

/* Reads a table map from its names on. The layout lives as long as `tables`. NULL if the table isn't
 * captured, or if the cursor is left broken. */
const MyLayout *my_tables_map(MyTables *tables, Cursor *map);

/* Whether a snapshot covers the table, and a rollback undoes its changes. */
bool my_table_is_transactional(const Table *table);
