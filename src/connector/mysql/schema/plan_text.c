/* Expressions and definitions on their way to the target. */
#include "connector/mysql/schema/planning.h"

/* `a.b` may also be an alias and its column, so `a` is taken for a database only where it must be one. */
static const char *new_schema_name(const Plan *plan, Lexer lexer, bool after_keyword) {
    g_autofree char *schema = NULL, *name = NULL;
    if (!lexer_accept_qualified(&lexer, &schema, &name) || !schema)
        return NULL;
    const char *renamed = g_hash_table_lookup(plan->schemas, schema);
    if (!renamed || g_str_equal(renamed, schema))
        return NULL;
    g_autofree char *key = ddl_format("%Q", schema, name);
    return after_keyword || lexer_at(&lexer, ".") || g_hash_table_contains(plan->relations, key) ? renamed
                                                                                                 : NULL;
}

static const char *new_collation_name(Plan *plan, const Lexer *lexer) {
    g_autofree char *name = lexer_value(lexer, NULL);
    g_autofree char *lower = g_ascii_strdown(name, -1);
    return !strchr(lower, '_') || collations_find(plan->collations, lower)
               ? NULL
               : plan_collation(plan, lower, false);
}

/* MariaDB damages a literal with an introducer when it stores an expression. */
static char *plain_literal(Lexer lexer) {
    g_autofree char *charset = ddl_take_value(&lexer, NULL);
    Token token = lexer.token;
    if (token.kind != TOKEN_STRING && token.kind != TOKEN_HEX)
        return NULL;
    size_t size;
    g_autofree char *bytes = ddl_take_bytes(&lexer, &size), *hex = ddl_hex(bytes, size);
    bool is_plain =
        g_str_has_prefix(charset, "utf8") ||
        (g_str_is_ascii(bytes) && word_listed("latin1 ascii", charset) && !lexer_at(&lexer, "COLLATE"));
    return is_plain && token.kind == TOKEN_STRING ? g_strndup(token.start, token.size)
                                                  : ddl_format("convert(x'%s' using %s)", hex, charset);
}

/* MySQL prints the REGEXP operator as a function, which MariaDB lacks. */
static char *regexp_operator(Plan *plan, Lexer *lexer) {
    g_autoptr(GPtrArray) arguments = list_new(g_free);
    Lexer after = *lexer;
    lexer_next(&after);
    ddl_take_items(&after, arguments);
    if (arguments->len != 2)
        return NULL;
    while (lexer->token.start + lexer->token.size < after.previous_end)
        lexer_next(lexer);
    g_autofree char *text = plan_rewrite(plan, lexer_start(lexer->syntax, arguments->pdata[0], -1));
    g_autofree char *pattern = plan_rewrite(plan, lexer_start(lexer->syntax, arguments->pdata[1], -1));
    return ddl_format("((%s) regexp (%s))", text, pattern);
}

/* What takes the place of the current token, or NULL if it stays. It may move on to take more tokens. */
static char *replacement(Plan *plan, const Lexer *before, Lexer *lexer) {
    bool turns_mariadb = !plan->same_flavor && plan->connection->is_mariadb;
    if (turns_mariadb && lexer_at(lexer, "regexp_like (") && !lexer_at(before, "."))
        return regexp_operator(plan, lexer);
    if (turns_mariadb && lexer->token.kind == TOKEN_INTRODUCER) {
        char *literal = plain_literal(*lexer);
        if (literal)
            lexer_next(lexer);
        return literal;
    }
    const char *name = NULL;
    if (lexer_at(before, "COLLATE"))
        name = new_collation_name(plan, lexer);
    else if (!lexer_at_any(before, ". @"))
        name =
            new_schema_name(plan, *lexer, lexer_at_any(before, "FROM JOIN INTO TABLE EXISTS CALL TRIGGER"));
    return name ? ddl_format("%I", name) : NULL;
}

char *plan_rewrite(Plan *plan, Lexer lexer) {
    GString *text = g_string_new(NULL);
    const char *copied = lexer.previous_end;
    for (Lexer before = ddl_lexer("", 0); lexer.token.kind != TOKEN_END; before = lexer, lexer_next(&lexer)) {
        const char *start = lexer.token.start;
        g_autofree char *other = replacement(plan, &before, &lexer);
        if (!other)
            continue;
        g_string_append(g_string_append_len(text, copied, start - copied), other);
        copied = lexer.token.start + lexer.token.size;
    }
    return g_string_free(g_string_append_len(text, copied, lexer.end - copied), FALSE);
}

char *plan_condition(Plan *plan, const Table *table, const char *sql, GError **error) {
    return plan->same_engine ? plan_rewrite(plan, ddl_lexer(sql, -1))
                             : translate_condition(&plan->translation, table, sql, error);
}

char *plan_value(Plan *plan, const Table *table, int column, const char *sql, bool *is_literal,
                 GError **error) {
    if (!plan->same_engine)
        return translate_value(&plan->translation, table, column, sql, is_literal, error);
    if (is_literal) {
        Attributes *attributes = table_column(table, (guint)column)->attributes;
        *is_literal = attribute_get(attributes, "default_value") || attribute_get(attributes, "default_hex");
    }
    return plan_rewrite(plan, ddl_lexer(sql, -1));
}
