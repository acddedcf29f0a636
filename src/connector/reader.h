/* Reads tables, on a source or on a target. A reader is one connection, used by one thread at a time.
 * It takes the tables of its own side, and gives values in the form that each Column's `type` and `native`
 * flag ask for. On a target that holds whatever native type stores them, and stand-ins are left as they are.
 */
#pragma once

#include "model/change.h"

typedef struct Reader Reader;

/* The row is valid only during the call. Returning false ends the read, and the reader is then closed. */
typedef bool (*RowSink)(void *context, const Value *row, GError **error);

typedef struct {
    const Table *table;
    const char *chunk;  /* From `split` */
    const bool *wanted; /* One for each column, or NULL for all. The others come absent. */
    bool bulk;          /* In the table's `bulk_format`: the sink gets one Value, which holds encoded rows. */
} ReadRequest;

typedef struct {
    /* Cuts a table into chunks of about `rows` rows that cover every possible key, as a list of strings.
     * Key ranges stay valid for any reader at any time. Only a reader in a snapshot may cut physical ranges,
     * which are for that snapshot's readers alone. It never scans a large table to do so. */
    GPtrArray *(*split)(Reader *reader, const Table *table, int64_t rows, GError **error);

    /* Streams one chunk in bounded memory, as of one moment, and adds its number of rows to *count. It fails
     * rather than leave out rows that a policy hides. */
    bool (*read)(Reader *reader, const ReadRequest *request, RowSink sink, void *context, int64_t *count,
                 GError **error);

    void (*close)(Reader *reader);

    /* Optional. The name of a format in which this table's rows can go to an equal engine undecoded, or NULL.
     * Such rows lack the generated columns. */
    const char *(*bulk_format)(Reader *reader, const Table *table);
} ReaderFunctions;

struct Reader {
    const ReaderFunctions *functions;
};

static inline void reader_close(Reader *reader) {
    reader->functions->close(reader);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Reader, reader_close)

typedef enum {
    MOMENT_EACH_READ, /* Each read sees all that was committed when it began. */
    MOMENT_SHARED,    /* All the readers see one snapshot, until they are closed. It needs no log. */
    MOMENT_LOGGED,    /* As MOMENT_SHARED, and the snapshot's place in the log is known exactly. */
} ReadMoment;

typedef struct {
    ReadMoment moment;
    guint count;             /* Readers wanted. A snapshot may give fewer, but at least one. */
    const GPtrArray *tables; /* Table: those that a snapshot will be used for */
} ReadersRequest;
