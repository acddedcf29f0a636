/* The linker sends calls of a function X to __wrap_X, as CMakeLists.txt asks. */
#include "harness.h"

#include "connector/mysql/schema/reading.h"

void __asan_poison_memory_region(const volatile void *start, size_t size);
void __asan_unpoison_memory_region(const volatile void *start, size_t size);
void *__real_arena_alloc(Arena *arena, size_t size);
void *__wrap_arena_alloc(Arena *arena, size_t size);
void *__wrap_arena_copy(Arena *arena, const void *data, size_t size);
const char *__wrap_collations_default(const Collations *collations, const char *charset);

/* AddressSanitizer sees only an arena's blocks, so each thing in them gets a forbidden margin. */
void *__wrap_arena_alloc(Arena *arena, size_t size) {
    enum { MARGIN = 16 };
    char *memory = __real_arena_alloc(arena, size + MARGIN);
    __asan_poison_memory_region(memory, size + MARGIN);
    __asan_unpoison_memory_region(memory, size);
    return memory;
}

void *__wrap_arena_copy(Arena *arena, const void *data, size_t size) {
    void *copy = __wrap_arena_alloc(arena, size);
    return size ? memcpy(copy, data, size) : copy;
}

/* There is no server to ask. */
const char *__wrap_collations_default(G_GNUC_UNUSED const Collations *collations, const char *charset) {
    return g_str_equal(charset, "utf8mb4")  ? "utf8mb4_general_ci"
           : g_str_equal(charset, "binary") ? "binary"
                                            : NULL;
}

int LLVMFuzzerInitialize(G_GNUC_UNUSED int *count, G_GNUC_UNUSED char ***arguments) {
    g_log_set_always_fatal(G_LOG_LEVEL_CRITICAL | G_LOG_LEVEL_WARNING);
    return 0;
}

unsigned fuzz_take_byte(Value *input) {
    if (input->size == 0)
        return 0;
    input->size--;
    return (unsigned char)*input->data++;
}

char *fuzz_take_part(Value *input, size_t *size) {
    size_t wanted = fuzz_take_byte(input);
    wanted |= fuzz_take_byte(input) << 8;
    *size = MIN(wanted, (size_t)input->size);
    char *part = g_memdup2(input->data, *size);
    *input = (Value){input->data + *size, input->size - (int64_t)*size};
    return part;
}

void fuzz_touch(Value value) {
    g_assert_cmpint(value.size, >=, SIZE_ABSENT);
    g_free(g_memdup2(value.data, (size_t)MAX(value.size, 0)));
}

bool fuzz_add_mysql_table(Catalog *catalog, const char *name, Value text, bool is_mariadb) {
    MyConnection server = {.flavor = is_mariadb ? "mariadb" : "mysql",
                           .is_mariadb = is_mariadb,
                           .version = is_mariadb ? 101100 : 80400};
    Reading reading = {.connection = &server, .catalog = catalog};
    g_autoptr(GError) error = NULL;
    bool ok = parse_create_table(&reading, catalog_add_table(catalog, "app", name), text.data,
                                 (size_t)text.size, &error);
    g_assert_true(ok == !error);
    return ok;
}
