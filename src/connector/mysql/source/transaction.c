#include "connector/mysql/source/transaction.h"

#include "base/spill.h"

enum { MEMORY_BYTES = 4 << 20 };

/* In the spill, each of these is followed by a record with its event's body. */
typedef struct {
    const Table *table;
    MyRowsHeader header;
} Entry;

typedef struct {
    EventKind kind;
    const Table *table;
    char *text;
} Note;

struct MyTransaction {
    Spill *spill;
    GHashTable *savepoints; /* name -> uint64_t: the spill's size */
    GPtrArray *notes;       /* Note */
    GHashTable *noted;      /* Table -> its latest Note */
    guint notes_given;
    MyRows *rows;
};

static void note_free(Note *note) {
    g_free(note->text);
    g_free(note);
}

MyTransaction *my_transaction_new(void) {
    MyTransaction *transaction = g_new0(MyTransaction, 1);
    transaction->spill = spill_new(MEMORY_BYTES);
    transaction->savepoints = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    transaction->notes = list_new(note_free);
    transaction->noted = g_hash_table_new(NULL, NULL);
    transaction->rows = my_rows_new();
    return transaction;
}

void my_transaction_free(MyTransaction *transaction) {
    spill_free(transaction->spill);
    g_hash_table_unref(transaction->savepoints);
    g_hash_table_unref(transaction->noted);
    g_ptr_array_unref(transaction->notes);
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
    if (transaction->notes->len) {
        g_hash_table_remove_all(transaction->noted);
        g_ptr_array_set_size(transaction->notes, 0);
        transaction->notes_given = 0;
    }
}

bool my_transaction_is_empty(const MyTransaction *transaction) {
    return spill_size(transaction->spill) == 0 && transaction->notes->len == 0;
}

bool my_transaction_add(MyTransaction *transaction, const Table *table, MyRowsHeader header, Cursor body,
                        GError **error) {
    Entry entry = {table, header};
    return spill_append(transaction->spill, &entry, sizeof entry, error) &&
           spill_append(transaction->spill, body.at, cursor_left(&body), error);
}

/* A loss may be due where DDL is not, so it is noted also after that. */
void my_transaction_note(MyTransaction *transaction, EventKind kind, const Table *table, const char *text) {
    const Note *earlier = g_hash_table_lookup(transaction->noted, table);
    if (earlier && (earlier->kind == kind || earlier->kind == EVENT_LOSS))
        return;
    Note *note = g_memdup2(&(Note){kind, table, g_strdup(text)}, sizeof *note);
    g_hash_table_insert(transaction->noted, (void *)table, note);
    g_ptr_array_add(transaction->notes, note);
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

static void lose_children(MyTransaction *transaction, MyTables *tables, const Table *parent) {
    g_autoptr(GPtrArray) children = my_tables_take_children(tables, parent);
    for (guint i = 0; children && i < children->len; i++)
        my_transaction_note(transaction, EVENT_LOSS, children->pdata[i],
                            "a foreign key may have cascaded to it from changes that were passed over");
}

static bool give_note(MyTransaction *transaction, MyTables *tables, Event *event) {
    while (transaction->notes_given < transaction->notes->len) {
        const Note *note = transaction->notes->pdata[transaction->notes_given++];
        if (note->kind == EVENT_LOSS && my_tables_fate(tables, note->table) != FATE_COPIED)
            lose_children(transaction, tables, note->table);
        if (my_tables_report(tables, note->kind, note->table)) {
            *event = (Event){note->kind, .change.table = note->table, .text = note->text};
            return true;
        }
    }
    return false;
}

/* Sets *entry's table to NULL after the last. */
static bool read_entry(MyTransaction *transaction, Entry *entry, Cursor *body, GError **error) {
    const char *record;
    size_t size;
    entry->table = NULL;
    if (!spill_next(transaction->spill, &record, &size, error))
        return false;
    if (!record)
        return true;
    memcpy(entry, record, sizeof *entry);
    if (!spill_next(transaction->spill, &record, &size, error))
        return false;
    *body = cursor_on(record, size);
    return true;
}

bool my_transaction_next(MyTransaction *transaction, MyTables *tables, Arena *arena, Event *event,
                         GError **error) {
    while (!give_note(transaction, tables, event)) {
        if (!my_rows_next(transaction->rows, arena, event, error))
            return false;
        if (event->kind == EVENT_CHANGE)
            return true;
        if (event->kind == EVENT_LOSS) {
            my_rows_stop(transaction->rows);
            my_transaction_note(transaction, EVENT_LOSS, event->change.table, event->text);
            continue;
        }
        Entry entry;
        Cursor body;
        if (!read_entry(transaction, &entry, &body, error))
            return false;
        if (!entry.table)
            return true;
        MyFate fate = my_tables_fate(tables, entry.table);
        if (fate == FATE_DROPPED && entry.header.cascades && entry.header.kind != CHANGE_INSERT)
            lose_children(transaction, tables, entry.table);
        if (fate != FATE_DELIVERED)
            continue;
        if (entry.header.kind == CHANGE_TRUNCATE) {
            *event = (Event){EVENT_CHANGE, .change = {.kind = CHANGE_TRUNCATE, .table = entry.table}};
            return true;
        }
        if (!my_rows_start(transaction->rows, entry.header, body, error))
            return false;
    }
    return true;
}
