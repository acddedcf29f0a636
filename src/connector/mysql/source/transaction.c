#include "connector/mysql/source/transaction.h"

#include "base/spill.h"

enum { MEMORY_BYTES = 4 << 20 };

/* In the spill, each of these is followed by a record with its event's body. */
typedef struct {
    const Table *table;
    MyRowsHeader header;
} Entry;

struct MyTransaction {
    Spill *spill;
    GHashTable *savepoints; /* name -> uint64_t: the spill's size */
    GHashTable *ddl;        /* Table -> text */
    GPtrArray *ddl_order;   /* Table */
    guint ddl_given;
    MyRows *rows;
};

MyTransaction *my_transaction_new(void) {
    MyTransaction *transaction = g_new0(MyTransaction, 1);
    transaction->spill = spill_new(MEMORY_BYTES);
    transaction->savepoints = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    transaction->ddl = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    transaction->ddl_order = g_ptr_array_new();
    transaction->rows = my_rows_new();
    return transaction;
}

void my_transaction_free(MyTransaction *transaction) {
    spill_free(transaction->spill);
    g_hash_table_unref(transaction->savepoints);
    g_hash_table_unref(transaction->ddl);
    g_ptr_array_unref(transaction->ddl_order);
    my_rows_free(transaction->rows);
    g_free(transaction);
}

void my_transaction_clear(MyTransaction *transaction) {
    if (spill_size(transaction->spill) > MEMORY_BYTES) {
        /* Gives back the disk, and the room that its largest row took. */
        spill_free(transaction->spill);
        my_rows_free(transaction->rows);
        transaction->spill = spill_new(MEMORY_BYTES);
        transaction->rows = my_rows_new();
    }
    spill_truncate(transaction->spill, 0);
    if (g_hash_table_size(transaction->savepoints))
        g_hash_table_remove_all(transaction->savepoints);
    if (transaction->ddl_order->len) {
        g_hash_table_remove_all(transaction->ddl);
        g_ptr_array_set_size(transaction->ddl_order, 0);
        transaction->ddl_given = 0;
    }
}

bool my_transaction_is_empty(const MyTransaction *transaction) {
    return spill_size(transaction->spill) == 0 && transaction->ddl_order->len == 0;
}

bool my_transaction_add(MyTransaction *transaction, const Table *table, MyRowsHeader header, Cursor body,
                        GError **error) {
    Entry entry = {table, header};
    return spill_append(transaction->spill, &entry, sizeof entry, error) &&
           spill_append(transaction->spill, body.at, cursor_left(&body), error);
}

void my_transaction_add_ddl(MyTransaction *transaction, const Table *table, const char *text) {
    if (g_hash_table_contains(transaction->ddl, table))
        return;
    g_hash_table_insert(transaction->ddl, (void *)table, g_strdup(text));
    g_ptr_array_add(transaction->ddl_order, (void *)table);
}

/* The server compares these names without case or accents. */
static char *savepoint_key(const char *name) {
    g_autofree char *valid = g_utf8_make_valid(name, -1);
    g_autofree char *folded = g_utf8_casefold(valid, -1);
    GString *key = g_string_new(NULL);
    for (const char *at = folded; *at; at = g_utf8_next_char(at)) {
        gunichar base;
        g_unichar_fully_decompose(g_utf8_get_char(at), FALSE, &base, 1);
        g_string_append_unichar(key, base);
    }
    return g_string_free(key, FALSE);
}

void my_transaction_save(MyTransaction *transaction, const char *savepoint) {
    uint64_t mark = spill_size(transaction->spill);
    g_hash_table_insert(transaction->savepoints, savepoint_key(savepoint), g_memdup2(&mark, sizeof mark));
}

bool my_transaction_roll_back(MyTransaction *transaction, const char *savepoint) {
    g_autofree char *key = savepoint ? savepoint_key(savepoint) : NULL;
    const uint64_t start = 0, *mark = key ? g_hash_table_lookup(transaction->savepoints, key) : &start;
    if (!mark || *mark > spill_size(transaction->spill))
        return false;
    uint64_t size = *mark;
    spill_truncate(transaction->spill, size);
    GHashTableIter each;
    g_hash_table_iter_init(&each, transaction->savepoints);
    for (void *later; g_hash_table_iter_next(&each, NULL, &later);)
        if (*(uint64_t *)later > size)
            g_hash_table_iter_remove(&each);
    return true;
}

bool my_transaction_next(MyTransaction *transaction, Arena *arena, Event *event, GError **error) {
    if (transaction->ddl_given < transaction->ddl_order->len) {
        const Table *table = transaction->ddl_order->pdata[transaction->ddl_given++];
        *event =
            (Event){EVENT_DDL, .change.table = table, .text = g_hash_table_lookup(transaction->ddl, table)};
        return true;
    }
    while (my_rows_next(transaction->rows, arena, event, error)) {
        if (event->kind != EVENT_NONE)
            return true;
        const char *record;
        size_t size;
        if (!spill_next(transaction->spill, &record, &size, error))
            return false;
        if (!record)
            return true;
        Entry entry;
        memcpy(&entry, record, sizeof entry);
        if (!spill_next(transaction->spill, &record, &size, error))
            return false;
        if (entry.header.kind == CHANGE_TRUNCATE) {
            *event = (Event){EVENT_CHANGE, .change = {.kind = CHANGE_TRUNCATE, .table = entry.table}};
            return true;
        }
        if (!my_rows_start(transaction->rows, entry.header, cursor_on(record, size), error))
            return false;
    }
    return false;
}
