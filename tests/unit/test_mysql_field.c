#include "connector/mysql/key_range.h"
#include "connector/mysql/midpoint.h"

typedef struct {
    Catalog *catalog;
    Table *table;
} Fixture;

static MyField add_field(Fixture *fixture, const char *native_type, Type type) {
    Column *column = columns_add(fixture->table->columns, "c");
    type.labels = column->type.labels;
    column->type = type;
    column->native_type = g_strdup(native_type);
    return my_field_of(fixture->table, fixture->table->columns->len - 1, false);
}

static void set_up(Fixture *fixture, const void *data G_GNUC_UNUSED) {
    fixture->catalog = catalog_new();
    fixture->table = catalog_add_table(fixture->catalog, "db", "t");
}

static void tear_down(Fixture *fixture, const void *data G_GNUC_UNUSED) {
    catalog_free(fixture->catalog);
}

static void test_encodings(Fixture *fixture, const void *data G_GNUC_UNUSED) {
    static const struct {
        const char *native_type;
        Type type;
        const char *value, *constant, *loaded;
    } cases[] = {
        {"int", {TYPE_INTEGER}, "-12", "-12", "-12"},
        {"int", {TYPE_INTEGER}, NULL, "NULL", "\\N"},
        {"int", {TYPE_TEXT}, "1 OR 1", "'1 OR 1'", "1 OR 1"},
        {"int", {TYPE_TEXT}, "1e+", "'1e+'", "1e+"},
        {"int", {TYPE_TEXT}, "", "''", ""},
        {"longtext", {TYPE_INTEGER}, "12", "'12'", "12"},
        {"double", {TYPE_FLOAT, 64}, "-0", "-0e0", "-0"},
        {"double", {TYPE_FLOAT, 64}, "1e+300", "1e+300", "1e+300"},
        {"float", {TYPE_FLOAT, 32}, "3.4028235e38", "3.4028234663852886e+38", "3.4028234663852886e+38"},
        {"float(10,2)", {TYPE_FLOAT, 32}, "1e+08", "99999999.989999995e0", "99999999.989999995"},
        {"bit(6)", {TYPE_BITS}, "110000", "48", "48"},
        {"year(4)", {TYPE_INTEGER}, "0", "0000", "0000"},
        {"year(2)", {TYPE_INTEGER}, "0", "'0000'", "0000"},
        {"varchar(9)", {TYPE_TEXT}, "\\N'\t\n", "'\\\\N''\t\n'", "\\\\N'\\t\\n"},
        {"blob", {TYPE_BYTES}, "\xff", "_binary'\xff'", "\xff"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        MyField field = add_field(fixture, cases[i].native_type, cases[i].type);
        g_autoptr(GString) constant = g_string_new(NULL);
        g_autoptr(GString) loaded = g_string_new(NULL);
        my_append_constant(constant, &field, value_of(cases[i].value));
        my_append_loaded(loaded, &field, value_of(cases[i].value));
        g_assert_cmpstr(constant->str, ==, cases[i].constant);
        g_assert_cmpmem(loaded->str, loaded->len, cases[i].loaded, strlen(cases[i].loaded));
    }
}

static void test_every_byte_at_every_place(Fixture *fixture, const void *data G_GNUC_UNUSED) {
    MyField field = add_field(fixture, "blob", (Type){TYPE_BYTES});
    for (int byte = 0; byte < 256; byte++) {
        for (int place = 0; place < 19; place++) {
            char bytes[19];
            memset(bytes, 'x', sizeof bytes);
            bytes[place] = (char)byte;
            g_autoptr(GString) loaded = g_string_new(NULL);
            g_autoptr(GString) expected = g_string_new_len(bytes, sizeof bytes);
            my_append_loaded(loaded, &field, (Value){bytes, sizeof bytes});
            if (byte == '\\' || byte == '\t' || byte == '\n') {
                expected->str[place] = byte == '\t' ? 't' : byte == '\n' ? 'n' : '\\';
                g_string_insert_c(expected, place, '\\');
            }
            g_assert_cmpmem(loaded->str, loaded->len, expected->str, expected->len);
        }
    }
}

static void test_silent_losses(Fixture *fixture, const void *data G_GNUC_UNUSED) {
    static const struct {
        const char *native_type;
        Type type;
        const char *kept, *lost;
    } cases[] = {
        {"datetime(3)", {TYPE_TIMESTAMP}, "2020-01-01 00:00:00.123000", "2020-01-01 00:00:00.123400"},
        {"time", {TYPE_TIME}, "01:02:03", "01:02:03.5"},
        {"bigint", {TYPE_DECIMAL}, "2.00", "9007199254740993.5"},
        {"float", {TYPE_FLOAT, 64}, "0.5", "0.1"},
        {"double", {TYPE_DECIMAL}, "0.00100", "0.12345678901234567"},
        {"char(5)", {TYPE_TEXT}, " a", "a "},
        {"binary(2)", {TYPE_BYTES}, "ab", "a"},
        {"binary(2)", {TYPE_BYTES}, "ab", ""},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        MyField field = add_field(fixture, cases[i].native_type, cases[i].type);
        g_assert_null(my_field_loses(&field, value_of(cases[i].kept)));
        g_assert_nonnull(my_field_loses(&field, value_of(cases[i].lost)));
    }
}

static void test_midpoints(Fixture *fixture, const void *data G_GNUC_UNUSED) {
    static const char *const cases[][4] = {
        {"bigint", "-10", "21", "6"},
        {"decimal(5,2)", "1.00", "2.00", "1.50"},
        {"date", "2020-01-01", "2020-01-04", "2020-01-02 12:00:00.000000"},
        {"time", "-03:00:00", "01:00:00", "-01:00:00.000000"},
        {"varchar(9)", "éax", "éex", "éc"},
        {"varbinary(9)", "k\x10", "k\x30", "k\x20"},
    };
    g_autoptr(Arena) arena = arena_new();
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        MyField field = add_field(fixture, cases[i][0], (Type){0});
        g_autoptr(GArray) guesses = my_midpoints(arena, &field, value_of(cases[i][1]), value_of(cases[i][2]));
        Value first = g_array_index(guesses, Value, 0);
        g_assert_cmpmem(first.data, first.size, cases[i][3], strlen(cases[i][3]));
    }
}

static void test_chunks(Fixture *fixture, const void *data G_GNUC_UNUSED) {
    MyKeyPart both[] = {{add_field(fixture, "enum('a','b')", (Type){0}), .choices = 3},
                        {add_field(fixture, "int", (Type){0}), .descending = true}};
    both[0].field.storage = FIELD_INTEGER;
    g_autoptr(GArray) parts = g_array_new(FALSE, FALSE, sizeof(MyKeyPart));
    g_array_append_vals(parts, both, 2);
    g_autofree char *chunk =
        my_chunk_format((MyBound){(Value[]){value_of("0"), value_of("7")}, 2}, (MyBound){0});
    g_autoptr(GString) sql = g_string_new(NULL);
    g_assert_true(my_append_chunk(sql, parts, chunk, NULL));
    g_assert_cmpstr(sql->str, ==, " WHERE TRUE AND (`c` IN (1,2) OR `c`=0 AND (`c`<=7))");
    g_assert_false(my_append_chunk(sql, parts, ".31.32.33/", NULL));
    g_assert_false(my_append_chunk(sql, parts, "/ OR 1", NULL));
}

int main(int count, char **arguments) {
    g_test_init(&count, &arguments, NULL);
    g_test_add("/mysql/field/encodings", Fixture, NULL, set_up, test_encodings, tear_down);
    g_test_add("/mysql/field/every_byte", Fixture, NULL, set_up, test_every_byte_at_every_place, tear_down);
    g_test_add("/mysql/field/silent_losses", Fixture, NULL, set_up, test_silent_losses, tear_down);
    g_test_add("/mysql/split/midpoints", Fixture, NULL, set_up, test_midpoints, tear_down);
    g_test_add("/mysql/split/chunks", Fixture, NULL, set_up, test_chunks, tear_down);
    return g_test_run();
}
