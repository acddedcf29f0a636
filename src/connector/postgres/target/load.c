/* Adds rows with COPY: binary if every column has an encoder, and otherwise text. */
#include "connector/postgres/target/writer.h"

enum { SEND_BYTES = 128 * 1024, LARGEST_MESSAGE = 1024 * 1024 };

bool pg_target_accepts_bulk(Target *target, const Table *table, const char *format) {
    const PgLayout *layout = pg_writer_layout(pg_writer(target), table, NULL);
    return layout && layout->bulk_format && g_strcmp0(layout->bulk_format, format) == 0;
}

bool pg_target_load_begin(Target *target, const Table *table, bool bulk, GError **error) {
    PgWriter *writer = pg_writer(target);
    PgLoad *load = &writer->load;
    load->table = table;
    load->layout = pg_writer_layout(writer, table, error);
    if (!load->layout)
        return false;
    g_autoptr(GString) names = g_string_new(NULL);
    bool encodable = true;
    g_array_set_size(load->columns, 0);
    EACH (Column, column, table->columns) {
        if (column->generated)
            continue;
        sql_append(names, DIALECT_POSTGRES, "%s%I", names->len ? ", " : "(", column->name);
        g_array_append_val(load->columns, column_at);
        encodable &= load->layout->fields[column_at].encode != NULL;
    }
    load->bulk = bulk;
    load->binary = bulk ? load->layout->bulk_is_binary : encodable;
    load->buffer->len = 0;
    if (load->binary)
        buffer_append(load->buffer, PG_COPY_HEADER, PG_COPY_HEADER_SIZE);
    return pg_writer_run(writer, error, "COPY %s %s%s FROM STDIN (FORMAT %s)", load->layout->name, names->str,
                         names->len ? ")" : "", load->binary ? "binary" : "text");
}

/* Pieces keep libpq's buffer, and the server's, small beside a huge value. */
static bool send_data(PgWriter *writer, const char *data, size_t size, GError **error) {
    for (size_t sent = 0; sent < size; sent += LARGEST_MESSAGE) {
        if (PQputCopyData(writer->connection->pq, data + sent, (int)MIN(size - sent, LARGEST_MESSAGE)) == 1)
            continue;
        /* The server may have refused an earlier row, and said why. */
        PQclear(pg_finish(writer->connection, error));
        return pg_fail(writer->connection, error);
    }
    return true;
}

static bool send_buffer(PgWriter *writer, GError **error) {
    GString *buffer = writer->load.buffer;
    bool sent = send_data(writer, buffer->str, buffer->len, error);
    buffer->len = 0;
    if (buffer->allocated_len > LARGEST_MESSAGE) {
        g_string_free(buffer, TRUE);
        writer->load.buffer = g_string_new(NULL);
    }
    return sent;
}

/* A huge value goes out as it is read, with no copy of the whole. */
static bool send_escaped(PgWriter *writer, PgForm form, Value value, GError **error) {
    for (int64_t sent = 0; sent < value.size; sent += SEND_BYTES) {
        GString *buffer = writer->load.buffer;
        pg_copy_append(buffer, form, (Value){value.data + sent, MIN(value.size - sent, SEND_BYTES)});
        if (sent && form.kind == FORM_HEX)
            g_string_erase(buffer, 0, (gssize)strlen("\\\\x"));
        if (!send_buffer(writer, error))
            return false;
    }
    return true;
}

static bool send_verbatim(PgWriter *writer, const PgField *field, Value value, GError **error) {
    GString *buffer = writer->load.buffer;
    size_t start = buffer->len;
    /* An empty value gives whatever the type puts before its text. */
    pg_append_field(buffer, field->encode, value_of(""));
    pg_store_int32(buffer->str + start, (int64_t)(buffer->len - start - 4) + value.size);
    return send_buffer(writer, error) && send_data(writer, value.data, (size_t)value.size, error);
}

static bool encode_value(PgWriter *writer, guint place, Value value, GError **error) {
    const PgLoad *load = &writer->load;
    const PgField *field = &load->layout->fields[place];
    if (G_UNLIKELY(pg_is_huge(value)) && !load->binary)
        return send_escaped(writer, field->form, value, error);
    if (G_UNLIKELY(pg_is_huge(value)) && pg_takes_verbatim(field))
        return send_verbatim(writer, field, value, error);
    if (value_is_absent(value) || (load->binary && !pg_append_field(load->buffer, field->encode, value)))
        return pg_refuse_value(load->table, load->layout, place, value, error);
    if (!load->binary)
        pg_copy_append(load->buffer, field->form, value);
    return true;
}

static bool encode_row(PgWriter *writer, const Value *row, GError **error) {
    const PgLoad *load = &writer->load;
    if (load->binary)
        pg_append_int16(load->buffer, (int)load->columns->len);
    for (guint i = 0; i < load->columns->len; i++) {
        guint place = g_array_index(load->columns, guint, i);
        if (i && !load->binary)
            buffer_append_byte(load->buffer, '\t');
        if (!encode_value(writer, place, row[place], error))
            return false;
    }
    if (!load->binary)
        buffer_append_byte(load->buffer, '\n');
    return true;
}

bool pg_target_load_row(Target *target, const Value *row, GError **error) {
    PgWriter *writer = pg_writer(target);
    if (writer->load.bulk)
        return send_buffer(writer, error) && send_data(writer, row->data, (size_t)row->size, error);
    return encode_row(writer, row, error) &&
           (writer->load.buffer->len < SEND_BYTES || send_buffer(writer, error));
}

bool pg_target_load_end(Target *target, int64_t *count, GError **error) {
    PgWriter *writer = pg_writer(target);
    if (writer->load.binary)
        pg_append_int16(writer->load.buffer, -1);
    if (!send_buffer(writer, error))
        return false;
    PQputCopyEnd(writer->connection->pq, NULL);
    g_autoptr(PGresult) result = pg_finish(writer->connection, error);
    if (!result)
        return false;
    if (PQresultStatus(result) != PGRES_COMMAND_OK)
        return pg_fail(writer->connection, error);
    *count = g_ascii_strtoll(PQcmdTuples(result), NULL, 10);
    return true;
}

bool pg_target_insert_rows(Target *target, const Table *table, Rows rows, GError **error) {
    if (!pg_target_load_begin(target, table, false, error))
        return false;
    for (size_t i = 0; i < rows.count; i++)
        if (!pg_target_load_row(target, rows.rows[i], error))
            return false;
    int64_t stored;
    if (!pg_target_load_end(target, &stored, error))
        return false;
    if (stored == (int64_t)rows.count)
        return true;
    fail(error, ERROR_FAILED, "%s: the target stored %" G_GINT64_FORMAT " of %zu rows",
         pg_writer(target)->load.layout->name, stored, rows.count);
    return error_hint(error, "disable the table's triggers on the target until cutover");
}
