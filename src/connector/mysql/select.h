/* Streams a table's rows in the model's forms. */
#pragma once

#include "connector/mysql/field.h"
#include "connector/reader.h"

/* Gives the sink each row that `clauses` (what follows the table's name) selects, and adds their number to
 * *count. `wanted` is as in ReadRequest. After a failure the connection is good only for closing. */
bool my_select(MyConnection *connection, const Table *table, const bool *wanted, const GString *clauses,
               RowSink sink, void *context, int64_t *count, GError **error);
