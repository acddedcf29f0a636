/* Cuts a table into ranges of keys or of pages. A chunk is JSON that holds bounds, and never SQL. */
#pragma once

#include "connector/postgres/layout.h"

typedef struct {
    int64_t pages;
    int64_t largest_part_pages;
    bool rewritten; /* Since the open transaction's snapshot */
    bool has_foreign_part;
} PgStorage;

bool pg_storage_read(PgConnection *connection, const PgLayout *layout, PgStorage *storage, GError **error);

/* A list of strings. Only `in_snapshot` may they be ranges of pages. */
GPtrArray *pg_chunks_split(PgConnection *connection, const Table *table, const PgLayout *layout, int64_t rows,
                           bool in_snapshot, GError **error);

/* Appends the WHERE clause that selects a chunk. */
bool pg_chunk_append_condition(GString *sql, const Table *table, const PgLayout *layout, const char *chunk,
                               GError **error);
