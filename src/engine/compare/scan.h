/* Reads whole tables of one side, in chunks, with a thread for each reader. */
#pragma once

#include "connector/reader.h"

typedef struct {
    const Table *table; /* As its side has it */
    const bool *wanted;
    void *context;
    int64_t rows; /* Counted by the scan */
} ScanItem;

/* A thread's own working memory. The sink may do as it likes with it. */
typedef struct {
    Arena *arena;
    GString *buffer;
} Scratch;

/* Several threads call it at once. */
typedef bool (*ScanSink)(void *context, Scratch *scratch, const Value *row, GError **error);

typedef struct Scan Scan;

Scan *scan_start(const GPtrArray *readers, ScanItem *items, guint count, ScanSink sink);

/* Waits for it, and frees it. After a failure the readers are of no more use. */
bool scan_finish(Scan *scan, GError **error);

/* How many rows a chunk of the table should have, if `workers` share it. */
int64_t chunk_rows_for(const Table *table, guint workers);
