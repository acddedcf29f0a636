/* Moves what was in `public` to the target's default schema, by rewriting the names in the plan's SQL. */
#include "connector/postgres/schema/native/native.h"
#include "sql/lexer.h"

static char *rewrite(const char *sql, const char *schema);

static bool is_public(const Lexer *lexer) {
    if (lexer->token.kind != TOKEN_WORD && lexer->token.kind != TOKEN_NAME)
        return false;
    g_autofree char *name = lexer_value(lexer, NULL);
    return g_str_equal(name, "public");
}

/* A string holds names if it is a routine's body, a block, or the name of an object. */
static char *rewrite_string(const Lexer *before, const Lexer *lexer, const Lexer *after, bool in_path,
                            const char *schema) {
    g_autofree char *text = lexer_value(lexer, NULL);
    if (g_str_equal(text, "public") && (lexer_at(after, ":: name") || in_path))
        return SQL("%L", schema);
    Lexer type = *after;
    bool names_object = lexer_accept(&type, "::") && g_ascii_strncasecmp(type.token.start, "reg", 3) == 0;
    if (*lexer->token.start != '$' && !lexer_at(before, "DO") && !names_object)
        return NULL;
    g_autofree char *rewritten = rewrite(text, schema);
    return SQL("%L", rewritten);
}

static char *rewrite(const char *sql, const char *schema) {
    GString *result = g_string_new(NULL);
    Lexer lexer = lexer_start((Syntax){DIALECT_POSTGRES}, sql, -1), before = lexer;
    bool in_path = false;
    while (lexer.token.kind != TOKEN_END) {
        Lexer after = lexer;
        lexer_next(&after);
        in_path = lexer_at(&lexer, "search_path") || (in_path && !lexer_at_any(&lexer, "; AS"));
        g_autofree char *replacement = NULL;
        if (lexer.token.kind == TOKEN_STRING)
            replacement = rewrite_string(&before, &lexer, &after, in_path, schema);
        else if (is_public(&lexer) && (lexer_at(&after, ".") || lexer_at(&before, "SCHEMA") || in_path))
            replacement = SQL("%I", schema);
        if (replacement) {
            g_string_append_len(result, sql, lexer.token.start - sql);
            g_string_append(result, replacement);
            sql = lexer.token.start + lexer.token.size;
        }
        before = lexer;
        lexer = after;
    }
    return g_string_free(g_string_append(result, sql), FALSE);
}

static void move_text(char **sql, const char *schema) {
    g_autofree char *old = *sql;
    *sql = old ? rewrite(old, schema) : NULL;
}

static void move_note(Attributes **attributes, const char *name, const char *schema) {
    const char *sql = attribute_get(*attributes, name);
    g_autofree char *moved = sql ? rewrite(sql, schema) : NULL;
    attribute_set(attributes, name, moved);
}

/* Where the source has a schema of that name too, the two stay apart. */
static bool should_move(const Planner *planner) {
    bool has_public = false;
    EACH (Object, object, planner->catalog->objects) {
        if (!g_str_equal(object->kind, "schema"))
            continue;
        if (g_str_equal(object->name, planner->default_schema))
            return false;
        has_public |= g_str_equal(object->name, "public");
    }
    return has_public;
}

void native_move_default_schema(Planner *planner) {
    const char *schema = planner->default_schema;
    Catalog *catalog = planner->catalog;
    if (!should_move(planner))
        return;
    EACH (Step, step, catalog->steps) {
        move_text(&step->sql, schema);
        move_text(&step->undo_sql, schema);
        static const char *const notes[] = {"address", "alter", "naming", "remove", "shape"};
        for (size_t i = 0; i < G_N_ELEMENTS(notes); i++)
            move_note(&step->attributes, notes[i], schema);
        if (g_strcmp0(NOTE(step, "schema"), "public") == 0)
            attribute_set(&step->attributes, "schema", schema);
    }
    EACH (Sequence, sequence, catalog->sequences)
        move_text(&sequence->target_name, schema);
    EACH (Table, table, catalog->tables) {
        EACH (Column, column, table->target->columns) {
            move_text(&column->native_type, schema);
            move_text(&column->generated_sql, schema);
            move_note(&column->attributes, "collate", schema);
        }
        if (g_str_equal(table->schema, "public")) {
            g_free(table->target->schema);
            table->target->schema = g_strdup(schema);
        }
    }
    pg_plan_remark(planner, REMARK_CHANGED, (Subject){NULL, "schema", "public"}, NULL,
                   "it lands in \"%s\", the target's default schema: grant USAGE on that to the "
                   "application's roles, and correct any SQL that a routine builds from strings",
                   schema);
}
