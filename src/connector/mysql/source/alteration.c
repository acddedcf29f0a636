/* The server has accepted the statement, so this need only recognise clauses. What it doesn't is opaque. */
#include "connector/mysql/source/alteration.h"

#include "connector/mysql/schema/text.h"

typedef struct {
    MyAlteration *alteration;
    const MyStatement *statement;
    Lexer lexer;
} Parser;

static void edit_free(MyEdit *edit) {
    g_free(edit->name);
    g_free(edit->new_name);
    g_free(edit->after);
    g_free(edit->definition);
    g_free(edit->literal);
    g_free(edit);
}

MyAlteration *my_alteration_new(void) {
    MyAlteration alteration = {list_new(edit_free), list_new(g_free)};
    return g_memdup2(&alteration, sizeof alteration);
}

void my_alteration_free(MyAlteration *alteration) {
    g_ptr_array_unref(alteration->edits);
    g_ptr_array_unref(alteration->dropped_indexes);
    g_free(alteration->conversion);
    g_free(alteration);
}

static bool at_partitioning(const Lexer *lexer) {
    return lexer_at(lexer, "PARTITION BY") || lexer_at(lexer, "REMOVE PARTITIONING");
}

static bool at_clause_end(const Lexer *lexer) {
    return my_at_end(lexer) || lexer_at_any(lexer, ", ) ;") || at_partitioning(lexer);
}

static char *take_name(Parser *parser) {
    char *name = lexer_accept_name(&parser->lexer);
    if (name && my_statement_decode(parser->statement, &name) && !lexer_at(&parser->lexer, "."))
        return name;
    parser->alteration->opaque = true;
    g_free(name);
    return g_strdup("");
}

/* Moves on within a column's or a constraint's definition. */
static void pass_token(Parser *parser) {
    Lexer *lexer = &parser->lexer;
    /* The log omits the rows that such a foreign key changes, for however short a time it exists. */
    parser->alteration->opaque |= lexer_at_any(lexer, "CASCADE PRIMARY") || lexer_at(lexer, "SET NULL");
    lexer_skip(lexer);
}

static void pass_clause(Parser *parser) {
    while (!at_clause_end(&parser->lexer))
        pass_token(parser);
}

static void pass_rest(Parser *parser) {
    while (!my_at_end(&parser->lexer))
        lexer_next(&parser->lexer);
}

static char *plain_literal(Lexer lexer, uint64_t sql_mode) {
    const uint64_t empty_string_is_null = UINT64_C(1) << 32;
    bool negative = lexer_accept(&lexer, "-");
    TokenKind kind = lexer.token.kind;
    size_t size;
    g_autofree char *text = lexer_value(&lexer, &size);
    lexer_next(&lexer);
    bool plain = kind == TOKEN_STRING ? !negative && (size || !(sql_mode & empty_string_is_null)) &&
                                            strlen(text) == size && g_str_is_ascii(text)
                 : kind == TOKEN_BITS ? size == 1
                                      : kind == TOKEN_NUMBER && strspn(text, "0123456789") == size &&
                                            (text[0] != '0' || size == 1);
    bool alone = at_clause_end(&lexer) || lexer.token.kind == TOKEN_WORD;
    return plain && alone ? g_strconcat(negative ? "-" : "", text, NULL) : NULL;
}

static void read_definition(Parser *parser, MyEdit *edit) {
    Lexer *lexer = &parser->lexer;
    GString *text = g_string_new(NULL);
    g_string_printf(text, "%" G_GUINT64_FORMAT " %s", parser->statement->sql_mode,
                    parser->statement->encoding ? parser->statement->encoding : "");
    while (!at_clause_end(lexer)) {
        if (lexer_accept(lexer, "FIRST")) {
            edit->first = true;
        } else if (lexer_accept(lexer, "AFTER")) {
            replace_text(&edit->after, take_name(parser));
        } else if (lexer_accept(lexer, "COMMENT")) {
            lexer_next(lexer);
        } else {
            Lexer start = *lexer;
            pass_token(parser);
            if (lexer_at(&start, "DEFAULT") && !lexer_at(lexer, "NULL")) {
                edit->has_default = true;
                replace_text(&edit->literal, plain_literal(*lexer, parser->statement->sql_mode));
            }
            g_autofree char *hex =
                ddl_hex(start.token.start, (size_t)(lexer->previous_end - start.token.start));
            g_string_append_printf(text, " %s", hex);
        }
    }
    edit->definition = g_string_free(text, FALSE);
}

static MyEdit *start_edit(Parser *parser, MyEditKind kind) {
    MyEdit *edit = g_new0(MyEdit, 1);
    g_ptr_array_add(parser->alteration->edits, edit);
    lexer_accept(&parser->lexer, "COLUMN");
    edit->kind = kind;
    edit->conditional = my_accept_condition(&parser->lexer);
    edit->name = take_name(parser);
    edit->new_name = g_strdup(edit->name);
    return edit;
}

static bool at_constraint(const Lexer *lexer) {
    return lexer_at_any(lexer, "INDEX KEY UNIQUE FULLTEXT SPATIAL CONSTRAINT PRIMARY FOREIGN CHECK") ||
           lexer_at(lexer, "VECTOR INDEX") || lexer_at(lexer, "VECTOR KEY");
}

static bool at_time_feature(const Lexer *lexer) {
    return lexer_at(lexer, "SYSTEM VERSIONING") || lexer_at(lexer, "PERIOD FOR") ||
           lexer_at(lexer, "PERIOD IF");
}

static void read_addition(Parser *parser, bool conditional) {
    parser->alteration->opaque |= at_time_feature(&parser->lexer);
    if (at_constraint(&parser->lexer)) {
        pass_clause(parser);
        return;
    }
    MyEdit *edit = start_edit(parser, EDIT_ADD);
    edit->conditional |= conditional;
    read_definition(parser, edit);
}

static void read_add(Parser *parser) {
    Lexer *lexer = &parser->lexer;
    lexer_accept(lexer, "COLUMN");
    bool conditional = my_accept_condition(lexer), is_list = lexer_accept(lexer, "(");
    do
        read_addition(parser, conditional);
    while (is_list && lexer_accept(lexer, ","));
    parser->alteration->opaque |= is_list && !lexer_accept(lexer, ")");
}

static void read_lost_index(Parser *parser) {
    my_accept_condition(&parser->lexer);
    g_ptr_array_add(parser->alteration->dropped_indexes, take_name(parser));
    pass_clause(parser);
}

static bool accept_any(Lexer *lexer, const char *list) {
    bool found = lexer_at_any(lexer, list);
    if (found)
        lexer_next(lexer);
    return found;
}

static void read_drop(Parser *parser) {
    Lexer *lexer = &parser->lexer;
    parser->alteration->opaque |= at_time_feature(lexer);
    if (accept_any(lexer, "INDEX KEY CONSTRAINT")) {
        read_lost_index(parser);
    } else if (at_constraint(lexer)) {
        pass_clause(parser);
    } else {
        start_edit(parser, EDIT_DROP);
        accept_any(lexer, "RESTRICT CASCADE");
    }
}

static void read_rename(Parser *parser) {
    Lexer *lexer = &parser->lexer;
    if (lexer_at(lexer, "COLUMN")) {
        MyEdit *edit = start_edit(parser, EDIT_RENAME);
        lexer_accept(lexer, "TO");
        replace_text(&edit->new_name, take_name(parser));
    } else if (accept_any(lexer, "INDEX KEY")) {
        read_lost_index(parser);
    } else {
        pass_clause(parser);
    }
}

/* Those that are alone in their statement, or last, and may have commas of their own. */
static bool accept_final_clause(Parser *parser) {
    MyAlteration *alteration = parser->alteration;
    Lexer second = parser->lexer;
    lexer_next(&second);
    if (lexer_at(&parser->lexer, "CONVERT TABLE") || lexer_at_any(&parser->lexer, "DISCARD IMPORT")) {
        alteration->moves_rows = true;
    } else if (lexer_at(&second, "PARTITION") && !lexer_at(&parser->lexer, "FORCE")) {
        alteration->moves_rows =
            !lexer_at_any(&parser->lexer, "ADD COALESCE REORGANIZE ANALYZE CHECK OPTIMIZE REBUILD");
        /* Rows that no new list has a place for are deleted. */
        for (; lexer_at(&parser->lexer, "REORGANIZE") && !my_at_end(&second); lexer_next(&second))
            alteration->moves_rows |= lexer_at(&second, "VALUES IN");
    } else if (!at_partitioning(&parser->lexer) && !lexer_at(&parser->lexer, "ORDER BY")) {
        return false;
    }
    pass_rest(parser);
    return true;
}

static void read_option(Parser *parser) {
    static const char harmless[] =
        "ALGORITHM LOCK COMMENT AUTO_INCREMENT ROW_FORMAT KEY_BLOCK_SIZE AVG_ROW_LENGTH MAX_ROWS MIN_ROWS "
        "CHECKSUM TABLE_CHECKSUM PAGE_CHECKSUM PACK_KEYS DELAY_KEY_WRITE TRANSACTIONAL STATS_PERSISTENT "
        "STATS_AUTO_RECALC STATS_SAMPLE_PAGES COMPRESSION PAGE_COMPRESSED PAGE_COMPRESSION_LEVEL ENCRYPTION "
        "ENCRYPTED ENCRYPTION_KEY_ID TABLESPACE AUTOEXTEND_SIZE DISABLE ENABLE WITH WITHOUT";
    Lexer *lexer = &parser->lexer;
    if (lexer_accept(lexer, "FORCE"))
        return;
    lexer_accept(lexer, "DEFAULT");
    bool is_engine = lexer_accept(lexer, "ENGINE");
    if (lexer_accept(lexer, "CHARACTER SET") || accept_any(lexer, "CHARSET COLLATE"))
        parser->alteration->sets_charset = true;
    else if (!is_engine && (lexer_at(lexer, "WITH SYSTEM") || !accept_any(lexer, harmless)))
        parser->alteration->opaque = true;
    lexer_accept(lexer, "=");
    g_autofree char *value = lexer_value(lexer, NULL);
    parser->alteration->opaque |= is_engine && !word_listed("InnoDB MyISAM Aria RocksDB", value);
    lexer_next(lexer);
}

static void read_clause(Parser *parser) {
    Lexer *lexer = &parser->lexer;
    Lexer start = *lexer;
    if (accept_final_clause(parser))
        return;
    if (lexer_accept(lexer, "ADD")) {
        read_add(parser);
    } else if (lexer_accept(lexer, "DROP")) {
        read_drop(parser);
    } else if (accept_any(lexer, "MODIFY CHANGE")) {
        MyEdit *edit = start_edit(parser, EDIT_REDEFINE);
        if (lexer_at(&start, "CHANGE"))
            replace_text(&edit->new_name, take_name(parser));
        read_definition(parser, edit);
    } else if (lexer_accept(lexer, "RENAME")) {
        read_rename(parser);
    } else if (lexer_accept(lexer, "ALTER")) {
        if (!at_constraint(lexer))
            start_edit(parser, EDIT_DEFAULT);
        pass_clause(parser);
    } else if (lexer_accept(lexer, "CONVERT TO")) {
        pass_clause(parser);
        replace_text(&parser->alteration->conversion, ddl_text_since(lexer, &start));
    } else {
        read_option(parser);
    }
}

void my_alteration_read(MyAlteration *alteration, const MyStatement *statement, Lexer lexer) {
    enum { STRICT_TRANS_TABLES = 1 << 21, STRICT_ALL_TABLES = 1 << 22 };
    Parser parser = {alteration, statement, lexer};
    alteration->strict = statement->sql_mode & (STRICT_TRANS_TABLES | STRICT_ALL_TABLES);
    if (!lexer_accept(&parser.lexer, "NOWAIT") && lexer_accept(&parser.lexer, "WAIT"))
        lexer_next(&parser.lexer);
    while (!my_at_end(&parser.lexer))
        if (!accept_any(&parser.lexer, ", ;"))
            read_clause(&parser);
    alteration->opaque |= parser.lexer.token.kind == TOKEN_UNCLOSED;
}
