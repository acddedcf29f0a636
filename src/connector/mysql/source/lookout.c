/* A read locks its table against DDL, and in a snapshot it does so to the end. DDL that waits for that lock
 * makes every later statement on the table wait too. So while a lock has been held for a while, a thread
 * looks for such DDL in the process list. */
#include "connector/mysql/source/lookout.h"

#include "base/log.h"
#include "base/monitor.h"
#include "connector/mysql/reader.h"
#include "connector/mysql/source/statement.h"
#include "connector/mysql/source/waiting_statements.sql.h"

static const double LOOK_SECONDS = 0.5;

typedef struct {
    Access access;
    pthread_t thread;
    Monitor monitor;
    GPtrArray *readers; /* Watched: those that are open */
} Lookout;

typedef struct {
    Reader base;
    Reader *inner;
    Lookout *lookout;
    int64_t session;
    bool in_snapshot;

    /* Guarded by the lookout's monitor */
    GHashTable *locked; /* The lock_key of each table that it holds, and of its database */
    gint64 locked_at;
} Watched;

static char *lock_key(const char *schema, const char *table) {
    g_autofree char *joined = g_strconcat(schema, ".", table, NULL);
    return g_ascii_strdown(joined, -1);
}

/* The keys of all that a statement names, if it is one that a read holds up. */
static GPtrArray *keys_wanted(const char *database, const char *text) {
    GPtrArray *keys = list_new(g_free);
    Lexer lexer = lexer_start((Syntax){DIALECT_MYSQL, .ansi_quotes = true, .mariadb = true}, text, -1);
    bool drops_database = lexer_at(&lexer, "DROP DATABASE") || lexer_at(&lexer, "DROP SCHEMA");
    bool is_lock = lexer_at(&lexer, "LOCK"), writes = false;
    if (!is_lock && !lexer_at_any(&lexer, "ALTER CREATE DROP RENAME TRUNCATE OPTIMIZE REPAIR"))
        return keys;
    while (!my_at_end(&lexer)) {
        g_autofree char *schema = NULL, *name = NULL;
        const char *start = lexer.token.start;
        writes |= lexer_at(&lexer, "WRITE");
        if (lexer_accept_qualified(&lexer, &schema, &name))
            g_ptr_array_add(keys,
                            drops_database ? lock_key(name, "") : lock_key(schema ? schema : database, name));
        else if (lexer.token.start == start)
            lexer_next(&lexer);
    }
    if (is_lock && !writes)
        g_ptr_array_set_size(keys, 0);
    return keys;
}

static bool has_held_long(const Watched *reader) {
    return g_hash_table_size(reader->locked) && seconds_since(reader->locked_at) >= LOOK_SECONDS;
}

/* Returns the session of a reader that holds the lock, or 0. */
static int64_t take_holder(Lookout *lookout, const char *key) {
    HOLD(&lookout->monitor);
    EACH (Watched, reader, lookout->readers) {
        if (has_held_long(reader) && g_hash_table_contains(reader->locked, key)) {
            g_hash_table_remove_all(reader->locked);
            return reader->session;
        }
    }
    return 0;
}

static bool look(Lookout *lookout, MyConnection *connection) {
    g_autoptr(MyResult) waiting = my_query(connection, NULL, waiting_statements_sql);
    for (MYSQL_ROW row; waiting && (row = mysql_fetch_row(waiting));) {
        g_autoptr(GPtrArray) keys = keys_wanted(row[0], row[1]);
        EACH (char, key, keys) {
            for (int64_t session; (session = take_holder(lookout, key));) {
                g_autofree char *shown = printable(key, -1);
                log_info("a reader of %s gives way to the application's DDL", shown);
                my_run(connection, NULL, "KILL %D", session);
            }
        }
    }
    return waiting != NULL;
}

/* False once the last reader has closed. */
static bool await_long_lock(Lookout *lookout) {
    HOLD(&lookout->monitor);
    while (lookout->readers->len) {
        if (monitor_wait_until(&lookout->monitor, deadline_after(LOOK_SECONDS)))
            continue;
        EACH (Watched, reader, lookout->readers)
            if (has_held_long(reader))
                return true;
    }
    return false;
}

static void *keep_lookout(void *argument) {
    Lookout *lookout = argument;
    g_autoptr(MyConnection) connection = NULL;
    while (await_long_lock(lookout)) {
        if (!connection)
            connection = my_connect(&lookout->access, NULL);
        if (connection && !look(lookout, connection))
            g_clear_pointer(&connection, my_close);
    }
    return NULL;
}

static void note_lock(Watched *reader, const Table *table) {
    HOLD(&reader->lookout->monitor);
    if (!g_hash_table_size(reader->locked))
        reader->locked_at = g_get_monotonic_time();
    g_hash_table_add(reader->locked, lock_key(table->schema, table->name));
    g_hash_table_add(reader->locked, lock_key(table->schema, ""));
}

static void note_statement_end(Watched *reader) {
    HOLD(&reader->lookout->monitor);
    if (!reader->in_snapshot)
        g_hash_table_remove_all(reader->locked);
}

static GPtrArray *split_table(Reader *base, const Table *table, int64_t rows, GError **error) {
    Watched *reader = (Watched *)base;
    note_lock(reader, table);
    GPtrArray *chunks = reader->inner->functions->split(reader->inner, table, rows, error);
    note_statement_end(reader);
    return chunks;
}

static bool read_chunk(Reader *base, const ReadRequest *request, RowSink sink, void *context, int64_t *count,
                       GError **error) {
    Watched *reader = (Watched *)base;
    note_lock(reader, request->table);
    bool done = reader->inner->functions->read(reader->inner, request, sink, context, count, error);
    note_statement_end(reader);
    return done;
}

/* Returns whether it was the last. */
static bool leave(Watched *reader) {
    Lookout *lookout = reader->lookout;
    HOLD(&lookout->monitor);
    g_ptr_array_remove(lookout->readers, reader);
    monitor_wake(&lookout->monitor);
    return lookout->readers->len == 0;
}

static void close_reader(Reader *base) {
    Watched *reader = (Watched *)base;
    Lookout *lookout = reader->lookout;
    reader_close(reader->inner);
    if (leave(reader)) {
        cancel_fire(lookout->access.cancel);
        pthread_join(lookout->thread, NULL);
        cancel_free(lookout->access.cancel);
        monitor_clear(&lookout->monitor);
        g_ptr_array_unref(lookout->readers);
        g_free(lookout);
    }
    g_hash_table_unref(reader->locked);
    g_free(reader);
}

GPtrArray *my_watched_readers(GPtrArray *connections, bool in_snapshot) {
    static const ReaderFunctions functions = {
        .split = split_table, .read = read_chunk, .close = close_reader};
    Lookout *lookout = g_new0(Lookout, 1);
    lookout->access = ((MyConnection *)connections->pdata[0])->access;
    lookout->access.cancel = cancel_new(lookout->access.cancel);
    lookout->readers = g_ptr_array_new();
    monitor_init(&lookout->monitor);
    GPtrArray *readers = list_new(reader_close);
    while (connections->len) {
        MyConnection *connection = g_ptr_array_steal_index(connections, 0);
        Watched *reader = g_new(Watched, 1);
        *reader = (Watched){{&functions}, my_reader_new(connection, in_snapshot),
                            lookout,      (int64_t)mysql_thread_id(connection->handle),
                            in_snapshot,  g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
        g_ptr_array_add(readers, reader);
        g_ptr_array_add(lookout->readers, reader);
    }
    lookout->thread = thread_start(keep_lookout, lookout);
    return readers;
}
