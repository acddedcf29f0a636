#include "connector/mysql/schema/rights.h"

#include "connector/mysql/schema/text.h"

static void right_free(Right *right) {
    g_free(right->privilege);
    g_free(right->schema);
    g_free(right->object);
    g_free(right->column);
    g_free(right->routine_kind);
    g_free(right);
}

static Right *rights_add(GPtrArray *rights, const char *privilege, const char *column) {
    Right *right = g_new0(Right, 1);
    right->privilege = g_strdup(g_str_equal(privilege, "ALL PRIVILEGES") ? "ALL" : privilege);
    right->column = g_strdup(column);
    g_ptr_array_add(rights, right);
    return right;
}

char *account_sql(const char *user, const char *host) {
    return *host ? ddl_format("%I@%I", user, host) : ddl_format("%I", user);
}

void account_take(Lexer *lexer, char **user, char **host) {
    *user = ddl_take_value(lexer, NULL);
    *host = lexer_accept(lexer, "@") ? ddl_take_value(lexer, NULL) : g_strdup("");
}

char *account_of_session(MyConnection *connection, GError **error) {
    g_autofree char *user = my_query_text(connection, error, "SELECT CURRENT_USER()");
    char *host = user ? strrchr(user, '@') : NULL;
    if (host)
        *host++ = '\0';
    return user ? account_sql(user, host ? host : "") : NULL;
}

static void take_roles(Lexer *lexer, GPtrArray *rights, bool default_role) {
    do {
        Right *right = rights_add(rights, "MEMBER", NULL);
        account_take(lexer, &right->object, &right->schema);
        right->default_role = default_role;
    } while (lexer_accept(lexer, ","));
}

static void take_privileges(Lexer *lexer, GPtrArray *rights) {
    do {
        Lexer start = *lexer;
        while (lexer->token.kind == TOKEN_WORD && !lexer_at(lexer, "ON"))
            lexer_next(lexer);
        g_autofree char *privilege = ddl_text_since(lexer, &start);
        g_autoptr(GPtrArray) columns = list_new(g_free);
        if (lexer_at(lexer, "("))
            ddl_take_names(lexer, columns);
        else
            rights_add(rights, privilege, NULL);
        EACH (char, column, columns)
            rights_add(rights, privilege, column);
    } while (lexer_accept(lexer, ","));
}

static char *take_name_or_star(Lexer *lexer) {
    return lexer_accept(lexer, "*") ? NULL : ddl_take_value(lexer, NULL);
}

static void take_scope(Lexer *lexer, GPtrArray *rights, guint first) {
    Lexer start = *lexer;
    while (lexer_at_any(lexer, "FUNCTION PROCEDURE PACKAGE BODY"))
        lexer_next(lexer);
    g_autofree char *kind = ddl_text_since(lexer, &start);
    g_autofree char *schema = take_name_or_star(lexer);
    g_autofree char *object = lexer_accept(lexer, ".") ? take_name_or_star(lexer) : NULL;
    for (guint i = first; i < rights->len; i++) {
        Right *right = rights->pdata[i];
        right->schema = g_strdup(schema);
        right->object = g_strdup(object);
        right->routine_kind = *kind ? g_strdup(kind) : NULL;
    }
}

static void parse_grant(const char *line, GPtrArray *rights) {
    Lexer lexer = ddl_lexer(line, -1);
    guint first = rights->len;
    bool revoked = lexer_at(&lexer, "REVOKE"), default_role = lexer_accept(&lexer, "SET DEFAULT ROLE");
    if (!default_role)
        lexer_next(&lexer);
    if (default_role || lexer.token.kind != TOKEN_WORD) {
        take_roles(&lexer, rights, default_role);
    } else if (!lexer_at(&lexer, "PROXY")) {
        take_privileges(&lexer, rights);
        lexer_next(&lexer);
        take_scope(&lexer, rights, first);
    }
    while (!lexer_at(&lexer, "GRANT OPTION") && !lexer_at(&lexer, "ADMIN OPTION") && lexer_skip(&lexer))
        continue;
    for (guint i = first; i < rights->len; i++) {
        Right *right = rights->pdata[i];
        right->revoked = revoked;
        right->may_pass_on = lexer.token.kind != TOKEN_END;
    }
}

GPtrArray *rights_read(MyConnection *connection, const char *account, GError **error) {
    g_autoptr(MyResult) rows =
        my_query(connection, error, "SHOW GRANTS %s %s", account ? "FOR" : "", account ? account : "");
    if (!rows)
        return NULL;
    GPtrArray *rights = list_new(right_free);
    for (MYSQL_ROW row; (row = mysql_fetch_row(rows));)
        parse_grant(row[0], rights);
    return rights;
}

static bool is_like(const char *name, const char *pattern) {
    g_autoptr(GString) glob = g_string_new(NULL);
    for (const char *at = pattern; *at; at++) {
        if (*at == '\\' && at[1])
            g_string_append_c(glob, *++at);
        else
            g_string_append_c(glob, *at == '%' ? '*' : *at == '_' ? '?' : *at);
    }
    return strpbrk(pattern, "*?") ? g_str_equal(name, pattern) : g_pattern_match_simple(glob->str, name);
}

bool right_covers(const Right *right, const char *schema) {
    return !right->object && (!right->schema || (schema && is_like(schema, right->schema)));
}

bool rights_include(const GPtrArray *rights, const char *privilege, const char *schema, const char *table) {
    bool on_server = false, revoked = false;
    EACH (Right, right, rights) {
        if (!g_str_equal(right->privilege, privilege) && !g_str_equal(right->privilege, "ALL"))
            continue;
        bool on_table = table && !right->column && !right->routine_kind &&
                        g_strcmp0(right->object, table) == 0 && g_strcmp0(right->schema, schema) == 0;
        if (!on_table && !right_covers(right, schema))
            continue;
        if (right->revoked)
            revoked = true;
        else if (right->schema)
            return true;
        else
            on_server = true;
    }
    return on_server && !revoked;
}

char *rights_missing(const GPtrArray *rights, const char *privileges, const char *schema) {
    g_auto(GStrv) names = g_strsplit(privileges, ", ", -1);
    GString *missing = g_string_new(NULL);
    for (char **name = names; *name; name++)
        if (!rights_include(rights, *name, schema, NULL))
            g_string_append_printf(missing, "%s%s", missing->len ? ", " : "", *name);
    return g_string_free(missing, missing->len == 0);
}

char *grant_sql(const char *privileges, const char *schema, const char *account) {
    return schema ? ddl_format("GRANT %s ON %I.* TO %s;", privileges, schema, account)
                  : ddl_format("GRANT %s ON *.* TO %s;", privileges, account);
}
