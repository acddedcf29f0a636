/* The input is a byte of Flag, and then the events of a log file, for the tables of tables.sql. */
#include "connector/mysql/source/decoder.h"
#include "connector/mysql/source/lineage.h"
#include "harness.h"

/* A skim reads only the statements, and follows the tables through them. */
typedef enum { MARIADB = 1, SKIM = 2, NAMES_IGNORE_CASE = 4 } Flag;

/* seeds.py saves each server's SHOW CREATE TABLE beside the corpus. */
static Catalog *read_catalog(const char *flavor) {
    g_autofree char *program = g_file_read_link("/proc/self/exe", NULL);
    g_autofree char *folder = g_path_get_dirname(program);
    g_autofree char *path = g_strdup_printf("%s/corpus/%s.tables", folder, flavor);
    g_autofree char *contents = NULL;
    size_t size = 0;
    g_file_get_contents(path, &contents, &size, NULL);
    Catalog *catalog = catalog_new();
    catalog->flavor = g_strdup(flavor);
    catalog->default_schema = g_strdup("app");
    catalog_add_object(catalog, "view", "app", "seen");
    for (Value rest = {contents, (int64_t)size}; rest.size > 0;) {
        g_autofree char *name = fuzz_take_part(&rest, &size), *text = fuzz_take_part(&rest, &size);
        g_assert_true(fuzz_add_mysql_table(catalog, name, (Value){text, (int64_t)size},
                                           g_str_equal(flavor, "mariadb")));
    }
    return catalog;
}

static bool takes_table(G_GNUC_UNUSED const void *context, G_GNUC_UNUSED const char *schema,
                        const char *table) {
    return *table != '_';
}

static bool names_schema(G_GNUC_UNUSED const void *context, const char *schema) {
    return g_str_equal(schema, "other");
}

static void witness_deed(void *lineage, LogPoint point, MyDeed *deed) {
    my_lineage_apply(lineage, point, deed);
    my_deed_free(deed);
}

static void touch_event(const Event *event) {
    const Change *change = &event->change;
    if (event->kind == EVENT_DDL || event->kind == EVENT_LOSS)
        g_assert_true(g_utf8_validate(event->text, -1, NULL));
    for (guint i = 0; event->kind == EVENT_CHANGE && i < change->table->columns->len; i++) {
        fuzz_touch(change->old_row ? change->old_row[i] : VALUE_NULL);
        fuzz_touch(change->new_row ? change->new_row[i] : VALUE_NULL);
    }
}

/* An event's header repeats its size, which would make most mutations fail at once. */
static bool feed(MyDecoder *decoder, Arena *arena, char *bytes, size_t size) {
    enum { SIZE_OFFSET = 9 };
    uint32_t little = GUINT32_TO_LE((uint32_t)size);
    if (size >= SIZE_OFFSET + sizeof little)
        memcpy(bytes + SIZE_OFFSET, &little, sizeof little);
    g_autoptr(GError) error = NULL;
    Event event = {EVENT_NONE};
    bool ok = my_decoder_feed(decoder, bytes, size, &error);
    while (ok && (ok = my_decoder_next(decoder, arena, &event, &error)) && event.kind != EVENT_NONE)
        touch_event(&event);
    g_assert_true(ok == !error);
    return ok && !my_decoder_needs_history(decoder);
}

static void decode(MyTables *tables, MyJudge *judge, Value input) {
    MyPlace place = {.gtids = my_gtids_parse("")};
    my_place_set(&place, "log.1", BINLOG_FIRST_OFFSET);
    MyDecoder *decoder = my_decoder_new(tables, judge, &place);
    g_autoptr(Arena) arena = arena_new();
    for (bool goes_on = true; goes_on;) {
        size_t size;
        g_autofree char *event = fuzz_take_part(&input, &size);
        goes_on = event && feed(decoder, arena, event, size);
    }
    my_decoder_free(decoder);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static Catalog *catalogs[2];
    Value input = {(const char *)data, (int64_t)size};
    unsigned flags = fuzz_take_byte(&input);
    Catalog **catalog = &catalogs[flags & MARIADB];
    if (!*catalog)
        *catalog = read_catalog(flags & MARIADB ? "mariadb" : "mysql");

    g_autoptr(MyTables) tables = my_tables_new(*catalog, flags & NAMES_IGNORE_CASE);
    g_autoptr(MyLineage) lineage = flags & SKIM ? my_lineage_new(*catalog, tables) : NULL;
    MyWitness witness = {witness_deed, lineage};
    MyJudge *judge = my_judge_new(tables);
    my_judge_set_filter(judge, (TableFilter){takes_table, NULL, names_schema});
    my_judge_set_witness(judge, lineage ? &witness : NULL);
    decode(tables, judge, input);
    my_judge_free(judge);
    return 0;
}
