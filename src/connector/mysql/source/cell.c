#include "connector/mysql/source/cell.h"

#include "base/buffer.h"
#include "connector/mysql/source/json.h"
#include "connector/mysql/source/scalar.h"

#define ZLIB_CONST
#include <zlib.h>

enum { MOST_FRACTION_DIGITS = 6, MOST_FIXED_BYTES = 1024 };

static bool set_size(MyCell *cell, uint64_t size) {
    cell->size = (unsigned)size;
    return size > 0;
}

static bool set_length_size(MyCell *cell, uint64_t size) {
    cell->length_size = (unsigned)size;
    return size >= 1 && size <= 4;
}

static bool set_most_bytes(MyCell *cell, uint64_t most) {
    cell->width = (unsigned)most;
    return set_length_size(cell, most > UINT8_MAX ? 2 : 1);
}

/* CHAR, BINARY, ENUM and SET share a type. Two bits of a long length hide, inverted, in the true type. */
static bool parse_string(MyCell *cell, Cursor *metadata) {
    unsigned type = (unsigned)cursor_little(metadata, 1), length = (unsigned)cursor_little(metadata, 1);
    cell->type = type | 0x30;
    if (cell->type == STORED_ENUM || cell->type == STORED_SET)
        return length <= 8 && set_size(cell, length);
    return cell->type == STORED_STRING && set_most_bytes(cell, length | (~type & 0x30) << 4);
}

bool my_cell_parse(MyCell *cell, StoredType type, Cursor *metadata) {
    *cell = (MyCell){.compressed = type == STORED_COMPRESSED_BLOB || type == STORED_COMPRESSED_VARCHAR};
    cell->type = type == STORED_COMPRESSED_BLOB      ? STORED_BLOB
                 : type == STORED_COMPRESSED_VARCHAR ? STORED_VARCHAR
                 : type == STORED_NEWDATE            ? STORED_DATE
                                                     : type;
    switch (cell->type) {
    case STORED_TINY:
    case STORED_YEAR: return set_size(cell, 1);
    case STORED_SHORT: return set_size(cell, 2);
    case STORED_INT24: return set_size(cell, 3);
    case STORED_LONG: return set_size(cell, 4);
    case STORED_LONGLONG: return set_size(cell, 8);
    case STORED_FLOAT:
    case STORED_DOUBLE: cursor_take(metadata, 1); return set_size(cell, type == STORED_FLOAT ? 4 : 8);
    case STORED_DECIMAL:
        cell->width = (unsigned)cursor_little(metadata, 1);
        cell->scale = (unsigned)cursor_little(metadata, 1);
        return set_size(cell, my_decimal_size(cell->width, cell->scale));
    case STORED_BIT:
        cell->width = (unsigned)cursor_little(metadata, 1);
        cell->width += 8 * (unsigned)cursor_little(metadata, 1);
        return cell->width <= 64 && set_size(cell, (cell->width + 7) / 8);
    case STORED_TIMESTAMP:
    case STORED_DATETIME:
    case STORED_TIME:
        cell->scale = (unsigned)cursor_little(metadata, 1);
        return cell->scale <= MOST_FRACTION_DIGITS && set_size(cell, my_temporal_size(type, cell->scale));
    case STORED_DATE:
    case STORED_OLD_TIMESTAMP:
    case STORED_OLD_DATETIME:
    case STORED_OLD_TIME: return set_size(cell, my_temporal_size(cell->type, 0));
    case STORED_VARCHAR: return set_most_bytes(cell, cursor_little(metadata, 2));
    case STORED_STRING: return parse_string(cell, metadata);
    case STORED_BLOB:
    case STORED_JSON:
    case STORED_VECTOR:
    case STORED_GEOMETRY: return set_length_size(cell, cursor_little(metadata, 1));
    default: return false;
    }
}

static bool is_old_temporal(StoredType type) {
    return type == STORED_OLD_TIMESTAMP || type == STORED_OLD_DATETIME || type == STORED_OLD_TIME;
}

bool my_cell_knows_size(const MyCell *cell) {
    return !is_old_temporal(cell->type);
}

static bool fits_column(const MyCell *cell, const Column *column) {
    static const char *const names[] = {
        [STORED_TINY] = " tinyint ",
        [STORED_SHORT] = " smallint ",
        [STORED_INT24] = " mediumint ",
        [STORED_LONG] = " int ",
        [STORED_LONGLONG] = " bigint ",
        [STORED_YEAR] = " year ",
        [STORED_FLOAT] = " float ",
        [STORED_DOUBLE] = " double ",
        [STORED_DECIMAL] = " decimal ",
        [STORED_BIT] = " bit ",
        [STORED_DATE] = " date ",
        [STORED_TIME] = " time ",
        [STORED_OLD_TIME] = " time ",
        [STORED_DATETIME] = " datetime ",
        [STORED_OLD_DATETIME] = " datetime ",
        [STORED_TIMESTAMP] = " timestamp ",
        [STORED_OLD_TIMESTAMP] = " timestamp ",
        [STORED_VARCHAR] = " varchar varbinary vector ",
        [STORED_STRING] = " char binary uuid inet4 inet6 ",
        [STORED_ENUM] = " enum ",
        [STORED_SET] = " set ",
        [STORED_JSON] = " json ",
        [STORED_VECTOR] = " vector ",
        [STORED_BLOB] = " tinyblob blob mediumblob longblob tinytext text mediumtext longtext json ",
        [STORED_GEOMETRY] = (" geometry point linestring polygon multipoint multilinestring multipolygon "
                             "geometrycollection geomcollection "),
    };
    g_autofree char *name =
        g_strdup_printf(" %.*s ", (int)strcspn(column->native_type, "( "), column->native_type);
    if (!names[cell->type] || !strstr(names[cell->type], name))
        return false;
    const Type *type = &column->type;
    switch (cell->type) {
    case STORED_DECIMAL: return (int)cell->width == type->precision && (int)cell->scale == type->scale;
    case STORED_TIMESTAMP:
    case STORED_DATETIME:
    case STORED_TIME: return (int)cell->scale == type->scale;
    case STORED_BIT: return cell->width == type->length;
    case STORED_BLOB: return type->kind != TYPE_JSON;
    case STORED_STRING:
        return (type->kind != TYPE_UUID && type->kind != TYPE_INET) ||
               cell->width == (g_str_equal(name, " inet4 ") ? 4 : 16);
    default: return true;
    }
}

static GBytes *from_hex(const char *hex) {
    GByteArray *bytes = g_byte_array_new();
    for (; hex[0] && hex[1]; hex += 2) {
        guint8 byte =
            (guint8)((unsigned)g_ascii_xdigit_value(hex[0]) << 4 | (unsigned)g_ascii_xdigit_value(hex[1]));
        g_byte_array_append(bytes, &byte, 1);
    }
    return g_byte_array_free_to_bytes(bytes);
}

static Value value_of_bytes(GBytes *bytes) {
    gsize size;
    const char *data = g_bytes_get_data(bytes, &size);
    return (Value){size ? data : "", (int64_t)size};
}

static bool is_string(StoredType type) {
    return type == STORED_STRING || type == STORED_VARCHAR || type == STORED_BLOB;
}

/* Outside strict mode, a NOT NULL column with no default gets its type's zero. */
static GBytes *implied_default(const MyCell *cell) {
    uint8_t stored[SCALAR_TEXT_SIZE] = {0};
    if (cell->type == STORED_DECIMAL || cell->type == STORED_DATETIME || cell->type == STORED_TIME)
        stored[0] = 0x80;
    if (cell->type == STORED_ENUM)
        stored[0] = 1;
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(GString) scratch = g_string_new(NULL);
    Value value;
    if ((cell->type == STORED_OLD_TIME && cell->scale) ||
        !my_cell_decode(cell, (Value){(char *)stored, cell->size}, arena, scratch, &value, NULL))
        return NULL;
    return g_bytes_new(value.data, (gsize)value.size);
}

static void bind_default(MyCell *cell, const MyCharset *native_charset) {
    const Column *column = cell->column;
    const char *text = attribute_get(column->attributes, "default_value");
    const char *hex = attribute_get(column->attributes, "default_hex");
    if (!text && !hex) {
        bool computed = column->default_sql && g_ascii_strcasecmp(column->default_sql, "NULL") != 0;
        cell->default_value = computed || column->nullable ? NULL : implied_default(cell);
        cell->default_unknown = computed || (!column->nullable && !cell->default_value);
        return;
    }
    g_autoptr(GBytes) given = hex                               ? from_hex(hex)
                              : column->type.kind == TYPE_BYTES ? from_hex(text)
                                                                : g_bytes_new(text, strlen(text));
    if (native_charset) {
        GString *encoded = g_string_new(NULL);
        cell->default_unknown = !my_charset_encode(native_charset, value_of_bytes(given), encoded);
        cell->default_value = g_string_free_to_bytes(encoded);
    } else {
        cell->default_value = g_steal_pointer(&given);
    }
}

static void bind_labels(MyCell *cell) {
    const char *hex = attribute_get(cell->column->attributes, "label_bytes");
    g_auto(GStrv) exact = g_strsplit(hex ? hex : "", ",", -1);
    guint exact_count = g_strv_length(exact);
    cell->labels = list_new(g_bytes_unref);
    EACH (char, label, cell->column->type.labels)
        g_ptr_array_add(cell->labels, label_at < exact_count ? from_hex(exact[label_at])
                                                             : g_bytes_new(label, strlen(label)));
}

bool my_cell_bind(MyCell *cell, const Column *column, const MyCharset *charset) {
    if (!fits_column(cell, column))
        return false;
    TypeKind kind = column->type.kind;
    cell->column = column;
    cell->charset = is_string(cell->type) && !column->native ? charset : NULL;
    cell->padded =
        cell->type == STORED_STRING && (kind == TYPE_BYTES || kind == TYPE_UUID || kind == TYPE_INET);
    if (is_old_temporal(cell->type)) {
        /* The table map does not tell how many digits these have. */
        cell->scale = (unsigned)CLAMP(column->type.scale, 0, MOST_FRACTION_DIGITS);
        cell->size = my_temporal_size(cell->type, cell->scale);
    }
    bind_labels(cell);
    bind_default(cell, is_string(cell->type) && column->native ? charset : NULL);
    return true;
}

void my_cell_clear(MyCell *cell) {
    g_clear_pointer(&cell->labels, g_ptr_array_unref);
    g_clear_pointer(&cell->default_value, g_bytes_unref);
}

/* A header byte says whether it is compressed, whether zlib's wrapper is left out, and how many bytes give
 * the plain size. */
bool my_inflate(Value packed, Arena *arena, Value *plain) {
    enum { BEST_RATIO = 1032 };
    Cursor rest = cursor_on(packed.data, (size_t)packed.size);
    uint64_t header = cursor_little(&rest, 1);
    if (header >> 4 == 0) {
        *plain = cursor_rest(&rest);
        return true;
    }
    uint64_t size = cursor_big(&rest, header & 7);
    z_stream zlib = {.next_in = rest.at, .avail_in = (uInt)cursor_left(&rest), .avail_out = (uInt)size};
    if (header >> 4 != 8 || size > MIN(UINT32_MAX, BEST_RATIO * cursor_left(&rest)) ||
        inflateInit2(&zlib, header & 8 ? -MAX_WBITS : MAX_WBITS) != Z_OK)
        return false;
    zlib.next_out = arena_alloc(arena, size);
    *plain = (Value){(char *)zlib.next_out, (int64_t)size};
    bool whole = inflate(&zlib, Z_FINISH) == Z_STREAM_END && zlib.avail_out == 0;
    inflateEnd(&zlib);
    return whole;
}

static bool damaged(GError **error) {
    return fail(error, ERROR_FAILED, "the log holds a value that the column can't have");
}

static bool keep(Arena *arena, const char *data, size_t size, Value *value) {
    *value = (Value){arena_copy(arena, data, size), (int64_t)size};
    return true;
}

static bool decode_padded(const MyCell *cell, Value stored, Arena *arena, Value *value, GError **error) {
    uint8_t bytes[MOST_FIXED_BYTES];
    char text[SCALAR_TEXT_SIZE], *end;
    if (stored.size > cell->width)
        return damaged(error);
    memset(mempcpy(bytes, stored.data, (size_t)stored.size), 0, cell->width - (size_t)stored.size);
    switch (cell->column->type.kind) {
    case TYPE_UUID: end = my_print_uuid(text, bytes); break;
    case TYPE_INET: end = cell->width == 4 ? my_print_inet4(text, bytes) : my_print_inet6(text, bytes); break;
    default: return keep(arena, (char *)bytes, cell->width, value);
    }
    return keep(arena, text, (size_t)(end - text), value);
}

static bool decode_string(const MyCell *cell, Value stored, Arena *arena, GString *scratch, Value *value,
                          GError **error) {
    if (cell->padded)
        return decode_padded(cell, stored, arena, value, error);
    if (cell->compressed && !my_inflate(stored, arena, &stored))
        return damaged(error);
    if (!cell->charset)
        return keep(arena, stored.data, (size_t)stored.size, value);
    if (my_charset_decode(cell->charset, stored, scratch))
        return keep(arena, scratch->str, scratch->len, value);
    fail(error, ERROR_FAILED, "it holds a character of %s that has no Unicode form", cell->column->charset);
    return error_hint(error,
                      "correct the row on the source, then copy the table again with `rowlift resync`");
}

static bool decode_labels(const MyCell *cell, uint64_t number, GString *scratch) {
    guint count = cell->labels->len;
    if (cell->type == STORED_ENUM) {
        /* Outside strict mode, a wrong label is stored as 0, and read as ''. */
        Value label =
            number && number <= count ? value_of_bytes(cell->labels->pdata[number - 1]) : value_of("");
        buffer_append(scratch, label.data, (size_t)label.size);
        return number <= count;
    }
    for (guint i = 0; number && i < count; i++, number >>= 1) {
        if (!(number & 1))
            continue;
        Value label = value_of_bytes(cell->labels->pdata[i]);
        buffer_append(scratch, ",", scratch->len ? 1 : 0);
        buffer_append(scratch, label.data, (size_t)label.size);
    }
    return number == 0;
}

static char *print_scalar(const MyCell *cell, Cursor *stored, char *out) {
    union {
        uint64_t bits;
        double wide;
        uint32_t narrow_bits;
        float narrow;
    } number;
    switch (cell->type) {
    case STORED_TINY:
    case STORED_SHORT:
    case STORED_INT24:
    case STORED_LONG:
    case STORED_LONGLONG:
        return out + (cell->column->type.is_unsigned ? format_unsigned(out, cursor_little(stored, cell->size))
                                                     : format_signed(out, cursor_signed(stored, cell->size)));
    case STORED_YEAR:
        number.bits = cursor_little(stored, 1);
        return out + format_unsigned(out, number.bits ? 1900 + number.bits : 0);
    case STORED_FLOAT:
        number.narrow_bits = (uint32_t)cursor_little(stored, 4);
        return out + format_float(out, number.narrow, 32);
    case STORED_DOUBLE:
        number.bits = cursor_little(stored, 8);
        return out + format_float(out, number.wide, 64);
    case STORED_DECIMAL: return my_print_decimal(out, stored, cell->width, cell->scale);
    case STORED_BIT:
        number.bits = cursor_big(stored, cell->size);
        for (unsigned bit = cell->width; bit-- > 0;)
            *out++ = number.bits >> bit & 1 ? '1' : '0';
        return out;
    default: return my_print_temporal(out, stored, cell->type, cell->scale);
    }
}

bool my_cell_decode(const MyCell *cell, Value stored, Arena *arena, GString *scratch, Value *value,
                    GError **error) {
    Cursor bytes = cursor_on(stored.data, (size_t)stored.size);
    scratch->len = 0;
    if (cell->type == STORED_JSON)
        return my_json_print(scratch, stored) ? keep(arena, scratch->str, scratch->len, value)
                                              : damaged(error);
    if (cell->length_size)
        return decode_string(cell, stored, arena, scratch, value, error);
    if (cell->type == STORED_ENUM || cell->type == STORED_SET)
        return decode_labels(cell, cursor_little(&bytes, cell->size), scratch)
                   ? keep(arena, scratch->str, scratch->len, value)
                   : damaged(error);
    char text[SCALAR_TEXT_SIZE];
    return keep(arena, text, (size_t)(print_scalar(cell, &bytes, text) - text), value);
}
