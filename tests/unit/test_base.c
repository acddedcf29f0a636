#include "base/arena.h"
#include "base/cancel.h"
#include "base/compress.h"
#include "base/log.h"
#include "base/monitor.h"
#include "base/spill.h"

#include <sys/socket.h>
#include <unistd.h>

static void assert_next(Spill *spill, size_t expected_size, char fill) {
    const char *record;
    size_t size;
    g_assert_true(spill_next(spill, &record, &size, NULL));
    g_autofree char *expected = g_strnfill(expected_size, fill);
    g_assert_nonnull(record);
    g_assert_cmpmem(record, size, expected, expected_size);
}

static void append_filled(Spill *spill, size_t size, char fill) {
    g_autofree char *record = g_strnfill(size, fill);
    g_assert_true(spill_append(spill, record, size, NULL));
}

static void test_spill_keeps_order_across_memory_and_file(void) {
    g_autoptr(Spill) spill = spill_new(100);
    for (int i = 0; i < 300; i++)
        append_filled(spill, (size_t)(i * 7 % 150), (char)('a' + i % 26));
    for (int i = 0; i < 300; i++)
        assert_next(spill, (size_t)(i * 7 % 150), (char)('a' + i % 26));
    const char *record;
    g_assert_true(spill_next(spill, &record, &(size_t){0}, NULL));
    g_assert_null(record);
}

static void test_spill_truncates_into_its_file(void) {
    g_autoptr(Spill) spill = spill_new(16);
    append_filled(spill, 40, 'a');
    uint64_t mark = spill_size(spill);
    append_filled(spill, 40, 'b');
    spill_truncate(spill, mark);
    append_filled(spill, 30, 'c');
    assert_next(spill, 40, 'a');
    assert_next(spill, 30, 'c');
}

static void test_arena_keeps_what_it_gave(void) {
    g_autoptr(Arena) arena = arena_new();
    char *copies[200];
    for (int i = 0; i < 200; i++) {
        g_autofree char *text = g_strnfill((size_t)i * 97, 'x');
        copies[i] = arena_copy(arena, text, (size_t)i * 97 + 1);
    }
    for (int i = 0; i < 200; i++)
        g_assert_cmpuint(strlen(copies[i]), ==, (size_t)i * 97);
    arena_reset(arena);
    g_assert_cmpuint(arena_size(arena), ==, 0);
}

static void *fire(void *cancel) {
    cancel_fire(cancel);
    return NULL;
}

static void test_cancel_wakes_a_blocked_read_through_its_parent(void) {
    g_autoptr(Cancel) parent = cancel_new(NULL);
    g_autoptr(Cancel) child = cancel_new(parent);
    int sockets[2];
    g_assert_cmpint(socketpair(AF_UNIX, SOCK_STREAM, 0, sockets), ==, 0);
    int ticket = cancel_watch(child, sockets[0]);
    pthread_t thread = thread_start(fire, parent);
    char byte;
    g_assert_cmpint(read(sockets[0], &byte, 1), ==, 0);
    pthread_join(thread, NULL);
    g_assert_false(cancel_sleep(child, 60000, NULL));
    cancel_unwatch(child, ticket);
    close(sockets[0]);
    close(sockets[1]);
}

static void test_damaged_frame_is_refused(void) {
    g_autoptr(GBytes) frame = compress_bytes("some stored state", 17);
    size_t size = g_bytes_get_size(frame);
    char *bytes = g_memdup2(g_bytes_get_data(frame, NULL), size);
    bytes[size - 6] ^= 1;
    g_autoptr(GBytes) damaged = g_bytes_new_take(bytes, size);
    g_autoptr(GError) error = NULL;
    g_assert_null(decompress_bytes(damaged, &error));
    g_assert_true(error_is(error, ERROR_FAILED));
}

static void test_text_cannot_steer_a_terminal(void) {
    g_autofree char *safe = printable("é\033[2J\0\xff", 8);
    g_assert_cmpstr(safe, ==, "é\\x1b[2J\\x00\\xff");
}

int main(int count, char **words) {
    g_test_init(&count, &words, NULL);
    g_test_add_func("/spill/keeps-order", test_spill_keeps_order_across_memory_and_file);
    g_test_add_func("/spill/truncates", test_spill_truncates_into_its_file);
    g_test_add_func("/arena/keeps", test_arena_keeps_what_it_gave);
    g_test_add_func("/cancel/wakes-read", test_cancel_wakes_a_blocked_read_through_its_parent);
    g_test_add_func("/compress/damage", test_damaged_frame_is_refused);
    g_test_add_func("/log/printable", test_text_cannot_steer_a_terminal);
    return g_test_run();
}
