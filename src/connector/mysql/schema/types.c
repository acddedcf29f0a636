#include "connector/mysql/schema/types.h"

#include "connector/mysql/schema/text.h"

#define LOB_MAX 4294967295

static const NativeType built_in[] = {
    {"tinyint", {TYPE_INTEGER, 8}, STORAGE_FIXED, 1},
    {"smallint", {TYPE_INTEGER, 16}, STORAGE_FIXED, 2},
    {"mediumint", {TYPE_INTEGER, 24}, STORAGE_FIXED, 3},
    {"int", {TYPE_INTEGER, 32}, STORAGE_FIXED, 4},
    {"integer", {TYPE_INTEGER, 32}, STORAGE_FIXED, 4},
    {"bigint", {TYPE_INTEGER, 64}, STORAGE_FIXED, 8},
    {"year", {TYPE_INTEGER, 16}, STORAGE_FIXED, 1},
    {"decimal", {TYPE_DECIMAL}},
    {"numeric", {TYPE_DECIMAL}},
    {"float", {TYPE_FLOAT, 32}, STORAGE_FIXED, 4},
    {"double", {TYPE_FLOAT, 64}, STORAGE_FIXED, 8},
    {"bit", {TYPE_BITS, .fixed = true}},
    {"date", {TYPE_DATE}, STORAGE_FIXED, 3},
    {"time", {TYPE_DURATION}, STORAGE_FIXED, 3},
    {"datetime", {TYPE_TIMESTAMP}, STORAGE_FIXED, 5},
    {"timestamp", {TYPE_INSTANT}, STORAGE_FIXED, 4},
    {"char", {TYPE_TEXT, .fixed = true}, STORAGE_VARYING},
    {"varchar", {TYPE_TEXT}, STORAGE_VARYING},
    {"tinytext", {TYPE_TEXT}, STORAGE_LOB, 255},
    {"text", {TYPE_TEXT}, STORAGE_LOB, 65535},
    {"mediumtext", {TYPE_TEXT}, STORAGE_LOB, 16777215},
    {"longtext", {TYPE_TEXT}, STORAGE_LOB, LOB_MAX},
    {"binary", {TYPE_BYTES, .fixed = true}, STORAGE_VARYING},
    {"varbinary", {TYPE_BYTES}, STORAGE_VARYING},
    {"tinyblob", {TYPE_BYTES}, STORAGE_LOB, 255},
    {"blob", {TYPE_BYTES}, STORAGE_LOB, 65535},
    {"mediumblob", {TYPE_BYTES}, STORAGE_LOB, 16777215},
    {"longblob", {TYPE_BYTES}, STORAGE_LOB, LOB_MAX},
    {"enum", {TYPE_ENUM}, STORAGE_FIXED, 2},
    {"set", {TYPE_SET}, STORAGE_FIXED, 8},
    {"json", {TYPE_JSON}, STORAGE_LOB, LOB_MAX},
    {"uuid", {TYPE_UUID}, STORAGE_FIXED, 16},
    {"inet4", {TYPE_INET}, STORAGE_FIXED, 4},
    {"inet6", {TYPE_INET}, STORAGE_FIXED, 16},
    {"vector", {TYPE_BYTES}, STORAGE_LOB, LOB_MAX},
};

static const NativeType spatial = {"geometry", {TYPE_BYTES}, STORAGE_LOB, LOB_MAX};
static const NativeType unknown = {"", {TYPE_OTHER}, STORAGE_LOB, LOB_MAX};

static const NativeType *find_type(const Lexer *lexer) {
    for (size_t i = 0; i < G_N_ELEMENTS(built_in); i++)
        if (lexer_at_any(lexer, built_in[i].name))
            return &built_in[i];
    return lexer_at_any(lexer, "geometry point linestring polygon multipoint multilinestring multipolygon "
                               "geometrycollection geomcollection")
               ? &spatial
               : &unknown;
}

/* Nine digits take four bytes, on each side of the point. */
static int packed_size(int digits) {
    return digits / 9 * 4 + (digits % 9 + 1) / 2;
}

static int64_t accept_argument(Lexer *lexer, const char *before) {
    if (!lexer_accept(lexer, before) || lexer->token.kind != TOKEN_NUMBER)
        return -1;
    g_autofree char *digits = ddl_take_value(lexer, NULL);
    return g_ascii_strtoll(digits, NULL, 10);
}

NativeType native_type_parse(const char *text) {
    Lexer lexer = ddl_lexer(text, -1);
    NativeType native = *find_type(&lexer);
    Type *type = &native.type;
    lexer_next(&lexer);
    int64_t first = accept_argument(&lexer, "("), second = accept_argument(&lexer, ",");
    type->is_unsigned = lexer_accept(&lexer, ") UNSIGNED") || lexer_accept(&lexer, "UNSIGNED");
    if (native.storage == STORAGE_VARYING || type->kind == TYPE_BITS)
        type->length = first < 0 ? 1 : first;
    switch (type->kind) {
    case TYPE_DECIMAL:
        type->precision = first < 0 ? 10 : (int)first;
        type->scale = (int)MAX(second, 0);
        native.bytes = packed_size(type->precision - type->scale) + packed_size(type->scale);
        break;
    case TYPE_DURATION:
    case TYPE_TIMESTAMP:
    case TYPE_INSTANT:
        type->scale = (int)MAX(first, 0);
        native.bytes += (type->scale + 1) / 2;
        break;
    case TYPE_BITS: native.bytes = (type->length + 7) / 8; break;
    default: break;
    }
    return native;
}

bool native_type_has_charset(const NativeType *native) {
    TypeKind kind = native->type.kind;
    return kind == TYPE_TEXT || kind == TYPE_ENUM || kind == TYPE_SET;
}

int charset_width(const char *charset) {
    if (!charset)
        return 1;
    if (word_listed("utf8mb4 utf16 utf16le utf32 gb18030", charset))
        return 4;
    if (word_listed("utf8 utf8mb3 ujis eucjpms", charset))
        return 3;
    return word_listed("ucs2 big5 gbk gb2312 sjis cp932 euckr", charset) ? 2 : 1;
}
