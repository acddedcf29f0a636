/* Gathers rows into statements that add them: LOAD DATA from memory, or multi-row INSERT. */
#pragma once

#include "connector/mysql/target/session.h"

typedef struct MyInserter MyInserter;

typedef enum {
    INSERT_FEW, /* Too few to pay for LOAD DATA's second round trip */
    INSERT_MANY,
    INSERT_SHARED, /* Many, while other connections load the same table */
    INSERT_UPSERT, /* A row whose key is there replaces that row's other columns. */
    INSERT_STAGED, /* Into the staging table, after the row's number */
} MyInsertMode;

/* `fields` are the columns to write, and outlive the inserter. */
MyInserter *my_inserter_new(MyTarget *target, const Table *table, GArray *fields, MyInsertMode mode);
void my_inserter_free(MyInserter *inserter);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MyInserter, my_inserter_free)

bool my_inserter_add(MyInserter *inserter, const Value *row, GError **error);

/* Sends what is left. *added is the number of new rows, by the server's count. */
bool my_inserter_finish(MyInserter *inserter, int64_t *added, GError **error);

/* All three steps. */
bool my_insert(MyTarget *target, const Table *table, GArray *fields, MyInsertMode mode, Rows rows,
               int64_t *added, GError **error);

/* The fields that are not generated, and that `row` has unless that is NULL. */
GArray *my_written_fields(const MyTarget *target, const Table *table, const Value *row);

bool my_is_key_column(const Table *table, guint place);
