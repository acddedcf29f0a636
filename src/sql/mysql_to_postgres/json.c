/* JSON: constant paths without wildcards, and constructors. */
#include "sql/mysql_to_postgres/rules.h"

static const Collation json_collation = {"utf8mb4_bin", COLLATION_OF_COLUMN};

static Term json_text(const char *sql) {
    return (Term){.sql = sql, .kind = KIND_TEXT, .collation = json_collation};
}

/* Adds the step at *at to `sql`, and moves past it. NULL if it is not a plain key or index. */
static const char *follow_step(Translator *translator, const char *sql, const char **at) {
    const char *start = *at + 1;
    bool is_index = **at == '[';
    bool quoted = **at == '.' && *start == '"';
    start += quoted;
    size_t size = is_index ? strspn(start, "0123456789") : strcspn(start, quoted ? "\"\\" : ".[* ");
    if (!strchr(".[", **at) || !size || (is_index && start[size] != ']') || (quoted && start[size] != '"'))
        return NULL;
    *at = start + size + (is_index || quoted);
    g_autofree char *name = g_strndup(start, size);
    if (!is_index)
        return compose(translator, "(%s -> %L)", sql, name);
    if (!g_str_equal(name, "0"))
        return compose(translator, "(%s -> %s)", sql, name);
    /* To MySQL, what is not an array is its own first item. */
    return compose(translator, "(CASE jsonb_typeof(%s) WHEN 'array' THEN %s -> 0 ELSE %s END)", sql, sql,
                   sql);
}

static const char *as_jsonb(Translator *translator, const Term *term) {
    return g_strcmp0(term->stored_as, "jsonb") == 0 ? term->sql : compose(translator, "%s::jsonb", term->sql);
}

/* The part of the first argument that any second one names. */
static const char *follow_path(Translator *translator, const Call *call) {
    const char *path = call->count > 1 ? call->arguments[1].constant.data : "$";
    const char *sql = path && *path == '$' ? as_jsonb(translator, &call->arguments[0]) : NULL;
    for (const char *at = sql ? path + 1 : ""; sql && *at;)
        sql = follow_step(translator, sql, &at);
    return sql ? sql
               : refuse(translator,
                        "a JSON path can be translated only if it is a constant without wildcards")
                     .sql;
}

static Term write_extract(Translator *translator, const Call *call) {
    Term part = json_text(follow_path(translator, call));
    part.kind = KIND_JSON;
    return part;
}

static Term write_unquote(Translator *translator, const Call *call) {
    const char *part = follow_path(translator, call);
    return json_text(compose(translator, "COALESCE(%s #>> '{}', %s::text)", part, part));
}

static Term write_value(Translator *translator, const Call *call) {
    const char *part = follow_path(translator, call);
    if (!translator->syntax.mariadb) {
        Term text = json_text(compose(translator, "(%s #>> '{}')", part));
        text.collation.name = "utf8mb4_0900_bin";
        return text;
    }
    return json_text(compose(translator,
                             "(CASE WHEN jsonb_typeof(%s) IN ('string', 'number') THEN %s #>> '{}' "
                             "WHEN jsonb_typeof(%s) = 'boolean' THEN (%s = 'true')::integer::text END)",
                             part, part, part, part));
}

static Term write_length(Translator *translator, const Call *call) {
    Term part = term_new(KIND_JSON, follow_path(translator, call));
    return apply_pattern(translator, &(Call){.name = call->name, .arguments = &part, .count = 1},
                         KIND_INTEGER,
                         "jsonb_array_length(CASE jsonb_typeof($1) WHEN 'object' THEN "
                         "jsonb_path_query_array($1, '$.*') WHEN 'array' THEN $1 ELSE '[]' || $1 END)",
                         0);
}

static Term write_valid(Translator *translator, const Call *call) {
    const Term *document = &call->arguments[0];
    if (document->kind == KIND_JSON && g_strcmp0(document->stored_as, "text") != 0)
        return apply_pattern(translator, call, KIND_BOOLEAN, "($1 IS NOT NULL OR NULL)", 0);
    return refuse(translator, "the target takes other texts for valid JSON than the source");
}

Term mysql_json_to_number(Translator *translator, const Call *call) {
    return convert(translator, write_unquote(translator, call), KIND_FLOAT);
}

static Term write_constructor(Translator *translator, const Call *call) {
    bool is_object = g_str_equal(call->name, "json_object");
    if (call->count == 0)
        return term_constant(translator, KIND_JSON, value_of(is_object ? "{}" : "[]"));
    for (int i = 0; i < call->count; i++) {
        Term *item = &call->arguments[i];
        *item = mysql_settle(translator, *item);
        if (!kind_in(item->kind, "0binftej"))
            return refuse(translator, "the target writes %s in JSON differently", kind_name(item->kind));
    }
    return apply_pattern(translator, call, KIND_JSON,
                         is_object ? "jsonb_build_object($*)" : "jsonb_build_array($*)", RULE_MUTABLE);
}

const Rule mysql_json_rules[] = {
    {"json_extract,->", "jt", .write = write_extract},
    {"json_unquote", "j", .write = write_unquote},
    {"json_unquote", "?", .write = refuse_call},
    {"->>", "jt", .write = write_unquote},
    {"json_value", "jt", .write = write_value},
    {"json_length", "j", .write = write_length},
    {"json_length", "jt", .write = write_length},
    {"json_valid", "?", .write = write_valid},
    {"json_object,json_array", "", .write = write_constructor},
    {"json_object,json_array", "?+", .write = write_constructor},
    {0},
};
