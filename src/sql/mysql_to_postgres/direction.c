/* MySQL's types on PostgreSQL: constants, columns, casts, and which type wins where two meet. */
#include "sql/mysql_to_postgres/rules.h"

/* MySQL reads as much of a text as is a number. */
#define LEADING(form) \
    "(CASE WHEN $1 IS NOT NULL THEN COALESCE(substring($1 FROM '^\\s*([-+]?" form ")')::numeric, 0) END)"
#define LEADING_NUMBER LEADING("(?:[0-9]+\\.?[0-9]*|\\.[0-9]+)(?:[eE][-+]?[0-9]{1,2})?")

static const char *type_for(Kind kind) {
    switch (kind) {
    case KIND_BOOLEAN: return "boolean";
    case KIND_INTEGER: return "integer";
    case KIND_DECIMAL: return "numeric";
    case KIND_FLOAT: return "float8";
    case KIND_TEXT: return "text";
    case KIND_BYTES: return "bytea";
    case KIND_DATE: return "date";
    case KIND_TIMESTAMP: return "timestamp";
    case KIND_INSTANT: return "timestamptz";
    case KIND_INTERVAL: return "interval";
    case KIND_UUID: return "uuid";
    case KIND_JSON: return "jsonb";
    default: return NULL;
    }
}

static const char *quote_constant(Translator *translator, const Term *term) {
    if (kind_in(term->kind, "dsz") && g_str_has_prefix(term->constant.data, "0000-00-00"))
        return "'-infinity'";
    g_autoptr(GString) text = g_string_new(term->kind == KIND_BYTES ? "\\x" : "");
    for (int64_t i = 0; i < term->constant.size; i++) {
        char byte = term->constant.data[i];
        if (term->kind == KIND_BYTES)
            g_string_append_printf(text, "%02x", (unsigned char)byte);
        else if (byte)
            g_string_append_c(text, byte);
        else
            g_string_append_unichar(text, 0x2400); /* As in the rows */
    }
    if (term->kind == KIND_INSTANT)
        g_string_append(text, "+00");
    return compose(translator, term->kind == KIND_BITS ? "B%L" : "%L", text->str);
}

static const char *write_literal(Translator *translator, const Term *term, bool plain) {
    const char *value = term->constant.data;
    const char *type = type_for(term->kind);
    if (value && term->kind == KIND_BOOLEAN)
        return *value == '1' ? "true" : "false";
    if (value && kind_in(term->kind, "inf"))
        return compose(translator, plain || *value != '-' ? "%s%s" : "(%s)%s", value,
                       term->kind == KIND_FLOAT && !plain ? "::float8" : "");
    const char *sql = value ? quote_constant(translator, term) : "NULL";
    return plain || !type || (value && term->kind == KIND_TEXT) ? sql
                                                                : compose(translator, "%s::%s", sql, type);
}

static Term fit_column(Translator *translator, Term term, const Column *target, Kind stored) {
    bool as_list = term.kind == KIND_TEXT && term.labels && g_str_equal(term.stored_as, "array");
    if (as_list)
        term.sql = compose(translator, "array_to_string(%s, ',')", term.sql);
    else if (g_str_equal(term.stored_as, "character") || g_str_equal(term.stored_as, "char"))
        term.sql = compose(translator, "%s::text", term.sql);
    if (target->ignores_case && stored == KIND_TEXT) /* Most functions refuse such a collation. */
        term.sql = compose(translator, "(%s COLLATE \"default\")", term.sql);

    if (kind_in(term.kind, "ix") && kind_in(stored, "bin")) {
        term.kind = stored == KIND_BOOLEAN ? KIND_BOOLEAN : KIND_INTEGER;
        term.bits = stored == KIND_DECIMAL || g_str_equal(term.stored_as, "bigint") ? 64 : 32;
    } else if (term.kind == KIND_TEXT && stored == KIND_JSON) {
        term.kind = KIND_JSON;
    } else if (term.kind != stored && !as_list && term.kind != KIND_ENUM &&
               !(term.kind == KIND_JSON && stored == KIND_TEXT)) {
        term.kind = KIND_OTHER;
    }
    term.may_be_zero = kind_in(term.kind, "dsz");
    return term;
}

static const char *enum_case(Translator *translator, const Term *term, bool to_number) {
    g_autoptr(GString) sql = g_string_new(NULL);
    for (guint i = 0; term->labels && i < term->labels->len; i++) {
        const char *label = term->labels->pdata[i];
        sql_append(sql, DIALECT_POSTGRES, " WHEN %L THEN %s", label,
                   to_number ? compose(translator, "%d", (int)i + 1) : compose(translator, "%L", label));
    }
    return compose(translator, "(CASE %s%s%s END)", term->sql, sql->str,
                   to_number ? compose(translator, " ELSE 0 * length(%s::text)", term->sql) : "");
}

/* PostgreSQL doesn't call an enum's cast to text immutable. */
static Term enum_to_text(Translator *translator, const Call *call) {
    Term text = apply_pattern(translator, call, KIND_TEXT, "$1::text", 0);
    if (translator->purpose == PURPOSE_STORED)
        text.sql = enum_case(translator, &call->arguments[0], false);
    return text;
}

static Term enum_to_integer(Translator *translator, const Call *call) {
    check_flags(translator, "the number of an enum's label", RULE_MUTABLE);
    return term_new(KIND_INTEGER, enum_case(translator, &call->arguments[0], true));
}

static Term decimal_to_text(Translator *translator, const Call *call) {
    call->arguments[0] = mysql_settle(translator, call->arguments[0]);
    if (call->arguments[0].scale == SCALE_UNKNOWN)
        return refuse(translator, "the target would print a computed number with other digits");
    return apply_pattern(translator, call, KIND_TEXT, "$1::text", 0);
}

static Term bits_to_integer(Translator *translator, const Call *call) {
    Term number = apply_pattern(translator, call, KIND_INTEGER, "$1::bigint", RULE_WIDE);
    return call->arguments[0].length == 64 ? mysql_unsigned(translator, number) : number;
}

#define BY_WAY_OF(name, middle, last)                                                      \
    static Term name(Translator *translator, const Call *call) {                           \
        return convert(translator, convert(translator, call->arguments[0], middle), last); \
    }
BY_WAY_OF(counted_to_boolean, KIND_INTEGER, KIND_BOOLEAN)
BY_WAY_OF(counted_to_decimal, KIND_INTEGER, KIND_DECIMAL)
BY_WAY_OF(counted_to_float, KIND_INTEGER, KIND_FLOAT)
BY_WAY_OF(json_to_integer, KIND_FLOAT, KIND_INTEGER)
BY_WAY_OF(json_to_decimal, KIND_FLOAT, KIND_DECIMAL)

static const Rule conversions[] = {
    {NULL, "inf", 'b', "($1 <> 0)"},
    {NULL, "xe", 'b', .write = counted_to_boolean},
    {NULL, "t", 'b', "(" LEADING_NUMBER " <> 0)"},
    {NULL, "b", 'i', "$1::integer"},
    {NULL, "n", 'i', "round($1)", RULE_WIDE},
    {NULL, "f", 'i', "round($1)::bigint", RULE_WIDE},
    {NULL, "t", 'i', "round(" LEADING_NUMBER ")", RULE_WIDE},
    {NULL, "x", 'i', .write = bits_to_integer},
    {NULL, "e", 'i', .write = enum_to_integer},
    {NULL, "j", 'i', .write = json_to_integer},
    {NULL, "i", 'n', "$1::numeric"},
    {NULL, "f", 'n', "$w1::text::numeric", RULE_INEXACT},
    {NULL, "t", 'n', LEADING_NUMBER, RULE_INEXACT},
    {NULL, "bxe", 'n', .write = counted_to_decimal},
    {NULL, "j", 'n', .write = json_to_decimal},
    {NULL, "in", 'f', "$1::float8"},
    {NULL, "t", 'f', LEADING_NUMBER "::float8"},
    {NULL, "bxe", 'f', .write = counted_to_float},
    {NULL, "j", 'f', .write = mysql_json_to_number},
    {NULL, "igj", 't', "$1::text"},
    {NULL, "b", 't', "$1::integer::text"},
    {NULL, "n", 't', .write = decimal_to_text},
    {NULL, "e", 't', .write = enum_to_text},
    {NULL, "dsz", 't', .write = mysql_moment_to_text},
    {NULL, "t", 'y', "decode(replace($1, '\\', '\\\\'), 'escape')"},
    {NULL, "s", 'd', "$1::date"},
    {NULL, "z", 'd', "$1::date", RULE_ZONE},
    {NULL, "d", 's', "$1::timestamp"},
    {NULL, "z", 's', "$1::timestamp", RULE_ZONE},
    {NULL, "ds", 'z', "$1::timestamptz", RULE_ZONE},
    {NULL, "s", 'v', "(CASE WHEN $1 = '-infinity' THEN '0' ELSE $1::time::interval END)"},
    {NULL, "z", 'v', "(CASE WHEN $1 = '-infinity' THEN '0' ELSE $1::time::interval END)", RULE_ZONE},
    {NULL, "t", 'j', "$1::jsonb"},
    {0},
};

static Term cast_to_integer(Translator *translator, Term term, bool is_unsigned) {
    bool may_be_negative = term.kind != KIND_BOOLEAN && !term_get_integer(&term, 0, G_MAXINT64, NULL);
    if (term.kind == KIND_TEXT)
        term = apply_pattern(translator, &(Call){.name = "CAST", .arguments = &term, .count = 1},
                             KIND_INTEGER, LEADING("[0-9]+"), RULE_WIDE);
    else if (is_unsigned && term.kind == KIND_DECIMAL) /* It stops at 0, rather than wrapping around. */
        return apply_pattern(translator, &(Call){.name = "CAST", .arguments = &term, .count = 1},
                             KIND_INTEGER, "(CASE WHEN $1 < 0 THEN 0 ELSE round($1) END)", RULE_WIDE);
    term = convert(translator, term, KIND_INTEGER);
    return is_unsigned && may_be_negative ? mysql_unsigned(translator, term) : term;
}

static Term cast_to_text(Translator *translator, Term term, const TypeName *type) {
    const char *charset = type->charset ? type->charset : "utf8mb4";
    if (!g_str_has_prefix(charset, "utf8") && !(term.constant.data && g_str_is_ascii(term.constant.data)) &&
        kind_in(term.kind, "tejy"))
        return refuse(translator, "it converts text to %s, which may lose characters", charset);
    term = convert(translator, term, KIND_TEXT);
    term.collation = (Collation){0};
    return type->size < 0 ? term
                          : term_with_sql(term, compose(translator, "left(%s, %d)", term.sql, type->size));
}

static Term write_cast(Translator *translator, Term term, const TypeName *type) {
    Kind kind = g_strcmp0(type->charset, "binary") == 0 ? KIND_BYTES : kind_of_type_name(type);
    bool is_literal = term.kind == KIND_TEXT && term.constant.data;
    if (type->is_array || kind == KIND_OTHER || (kind == KIND_BYTES && type->size >= 0) ||
        (kind == KIND_JSON && !kind_in(term.kind, "tj")))
        return refuse(translator, "rowlift doesn't translate this cast to %s", type->name);
    switch (kind) {
    case KIND_INTEGER: return cast_to_integer(translator, term, g_str_has_prefix(type->name, "unsigned"));
    case KIND_TEXT: return cast_to_text(translator, term, type);
    case KIND_DECIMAL:
        term = convert(translator, term, kind);
        term.scale = MAX(type->scale, 0);
        term.ragged = true;
        return mysql_settle(translator, term);
    case KIND_FLOAT:
        term = convert(translator, term, kind);
        return g_str_equal(type->name, "float") ? term_new(kind, compose(translator, "%s::real", term.sql))
                                                : term;
    case KIND_TIME:
    case KIND_TIMESTAMP:
        term = convert(translator, term, kind == KIND_TIME ? KIND_INTERVAL : kind);
        return is_literal && type->size < 0 ? term : mysql_fit_fraction(translator, term, MAX(type->size, 0));
    default: return convert(translator, term, kind);
    }
}

static bool is_label(const Term *term, const Term *enumerated) {
    return term->kind == KIND_TEXT && term->constant.data && enumerated->labels &&
           g_ptr_array_find_with_equal_func((GPtrArray *)enumerated->labels, term->constant.data, g_str_equal,
                                            NULL);
}

/* The type that a constant takes on beside a term, or 0. */
static Kind adopted_kind(const Term *constant, const Term *other) {
    if (!constant->constant.data)
        return 0;
    if (other->kind == KIND_ENUM)
        return is_label(constant, other) ? KIND_ENUM : 0;
    if (kind_in(other->kind, "bxin") && constant->kind == KIND_BYTES)
        return other->kind == KIND_DECIMAL ? KIND_DECIMAL : KIND_INTEGER;
    if (constant->kind == KIND_INTEGER)
        return kind_in(other->kind, "dsz") ? other->kind : 0;
    if (constant->kind != KIND_TEXT || !kind_in(other->kind, "dszvg"))
        return 0;
    return other->kind == KIND_DATE && strchr(constant->constant.data, ':') ? KIND_TIMESTAMP : other->kind;
}

static Kind common_kind(Translator *translator, const Term *a, const Term *b, bool comparing) {
    static const struct {
        const char *one, *other;
        Kind common;
    } meetings[] = {{"bxi", "bxi", 'i'}, {"bxin", "n", 'n'},   {"bxin", "f", 'f'},
                    {"dsz", "dsz", 's'}, {"tejg", "teg", 't'}, {"t", "y", 'y'}};
    Kind adopted = comparing ? adopted_kind(a, b) : 0;
    adopted = adopted || !comparing ? adopted : adopted_kind(b, a);
    if (adopted)
        return adopted;
    if (a->kind == b->kind && !kind_in(a->kind, "ex"))
        return a->kind;
    for (size_t i = 0; i < G_N_ELEMENTS(meetings); i++)
        if ((kind_in(a->kind, meetings[i].one) && kind_in(b->kind, meetings[i].other)) ||
            (kind_in(b->kind, meetings[i].one) && kind_in(a->kind, meetings[i].other)))
            return meetings[i].common;
    (void)translator;
    if (!comparing)
        return kind_in(a->kind, "oy") || kind_in(b->kind, "oy") ? 0 : KIND_TEXT;
    return kind_in(a->kind, "bxinftej") && kind_in(b->kind, "bxinftej") ? KIND_FLOAT : 0;
}

static const char *write_key(Translator *translator, Term term, Use use) {
    bool equality = use == USE_EQUALITY || use == USE_EMPTINESS;
    if (term.kind == KIND_ENUM && use == USE_SORT)
        return enum_case(translator, &term, true);
    if (term.kind == KIND_ENUM && !equality)
        term = convert(translator, term, KIND_TEXT);
    else if (term.kind == KIND_TEXT && term.labels && use == USE_SORT)
        refuse(translator, "the target can't sort a SET as the source does");
    if (term.kind == KIND_JSON && translator->syntax.mariadb)
        term = convert(translator, term, KIND_TEXT);
    if (term.kind == KIND_JSON && equality)
        return compose(translator, "%s::jsonb", term.sql);
    if (kind_in(term.kind, "jo") || (term.kind == KIND_UUID && !equality))
        refuse(translator, "the target can't compare or sort %s as the source does", kind_name(term.kind));
    return term.kind == KIND_TEXT ? mysql_text_key(translator, term, use) : term.sql;
}

static Term write_output(Translator *translator, Term term, bool starts_recursion) {
    term =
        mysql_settle(translator, term.kind == KIND_BOOLEAN ? convert(translator, term, KIND_INTEGER) : term);
    if (starts_recursion && kind_in(term.kind, "inft"))
        return term_with_sql(term, compose(translator, "%s::%s", term.sql,
                                           term.kind == KIND_INTEGER ? "bigint" : type_for(term.kind)));
    return term;
}

static Term constant_bits(Translator *translator, Term term, int length) {
    if (!convert_constant(translator, &term, KIND_INTEGER))
        return refuse(translator, "rowlift doesn't translate a computed BIT value");
    guint64 number = g_ascii_strtoull(term.constant.data, NULL, 10);
    char *bits = translator_alloc(translator, (size_t)length + 1);
    for (int i = length - 1; i >= 0; i--, number >>= 1)
        bits[i] = (char)('0' + (number & 1));
    return term_constant(translator, KIND_BITS, value_of(bits));
}

static Term write_assignment(Translator *translator, Term term, const Term *column) {
    if (column->kind == KIND_BITS)
        return constant_bits(translator, term, column->length);
    if (column->kind == KIND_OTHER && !term.constant.data)
        return refuse(translator, "rowlift doesn't compute values for the column's type on the target");
    if (column->kind == KIND_ENUM && strstr("character varying, text", column->stored_as))
        return convert(translator, term, KIND_TEXT);
    term = convert(translator, term, column->kind == KIND_OTHER ? KIND_TEXT : column->kind);
    if (column->labels && g_str_equal(column->stored_as, "array"))
        return term_with_sql(term, compose(translator, "string_to_array(%s, ',')", term.sql));
    if (term.constant.data)
        return term;
    if (term.kind == KIND_TEXT && column->length && translator->in_generated_column)
        return term_with_sql(term, compose(translator, "rtrim(%s)", term.sql));
    return kind_in(term.kind, "szv") ? mysql_fit_fraction(translator, term, column->scale) : term;
}

const Direction mysql_to_postgres = {
    .converts_freely = true,
    .rules = (const Rule *const[]){mysql_number_rules, mysql_text_rules, mysql_time_rules, mysql_json_rules,
                                   common_rules, NULL},
    .conversions = conversions,
    .literal = write_literal,
    .column = fit_column,
    .cast = write_cast,
    .common_kind = common_kind,
    .key = write_key,
    .output = write_output,
    .assign = write_assignment,
};
