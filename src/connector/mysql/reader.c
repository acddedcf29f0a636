#include "connector/mysql/reader.h"

#include "connector/mysql/key_range.h"
#include "connector/mysql/select.h"
#include "connector/mysql/split.h"

typedef struct {
    Reader base;
    MyConnection *connection;
    bool in_snapshot;
} MyReader;

static GPtrArray *split_table(Reader *reader, const Table *table, int64_t rows, GError **error) {
    return my_split(((MyReader *)reader)->connection, table, rows, error);
}

static bool read_chunk(Reader *reader, const ReadRequest *request, RowSink sink, void *context,
                       int64_t *count, GError **error) {
    MyReader *self = (MyReader *)reader;
    g_autoptr(GArray) parts = my_key_parts(self->connection, request->table);
    g_autoptr(GString) clauses = g_string_new(NULL);
    if (!my_append_chunk(clauses, parts, request->chunk, error) ||
        !my_select(self->connection, request->table, request->wanted, clauses, sink, context, count, error))
        return false;
    if (self->in_snapshot && !(self->connection->handle->server_status & SERVER_STATUS_IN_TRANS))
        return fail(error, ERROR_TRANSIENT, "the %s ended the snapshot that was being read",
                    self->connection->access.endpoint->role);
    return true;
}

static void close_reader(Reader *reader) {
    my_close(((MyReader *)reader)->connection);
    g_free(reader);
}

Reader *my_reader_new(MyConnection *connection, bool in_snapshot) {
    static const ReaderFunctions functions = {
        .split = split_table, .read = read_chunk, .close = close_reader};
    MyReader *reader = g_new(MyReader, 1);
    *reader = (MyReader){{&functions}, connection, in_snapshot};
    return &reader->base;
}
