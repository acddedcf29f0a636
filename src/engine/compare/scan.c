#include "engine/compare/scan.h"

#include "base/monitor.h"

#include <stdatomic.h>

typedef struct {
    ScanItem *item;
    char *chunk; /* NULL: the table has yet to be split. */
} Piece;

typedef struct {
    Scan *scan;
    Reader *reader;
    pthread_t thread;
    Scratch scratch;
    ScanItem *item;
} Scanner;

struct Scan {
    ScanSink sink;
    guint scanner_count;
    Scanner *scanners;
    atomic_bool failed;
    Monitor monitor; /* Guards the rest, and the items' counts */
    GQueue pieces;
    guint splitting;
    GError *failure;
};

int64_t chunk_rows_for(const Table *table, guint workers) {
    enum { CHUNK_BYTES = 64 << 20, FEWEST_WORTH_SHARING = 50000, MOST = 1000000, FEWEST = 100 };
    int64_t rows = MAX(table->estimated_rows, 1);
    int64_t by_size = CHUNK_BYTES / MAX(table->estimated_bytes / rows, 1);
    int64_t by_share = MAX(rows / workers + 1, FEWEST_WORTH_SHARING);
    return table->estimated_rows > 0 ? CLAMP(MIN(by_size, by_share), FEWEST, MOST) : 2 * FEWEST_WORTH_SHARING;
}

static void piece_free(Piece *piece) {
    g_free(piece->chunk);
    g_free(piece);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Piece, piece_free)

static Piece *piece_new(ScanItem *item, const char *chunk) {
    return g_memdup2(&(Piece){item, g_strdup(chunk)}, sizeof(Piece));
}

static Piece *take_piece(Scan *scan) {
    HOLD(&scan->monitor);
    while (!scan->failure && !scan->pieces.length && scan->splitting)
        monitor_wait(&scan->monitor);
    Piece *piece = scan->failure ? NULL : g_queue_pop_head(&scan->pieces);
    scan->splitting += piece && !piece->chunk;
    return piece;
}

static bool split(Scanner *scanner, ScanItem *item, GError **error) {
    Scan *scan = scanner->scan;
    g_autoptr(GPtrArray) chunks = scanner->reader->functions->split(
        scanner->reader, item->table, chunk_rows_for(item->table, scan->scanner_count), error);
    HOLD(&scan->monitor);
    for (guint i = chunks ? chunks->len : 0; i-- > 0;)
        g_queue_push_head(&scan->pieces, piece_new(item, chunks->pdata[i]));
    scan->splitting--;
    monitor_wake(&scan->monitor);
    return chunks != NULL;
}

static bool pass_row(void *context, const Value *row, GError **error) {
    Scanner *scanner = context;
    if (atomic_load_explicit(&scanner->scan->failed, memory_order_relaxed))
        return fail(error, ERROR_FAILED, "interrupted");
    return scanner->scan->sink(scanner->item->context, &scanner->scratch, row, error);
}

static bool read_piece(Scanner *scanner, const Piece *piece, GError **error) {
    ScanItem *item = scanner->item = piece->item;
    int64_t rows = 0;
    if (!scanner->reader->functions->read(scanner->reader,
                                          &(ReadRequest){item->table, piece->chunk, item->wanted}, pass_row,
                                          scanner, &rows, error))
        return false;
    HOLD(&scanner->scan->monitor);
    item->rows += rows;
    return true;
}

static void *scan_thread(void *argument) {
    Scanner *scanner = argument;
    Scan *scan = scanner->scan;
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(GString) buffer = g_string_new(NULL);
    scanner->scratch = (Scratch){arena, buffer};
    for (;;) {
        g_autoptr(Piece) piece = take_piece(scan);
        g_autoptr(GError) error = NULL;
        if (!piece)
            return NULL;
        if (piece->chunk ? read_piece(scanner, piece, &error) : split(scanner, piece->item, &error))
            continue;
        HOLD(&scan->monitor);
        if (!scan->failure)
            scan->failure = g_steal_pointer(&error);
        atomic_store(&scan->failed, true);
        monitor_wake(&scan->monitor);
    }
}

Scan *scan_start(const GPtrArray *readers, ScanItem *items, guint count, ScanSink sink) {
    Scan *scan = g_new0(Scan, 1);
    scan->sink = sink;
    scan->scanner_count = readers->len;
    scan->scanners = g_new(Scanner, readers->len);
    monitor_init(&scan->monitor);
    for (guint i = 0; i < count; i++)
        g_queue_push_tail(&scan->pieces, piece_new(&items[i], NULL));
    EACH (Reader, reader, readers) {
        scan->scanners[reader_at] = (Scanner){scan, reader};
        scan->scanners[reader_at].thread = thread_start(scan_thread, &scan->scanners[reader_at]);
    }
    return scan;
}

bool scan_finish(Scan *scan, GError **error) {
    for (guint i = 0; i < scan->scanner_count; i++)
        pthread_join(scan->scanners[i].thread, NULL);
    bool ok = !scan->failure;
    if (!ok && !*error)
        *error = g_steal_pointer(&scan->failure);
    g_clear_error(&scan->failure);
    g_queue_clear_full(&scan->pieces, (GDestroyNotify)piece_free);
    monitor_clear(&scan->monitor);
    g_free(scan->scanners);
    g_free(scan);
    return ok;
}
