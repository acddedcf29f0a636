#include "connector/mysql/source/charset.h"

#include "base/buffer.h"
#include "connector/mysql/source/characters.sql.h"
#include "connector/mysql/source/cursor.h"

enum { SHORT_SEQUENCES = 0x10000, FIRST_SUPPLEMENTARY = 0x10000 };

#define NO_CHARACTER UINT32_MAX

struct MyCharset {
    char *name;
    unsigned unit; /* Bytes in a code unit of UCS-2, UTF-16 or UTF-32; 0 for a set that needs a table */
    bool little_endian;
    bool has_surrogates;
    bool is_gb18030;
    gunichar *short_sequences;
    GHashTable *long_sequences;
};

bool my_charset_is_plain(const char *name) {
    return !name || g_str_has_prefix(name, "utf8") || g_str_equal(name, "binary");
}

MyCharset *my_charset_new(const char *name) {
    MyCharset *charset = g_new0(MyCharset, 1);
    charset->name = g_strdup(name);
    charset->has_surrogates = g_str_has_prefix(name, "utf16");
    charset->little_endian = g_str_equal(name, "utf16le");
    charset->is_gb18030 = g_str_equal(name, "gb18030");
    charset->unit = g_str_equal(name, "utf32")                             ? 4
                    : charset->has_surrogates || g_str_equal(name, "ucs2") ? 2
                                                                           : 0;
    charset->short_sequences = g_new(gunichar, SHORT_SEQUENCES);
    memset(charset->short_sequences, 0xff, SHORT_SEQUENCES * sizeof(gunichar));
    charset->long_sequences = g_hash_table_new(NULL, NULL);
    return charset;
}

void my_charset_free(MyCharset *charset) {
    g_free(charset->name);
    g_free(charset->short_sequences);
    g_hash_table_unref(charset->long_sequences);
    g_free(charset);
}

void my_charset_define(MyCharset *charset, uint32_t sequence, gunichar character) {
    if (sequence < SHORT_SEQUENCES)
        charset->short_sequences[sequence] = character;
    else
        g_hash_table_insert(charset->long_sequences, GUINT_TO_POINTER(sequence), GUINT_TO_POINTER(character));
}

/* `ranges` has the lowest and highest value of each of a sequence's bytes. */
static bool load_sequences(MyCharset *charset, MyConnection *connection, const uint8_t *ranges, size_t size,
                           GError **error) {
    g_autoptr(GPtrArray) bytes = g_ptr_array_new_with_free_func(g_free);
    for (size_t place = 0; place < 4; place++) {
        GString *choices = g_string_new(place < size ? "" : "SELECT '' AS byte");
        for (unsigned byte = place < size ? ranges[2 * place] : 1;
             place < size && byte <= ranges[2 * place + 1]; byte++)
            g_string_append_printf(choices, "%sSELECT '%02X' AS byte", choices->len ? " UNION ALL " : "",
                                   byte);
        g_ptr_array_add(bytes, g_string_free(choices, FALSE));
    }
    g_autoptr(MyResult) result = my_query(connection, error, characters_sql, charset->name, bytes->pdata[0],
                                          bytes->pdata[1], bytes->pdata[2], bytes->pdata[3]);
    for (MYSQL_ROW row; result && (row = mysql_fetch_row(result));) {
        uint32_t sequence = (uint32_t)g_ascii_strtoull(row[0], NULL, 16);
        gunichar character = row[1] ? (gunichar)g_ascii_strtoull(row[1], NULL, 16) : 0;
        /* An unused code becomes nothing, '?' or U+FFFD, which only GB 18030 really has. */
        bool is_stand_in =
            character == 0 || character == '?' || (character == 0xfffd && !charset->is_gb18030);
        if (!is_stand_in || (character == sequence && sequence < 0x80))
            my_charset_define(charset, sequence, character);
    }
    return result != NULL;
}

bool my_charset_load(MyCharset *charset, MyConnection *connection, GError **error) {
    static const uint8_t single[] = {0x00, 0xff}, pairs[] = {0x80, 0xff, 0x20, 0xff};
    static const uint8_t euc_triples[] = {0x8f, 0x8f, 0xa1, 0xfe, 0xa1, 0xfe};
    static const uint8_t gb18030_basic[] = {0x81, 0x84, 0x30, 0x39, 0x81, 0xfe, 0x30, 0x39};
    int64_t longest;
    if (charset->unit)
        return true;
    return my_query_number(
               connection, &longest, error,
               "SELECT maxlen FROM information_schema.character_sets WHERE character_set_name = %L",
               charset->name) &&
           load_sequences(charset, connection, single, 1, error) &&
           (longest < 2 || load_sequences(charset, connection, pairs, 2, error)) &&
           (longest != 3 || load_sequences(charset, connection, euc_triples, 3, error)) &&
           (!charset->is_gb18030 || load_sequences(charset, connection, gb18030_basic, 4, error));
}

static gunichar take_unit(const MyCharset *charset, Cursor *text) {
    return (gunichar)(charset->little_endian ? cursor_little : cursor_big)(text, charset->unit);
}

static gunichar take_unicode(const MyCharset *charset, Cursor *text) {
    gunichar first = take_unit(charset, text);
    if (!charset->has_surrogates || first >> 10 != 0xd800 >> 10)
        return first;
    gunichar second = take_unit(charset, text);
    return second >> 10 == 0xdc00 >> 10 ? FIRST_SUPPLEMENTARY + ((first & 0x3ff) << 10 | (second & 0x3ff))
                                        : NO_CHARACTER;
}

/* GB 18030 counts through the supplementary planes from 90 30 81 30, with digits of 126 and 10 values. */
static gunichar gb18030_supplementary(const uint8_t *bytes) {
    if (bytes[0] < 0x90 || !g_ascii_isdigit(bytes[1]) || bytes[2] < 0x81 || !g_ascii_isdigit(bytes[3]))
        return NO_CHARACTER;
    return FIRST_SUPPLEMENTARY + (((bytes[0] - 0x90U) * 10 + bytes[1] - '0') * 126 + bytes[2] - 0x81) * 10 +
           bytes[3] - '0';
}

static gunichar take_tabled(const MyCharset *charset, Cursor *text) {
    const uint8_t *start = text->at;
    uint32_t sequence = 0;
    while (cursor_left(text) && text->at - start < 4) {
        sequence = sequence << 8 | *text->at++;
        if (sequence < SHORT_SEQUENCES && charset->short_sequences[sequence] != NO_CHARACTER)
            return charset->short_sequences[sequence];
        void *found;
        if (sequence >= SHORT_SEQUENCES &&
            g_hash_table_lookup_extended(charset->long_sequences, GUINT_TO_POINTER(sequence), NULL, &found))
            return GPOINTER_TO_UINT(found);
    }
    return charset->is_gb18030 && text->at - start == 4 ? gb18030_supplementary(start) : NO_CHARACTER;
}

bool my_charset_decode(const MyCharset *charset, Value text, GString *utf8) {
    Cursor rest = cursor_on(text.data, (size_t)text.size);
    char *out = buffer_reserve(utf8, 4 * cursor_left(&rest));
    while (cursor_left(&rest)) {
        if (G_LIKELY(*rest.at < 0x80 && charset->short_sequences[*rest.at] == *rest.at)) {
            *out++ = (char)*rest.at++;
            continue;
        }
        gunichar character = charset->unit ? take_unicode(charset, &rest) : take_tabled(charset, &rest);
        if (rest.broken || !g_unichar_validate(character))
            return false;
        out += g_unichar_to_utf8(character, out);
    }
    utf8->len = (size_t)(out - utf8->str);
    return true;
}

static gboolean has_value(void *key, void *value, void *wanted) {
    uint32_t *sequence_and_character = wanted;
    sequence_and_character[0] = GPOINTER_TO_UINT(key);
    return GPOINTER_TO_UINT(value) == sequence_and_character[1];
}

static bool encode_tabled(const MyCharset *charset, gunichar character, GString *text) {
    uint32_t found[] = {0, character};
    while (found[0] < SHORT_SEQUENCES && charset->short_sequences[found[0]] != character)
        found[0]++;
    if (found[0] == SHORT_SEQUENCES && !g_hash_table_find(charset->long_sequences, has_value, found))
        return false;
    for (int shift = 24; shift >= 0; shift -= 8)
        if (found[0] >> shift || shift == 0)
            buffer_append_byte(text, (char)(found[0] >> shift));
    return true;
}

bool my_charset_encode(const MyCharset *charset, Value utf8, GString *text) {
    if (charset->unit) {
        const char *encoding = charset->unit == 4       ? "UTF-32BE"
                               : charset->little_endian ? "UTF-16LE"
                                                        : "UTF-16BE";
        gsize size = 0;
        g_autofree char *encoded = g_convert(utf8.data, utf8.size, encoding, "UTF-8", NULL, &size, NULL);
        buffer_append(text, encoded, encoded ? size : 0);
        return encoded != NULL;
    }
    for (const char *at = utf8.data; at < utf8.data + utf8.size; at = g_utf8_next_char(at))
        if (!encode_tabled(charset, g_utf8_get_char(at), text))
            return false;
    return true;
}
