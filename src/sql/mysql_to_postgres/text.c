/* Text. A collation that ignores case becomes an ICU collation of the same strength, which is named wherever
 * text is compared, grouped or sorted. */
#include "sql/mysql_to_postgres/rules.h"
#include "sql/scope.h"

static const char *collation_name(const Translator *translator, Collation collation) {
    if (collation.name)
        return collation.name;
    return translator->syntax.mariadb ? "utf8mb4_general_ci" : "utf8mb4_0900_ai_ci";
}

static bool ignores_case(const Translator *translator, Collation collation) {
    return collation.ignores_case || g_str_has_suffix(collation_name(translator, collation), "_ci");
}

static const char *language_of(const char *collation) {
    static const char *const languages[][2] = {
        {"_swedish_", "sv"},   {"_sv_", "sv"}, {"_danish_", "da"},     {"_da_", "da"},
        {"_turkish_", "tr"},   {"_tr_", "tr"}, {"_spanish", "es"},     {"_es_", "es"},
        {"_polish_", "pl"},    {"_pl_", "pl"}, {"_czech_", "cs"},      {"_cs_0900", "cs"},
        {"_slovak_", "sk"},    {"_sk_", "sk"}, {"_slovenian_", "sl"},  {"_sl_", "sl"},
        {"_croatian_", "hr"},  {"_hr_", "hr"}, {"_hungarian_", "hu"},  {"_hu_", "hu"},
        {"_romanian_", "ro"},  {"_ro_", "ro"}, {"_estonian_", "et"},   {"_et_", "et"},
        {"_latvian_", "lv"},   {"_lv_", "lv"}, {"_lithuanian_", "lt"}, {"_lt_", "lt"},
        {"_icelandic_", "is"}, {"_is_", "is"}, {"_vietnamese_", "vi"}, {"_vi_", "vi"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(languages); i++)
        if (strstr(collation, languages[i][0]))
            return languages[i][1];
    return "und";
}

static const char *need_collation(Translator *translator, const char *source) {
    const char *language = language_of(source);
    bool heeds_accents = g_str_has_suffix(source, "_as_ci");
    const char *name = compose(translator, "%s_%s_ci", language, heeds_accents ? "as" : "ai");
    const char *sql = compose(translator, "%Q", translator->translation->default_schema, name);
    const char *locale = compose(translator, "%s-u-ks-level%d", language, heeds_accents ? 2 : 1);
    g_hash_table_insert(translator->needs, (gpointer)name,
                        (gpointer)compose(translator,
                                          "CREATE COLLATION IF NOT EXISTS %s "
                                          "(provider = icu, locale = %L, deterministic = false)",
                                          sql, locale));
    return sql;
}

const char *mysql_text_key(Translator *translator, Term term, Use use) {
    if (use == USE_VALUE)
        return compose(translator, "(%s COLLATE \"default\")", term.sql);
    const char *name = collation_name(translator, term.collation);
    bool pads = use != USE_PICK && !strstr(name, "_0900_") && !strstr(name, "_nopad_");
    bool binary = g_str_has_suffix(name, "_bin");
    bool ordered = use != USE_EQUALITY && use != USE_EMPTINESS;
    if (ordered && !binary && translator->purpose != PURPOSE_QUERY)
        refuse(translator,
               "it depends on the order of the collation %s, which the target only comes close to", name);

    const char *sql = term.sql;
    if (pads && (!term.constant.data || g_str_has_suffix(term.constant.data, " ")))
        sql = compose(translator, "rtrim(%s)", sql);
    if (use == USE_EMPTINESS || (term.constant.data && use != USE_PICK))
        return sql;
    if (ignores_case(translator, term.collation))
        return compose(translator, "(%s COLLATE %s)", sql, need_collation(translator, name));
    if (!ordered)
        return sql;
    const char *order = binary ? "C" : compose(translator, "%s-x-icu", language_of(name));
    return compose(translator, "(%s COLLATE %I)", sql, order);
}

static bool call_ignores_case(const Translator *translator, const Call *call) {
    return ignores_case(translator, common_collation(call->arguments, call->count));
}

static bool has_letters(const Term *term) {
    if (!term->constant.data)
        return true;
    for (const char *at = term->constant.data; *at; at++)
        if (g_ascii_isalpha(*at) || *at & 0x80)
            return true;
    return false;
}

/* PostgreSQL fails on a pattern that ends in its escape, which MySQL takes for itself. */
static bool may_end_in_escape(const Term *pattern, const char *escape) {
    if (!pattern->constant.data)
        return true;
    bool escaping = false;
    for (const char *at = pattern->constant.data; *at; at = g_utf8_next_char(at))
        escaping = !escaping && g_str_has_prefix(at, escape);
    return escaping;
}

static Term write_like(Translator *translator, const Call *call) {
    Term *sides = call->arguments;
    const char *escape = call->count > 2 ? sides[2].constant.data : "\\";
    if (may_end_in_escape(&sides[1], escape) &&
        (translator->purpose != PURPOSE_QUERY || sides[1].constant.data))
        return refuse(translator, "the target fails on a LIKE pattern that ends in its escape character");
    const char *name = collation_name(translator, common_collation(sides, 2));
    bool folds = call_ignores_case(translator, call) && has_letters(&sides[1]);
    for (int i = 0; i < 2 && folds && !g_str_has_suffix(name, "_as_ci"); i++)
        if (!sides[i].constant.data || !g_str_is_ascii(sides[i].constant.data))
            sides[i].sql = compose(
                translator, "normalize(regexp_replace(normalize(%s, NFD), '[\\u0300-\\u036f]', '', 'g'))",
                sides[i].sql);
    const char *pattern =
        compose(translator, "($1 %s $2%s)", folds ? "ILIKE" : "LIKE", call->count > 2 ? " ESCAPE $3" : "");
    return apply_pattern(translator, call, KIND_BOOLEAN, pattern, 0);
}

static Term write_regexp(Translator *translator, const Call *call) {
    bool folds = call_ignores_case(translator, call);
    if (call->count > 2 && !term_is_constant(&call->arguments[2], "c") &&
        !term_is_constant(&call->arguments[2], "i"))
        return refuse_call(translator, call);
    if (call->count > 2)
        folds = *call->arguments[2].constant.data == 'i';
    call->arguments[1].sql = translate_regex(translator, &call->arguments[1], folds);
    return apply_pattern(translator, call, KIND_BOOLEAN, "($1 ~ $2)", 0);
}

static Term write_locate(Translator *translator, const Call *call) {
    bool folds = call_ignores_case(translator, call) && has_letters(&call->arguments[0]);
    return apply_pattern(translator, call, KIND_INTEGER,
                         folds ? "strpos(lower($2), lower($1))" : "strpos($2, $1)", 0);
}

static Term find_in_list(Translator *translator, const Call *call) {
    const char *place = call_ignores_case(translator, call) ? "string_to_array(lower($2), ','), lower($1)"
                                                            : "string_to_array($2, ','), $1";
    return apply_pattern(translator, call, KIND_INTEGER,
                         compose(translator, "COALESCE(array_position(%s), 0 * length($1 || $2))", place), 0);
}

/* For a constant in a SET column, the source gives its place among the column's labels, not in the value. */
static Term write_find_in_set(Translator *translator, const Call *call) {
    Term place = find_in_list(translator, call);
    Term *set = &call->arguments[1];
    if (!call->arguments[0].constant.data || !set->labels || !set->stored_as)
        return place;
    const char *labels = NULL;
    EACH (char, label, set->labels)
        labels = join(translator, labels, ",", label);
    set->sql = compose(translator, "%L", labels);
    return term_with_sql(place, compose(translator, "((%s > 0)::integer * %s)", place.sql,
                                        find_in_list(translator, call).sql));
}

static Term write_field(Translator *translator, const Call *call) {
    const char *sql = "";
    for (int i = 1; i < call->count; i++)
        sql = compose(translator, "%s WHEN %s THEN %d", sql,
                      compare(translator, "=", call->arguments[0], call->arguments[i]).sql, i);
    return term_new(KIND_INTEGER, compose(translator, "(CASE%s ELSE 0 END)", sql));
}

/* The source counts the bytes of its own character set. */
static Term write_length(Translator *translator, const Call *call) {
    const char *name = collation_name(translator, call->arguments[0].collation);
    if (g_str_has_prefix(name, "utf8"))
        return apply_pattern(translator, call, KIND_INTEGER, "octet_length($1)", 0);
    if (g_regex_match_simple("^(ascii|latin|cp125|cp8|koi8|greek|hebrew|tis620)", name, 0, 0))
        return apply_pattern(translator, call, KIND_INTEGER, "char_length($1)", 0);
    return refuse(translator, "it counts bytes in a character set (of %s) that the target doesn't use", name);
}

static Term concatenate(Translator *translator, Term *terms, int count) {
    const char *sql = NULL;
    for (int i = 0; i < count; i++)
        sql = join(translator, sql, " || ", terms[i].sql);
    Term result = apply_pattern(translator, &(Call){.name = "concat", .arguments = terms, .count = count},
                                KIND_TEXT, "", 0);
    result.sql = count > 1 ? compose(translator, "(%s)", sql) : sql;
    return result;
}

static Term write_concat(Translator *translator, const Call *call) {
    return concatenate(translator, call->arguments, call->count);
}

/* PostgreSQL's own is not immutable. */
static Term write_concat_ws(Translator *translator, const Call *call) {
    Term result = apply_pattern(translator, call, KIND_TEXT, "concat_ws($*)", 0);
    if (translator->purpose != PURPOSE_STORED)
        return result;
    const char *separator = call->arguments[0].sql;
    const char *sql = NULL;
    for (int i = 1; i < call->count; i++)
        sql = join(translator, sql, " || ",
                   compose(translator, "COALESCE(%s || %s, '')", separator, call->arguments[i].sql));
    return term_with_sql(result, compose(translator, "substr(%s, char_length(%s) + 1)", sql, separator));
}

static Term write_substring_index(Translator *translator, const Call *call) {
    int count;
    if (!term_get_integer(&call->arguments[2], -1, G_MAXINT32, &count) || count == 0 ||
        !call->arguments[1].constant.size)
        return refuse_call(translator, call);
    if (count > 1)
        return apply_pattern(translator, call, KIND_TEXT,
                             "array_to_string((string_to_array($1, $2))[1:$3], $2)", RULE_MUTABLE);
    return apply_pattern(
        translator, call, KIND_TEXT,
        count == 1 ? "split_part($1, $2, 1)" : "reverse(split_part(reverse($1), reverse($2), 1))", 0);
}

/* string_agg sorts distinct values only by themselves, so they go through an array in order instead. */
static Term write_group_concat(Translator *translator, const Call *call) {
    Term value = concatenate(translator, call->arguments, call->count - 1);
    const char *separator = call->arguments[call->count - 1].sql;
    const char *order = translate_order(translator, call->scope, call->node->order);
    order = order ? compose(translator, " ORDER BY %s", order) : "";
    if (!call->node->distinct)
        return term_with_sql(value, compose(translator, "string_agg(%s, %s%s)", value.sql, separator, order));
    if (call->count > 2)
        return refuse(translator, "rowlift doesn't translate GROUP_CONCAT(DISTINCT) of several expressions");
    const char *item = compose(translator, "%I", new_alias(translator, "item"));
    const char *key =
        mysql_text_key(translator, term_with_sql(value, compose(translator, "%s.v", item)), USE_EQUALITY);
    return term_with_sql(
        value, compose(translator,
                       "(SELECT string_agg(v, %s ORDER BY n) FROM (SELECT DISTINCT ON (%s) * FROM "
                       "unnest(array_agg(%s%s)) WITH ORDINALITY AS %s (v, n) ORDER BY %s, n) AS items)",
                       separator, key, value.sql, order, item, key));
}

/* PostgreSQL fails where MySQL gives NULL, which can't happen to what a default makes up itself. */
static Term write_unhex(Translator *translator, const Call *call) {
    return apply_pattern(translator, call, KIND_BYTES,
                         call->arguments[0].is_random
                             ? "decode($1, 'hex')"
                             : "(CASE WHEN $1 ~ '^[0-9a-fA-F]*$' THEN "
                               "decode(repeat('0', length($1) % 2) || $1, 'hex') END)",
                         0);
}

static Term write_md5(Translator *translator, const Call *call) {
    const char *name = collation_name(translator, call->arguments[0].collation);
    if (!g_str_has_prefix(name, "utf8") && !g_str_has_prefix(name, "ascii"))
        return refuse(translator, "it hashes bytes in a character set (of %s) that the target doesn't use",
                      name);
    Term digest = apply_pattern(translator, call, KIND_TEXT, "md5($1)", 0);
    digest.collation = (Collation){0};
    return digest;
}

/* A position of 0, or one before the start, gives ''. */
#define START                                                                                          \
    "(CASE WHEN $2 > 0 THEN $2 WHEN $2 < 0 AND - $2 <= char_length($1) THEN char_length($1) + $2 + 1 " \
    "WHEN $2 IS NOT NULL THEN char_length($1) + 1 END)::integer"

const Rule mysql_text_rules[] = {
    {"like", "tt", .write = write_like},
    {"like", "ttc", .write = write_like},
    {"regexp,rlike,regexp_like", "tt", .write = write_regexp},
    {"regexp_like", "ttc", .write = write_regexp},
    {"concat", "t+", .write = write_concat},
    {"concat_ws", "tt+", .write = write_concat_ws},
    {"group_concat", "tt+", .flags = RULE_AGGREGATE, .write = write_group_concat},
    {"lower,lcase", "t", 't', "lower($1)"},
    {"upper,ucase", "t", 't', "upper($1)"},
    {"length,octet_length,char_length", "y", 'i', "octet_length($1)"},
    {"length,octet_length", "t", .write = write_length},
    {"char_length,character_length", "t", 'i', "char_length($1)"},
    {"substr,substring", "tp", 't', "substr($1, $2)"},
    {"substr,substring", "ti", 't', "substr($1, " START ")"},
    {"substr,substring", "tpi", 't', "substr($1, $2, $n3)"},
    {"substr,substring", "tii", 't', "substr($1, " START ", $n3)"},
    {"substring_index", "tti", .write = write_substring_index},
    {"left", "ti", 't', "left($1, $n2)"},
    {"right", "ti", 't', "right($1, $n2)"},
    {"btrim", "t", 't', "btrim($1)"},
    {"btrim", "tc", 't', "btrim($1, $2)"},
    {"ltrim", "t", 't', "ltrim($1)"},
    {"ltrim", "tc", 't', "ltrim($1, $2)"},
    {"rtrim", "t", 't', "rtrim($1)"},
    {"rtrim", "tc", 't', "rtrim($1, $2)"},
    {"lpad", "tpc", 't', "lpad($*)"},
    {"lpad", "ipc", 't', "lpad($1::text, $2, $3)"},
    {"rpad", "tpc", 't', "rpad($*)"},
    {"replace", "ttt", 't', "replace($*)"},
    {"repeat", "ti", 't', "repeat($1, $i2)"},
    {"space", "i", 't', "repeat(' ', $i1)"},
    {"reverse", "t", 't', "reverse($1)"},
    {"locate", "tt", .write = write_locate},
    {"find_in_set", "tt", .write = write_find_in_set},
    {"field", "??+", .write = write_field},
    {"md5", "y", 't', "md5($1)"},
    {"md5", "t", .write = write_md5},
    {"hex", "y", 't', "upper(encode($1, 'hex'))"},
    {"hex", "?", .write = refuse_call},
    {"unhex", "t", .write = write_unhex},
    {"uuid", "", 'g', "gen_random_uuid()", RULE_RANDOM},
    {"uuid_to_bin", "g", 'y', "uuid_send($1)"},
    {"bin_to_uuid", "y", 't', "encode($1, 'hex')::uuid::text"},
    {0},
};
