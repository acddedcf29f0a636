#include "connector/postgres/source/pgoutput.h"

#define EIGHT "\0\0\0\0\0\0\0\0"
#define MESSAGE(text) ((Value){"w" EIGHT EIGHT EIGHT text, sizeof("w" EIGHT EIGHT EIGHT text) - 1})
#define OF_RELATION_7 "\0\0\0\7"

#define KEY_MOVE MESSAGE("U" OF_RELATION_7 "K\0\2t\0\0\0\1anN\0\2t\0\0\0\1bu")
#define FULL_UPDATE MESSAGE("U" OF_RELATION_7 "O\0\2t\0\0\0\1at\0\0\0\3bigN\0\2nu")
#define RELATION MESSAGE("R" OF_RELATION_7 "s\0t\0f\0\1\1id\0" EIGHT)
#define COMMIT                             \
    MESSAGE("C\0" EIGHT "\0\0\0\1\0\0\0\2" \
            "\0\0\0\0\0\0\0\3")

/* A row of three, whose middle column is not logged. The key comes last in it, and first in the log. */
static bool take_rows(Value bytes, Arena *arena, Value **old_row, Value **new_row) {
    PgLoggedColumn columns[] = {{2, true}, {0, false}};
    PgMessage message;
    return pg_message_parse(bytes, &message) &&
           pg_message_take_rows(&message, &(PgLoggedColumns){3, 2, columns}, arena, old_row, new_row);
}

static void test_old_key_has_no_other_values(void) {
    g_autoptr(Arena) arena = arena_new();
    Value *old_row, *new_row;
    g_assert_true(take_rows(KEY_MOVE, arena, &old_row, &new_row));
    g_assert_true(value_equal(old_row[2], value_of("a")));
    g_assert_true(value_is_absent(old_row[0]));
    g_assert_true(value_equal(new_row[2], value_of("b")));
    g_assert_true(value_is_absent(new_row[0]));
    g_assert_true(value_is_absent(new_row[1]));
}

static void test_whole_old_row_supplies_unchanged_values(void) {
    g_autoptr(Arena) arena = arena_new();
    Value *old_row, *new_row;
    g_assert_true(take_rows(FULL_UPDATE, arena, &old_row, &new_row));
    g_assert_true(value_is_null(new_row[2]));
    g_assert_true(value_equal(new_row[0], value_of("big")));
}

static void test_commit_and_relation(void) {
    PgMessage message;
    g_assert_true(pg_message_parse(COMMIT, &message));
    g_assert_cmpuint(message.lsn, ==, UINT64_C(0x100000002));
    g_assert_cmpint(message.time, ==, 3);

    const char *name;
    bool in_identity;
    g_assert_true(pg_message_parse(RELATION, &message));
    g_assert_true(message.relation == 7 && message.count == 1 && message.full_identity);
    g_assert_true(pg_message_take_column(&message, &name, &in_identity));
    g_assert_cmpstr(name, ==, "id");
    g_assert_true(in_identity);
    g_assert_false(pg_message_take_column(&message, &name, &in_identity));
}

static void test_unknown_kind_is_refused(void) {
    PgMessage message;
    g_assert_false(pg_message_parse(MESSAGE("S\0\0\0\1\1"), &message));
    g_assert_false(pg_message_parse(MESSAGE("k"), &message));
}

/* Each copy has its exact size, so that the sanitizer sees any read past it. */
static bool parses_whole(const char *data, int64_t size) {
    g_autofree char *copy = g_memdup2(data, (size_t)size);
    g_autoptr(Arena) arena = arena_new();
    Value *old_row, *new_row;
    PgMessage message;
    const char *name;
    bool in_identity;
    if (!pg_message_parse((Value){copy, size}, &message))
        return false;
    if (message.kind == MESSAGE_RELATION)
        return pg_message_take_column(&message, &name, &in_identity);
    return message.kind == MESSAGE_COMMIT || take_rows((Value){copy, size}, arena, &old_row, &new_row);
}

static void test_damaged_messages_stay_in_bounds(void) {
    const Value messages[] = {KEY_MOVE, FULL_UPDATE, RELATION, COMMIT};
    for (const Value *message = messages; message < messages + G_N_ELEMENTS(messages); message++) {
        for (int64_t size = 0; size <= message->size; size++)
            g_assert_cmpint(parses_whole(message->data, size), ==, size == message->size);
        for (int64_t at = 0; at < message->size; at++) {
            g_autofree char *damaged = g_memdup2(message->data, (size_t)message->size);
            for (int byte = 0; byte < 256; byte++) {
                damaged[at] = (char)byte;
                parses_whole(damaged, message->size);
            }
        }
    }
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/pgoutput/old-key-has-no-other-values", test_old_key_has_no_other_values);
    g_test_add_func("/pgoutput/whole-old-row-supplies-unchanged-values",
                    test_whole_old_row_supplies_unchanged_values);
    g_test_add_func("/pgoutput/commit-and-relation", test_commit_and_relation);
    g_test_add_func("/pgoutput/unknown-kind-is-refused", test_unknown_kind_is_refused);
    g_test_add_func("/pgoutput/damaged-messages-stay-in-bounds", test_damaged_messages_stay_in_bounds);
    return g_test_run();
}
