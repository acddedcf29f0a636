/* Follows a catalog's tables through the DDL in the log: their names, and which column is which. */
#pragma once

#include "connector/mysql/source/statement.h"
#include "connector/mysql/source/tables.h"

/* One column, for as long as it lives. */
typedef struct {
    int origin; /* Its place in the catalog's table, or -1 if it was added */
    char *name;
    char *definition; /* As DDL last gave it, or NULL */
    guint edits;      /* How often its definition or its default was set. Adding it is the first time. */
    bool lenient;     /* A statement that defined it may have replaced NULLs. */
    bool has_default; /* These two tell how it was added: see MyEdit. */
    char *literal;
    bool default_moved; /* Its default was set apart from its definition. */
} MyStrand;

/* A column as it was at some time. */
typedef struct {
    const MyStrand *strand;
    guint edits;
    bool redefined;
} MyStrandState;

/* What a table was before a statement. */
typedef struct {
    LogPoint until;
    char *schema, *name;
    GArray *columns; /* MyStrandState */
} MyStage;

typedef struct {
    const Table *table;
    char *schema, *name; /* NULL once it is dropped */
    GPtrArray *columns;  /* MyStrand, in their order now */
    GPtrArray *stages;   /* MyStage, the oldest first */
    bool broken;         /* Its rows can't be followed. Its name still is. */

    GPtrArray *strands; /* All that it ever had */
    guint charsets;     /* How often its default character set was set */
} MyLine;

typedef struct MyLineage MyLineage;

/* `names` tells how the server compares them. Both must outlive it. */
MyLineage *my_lineage_new(const Catalog *catalog, const MyTables *names);
void my_lineage_free(MyLineage *lineage);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MyLineage, my_lineage_free)

void my_lineage_apply(MyLineage *lineage, LogPoint point, const MyDeed *deed);

MyLine *my_lineage_line(const MyLineage *lineage, const Table *table);

/* The line that has this name now, or NULL. */
MyLine *my_lineage_find(const MyLineage *lineage, const char *schema, const char *name);

/* Whether the server takes the two for one column's, or one index's. */
bool my_same_column_name(const char *a, const char *b);
