#include "engine/compare/row_join.h"

typedef struct {
    int missing, extra, changed;
} Counts;

static bool count_difference(void *context, G_GNUC_UNUSED const Table *table, const Value *source_row,
                             const Value *target_row, G_GNUC_UNUSED GError **error) {
    Counts *counts = context;
    ++*(!target_row ? &counts->missing : !source_row ? &counts->extra : &counts->changed);
    return true;
}

static void add(RowJoin *join, Side side, uint64_t key, uint64_t version) {
    static const char padding[2000];
    uint64_t spread = key * 0x9e3779b97f4a7c15;
    g_autoptr(GString) scratch = g_string_new(NULL);
    g_assert_true(row_join_add(join, side, (RowDigest){{key, spread >> 20}, spread + version},
                               &(Value){padding, sizeof padding}, scratch, NULL));
}

static void test_more_rows_than_fit_in_memory(void) {
    g_autoptr(Catalog) catalog = catalog_new();
    Table *table = catalog_add_table(catalog, "s", "t");
    columns_add(table->columns, "c");
    g_autoptr(RowJoin) join = row_join_new(table);
    for (uint64_t key = 0; key < 5000; key++) {
        add(join, SIDE_SOURCE, key, 0);
        add(join, SIDE_TARGET, 5001 - key, 5001 - key == 77);
    }
    for (int copy = 0; copy < 7; copy++)
        add(join, copy < 5 ? SIDE_SOURCE : SIDE_TARGET, 9000, 0);
    Counts counts = {0};
    g_autoptr(GError) error = NULL;
    g_assert_true(row_join_finish(join, count_difference, &counts, &error));
    g_assert_cmpint(counts.missing, ==, 2 + 3);
    g_assert_cmpint(counts.extra, ==, 2);
    g_assert_cmpint(counts.changed, ==, 1);
}

int main(int count, char **words) {
    g_test_init(&count, &words, NULL);
    g_test_add_func("/row-join/on-disk", test_more_rows_than_fit_in_memory);
    return g_test_run();
}
