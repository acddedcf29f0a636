/* Changing and finding rows. Each function does the job of its namesake in connector/target.h. */
#pragma once

#include "connector/mysql/target/session.h"

bool my_insert_rows(MyTarget *target, const Table *table, Rows rows, GError **error);
bool my_update_rows(MyTarget *target, const Table *table, Rows rows, bool must_exist, int64_t *found,
                    GError **error);
bool my_delete_by_key(MyTarget *target, const Table *table, Rows rows, int64_t *found, GError **error);
bool my_delete_equal(MyTarget *target, const Table *table, Rows rows, int64_t *found, GError **error);
bool my_find_rows(MyTarget *target, const Table *table, const GArray *columns, Rows rows, RowSink sink,
                  void *context, GError **error);
