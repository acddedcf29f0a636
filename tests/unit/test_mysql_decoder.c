/* Binary logs that a test's server can't be made to write. */
#include "connector/mysql/source/decoder.h"

typedef struct {
    Catalog *catalog;
    MyTables *tables;
    MyJudge *judge;
    MyDecoder *decoder;
    uint64_t offset;
    GString *delivered;
} Log;

static const uint64_t FOUR_GIB = UINT64_C(1) << 32;

static void drain(Log *log) {
    g_autoptr(Arena) arena = arena_new();
    for (Event event; my_decoder_next(log->decoder, arena, &event, NULL) && event.kind != EVENT_NONE;) {
        if (event.kind == EVENT_CHANGE)
            g_string_append_len(log->delivered, event.change.new_row->data, event.change.new_row->size);
        if (event.kind == EVENT_COMMIT)
            g_assert_cmpuint(event.point.minor, ==, log->offset);
    }
}

static bool feed(Log *log, BinlogType type, const char *body, size_t size, GError **error) {
    bool has_place = type != BINLOG_ROTATE && type != BINLOG_FORMAT;
    log->offset += has_place ? BINLOG_HEADER_SIZE + size : 0;
    g_autoptr(GString) event = g_string_new(NULL);
    my_append_little(event, 1, 4);
    my_append_little(event, type, 1);
    my_append_little(event, 1, 4);
    my_append_little(event, BINLOG_HEADER_SIZE + size, 4);
    my_append_little(event, has_place ? log->offset : 0, 4);
    my_append_little(event, 0, 2);
    g_string_append_len(event, body, (gssize)size);
    bool fed = my_decoder_feed(log->decoder, event->str, event->len, error);
    drain(log);
    return fed;
}

#define FEED(log, type, body) g_assert_true(feed(log, type, body, sizeof(body) - 1, NULL))

/* Delivers from `checkpoint`, and is fed from `offset`. */
static Log log_start(uint64_t checkpoint, uint64_t offset) {
    Log log = {catalog_new(), .offset = offset, .delivered = g_string_new(NULL)};
    Column *column = columns_add(catalog_add_table(log.catalog, "d", "t")->columns, "n");
    column->native_type = g_strdup("tinyint");
    column->type.kind = TYPE_INTEGER;
    log.tables = my_tables_new(log.catalog, false);
    log.judge = my_judge_new(log.tables);
    MyPlace place = {0};
    my_place_set(&place, "log.1", checkpoint);
    log.decoder = my_decoder_new(log.tables, log.judge, &place);

    g_autoptr(GString) rotation = g_string_new(NULL);
    my_append_little(rotation, offset, 8);
    g_string_append(rotation, "log.1");
    const char format[64] = {[0] = 4, [56] = BINLOG_HEADER_SIZE};
    g_assert_true(feed(&log, BINLOG_ROTATE, rotation->str, rotation->len, NULL));
    g_assert_true(feed(&log, BINLOG_FORMAT, format, sizeof format, NULL));
    return log;
}

static void log_clear(Log *log) {
    my_decoder_free(log->decoder);
    my_judge_free(log->judge);
    my_tables_free(log->tables);
    catalog_free(log->catalog);
    g_string_free(log->delivered, TRUE);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Log, log_clear)

static void insert(Log *log, char number) {
    const char rows[] = {1, 0, 0, 0, 0, 0, ROWS_END_STATEMENT, 0, 1, 1, 0, number};
    FEED(log, BINLOG_MARIADB_GTID, "\1\0\0\0\0\0\0\0\0\0\0\0\0");
    FEED(log, BINLOG_TABLE_MAP, "\1\0\0\0\0\0\0\0\1d\0\1t\0\1\1\0\0");
    g_assert_true(feed(log, BINLOG_WRITE_V1, rows, sizeof rows, NULL));
    FEED(log, BINLOG_XID, "\0\0\0\0\0\0\0\0");
}

static void test_wrap(void) {
    const uint64_t start = FOUR_GIB - 50;
    g_auto(Log) log = log_start(start, start);
    insert(&log, 1);
    g_autofree char *checkpoint = my_place_print(my_decoder_place(log.decoder));
    insert(&log, 2);
    g_assert_cmpstr(log.delivered->str, ==, "12");

    /* No server can be asked for such an offset, so a stream resumes from earlier in the file. */
    g_auto(MyPlace) place = {0};
    g_assert_true(my_place_parse(&place, checkpoint, NULL));
    g_assert_cmpuint(place.point.minor, >, FOUR_GIB);
    g_auto(Log) resumed = log_start(place.point.minor, start);
    insert(&resumed, 1);
    insert(&resumed, 2);
    g_assert_cmpstr(resumed.delivered->str, ==, "2");
}

static void test_incident(void) {
    g_auto(Log) log = log_start(BINLOG_FIRST_OFFSET + 1, BINLOG_FIRST_OFFSET);
    FEED(&log, BINLOG_INCIDENT, "\1\0\0");
    insert(&log, 1);
    g_autoptr(GError) error = NULL;
    g_assert_false(feed(&log, BINLOG_INCIDENT, "\1\0\0", 3, &error));
    g_assert_true(error_is(error, ERROR_GAP));
}

int main(int count, char **arguments) {
    g_test_init(&count, &arguments, NULL);
    g_test_add_func("/mysql-decoder/hazard-a-file-above-4-gib-wraps-the-position", test_wrap);
    g_test_add_func("/mysql-decoder/an-incident-after-the-position-is-a-gap", test_incident);
    return g_test_run();
}
