#include "connector/mysql/source/stream.h"

#include "base/log.h"
#include "base/monitor.h"
#include "connector/mysql/source/decoder.h"
#include "connector/mysql/source/dump.h"
#include "connector/mysql/source/indirect_writers.sql.h"
#include "connector/mysql/source/log.h"

#include <inttypes.h>

/* While events pour in that yield nothing, `next` looks at the clock after so many bytes. */
enum { BYTES_BETWEEN_CLOCKS = 1 << 20 };

typedef struct {
    Stream base;
    Access access;
    char *capture;
    MyConnection *connection;
    MyTables *tables;
    MyJudge *judge;
    MyDecoder *decoder;
    LogPoint first_read; /* Where the server was last asked to start */
    LogPoint reported;
} MyStream;

static const MyLogFile *find_file(const GPtrArray *files, uint64_t number) {
    EACH (MyLogFile, file, files)
        if (file->number == number)
            return file;
    return NULL;
}

static bool feed_one(MyStream *stream, size_t *bytes, GError **error) {
    Value event;
    if (!my_dump_read(stream->connection, &event, error))
        return false;
    *bytes += (size_t)event.size;
    return my_decoder_feed(stream->decoder, event.data, (size_t)event.size, error);
}

static bool dump_file(MyStream *stream, const MyLogFile *file, uint64_t offset, GError **error) {
    /* The request has only 32 bits for an offset. The decoder passes over what it has delivered. */
    stream->first_read = (LogPoint){file->number, offset > UINT32_MAX ? BINLOG_FIRST_OFFSET : offset};
    return my_dump_from_file(stream->connection, stream->capture, file->name,
                             (uint32_t)stream->first_read.minor, error);
}

/* The file and offset are exact, and cost the server no search. GTIDs serve once that file is purged: they
 * let the server prove that no transaction went with it. */
static bool request_log(MyStream *stream, GError **error) {
    const MyPlace *place = my_decoder_place(stream->decoder);
    g_autoptr(GPtrArray) files = my_log_files(stream->connection, error);
    if (!files)
        return false;
    const MyLogFile *file = find_file(files, place->point.major),
                    *oldest = files->len ? files->pdata[0] : NULL;
    if (file && file->size >= place->point.minor)
        return dump_file(stream, file, place->point.minor, error);
    bool purged = oldest && oldest->number > place->point.major;
    if (purged && place->gtids && point_reached(place->point, place->gtids_from)) {
        stream->first_read = (LogPoint){oldest->number, BINLOG_FIRST_OFFSET};
        return my_dump_from_gtids(stream->connection, stream->capture, place->gtids, error);
    }
    fail(error, ERROR_FAILED, "the source's log does not hold the task's position, %s at %" PRIu64 ": %s",
         place->file, place->point.minor,
         purged ? "that file has been purged"
                : "the source is another server, or has lost the end of its log");
    return error_hint(error, "%s",
                      purged ? "keep the log for longer, then release the task and run it anew"
                             : "point the task at its own source, or release the task and run it anew");
}

/* An XA transaction has committed that was prepared before the stream's start, so start further back. */
static bool read_history(MyStream *stream, GError **error) {
    g_clear_pointer(&stream->connection, my_close);
    stream->connection = my_connect(&stream->access, error);
    g_autoptr(GPtrArray) files = stream->connection ? my_log_files(stream->connection, error) : NULL;
    if (!files)
        return false;
    const MyLogFile *file =
        find_file(files, stream->first_read.major - (stream->first_read.minor == BINLOG_FIRST_OFFSET));
    if (!file) {
        fail(error, ERROR_FAILED,
             "the source has committed an XA transaction whose changes are not in its log");
        return error_hint(error,
                          "keep the log for longer than any XA transaction stays prepared, then release the "
                          "task and run it anew");
    }
    log_info("reading the source's log from %s, to find an XA transaction that was prepared earlier",
             file->name);
    my_decoder_restart(stream->decoder);
    return dump_file(stream, file, BINLOG_FIRST_OFFSET, error);
}

/* Reports progress, if there is any. */
static bool pause_reading(MyStream *stream, Event *event) {
    LogPoint point = my_decoder_place(stream->decoder)->point;
    if (point_reached(stream->reported, point))
        return false;
    *event = (Event){EVENT_PROGRESS, point};
    stream->reported = point;
    return true;
}

static bool stream_next(Stream *base, Arena *arena, int timeout_ms, Event *event, GError **error) {
    MyStream *stream = (MyStream *)base;
    gint64 deadline = 0;
    for (size_t bytes = 0; my_decoder_next(stream->decoder, arena, event, error);) {
        if (event->kind == EVENT_COMMIT)
            stream->reported = event->point;
        if (event->kind != EVENT_NONE)
            return true;
        if (my_decoder_needs_history(stream->decoder) && !read_history(stream, error))
            return false;
        /* The log holds whole transactions, so the rest of one is on its way. */
        bool idle = !my_decoder_in_transaction(stream->decoder) && !my_dump_wait(stream->connection, 0);
        if (idle || bytes > BYTES_BETWEEN_CLOCKS) {
            bytes = 0;
            deadline = deadline ? deadline : deadline_after(timeout_ms / 1000.0);
            if (pause_reading(stream, event) || deadline_passed(deadline))
                return true;
            int left_ms = (int)((deadline - g_get_monotonic_time()) / 1000) + 1;
            if (idle && !my_dump_wait(stream->connection, MAX(left_ms, 0)))
                return true;
        }
        if (!feed_one(stream, &bytes, error))
            return false;
    }
    return false;
}

static char *stream_checkpoint(Stream *base) {
    return my_place_print(my_decoder_place(((MyStream *)base)->decoder));
}

/* The server keeps its log by age, whoever reads it, and never gives up on this session. */
static bool stream_acknowledge(G_GNUC_UNUSED Stream *base, G_GNUC_UNUSED LogPoint stored,
                               G_GNUC_UNUSED GError **error) {
    return true;
}

static void stream_end(Stream *base) {
    MyStream *stream = (MyStream *)base;
    g_clear_pointer(&stream->connection, my_close);
    g_clear_pointer(&stream->decoder, my_decoder_free);
    g_clear_pointer(&stream->judge, my_judge_free);
    g_clear_pointer(&stream->tables, my_tables_free);
    g_free(stream->capture);
    g_free(stream);
}

static bool learn_server(MyStream *stream, const Catalog *catalog, GError **error) {
    int64_t ignores_case;
    if (!my_query_number(stream->connection, &ignores_case, error, "SELECT @@lower_case_table_names"))
        return false;
    stream->tables = my_tables_new(catalog, ignores_case != 0);
    stream->judge = my_judge_new(stream->tables);
    g_autoptr(MyResult) writers = my_query(stream->connection, error, indirect_writers_sql);
    for (MYSQL_ROW row; writers && (row = mysql_fetch_row(writers));)
        my_judge_add_indirect(stream->judge, row[0], row[1]);
    return writers && my_tables_load_charsets(stream->tables, stream->connection, error);
}

Stream *my_stream_open(const Access *access, const char *capture, const Catalog *catalog,
                       const char *checkpoint, GError **error) {
    static const StreamFunctions functions = {stream_next, stream_checkpoint, stream_acknowledge, stream_end};
    MyStream *stream = g_new(MyStream, 1);
    *stream = (MyStream){{&functions}, *access, g_strdup(capture)};
    g_autoptr(Stream) base = &stream->base;
    g_auto(MyPlace) place = {0};
    if (!my_place_parse(&place, checkpoint, error) || !(stream->connection = my_connect(access, error)) ||
        !learn_server(stream, catalog, error))
        return NULL;
    stream->decoder = my_decoder_new(stream->tables, stream->judge, &place);
    if (!request_log(stream, error))
        return NULL;
    for (size_t bytes = 0; !my_decoder_has_started(stream->decoder);)
        if (!feed_one(stream, &bytes, error))
            return NULL;
    return g_steal_pointer(&base);
}

bool my_stream_probe_file(const Access *access, const char *capture, const char *file, uint64_t *fingerprint,
                          GError **error) {
    g_autoptr(MyConnection) connection = my_connect(access, error);
    if (!connection || !my_dump_from_file(connection, capture, file, BINLOG_FIRST_OFFSET, error))
        return false;
    *fingerprint = 0;
    for (Value event; !*fingerprint; *fingerprint = my_file_fingerprint(event.data, (size_t)event.size))
        if (!my_dump_read(connection, &event, error))
            return false;
    return true;
}
