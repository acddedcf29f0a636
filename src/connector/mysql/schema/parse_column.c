/* A column's line in SHOW CREATE TABLE. */
#include "base/log.h"
#include "connector/mysql/schema/reading.h"
#include "connector/mysql/schema/types.h"

void column_add_label(Column *column, const char *label, size_t size, GString *hex) {
    bool is_text = g_utf8_validate_len(label, size, NULL);
    g_ptr_array_add(column->type.labels, is_text ? g_strndup(label, size) : printable(label, (gssize)size));
    g_autofree char *digits = ddl_hex(label, size);
    g_string_append_printf(hex, "%s%s", column->type.labels->len > 1 ? "," : "", digits);
}

void column_write_labels(Column *column, const char *hex) {
    g_auto(GStrv) digits = g_strsplit(hex, ",", -1);
    GString *type = g_string_new(column->type.kind == TYPE_ENUM ? "enum(" : "set(");
    EACH (char, label, column->type.labels) {
        bool is_text = !*hex || strlen(digits[label_at]) == 2 * strlen(label);
        ddl_append(type, is_text ? "%s%L" : "%sx'%s'", label_at ? "," : "",
                   is_text ? label : digits[label_at]);
    }
    replace_text(&column->native_type, g_string_free(g_string_append_c(type, ')'), FALSE));
    attribute_set(&column->attributes, "label_bytes", hex);
}

static void take_labels(Lexer *lexer, Column *column) {
    g_autoptr(GString) hex = g_string_new(NULL);
    do {
        lexer_next(lexer);
        size_t size;
        g_autofree char *label = ddl_take_bytes(lexer, &size);
        column_add_label(column, label, size, hex);
    } while (lexer_at(lexer, ","));
    lexer_next(lexer);
    column_write_labels(column, hex->str);
}

void parse_column_type(Lexer *lexer, Column *column) {
    Lexer start = *lexer;
    lexer_next(lexer);
    if (lexer_accept(lexer, ".")) { /* mariadb_schema.date */
        start = *lexer;
        lexer_next(lexer);
    }
    Lexer arguments = *lexer;
    if (lexer_at(lexer, "("))
        lexer_skip(lexer);
    while (lexer_at_any(lexer, "unsigned zerofill"))
        lexer_next(lexer);
    column->native_type = ddl_text_since(lexer, &start);

    NativeType native = native_type_parse(column->native_type);
    native.type.labels = column->type.labels;
    column->type = native.type;
    if (native.type.kind == TYPE_ENUM || native.type.kind == TYPE_SET)
        take_labels(&arguments, column);
}

/* A literal, a function's call, or an expression in brackets. */
static char *take_default(Lexer *lexer) {
    Lexer start = *lexer;
    while (lexer_at_any(lexer, "- +") || lexer->token.kind == TOKEN_INTRODUCER)
        lexer_next(lexer);
    do {
        lexer_skip(lexer);
    } while (lexer->token.kind != TOKEN_END && lexer->token.start == lexer->previous_end &&
             !ddl_at_item_end(lexer));
    char *text = ddl_text_since(lexer, &start);
    if (g_str_equal(text, "NULL"))
        g_clear_pointer(&text, g_free);
    return text;
}

static void take_generation(Lexer *lexer, Column *column) {
    if (lexer_accept(lexer, "ROW")) {
        attribute_set(&column->attributes, "system_time", lexer_at(lexer, "START") ? "start" : "end");
        column->nullable = false;
        lexer_next(lexer);
        return;
    }
    replace_text(&column->generated_sql, ddl_take_group(lexer));
    column->generated = lexer_at(lexer, "VIRTUAL") ? GENERATED_VIRTUAL : GENERATED_STORED;
    lexer_next(lexer);
}

/* MariaDB's JSON is a text column with this check. Any other is named after its column. */
static void take_check(Lexer *lexer, Table *table, Column *column) {
    g_autofree char *expression = ddl_take_group(lexer);
    g_autofree char *json = ddl_format("json_valid(%I)", column->name);
    if (g_str_equal(expression, json) && g_str_equal(column->native_type, "longtext")) {
        column->type.kind = TYPE_JSON_TEXT;
        attribute_set(&column->attributes, "json_check", "1");
        return;
    }
    Check *check = table_add_check(table, column->name);
    check->expression = g_steal_pointer(&expression);
    attribute_set(&check->attributes, "column", column->name);
}

static void take_attribute(Lexer *lexer, Column *column, const char *name) {
    lexer_accept(lexer, "=");
    g_autofree char *value = ddl_take_value(lexer, NULL);
    attribute_set(&column->attributes, name, value);
}

/* Those that every server understands. */
static bool accept_common_clause(Lexer *lexer, Table *table, Column *column) {
    if (lexer_accept(lexer, "CHARACTER SET"))
        replace_text(&column->charset, ddl_take_value(lexer, NULL));
    else if (lexer_accept(lexer, "COLLATE"))
        replace_text(&column->collation, ddl_take_value(lexer, NULL));
    else if (lexer_accept(lexer, "NOT NULL"))
        column->nullable = false;
    else if (lexer_accept(lexer, "DEFAULT"))
        replace_text(&column->default_sql, take_default(lexer));
    else if (lexer_accept(lexer, "AUTO_INCREMENT"))
        column->identity = IDENTITY_BY_DEFAULT;
    else if (lexer_accept(lexer, "GENERATED ALWAYS AS") || lexer_accept(lexer, "AS"))
        take_generation(lexer, column);
    else if (lexer_accept(lexer, "INVISIBLE"))
        column->invisible = true;
    else if (lexer_accept(lexer, "COMMENT"))
        replace_text(&column->comment, ddl_take_value(lexer, NULL));
    else if (lexer_accept(lexer, "CHECK"))
        take_check(lexer, table, column);
    else if (lexer_accept(lexer, "SRID") || lexer_accept(lexer, "REF_SYSTEM_ID"))
        take_attribute(lexer, column, "srid");
    else if (lexer_accept(lexer, "WITHOUT SYSTEM VERSIONING"))
        attribute_set(&column->attributes, "unversioned", "1");
    else if (lexer_accept(lexer, "COMPRESSED"))
        attribute_set(&column->attributes, "compressed", "1");
    else if (lexer_accept(lexer, "ON UPDATE")) {
        column->on_update_now = true;
        g_free(take_default(lexer));
    } else
        return lexer_accept(lexer, "NULL");
    return true;
}

/* These are in comments, which the lexer passes over. */
static void read_type_comment(const Lexer *lexer, Column *column) {
    g_autofree char *gap = g_strndup(lexer->previous_end, (size_t)(lexer->token.start - lexer->previous_end));
    if (strstr(gap, "mariadb-5.3") || strstr(gap, "5.5 binary format"))
        attribute_set(&column->attributes, "old_temporal", "1");
    if (strstr(gap, "COMPRESSED"))
        attribute_set(&column->attributes, "compressed", "1");
}

void parse_column(Lexer *lexer, Table *table, Column *column) {
    column->nullable = true;
    parse_column_type(lexer, column);
    read_type_comment(lexer, column);
    g_autoptr(GString) options = g_string_new(NULL);
    while (!ddl_at_item_end(lexer)) {
        if (accept_common_clause(lexer, table, column))
            continue;
        Lexer start = *lexer;
        lexer_skip(lexer);
        g_autofree char *option = ddl_text_since(lexer, &start);
        ddl_separate(options, " ");
        g_string_append(options, option);
    }
    attribute_set(&column->attributes, "options", options->len ? options->str : NULL);
}
