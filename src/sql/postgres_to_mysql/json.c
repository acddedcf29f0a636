/* JSON access by constant keys. */
#include "sql/postgres_to_mysql/rules.h"

/* On MySQL, JSON_TYPE's own collation clashes with that of a constant. */
#define TYPE_OF(sql) "CONVERT(JSON_TYPE(" sql ") USING utf8mb4)"

static const char *json_string(Translator *translator, const char *text) {
    g_autoptr(GString) quoted = g_string_new(NULL);
    for (; *text; text++)
        g_string_append_printf(quoted,
                               *text == '"' || *text == '\\' ? "\\%c"
                               : (guchar)*text < ' '         ? "\\u%04x"
                                                             : "%c",
                               *text);
    return compose(translator, "\"%s\"", quoted->str);
}

static const char *key_path(Translator *translator, const Term *key) {
    if (key->kind != KIND_TEXT || !key->constant.data)
        return refuse(translator, "a JSON key can be translated only if it is a constant").sql;
    return compose(translator, "%L",
                   compose(translator, "$.%s", json_string(translator, key->constant.data)));
}

static const char *follow(Translator *translator, const char *sql, const Term *step) {
    int index;
    if (!term_get_integer(step, 0, G_MAXINT32, &index))
        return compose(translator, "JSON_EXTRACT(%s, %s)", sql, key_path(translator, step));
    /* To MySQL, an object is its own first item. */
    return compose(translator, "(CASE WHEN " TYPE_OF("%s") " <> 'OBJECT' THEN JSON_EXTRACT(%s, '$[%d]') END)",
                   sql, sql, index);
}

static Term write_access(Translator *translator, const Call *call) {
    const char *sql = call->arguments[0].sql;
    const Term *step = &call->arguments[1];
    if (*call->name == '-') {
        sql = follow(translator, sql, step);
    } else {
        g_autoptr(GArray) steps = g_array_new(FALSE, FALSE, sizeof(Term));
        read_array_literal(translator, step->constant.data ? step->constant.data : "that is computed", steps);
        for (guint i = 0; i < steps->len; i++) {
            Term number = g_array_index(steps, Term, i);
            if (convert_constant(translator, &number, KIND_INTEGER))
                return refuse(
                    translator,
                    "a number in a JSON path may be a key or an index, which the target tells apart");
            sql = follow(translator, sql, &g_array_index(steps, Term, i));
        }
    }
    if (!g_str_has_suffix(call->name, ">>"))
        return term_new(KIND_JSON, sql);
    sql = compose(translator, "CASE WHEN " TYPE_OF("%s") " <> 'NULL' THEN JSON_UNQUOTE(%s) END", sql, sql);
    return (Term){postgres_exact_text(translator, sql), KIND_TEXT, .collation.strength = COLLATION_OF_COLUMN};
}

static Term write_has_key(Translator *translator, const Call *call) {
    const char *path = key_path(translator, &call->arguments[1]);
    if (translator->error)
        return call->arguments[0];
    const char *document = call->arguments[0].sql;
    const char *sql =
        compose(translator, "(JSON_CONTAINS_PATH(%s, 'one', %s) OR JSON_CONTAINS(%s, %L))", document, path,
                document, json_string(translator, call->arguments[1].constant.data));
    return (Term){sql, KIND_BOOLEAN, .is_predicate = true};
}

const Rule postgres_json_rules[] = {
    {"->,->>,#>,#>>", "j?", .write = write_access},
    {"?", "jt", .write = write_has_key},
    {"json_array_length,jsonb_array_length", "j", 'i', "JSON_LENGTH($1)"},
    {"json_typeof,jsonb_typeof", "j", 't',
     "(CASE WHEN " TYPE_OF("$1") " IN ('INTEGER', 'UNSIGNED INTEGER', 'DOUBLE', 'DECIMAL') THEN 'number' "
                                 "ELSE LOWER(" TYPE_OF("$1") ") END)"},
    {0},
};
