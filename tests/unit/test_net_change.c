/* Random histories of a small table are folded and written to a stand-in target, which is an array that
 * enforces a unique column. It must end as the source did. */
#include "engine/apply/net_change.h"

enum { KEY, UNIQUE, LARGE, WIDTH };
enum { KEYS = 8, UNIQUE_VALUES = 12, CHANGES = 30, HISTORIES = 3000 };

typedef struct {
    bool present[KEYS];
    int values[KEYS][WIDTH];
} Contents;

typedef struct {
    Target base;
    Contents contents;
    bool enforces_unique;
} ArrayTarget;

static const char letters[] = "abcdefghijklmnopqrstuvwxyz";

static int number_of(Value value) {
    return value.data[0] - 'a';
}

static Value *row_of(Arena *arena, const int *numbers) {
    Value *row = arena_alloc(arena, WIDTH * sizeof *row);
    for (int i = 0; i < WIDTH; i++)
        row[i] = (Value){&letters[numbers[i]], 1};
    return row;
}

static bool is_taken(const Contents *contents, int key, int unique) {
    for (int other = 0; other < KEYS; other++)
        if (other != key && contents->present[other] && contents->values[other][UNIQUE] == unique)
            return true;
    return false;
}

static bool store(ArrayTarget *target, const Value *row, GError **error) {
    int key = number_of(row[KEY]);
    if (target->enforces_unique && is_taken(&target->contents, key, number_of(row[UNIQUE])))
        return fail(error, ERROR_CLASH, "duplicate");
    for (int i = 0; i < WIDTH; i++)
        if (!value_is_absent(row[i]))
            target->contents.values[key][i] = number_of(row[i]);
    return target->contents.present[key] = true;
}

static bool insert_rows(Target *base, G_GNUC_UNUSED const Table *table, Rows rows, GError **error) {
    ArrayTarget *target = (ArrayTarget *)base;
    for (size_t i = 0; i < rows.count; i++) {
        g_assert_false(target->contents.present[number_of(rows.rows[i][KEY])]);
        g_assert_false(value_is_absent(rows.rows[i][LARGE]));
        if (!store(target, rows.rows[i], error))
            return false;
    }
    return true;
}

static bool update_rows(Target *base, G_GNUC_UNUSED const Table *table, Rows rows,
                        G_GNUC_UNUSED bool must_exist, int64_t *found, GError **error) {
    ArrayTarget *target = (ArrayTarget *)base;
    for (size_t i = 0; i < rows.count; i++) {
        g_assert_cmpint(value_is_absent(rows.rows[i][LARGE]), ==, value_is_absent(rows.rows[0][LARGE]));
        bool present = target->contents.present[number_of(rows.rows[i][KEY])];
        *found += present;
        if (present && !store(target, rows.rows[i], error))
            return false;
    }
    return true;
}

static bool delete_rows(Target *base, G_GNUC_UNUSED const Table *table, Rows rows, int64_t *found,
                        G_GNUC_UNUSED GError **error) {
    for (size_t i = 0; i < rows.count; i++) {
        bool *present = &((ArrayTarget *)base)->contents.present[number_of(rows.rows[i][KEY])];
        *found += *present;
        *present = false;
    }
    return true;
}

static bool find_rows(Target *base, G_GNUC_UNUSED const Table *table, G_GNUC_UNUSED const GArray *columns,
                      Rows rows, RowSink sink, void *context, GError **error) {
    const Contents *contents = &((ArrayTarget *)base)->contents;
    g_autoptr(Arena) arena = arena_new();
    for (size_t i = 0; i < rows.count; i++) {
        int key = number_of(rows.rows[i][KEY]);
        if (contents->present[key] && !sink(context, row_of(arena, contents->values[key]), error))
            return false;
    }
    return true;
}

static const TargetFunctions array_functions = {.insert_rows = insert_rows,
                                                .update_rows = update_rows,
                                                .delete_rows = delete_rows,
                                                .find_rows = find_rows};

static const Table *add_table(Catalog *catalog) {
    Table *table = catalog_add_table(catalog, "s", "t");
    for (int i = 0; i < WIDTH; i++)
        columns_add(table->columns, &letters[i])->type.kind = TYPE_TEXT;
    g_array_append_vals(table->key, &(int){KEY}, 1);
    table_add_target(table, "s", "t");
    return table;
}

/* As a log that omits unchanged large values, and old rows but for a changed key. */
static Change random_change(GRand *random, Contents *source, const Table *table, Arena *arena) {
    int key = g_rand_int_range(random, 0, KEYS), other = g_rand_int_range(random, 0, KEYS);
    bool existed = source->present[key];
    Change change = {existed ? CHANGE_DELETE : CHANGE_INSERT, .table = table};
    source->present[key] = false;
    if (existed) {
        change.old_row = row_of(arena, source->values[key]);
        change.old_row[UNIQUE] = change.old_row[LARGE] = VALUE_ABSENT;
        if (g_rand_int_range(random, 0, 4) == 0)
            return change;
        change.kind = CHANGE_UPDATE;
    }
    int to = existed && !source->present[other] && g_rand_boolean(random) ? other : key;
    bool keeps_large = existed && g_rand_boolean(random);
    int *values = source->values[to];
    values[KEY] = to;
    values[LARGE] = keeps_large ? source->values[key][LARGE] : g_rand_int_range(random, 0, 26);
    do
        values[UNIQUE] = g_rand_int_range(random, 0, UNIQUE_VALUES);
    while (is_taken(source, to, values[UNIQUE]));
    source->present[to] = true;
    change.new_row = row_of(arena, values);
    if (keeps_large)
        change.new_row[LARGE] = VALUE_ABSENT;
    if (to == key)
        change.old_row = NULL;
    return change;
}

/* Over a copy, each key of the target is from a moment of its own. Returns whether the result could be
 * judged. */
static bool run_history(guint32 seed, bool over_copy) {
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    g_autoptr(Catalog) catalog = catalog_new();
    g_autoptr(Arena) arena = arena_new();
    const Table *table = add_table(catalog);
    Contents source = {0};
    for (int i = 0; i < KEYS; i++)
        random_change(random, &source, table, arena);
    ArrayTarget target = {{&array_functions}, source, !over_copy};
    Change changes[CHANGES];
    for (int i = 0; i < CHANGES; i++) {
        changes[i] = random_change(random, &source, table, arena);
        int key = g_rand_int_range(random, 0, KEYS);
        if (over_copy) {
            target.contents.present[key] = source.present[key];
            memcpy(target.contents.values[key], source.values[key], sizeof source.values[key]);
        }
    }
    bool doubtful = false;
    for (int done = 0; done < CHANGES;) {
        g_autoptr(Fold) fold = fold_new(table);
        for (int end = g_rand_int_range(random, done + 1, CHANGES + 1); done < end; done++)
            g_assert_true(fold_add(fold, &changes[done]));
        g_autoptr(GError) error = NULL;
        net_change_write(&target.base, fold, over_copy ? WRITE_OVER_COPY : WRITE_EXACTLY, &doubtful, &error);
        g_assert_no_error(error);
    }
    for (int key = 0; key < KEYS && !doubtful; key++) {
        g_assert_cmpint(target.contents.present[key], ==, source.present[key]);
        if (source.present[key])
            g_assert_cmpmem(target.contents.values[key], sizeof source.values[key], source.values[key],
                            sizeof source.values[key]);
    }
    return !doubtful;
}

static void test_histories(const void *over_copy) {
    int judged = 0;
    for (guint32 seed = 0; seed < HISTORIES; seed++)
        judged += run_history(seed, over_copy != NULL);
    g_assert_cmpint(judged, >=, over_copy ? HISTORIES / 10 : HISTORIES);
}

static void test_a_missed_row_is_an_error(void) {
    g_autoptr(Catalog) catalog = catalog_new();
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(Fold) fold = fold_new(add_table(catalog));
    g_autoptr(GError) error = NULL;
    fold_add(fold,
             &(Change){CHANGE_UPDATE, .table = fold->table, .new_row = row_of(arena, (int[]){3, 0, 0})});
    g_assert_false(net_change_write(&(&(ArrayTarget){{&array_functions}})->base, fold, WRITE_EXACTLY,
                                    &(bool){false}, &error));
    g_assert_nonnull(strstr(error->message, "missing on the target"));
}

int main(int count, char **words) {
    g_test_init(&count, &words, NULL);
    g_test_add_data_func("/net-change/live-table", NULL, test_histories);
    g_test_add_data_func("/net-change/over-a-copy", "", test_histories);
    g_test_add_func("/net-change/missed-row", test_a_missed_row_is_an_error);
    return g_test_run();
}
