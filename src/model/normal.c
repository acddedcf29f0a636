#include "model/normal.h"

#include "base/buffer.h"
#include "base/log.h"

#include <arpa/inet.h>
#include <math.h>
#include <stdlib.h>
#include <xxhash.h>

/* 1.50 and 12:00:00.000 BC lose their zeros. */
static void append_trimmed(GString *out, Value value) {
    const char *end = value.data + value.size, *point = memchr(value.data, '.', (size_t)value.size);
    if (!point) {
        buffer_append(out, value.data, (size_t)value.size);
        return;
    }
    const char *after = point + 1, *kept = point;
    for (; after < end && g_ascii_isdigit(*after); after++)
        if (*after != '0')
            kept = after + 1;
    buffer_append(out, value.data, (size_t)(kept - value.data));
    buffer_append(out, after, (size_t)(end - after));
}

static void append_float(GString *out, Value value, int bits) {
    double number = value_to_double(value, bits);
    /* Not every engine keeps the sign of a zero or of a NaN. */
    number = isnan(number) ? NAN : number == 0 ? 0 : number;
    buffer_append(out, &number, sizeof number);
}

static void append_address(GString *out, Value value) {
    g_autofree char *text = g_strndup(value.data, (size_t)value.size);
    struct in6_addr address;
    if (inet_pton(AF_INET6, text, &address) == 1)
        buffer_append(out, &address, sizeof address);
    else
        buffer_append(out, value.data, (size_t)value.size);
}

/* As its significant digits and their exponent, so that 1e3 is 1000.0. */
static const char *append_json_number(GString *out, const char *at, const char *end) {
    size_t start = out->len;
    if (*at == '-')
        buffer_append_byte(out, *at++);
    size_t first_digit = out->len;
    int64_t exponent = 0;
    for (bool fraction = false; at < end && (g_ascii_isdigit(*at) || *at == '.'); at++) {
        exponent -= fraction;
        if (*at == '.')
            fraction = true;
        else if (*at != '0' || out->len > first_digit)
            buffer_append_byte(out, *at);
    }
    if (at < end && g_ascii_tolower(*at) == 'e') {
        char written[NUMBER_TEXT_SIZE] = {0};
        for (size_t length = 0; ++at < end && (g_ascii_isdigit(*at) || *at == '+' || *at == '-');)
            if (length < 12)
                written[length++] = *at;
        exponent += strtoll(written, NULL, 10);
    }
    for (; out->len > first_digit && out->str[out->len - 1] == '0'; out->len--)
        exponent++;
    if (out->len == first_digit) {
        out->len = start;
        exponent = 0;
    }
    buffer_append_byte(out, 'e');
    char *digits = buffer_reserve(out, NUMBER_TEXT_SIZE);
    out->len += format_signed(digits, exponent);
    return at;
}

/* Escapes are undone, but for those of the quote and the backslash. */
static const char *append_json_string(GString *out, const char *at, const char *end) {
    static const char letters[] = "bfnrt/", meanings[] = "\b\f\n\r\t/";
    buffer_append_byte(out, *at++);
    while (at < end && *at != '"') {
        const char *letter = *at == '\\' && end - at > 1 ? memchr(letters, at[1], sizeof letters - 1) : NULL;
        if (letter) {
            buffer_append_byte(out, meanings[letter - letters]);
            at += 2;
        } else if (*at == '\\' && end - at > 5 && at[1] == 'u') {
            char hex[5] = {at[2], at[3], at[4], at[5]};
            gunichar character = (gunichar)strtoul(hex, NULL, 16);
            if (character == '"' || character == '\\')
                buffer_append_byte(out, '\\');
            char *encoded = buffer_reserve(out, 6);
            out->len += (size_t)g_unichar_to_utf8(character, encoded);
            at += 6;
        } else {
            size_t length = *at == '\\' && end - at > 1 ? 2 : 1;
            buffer_append(out, at, length);
            at += length;
        }
    }
    buffer_append_byte(out, '"');
    return at < end ? at + 1 : end;
}

/* The engines that store parsed documents agree on the order of keys, but not on how to print. */
static void append_json(GString *out, Value value) {
    for (const char *at = value.data, *end = at + value.size; at < end;) {
        if (*at == '"')
            at = append_json_string(out, at, end);
        else if (*at == '-' || g_ascii_isdigit(*at))
            at = append_json_number(out, at, end);
        else if (!g_ascii_isspace(*at++))
            buffer_append_byte(out, at[-1]);
    }
}

static TypeKind kind_to_compare(const Column *source, const Column *target) {
    if (source->native && g_strcmp0(source->native_type, target->native_type) == 0)
        return TYPE_BYTES;
    return target->type.kind == TYPE_JSON ? TYPE_JSON : source->type.kind;
}

/* A huge value goes by its hash, so that it is not in memory once more. */
static void append_bytes(GString *out, Value value) {
    enum { MOST_COPIED = 1 << 20 };
    if (value.size <= MOST_COPIED) {
        buffer_append(out, value.data, (size_t)value.size);
        return;
    }
    XXH128_hash_t hash = XXH3_128bits(value.data, (size_t)value.size);
    buffer_append(out, &hash, sizeof hash);
}

void normal_append(GString *out, const Table *table, guint column, Value value) {
    size_t header = out->len;
    int32_t size = (int32_t)MIN(value.size, 0);
    buffer_append(out, &size, sizeof size);
    if (value.size <= 0)
        return;
    const Column *source = table_column(table, column);
    switch (kind_to_compare(source, table_column(table->target, column))) {
    case TYPE_DECIMAL:
    case TYPE_TIME:
    case TYPE_TIMESTAMP:
    case TYPE_INSTANT:
    case TYPE_DURATION: append_trimmed(out, value); break;
    case TYPE_FLOAT: append_float(out, value, source->type.bits); break;
    case TYPE_INET: append_address(out, value); break;
    case TYPE_JSON: append_json(out, value); break;
    default: append_bytes(out, value);
    }
    size = (int32_t)((out->len - header) & INT32_MAX);
    memcpy(out->str + header, &size, sizeof size);
}

void normal_append_key(GString *out, const Table *table, const Value *row) {
    guint parts = table->key->len ? table->key->len : table->columns->len;
    for (guint part = 0; part < parts; part++) {
        guint column = table->key->len ? table_key_column(table, part) : part;
        normal_append(out, table, column, row[column]);
    }
}

TextRules text_rules(const Column *column) {
    const char *name = column->collation ? column->collation : "";
    bool neutral = g_regex_match_simple("^(latin1_swedish|(latin1|ascii)_general|utf8(mb.)?_(general|unicode|"
                                        "unicode_520|0900|uca1400))(_nopad)?(_a[is])?_c[is]$",
                                        name, 0, 0);
    return (TextRules){.pads = !strstr(name, "_nopad_") && !strstr(name, "_0900_"),
                       .binary = g_str_has_suffix(name, "_bin"),
                       .neutral = neutral,
                       .ignores_case = column->ignores_case,
                       .ignores_accents = neutral && column->ignores_case && g_str_has_prefix(name, "utf8") &&
                                          !strstr(name, "_as_")};
}

/* The letter that a character counts as, or 0 where collations of one kind disagree. */
static gunichar letter_of(TextRules rules, gunichar character) {
    enum {
        CYRILLIC_A = 0x430,
        CYRILLIC_SHORT_I = 0x439,
        CYRILLIC_YA = 0x44f,
        HAN = 0x4e00,
        HAN_END = 0x9fa5
    };
    gunichar accent;
    if (rules.ignores_accents && character <= 0xff)
        g_unichar_decompose(character, &character, &accent);
    if (rules.neutral && character >= ' ' && character <= '~')
        return rules.ignores_case ? g_unichar_tolower(character) : character;
    gunichar lower = g_unichar_tolower(character);
    bool known = (lower >= CYRILLIC_A && lower <= CYRILLIC_YA && lower != CYRILLIC_SHORT_I) ||
                 (lower >= HAN && lower <= HAN_END);
    return rules.ignores_accents && known ? lower : 0;
}

/* Takes one off the front. Past the end there are spaces. */
static gunichar take_character(Value *text) {
    if (!text->size)
        return ' ';
    gunichar character = g_utf8_get_char_validated(text->data, text->size);
    int64_t size = character > 0x10ffff ? 1 : g_unichar_to_utf8(character, NULL);
    /* A byte that is not UTF-8 gets a number of its own. */
    character = character > 0x10ffff ? 0x110000U + (guchar)*text->data : character;
    *text = (Value){text->data + size, text->size - size};
    return character;
}

Likeness text_likeness(TextRules rules, Value a, Value b) {
    while (a.size || b.size) {
        bool one_ended = !rules.pads && !(a.size && b.size);
        bool a_ended = !a.size;
        gunichar left = take_character(&a), right = take_character(&b);
        if (left == right && !one_ended)
            continue;
        if (rules.binary)
            return TEXT_DIFFERENT;
        left = letter_of(rules, left);
        right = letter_of(rules, right);
        if (one_ended)
            return (a_ended ? right : left) ? TEXT_DIFFERENT : TEXT_UNSURE;
        if (!left || !right)
            return TEXT_UNSURE;
        if (left != right)
            return TEXT_DIFFERENT;
    }
    return TEXT_SAME;
}

char *describe_value(const Column *column, Value value) {
    enum { LONGEST = 80 };
    if (value.size < 0)
        return g_strdup(value_is_null(value) ? "NULL" : "?");
    g_autoptr(GString) out = g_string_new(NULL);
    int64_t shown = MIN(value.size, LONGEST);
    if (column->type.kind == TYPE_BYTES && !g_utf8_validate_len(value.data, (size_t)value.size, NULL)) {
        g_string_append(out, "0x");
        for (int64_t i = 0; i < shown; i++)
            g_string_append_printf(out, "%02x", (unsigned char)value.data[i]);
    } else {
        while (shown < MIN(value.size, LONGEST + 3) && (value.data[shown] & 0xc0) == 0x80)
            shown++;
        g_autofree char *text = printable(value.data, shown);
        g_string_append(out, text);
        g_string_replace(out, "\n", "\\n", 0);
    }
    if (shown < value.size)
        g_string_append_printf(out, "... (%" G_GINT64_FORMAT " bytes)", value.size);
    return g_strdup(out->str);
}

char *describe_row(const Table *table, const Value *row) {
    enum { KEYLESS_COLUMNS = 8 };
    GString *out = g_string_new(NULL);
    guint parts = table->key->len ? table->key->len : MIN(table->columns->len, KEYLESS_COLUMNS);
    for (guint part = 0; part < parts; part++) {
        guint place = table->key->len ? table_key_column(table, part) : part;
        const Column *column = table_column(table, place);
        if (value_is_absent(row[place]))
            continue;
        g_autofree char *value = describe_value(column, row[place]);
        g_string_append_printf(out, "%s%s=%s", out->len ? ", " : "", column->name, value);
    }
    return g_string_free(out, FALSE);
}
