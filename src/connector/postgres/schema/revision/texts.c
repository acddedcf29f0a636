/* Reads the SQL of a plan's steps, and adds those of a revision. */
#include "connector/postgres/schema/revision/revising.h"
#include "sql/lexer.h"

/* Both plans, like the server, write keywords in capitals. */
static char *name_at(const Lexer *lexer) {
    if (lexer->token.kind != TOKEN_NAME &&
        (lexer->token.kind != TOKEN_WORD || g_ascii_isupper(*lexer->token.start)))
        return NULL;
    g_autofree char *name = lexer_value(lexer, NULL);
    return SQL("%I", name);
}

static void collect_names(const char *sql, GPtrArray *names) {
    Lexer lexer = lexer_start((Syntax){DIALECT_POSTGRES}, sql, -1), before = lexer;
    for (; lexer.token.kind != TOKEN_END; before = lexer, lexer_next(&lexer)) {
        Lexer after = lexer;
        lexer_next(&after);
        char *name = name_at(&lexer);
        if (name && lexer_at(&before, ".") && names->len)
            g_ptr_array_add(names, g_strconcat(names->pdata[names->len - 1], ".", name, NULL));
        if (name)
            g_ptr_array_add(names, name);
        if (lexer.token.kind == TOKEN_STRING &&
            (lexer_at(&before, "DO") ||
             (lexer_accept(&after, "::") && g_str_has_prefix(after.token.start, "reg")))) {
            g_autofree char *text = lexer_value(&lexer, NULL);
            collect_names(text, names);
        }
    }
}

GPtrArray *revision_names_in(const char *sql) {
    GPtrArray *names = list_new(g_free);
    collect_names(sql, names);
    return names;
}

bool revision_mentions(const char *sql, GHashTable *names) {
    if (!sql || !g_hash_table_size(names))
        return false;
    g_autoptr(GPtrArray) found = revision_names_in(sql);
    EACH (char, name, found)
        if (g_hash_table_contains(names, name))
            return true;
    return false;
}

char *revision_canonical(const char *sql, GHashTable *renamed) {
    GString *text = g_string_new(NULL);
    Lexer lexer = lexer_start((Syntax){DIALECT_POSTGRES}, sql, -1), before = lexer;
    while (lexer.token.kind != TOKEN_END) {
        Lexer after = lexer;
        lexer_next(&after);
        g_autofree char *name = name_at(&lexer);
        bool is_column =
            name && renamed && !lexer_at_any(&before, ". :: COLLATE") && !lexer_at_any(&after, ". (");
        const char *new_name = is_column ? g_hash_table_lookup(renamed, name) : NULL;
        if (name)
            g_string_append(text, new_name ? new_name : name);
        else
            g_string_append_len(text, lexer.token.start, (gssize)lexer.token.size);
        g_string_append_c(text, ' ');
        before = lexer;
        lexer = after;
    }
    return g_string_free(text, FALSE);
}

bool revision_same_text(const Fate *fate, const char *before, const char *after) {
    g_autofree char *old_text = before ? revision_canonical(before, fate->renamed) : NULL;
    g_autofree char *new_text = after ? revision_canonical(after, NULL) : NULL;
    return g_strcmp0(old_text, new_text) == 0;
}

/* NULL if the step makes no enum type. */
static GPtrArray *read_labels(const Step *step) {
    Lexer lexer = lexer_start((Syntax){DIALECT_POSTGRES}, step->sql, -1);
    g_autofree char *schema = NULL, *name = NULL;
    if (!lexer_accept(&lexer, "CREATE TYPE") || !lexer_accept_qualified(&lexer, &schema, &name) ||
        !lexer_accept(&lexer, "AS ENUM ("))
        return NULL;
    GPtrArray *labels = list_new(g_free);
    for (char *label; (label = lexer_accept_string(&lexer, NULL)); lexer_accept(&lexer, ","))
        g_ptr_array_add(labels, label);
    return labels;
}

char *revision_new_labels(const Reviser *reviser, const Step *before, const Step *after) {
    g_autoptr(GPtrArray) old_labels = read_labels(before);
    g_autoptr(GPtrArray) labels = read_labels(after);
    if (!old_labels || !labels)
        return NULL;
    g_autoptr(GString) sql = g_string_new(NULL);
    guint next = 0;
    EACH (char, label, labels) {
        if (next < old_labels->len && g_str_equal(label, old_labels->pdata[next])) {
            next++;
            continue;
        }
        APPEND(sql, "; ALTER TYPE %Q ADD VALUE IF NOT EXISTS %L", NOTE(after, "schema"),
               NOTE(after, "claims"), label);
        if (next < old_labels->len)
            APPEND(sql, " BEFORE %L", (char *)old_labels->pdata[next]);
    }
    /* Before 12, no transaction may add a label. */
    return next == old_labels->len && (!sql->len || reviser->version >= 12) ? g_strdup(sql->str) : NULL;
}

static Step *add_step(Reviser *reviser, Step model, const Table *table, const char *pattern,
                      va_list arguments) {
    g_autoptr(GString) sql = g_string_new(NULL);
    sql_append_list(sql, DIALECT_POSTGRES, pattern, arguments);
    Step *step = revision_add_step(reviser->revision, model.stage, table, model.kind, model.name,
                                   sql->str + (g_str_has_prefix(sql->str, "; ") ? 2 : 0));
    step->once = true;
    return step;
}

Step *revise(Reviser *reviser, Stage stage, const Table *table, const char *kind, const char *name,
             const char *pattern, ...) {
    va_list arguments;
    va_start(arguments, pattern);
    Step model = {.stage = stage, .kind = (char *)kind, .name = (char *)name};
    Step *step = add_step(reviser, model, table, pattern, arguments);
    va_end(arguments);
    return step;
}

Step *revise_table(Reviser *reviser, const Fate *fate, const char *kind, const char *part,
                   const char *pattern, ...) {
    const Table *table = fate->succession->after;
    g_autofree char *label = table_label(table);
    g_autofree char *name = g_strjoin(".", label, part, NULL);
    va_list arguments;
    va_start(arguments, pattern);
    Step model = {.stage = STAGE_ALTER, .kind = (char *)kind, .name = name};
    Step *step = add_step(reviser, model, table, pattern, arguments);
    va_end(arguments);
    return step;
}
