/* Finds the rows of a table that equal those of a batch, with no key to go by. Whatever the statistics say,
 * it visits no row twice: it uses the best index that exists now, or makes one pass over the table. */
#pragma once

#include "connector/postgres/target/batch.h"

/* A statement that deletes, for each of the batch's rows, one row that is exactly equal. */
char *pg_search_delete_sql(const PgBatch *batch, GError **error);

/* A statement that selects every column of each row that is equal in the batch's columns. */
char *pg_search_select_sql(const PgBatch *batch, GError **error);
