#include "connector/mysql/schema/text.h"

Lexer ddl_lexer(const char *text, gssize size) {
    return lexer_start((Syntax){.dialect = DIALECT_MYSQL}, text, size);
}

Lexer definition_lexer(const Object *object) {
    const char *mode = attribute_get(object->attributes, "sql_mode");
    Syntax syntax = {.dialect = DIALECT_MYSQL,
                     .ansi_quotes = mode && strstr(mode, "ANSI_QUOTES"),
                     .no_backslash_escapes = mode && strstr(mode, "NO_BACKSLASH_ESCAPES")};
    return lexer_start(syntax, object->definition, -1);
}

bool ddl_at_item_end(const Lexer *lexer) {
    return lexer->token.kind == TOKEN_END || lexer_at_any(lexer, ", )");
}

static void append_token(GString *text, const Lexer *lexer) {
    const Token *token = &lexer->token;
    if (g_utf8_validate_len(token->start, token->size, NULL)) {
        g_string_append_len(text, token->start, (gssize)token->size);
        return;
    }
    size_t size;
    g_autofree char *bytes = lexer_value(lexer, &size);
    g_autofree char *hex = ddl_hex(bytes, size);
    bool touches = token->start == lexer->previous_end && text->len;
    g_string_append_printf(text, "%sx'%s'", touches ? " " : "", hex);
}

char *ddl_text_since(const Lexer *lexer, const Lexer *start) {
    GString *text = g_string_new(NULL);
    for (Lexer at = *start; at.token.start < lexer->token.start; lexer_next(&at)) {
        if (at.token.start > at.previous_end)
            ddl_separate(text, " ");
        append_token(text, &at);
    }
    return g_string_free(text, FALSE);
}

char *ddl_take_group(Lexer *lexer) {
    lexer_next(lexer);
    Lexer start = *lexer;
    while (!lexer_at(lexer, ")") && lexer_skip(lexer))
        continue;
    char *text = ddl_text_since(lexer, &start);
    lexer_next(lexer);
    return text;
}

void ddl_take_items(Lexer *lexer, GPtrArray *items) {
    do {
        lexer_next(lexer);
        Lexer start = *lexer;
        while (!ddl_at_item_end(lexer))
            lexer_skip(lexer);
        if (lexer->token.start > start.token.start)
            g_ptr_array_add(items, ddl_text_since(lexer, &start));
    } while (lexer_at(lexer, ","));
    lexer_next(lexer);
}

void ddl_take_names(Lexer *lexer, GPtrArray *names) {
    do {
        lexer_next(lexer);
        g_ptr_array_add(names, ddl_take_value(lexer, NULL));
    } while (lexer_at(lexer, ","));
    lexer_next(lexer);
}

char *ddl_take_value(Lexer *lexer, size_t *size) {
    char *value = lexer_value(lexer, size);
    lexer_next(lexer);
    return value;
}

char *ddl_take_bytes(Lexer *lexer, size_t *size) {
    bool is_hex = lexer->token.kind == TOKEN_HEX;
    char *value = ddl_take_value(lexer, size);
    if (!is_hex)
        return value;
    *size /= 2;
    for (size_t i = 0; i < *size; i++)
        value[i] = (char)(16 * g_ascii_xdigit_value(value[2 * i]) + g_ascii_xdigit_value(value[2 * i + 1]));
    value[*size] = '\0';
    return value;
}

bool ddl_mentions(const char *expression, const char *name) {
    for (Lexer lexer = ddl_lexer(expression, -1); lexer.token.kind != TOKEN_END; lexer_next(&lexer)) {
        g_autofree char *value = lexer.token.kind == TOKEN_NAME ? lexer_value(&lexer, NULL) : NULL;
        if (g_strcmp0(value, name) == 0)
            return true;
    }
    return false;
}

bool word_listed(const char *list, const char *word) {
    size_t size = strlen(word);
    for (const char *at = list; size && (at = strcasestr(at, word)); at++)
        if ((at == list || at[-1] == ' ') && (at[size] == ' ' || !at[size]))
            return true;
    return false;
}

void ddl_separate(GString *text, const char *separator) {
    if (text->len)
        g_string_append(text, separator);
}

char *ddl_hex(const char *bytes, size_t size) {
    GString *hex = g_string_sized_new(2 * size);
    for (size_t i = 0; i < size; i++)
        g_string_append_printf(hex, "%02x", (unsigned char)bytes[i]);
    return g_string_free(hex, FALSE);
}

void replace_text(char **field, char *text) {
    g_free(*field);
    *field = text;
}

GHashTable *string_set_new(void) {
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
}

int table_find_column_in_any_case(const Table *table, const char *name) {
    int place = table_find_column(table, name);
    EACH (Column, column, table->columns)
        if (place < 0 && g_ascii_strcasecmp(column->name, name) == 0)
            place = (int)column_at;
    return place;
}
