/* SHOW CREATE TABLE prints '?' for a character above U+FFFF in a label or a default, and six digits of a
 * FLOAT. Where that may have happened, the server is asked for the value itself. */
#include "connector/mysql/schema/reading.h"
#include "connector/mysql/schema/types.h"

#define PROBE "_rowlift_probe"

static bool is_binary(const Column *column) {
    return g_strcmp0(column->charset, "binary") == 0;
}

static bool may_be_mangled(const Column *column, const char *printed) {
    return printed && strchr(printed, '?') && (charset_width(column->charset) > 1 || is_binary(column)) &&
           !word_listed("utf8 utf8mb3 ucs2", column->charset);
}

/* SQL that gives `value`, of the column's type, as UTF-8 or as its own bytes. */
static char *readable(const Column *column, const char *value) {
    if (column->type.kind == TYPE_FLOAT)
        return ddl_format("%s + 0e0", value);
    return ddl_format("CONVERT(%s USING %s)", value, is_binary(column) ? "binary" : "utf8mb4");
}

static uint64_t label_number(const Column *column, guint place) {
    return column->type.kind == TYPE_SET ? (uint64_t)1 << place : place + 1;
}

/* A temporary table is the session's own, and is not in a row-format log. */
static bool create_probe(MyConnection *connection, const Table *table, const Column *column, GError **error) {
    return my_run(connection, error, "DROP TEMPORARY TABLE IF EXISTS %Q", table->schema, PROBE) &&
           my_run(connection, error, "CREATE TEMPORARY TABLE %Q SELECT %I FROM %Q LIMIT 0", table->schema,
                  PROBE, column->name, table->schema, table->name);
}

/* Stores a value of the column's type, and reads it back. */
static MyResult *query_probe(MyConnection *connection, const Table *table, const Column *column,
                             const char *value, GError **error) {
    g_autofree char *name = ddl_format("%I", column->name), *stored = readable(column, name);
    if (!create_probe(connection, table, column, error) ||
        !my_run(connection, error, "INSERT INTO %Q (%s) VALUES (%s)", table->schema, PROBE, name, value))
        return NULL;
    return my_query(connection, error, "SELECT %s FROM %Q", stored, table->schema, PROBE);
}

static MyResult *query_label(MyConnection *connection, const Table *table, const Column *column, guint place,
                             GError **error) {
    g_autofree char *number = g_strdup_printf("%" G_GUINT64_FORMAT, label_number(column, place));
    g_autofree char *value = readable(column, "v");
    if (connection->is_mariadb && connection->version >= 100300) {
        MyResult *rows =
            my_query(connection, error, "BEGIN NOT ATOMIC DECLARE v TYPE OF %Q.%I DEFAULT %s; SELECT %s; END",
                     table->schema, table->name, column->name, number, value);
        while (rows && mysql_next_result(connection->handle) == 0)
            continue;
        return rows;
    }
    MyResult *rows = query_probe(connection, table, column, number, error);
    if (!rows && was_denied(connection))
        error_hint(error, "grant CREATE TEMPORARY TABLES on the database %s to the source's user",
                   table->schema);
    return rows;
}

static GString *first_bytes(MyResult *rows) {
    MYSQL_ROW row = rows ? mysql_fetch_row(rows) : NULL;
    return row && row[0] ? g_string_new_len(row[0], (gssize)mysql_fetch_lengths(rows)[0]) : NULL;
}

static bool read_labels(MyConnection *connection, const Table *table, Column *column, GError **error) {
    g_autoptr(GPtrArray) printed = column->type.labels;
    g_autoptr(GString) hex = g_string_new(NULL);
    column->type.labels = list_new(g_free);
    EACH (char, label, printed) {
        if (!may_be_mangled(column, label)) {
            column_add_label(column, label, strlen(label), hex);
            continue;
        }
        g_autoptr(MyResult) rows = query_label(connection, table, column, label_at, error);
        g_autoptr(GString) exact = first_bytes(rows);
        if (!exact) {
            fail(error, ERROR_FAILED, "the server gave no value");
            return error_context(
                error, "reading the label \"%s\" of column %s, whose '?' may stand for another character",
                label, column->name);
        }
        column_add_label(column, exact->str, exact->len, hex);
    }
    column_write_labels(column, hex->str);
    if (!is_binary(column))
        attribute_set(&column->attributes, "label_bytes", NULL);
    return true;
}

/* DEFAULT() needs a row to work on. An outer join's will do, except for a NOT NULL column on MySQL. */
static GString *query_default(MyConnection *connection, const Table *table, const Column *column) {
    static const char *const sources[] = {"(SELECT 1) o LEFT JOIN (SELECT * FROM %Q LIMIT 0) t ON TRUE",
                                          "(SELECT 1) o LEFT JOIN %Q t ON FALSE", "%Q t LIMIT 1"};
    g_autofree char *call = ddl_format("DEFAULT(t.%I)", column->name), *value = readable(column, call);
    GString *exact = NULL;
    for (size_t i = !connection->is_mariadb; i < G_N_ELEMENTS(sources) && !exact; i++) {
        g_autofree char *source = ddl_format(sources[i], table->schema, table->name);
        g_autoptr(MyResult) rows = my_query(connection, NULL, "SELECT %s FROM %s", value, source);
        exact = first_bytes(rows);
    }
    /* MySQL rounds a FLOAT's default whenever it copies a column. */
    if (exact || column->type.kind == TYPE_FLOAT)
        return exact;
    g_autoptr(MyResult) probed = query_probe(connection, table, column, "DEFAULT", NULL);
    return first_bytes(probed);
}

/* The constant as it was printed, or NULL for an expression. */
static GString *printed_default(const Column *column, TokenKind *kind) {
    Lexer lexer = ddl_lexer(column->default_sql, -1);
    bool negative = lexer_accept(&lexer, "-");
    *kind = lexer.token.kind;
    if (*kind != TOKEN_STRING && *kind != TOKEN_NUMBER && *kind != TOKEN_HEX && *kind != TOKEN_BITS)
        return NULL;
    size_t size;
    g_autofree char *bytes = ddl_take_bytes(&lexer, &size);
    if (lexer.token.kind != TOKEN_END)
        return NULL;
    return g_string_append_len(g_string_new(negative ? "-" : ""), bytes, (gssize)size);
}

static void put_in_model_form(const Column *column, GString *value) {
    const Type *type = &column->type;
    if (type->kind == TYPE_INTEGER || type->kind == TYPE_DECIMAL)
        while (value->str[0] == '0' && g_ascii_isdigit(value->str[1]))
            g_string_erase(value, 0, 1);
    while (type->kind == TYPE_BITS && (int64_t)value->len < type->length)
        g_string_prepend_c(value, '0');
    if (type->kind == TYPE_FLOAT && type->bits == 32) {
        char digits[NUMBER_TEXT_SIZE];
        size_t size = format_float(digits, (float)g_ascii_strtod(value->str, NULL), 32);
        g_string_append_len(g_string_truncate(value, 0), digits, (gssize)size);
    }
}

static void store_default(Column *column, const GString *value, bool rewrite) {
    g_autofree char *hex = ddl_hex(value->str, value->len);
    bool is_bytes = column->type.kind == TYPE_BYTES;
    bool is_text = !is_bytes && g_utf8_validate_len(value->str, value->len, NULL);
    attribute_set(&column->attributes, is_text || is_bytes ? "default_value" : "default_hex",
                  is_text ? value->str : hex);
    if (is_binary(column) && !is_text) {
        replace_text(&column->default_sql, ddl_format("x'%s'", hex));
    } else if (rewrite) {
        GString *literal = g_string_new(NULL);
        sql_append_literal(literal, DIALECT_MYSQL, value->str, (gssize)value->len);
        replace_text(&column->default_sql, g_string_free(literal, FALSE));
    }
}

static void read_default(Reading *reading, const Table *table, Column *column) {
    TokenKind kind;
    g_autoptr(GString) value = printed_default(column, &kind);
    if (!value)
        return;
    MyConnection *connection = reading->connection;
    NativeType native = native_type_parse(column->native_type);
    bool prints_hex = !connection->is_mariadb && connection->version >= 80029;
    bool is_float = native.type.kind == TYPE_FLOAT && native.type.bits == 32;
    bool is_recoded = kind == TOKEN_HEX && !is_binary(column) && g_strcmp0(column->charset, "utf8mb4") != 0;
    bool is_mangled = !prints_hex && native.storage != STORAGE_LOB && may_be_mangled(column, value->str);
    if (is_recoded || is_mangled || (is_float && g_ascii_strtod(value->str, NULL) != 0)) {
        g_autoptr(GString) exact = query_default(connection, table, column);
        if (exact) {
            g_string_append_len(g_string_truncate(value, 0), exact->str, (gssize)exact->len);
        } else if (!is_float) {
            g_autofree char *name = g_strconcat(table->name, ".", column->name, NULL);
            reading_miss(reading, "default", table->schema, name,
                         "it can't be read exactly without the right CREATE TEMPORARY TABLES");
            g_clear_pointer(&column->default_sql, g_free);
            return;
        }
    }
    put_in_model_form(column, value);
    store_default(column, value, is_float || is_mangled || kind == TOKEN_HEX);
}

bool read_exact_values(Reading *reading, Table *table, GError **error) {
    EACH (Column, column, table->columns) {
        if (column->type.labels->len && may_be_mangled(column, column->native_type) &&
            !read_labels(reading->connection, table, column, error))
            return false;
        if (column->default_sql)
            read_default(reading, table, column);
    }
    return true;
}
