/* Regular expressions: those parts that PostgreSQL, MySQL (ICU) and MariaDB (PCRE) all have. They differ in
 * whether "." takes a line break, and whether "$" matches before a last one. */
#include "sql/translator.h"

/* What MySQL takes for a line break, and what MariaDB does. */
static const char *line_breaks(const Translator *translator) {
    return translator->syntax.mariadb ? "\\n" : "\\n-\\r\\u0085\\u2028\\u2029";
}

static void append_escape(Translator *translator, GString *out, char letter, bool in_brackets) {
    bool to_mysql = translator->translation->to == DIALECT_MYSQL;
    if (!letter || (g_ascii_isalnum(letter) && !strchr(in_brackets ? "dswnrt" : "dswDSWnrtAbyz", letter)) ||
        letter == (to_mysql ? 'b' : 'y'))
        refuse(translator, "the target reads \\%c in a regular expression differently",
               letter ? letter : ' ');
    else if (strchr("by", letter))
        g_string_append(out, to_mysql ? "\\b" : "\\y");
    else
        g_string_append_printf(out, "\\%c", letter == 'z' ? 'Z' : letter);
}

/* `at` is on the "[". Returns the place of the "]". */
static const char *append_brackets(Translator *translator, GString *out, const char *at) {
    g_string_append_c(out, *at++);
    if (*at == '^')
        g_string_append_c(out, *at++);
    for (const char *first = at; *at && (*at != ']' || at == first); at++) {
        const char *class_end = g_str_has_prefix(at, "[:") ? strstr(at, ":]") : NULL;
        bool is_set_operator = (*at == '&' || *at == '-') && at[1] == *at;
        if (class_end && g_ascii_isalpha(at[2])) {
            g_string_append_len(out, at, class_end + 2 - at);
            at = class_end + 1;
        } else if (*at == '[' || is_set_operator) {
            refuse(translator,
                   "engines read \"%.2s\" inside the brackets of a regular expression differently", at);
        } else if (*at == '\\' && at[1]) {
            append_escape(translator, out, *++at, true);
        } else {
            g_string_append_printf(out, strchr("]:$", *at) ? "\\%c" : "%c", *at);
        }
    }
    if (!*at)
        refuse(translator, "a regular expression has an open bracket");
    g_string_append_c(out, ']');
    return *at ? at : at - 1;
}

const char *translate_regex(Translator *translator, const Term *pattern, bool ignore_case) {
    if (!pattern->constant.data || !*pattern->constant.data)
        return refuse(translator, "a regular expression can be translated only if it is a constant").sql;
    bool to_mysql = translator->translation->to == DIALECT_MYSQL;
    g_autoptr(GString) out = g_string_new(!to_mysql ? "" : ignore_case ? "(?si)" : "(?s-i)");
    if (!to_mysql && ignore_case)
        g_string_append(out, "(?i)");
    for (const char *at = pattern->constant.data; *at && !translator->error; at++) {
        bool odd_group = g_str_has_prefix(at, "(?") && (!at[2] || !strchr(":=!", at[2]));
        bool possessive = strchr("*+?}", *at) && at[1] == '+';
        if (odd_group || possessive || (*at == '{' && !g_ascii_isdigit(at[1])))
            refuse(translator, "the target reads \"%.2s\" in a regular expression differently", at);
        else if (*at == '\\')
            append_escape(translator, out, *++at, false);
        else if (*at == '[')
            at = append_brackets(translator, out, at);
        else if (*at == '$' && to_mysql)
            g_string_append(out, "\\z");
        else if (*at == '$')
            g_string_append_printf(out, "(?=%s[%s]?$)", translator->syntax.mariadb ? "" : "\\r\\n$|",
                                   line_breaks(translator));
        else if (*at == '.' && !to_mysql)
            g_string_append_printf(out, "[^%s]", line_breaks(translator));
        else
            g_string_append_c(out, *at);
        if (!*at)
            break;
    }
    return compose(translator, "%L", out->str);
}
