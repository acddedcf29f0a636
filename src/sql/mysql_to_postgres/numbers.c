/* Arithmetic, comparisons and aggregates. MySQL computes integers in 64 bits, gives NULL for a division by
 * zero, and shows a quotient with four more digits than its dividend while it computes on with more. */
#include "sql/mysql_to_postgres/rules.h"

enum { QUOTIENT_DIGITS = 4, WORD_DIGITS = 9, MYSQL_MAX_SCALE = 30, MARIADB_MAX_SCALE = 38 };

Term mysql_settle(Translator *translator, Term term) {
    if (term.kind != KIND_DECIMAL || term.scale == SCALE_UNKNOWN)
        return term;
    term.scale = MIN(term.scale, translator->syntax.mariadb ? MARIADB_MAX_SCALE : MYSQL_MAX_SCALE);
    if (term.ragged || term.held_scale != term.scale)
        term = term_with_sql(term, compose(translator, "round(%s, %d)", term.sql, term.scale));
    term.held_scale = term.scale;
    term.ragged = false;
    return term;
}

Term mysql_unsigned(Translator *translator, Term term) {
    return apply_pattern(translator, &(Call){.name = "unsigned", .arguments = &term, .count = 1},
                         KIND_INTEGER, "(($1 + 18446744073709551616) % 18446744073709551616)", RULE_WIDE);
}

static int whole_words(int digits) {
    return (digits + WORD_DIGITS - 1) / WORD_DIGITS * WORD_DIGITS;
}

/* `dividend` and `divisor` are patterns. A quotient is cut off after a whole number of nine-digit words. */
static Term divide(Translator *translator, const Call *call, const char *dividend, const char *divisor) {
    const Term *first = &call->arguments[0];
    int other = call->count > 1 ? call->arguments[1].held_scale : 0;
    if (first->scale == SCALE_UNKNOWN || other == SCALE_UNKNOWN)
        return refuse_call(translator, call);
    int held = MAX(whole_words(first->held_scale) + whole_words(other),
                   whole_words(first->held_scale + other + QUOTIENT_DIGITS));
    const char *pattern =
        compose(translator, "trunc(round(%s, %d) / NULLIF(%s, 0), %d)", dividend, held + 20, divisor, held);
    Term result = apply_pattern(translator, call, KIND_DECIMAL, pattern, 0);
    result.scale = first->scale + QUOTIENT_DIGITS;
    result.held_scale = held;
    return result;
}

static Term write_division(Translator *translator, const Call *call) {
    return divide(translator, call, "$1", "$2");
}

static Term write_average(Translator *translator, const Call *call) {
    return divide(translator, call, "sum($D$1)$W", "count($D$1)$W");
}

static Term write_rounding(Translator *translator, const Call *call) {
    Term *value = &call->arguments[0];
    const char *function = *call->name == 'r' ? "round" : "trunc";
    int digits = 0;
    if (call->count > 1 && !term_get_integer(&call->arguments[1], -MYSQL_MAX_SCALE, MYSQL_MAX_SCALE, &digits))
        return refuse(translator, "the number of digits in %s is not a constant", call->name);
    if (value->kind == KIND_FLOAT) {
        const char *factor = compose(translator, "1e%d::float8", ABS(digits));
        const char *pattern = digits == 0 ? compose(translator, "%s($w1)", function)
                              : digits > 0
                                  ? compose(translator, "(%s($w1 * %s) / %s)", function, factor, factor)
                                  : compose(translator, "(%s($w1 / %s) * %s)", function, factor, factor);
        return apply_pattern(translator, call, KIND_FLOAT, pattern, 0);
    }
    if (value->kind == KIND_INTEGER && digits >= 0)
        return *value;
    if (!translator->syntax.mariadb) /* MySQL never adds digits. */
        digits = MIN(digits, value->scale);
    Term result = apply_pattern(translator, call, value->kind,
                                compose(translator, "%s($1, %d)", function, digits), RULE_WIDE);
    result.scale = result.held_scale = MAX(digits, 0);
    result.ragged = false;
    return result;
}

static Term write_bit_operation(Translator *translator, const Call *call) {
    const char *pattern =
        compose(translator, "($1::bigint %s $2::bigint)", *call->name == '^' ? "#" : call->name);
    Term result = apply_pattern(translator, call, KIND_INTEGER, pattern, RULE_WIDE);
    bool masked = *call->name == '&' && term_get_integer(&call->arguments[1], 0, G_MAXINT64, NULL);
    return masked ? result : mysql_unsigned(translator, result);
}

/* MariaDB compares quotients as it shows them. MySQL compares JSON with text as a JSON string. */
static Term write_comparison(Translator *translator, const Call *call) {
    Term *sides = call->arguments;
    for (int i = 0; i < 2; i++) {
        if (translator->syntax.mariadb && kind_in(sides[1 - i].kind, "bin") &&
            sides[i].held_scale > sides[i].scale)
            sides[i] = mysql_settle(translator, sides[i]);
        if (sides[i].kind != KIND_JSON || sides[1 - i].kind != KIND_TEXT)
            continue;
        if (!translator->syntax.mariadb)
            sides[1 - i] = term_new(KIND_JSON, compose(translator, "to_jsonb(%s::text)", sides[1 - i].sql));
        else if (!sides[i].stored_as)
            sides[i] = apply_named(translator, "json_unquote", &sides[i], 1);
    }
    return compare(translator, call->name, sides[0], sides[1]);
}

/* PostgreSQL's passes over NULL. */
static Term write_extreme(Translator *translator, const Call *call) {
    const char *nulls = NULL;
    for (int i = 0; i < call->count; i++) {
        if (call->arguments[i].is_random)
            return refuse_call(translator, call);
        if (!call->arguments[i].not_null)
            nulls = join(translator, nulls, " AND ",
                         compose(translator, "%s IS NOT NULL", call->arguments[i].sql));
    }
    Term result =
        apply_pattern(translator, call, '=', compose(translator, "%s($p*)", call->name), RULE_PICKS);
    if (nulls)
        result.sql = compose(translator, "(CASE WHEN %s THEN %s END)", nulls, result.sql);
    return result;
}

static Term write_min_or_max(Translator *translator, const Call *call) {
    Term *value = &call->arguments[0];
    if (kind_in(value->kind, "bxe"))
        *value = convert(translator, *value, value->kind == KIND_ENUM ? KIND_TEXT : KIND_INTEGER);
    if (!kind_in(value->kind, "inftdszv"))
        return refuse_call(translator, call);
    return apply_pattern(translator, call, '=', compose(translator, "%s($p1)$W", call->name), RULE_PICKS);
}

static Term write_first_argument(Translator *translator, const Call *call) {
    (void)translator;
    return call->arguments[0];
}

static Term write_if(Translator *translator, const Call *call) {
    Term result =
        apply_pattern(translator, &(Call){.name = call->name, .arguments = call->arguments + 1, .count = 2},
                      '=', "THEN $1 ELSE $2", 0);
    result.sql = compose(translator, "(CASE WHEN %s %s END)", call->arguments[0].sql, result.sql);
    result.is_random |= call->arguments[0].is_random;
    return result;
}

const Rule mysql_number_rules[] = {
    {"=,<>,<,<=,>,>=,<=>", "??", .write = write_comparison},
    {"+", "ii", 'i', "($w1 + $2)", RULE_WIDE},
    {"+", "nn", 'n', "($1 + $2)"},
    {"+", "ff", 'f', "($w1 + $2)"},
    {"-", "ii", 'i', "($w1 - $2)", RULE_WIDE},
    {"-", "nn", 'n', "($1 - $2)"},
    {"-", "ff", 'f', "($w1 - $2)"},
    {"-", "i", 'i', "(- $w1)", RULE_WIDE},
    {"-", "n", 'n', "(- $1)"},
    {"-", "f", 'f', "(- $w1)"},
    {"*", "ii", 'i', "($w1 * $2)", RULE_WIDE},
    {"*", "nn", 'n', "($1 * $2)", RULE_PRODUCT},
    {"*", "ff", 'f', "($w1 * $2)"},
    {"/", "nn", .write = write_division},
    {"/", "ff", 'f', "($w1 / NULLIF($2, 0))"},
    {"div", "nn", 'i', "div($1, NULLIF($2, 0))", RULE_WIDE},
    {"%,mod", "ii", '=', "($1 % NULLIF($2, 0))"},
    {"%,mod", "nn", 'n', "($1 % NULLIF($2, 0))"},
    {"%,mod", "ff", .write = refuse_call},
    {"&,|,^", "ii", .write = write_bit_operation},
    {"abs", "i", 'i', "abs($w1)", RULE_WIDE},
    {"abs", "n", 'n', "abs($1)"},
    {"abs", "f", 'f', "abs($w1)"},
    {"sign", "n", 'i', "sign($1)::integer"},
    {"sign", "f", 'i', "sign($1)::integer"},
    {"floor", "n", 'i', "floor($1::numeric)", RULE_WIDE},
    {"floor", "f", 'f', "floor($w1)"},
    {"ceiling,ceil", "n", 'i', "ceil($1::numeric)", RULE_WIDE},
    {"ceiling,ceil", "f", 'f', "ceil($w1)"},
    {"round,truncate", "i+", .write = write_rounding},
    {"round", "n", .write = write_rounding},
    {"round", "f", .write = write_rounding},
    {"round,truncate", "ni", .write = write_rounding},
    {"round,truncate", "fi", .write = write_rounding},
    {"pow,power", "ff", 'f', "power($w1, $2)"},
    {"exp", "f", 'f', "exp($w1)"},
    {"sqrt", "f", 'f', "(CASE WHEN $1 >= 0 THEN sqrt($w1) END)"},
    {"ln,log", "f", 'f', "(CASE WHEN $1 > 0 THEN ln($w1) END)"},
    {"log10", "f", 'f', "(CASE WHEN $1 > 0 THEN log($w1) END)"},
    {"sin", "f", 'f', "sin($w1)"},
    {"cos", "f", 'f', "cos($w1)"},
    {"radians", "f", 'f', "radians($w1)"},
    {"degrees", "f", 'f', "degrees($w1)"},
    {"pi", "", 'f', "pi()"},
    {"rand", "", 'f', "random()", RULE_RANDOM},
    {"greatest,least", "=+", .write = write_extreme},
    {"if", "b==", .write = write_if},

    {"sum", "i", 'n', "sum($D$1)$W::numeric", RULE_AGGREGATE},
    {"sum", "n", 'n', "sum($D$1)$W", RULE_AGGREGATE},
    {"sum", "f", 'f', "sum($D$w1)$W", RULE_AGGREGATE},
    {"avg", "i", .flags = RULE_AGGREGATE, .write = write_average},
    {"avg", "n", .flags = RULE_AGGREGATE, .write = write_average},
    {"avg", "f", 'f', "avg($D$w1)$W", RULE_AGGREGATE},
    {"min,max", "?", .flags = RULE_AGGREGATE, .write = write_min_or_max},
    {"std,stddev,stddev_pop", "f", 'f', "stddev_pop($1)$W", RULE_AGGREGATE},
    {"stddev_samp", "f", 'f', "stddev_samp($1)$W", RULE_AGGREGATE},
    {"variance,var_pop", "f", 'f', "var_pop($1)$W", RULE_AGGREGATE},
    {"var_samp", "f", 'f', "var_samp($1)$W", RULE_AGGREGATE},
    /* MySQL prints the last two for WITH ROLLUP. */
    {"any_value,rollup_group_item,rollup_sum_switcher", "?+", .write = write_first_argument},
    {0},
};
