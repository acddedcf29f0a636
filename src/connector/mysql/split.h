/* Cuts a table into key ranges. */
#pragma once

#include "connector/mysql/connection.h"
#include "model/schema.h"

/* As a Reader's `split`. */
GPtrArray *my_split(MyConnection *connection, const Table *table, int64_t rows, GError **error);
