/* Arithmetic and aggregates. */
#include "sql/postgres_to_mysql/rules.h"

/* MySQL gives a quotient only four more digits than its dividend, so that gets enough to end with 30. */
#define LONG_ONE "1.00000000000000000000000000"

static Term quotient(Translator *translator, const Call *call, const char *pattern) {
    Term result = apply_pattern(translator, call, KIND_DECIMAL, pattern, RULE_INEXACT);
    result.ragged = true;
    return result;
}

static Term write_division(Translator *translator, const Call *call) {
    return quotient(translator, call, "($1 * " LONG_ONE " / $2)");
}

static Term write_average(Translator *translator, const Call *call) {
    return quotient(translator, call, "AVG($D$1 * " LONG_ONE ")$W");
}

/* PostgreSQL rounds what two reals give to a real. */
static Term write_float_operation(Translator *translator, const Call *call) {
    bool reals = call->arguments[0].bits == 32 && call->arguments[1].bits == 32;
    Term result =
        apply_pattern(translator, call, KIND_FLOAT,
                      compose(translator, reals ? "CAST($1 %s $2 AS FLOAT)" : "($1 %s $2)", call->name), 0);
    result.bits = reals ? 32 : 64;
    return result;
}

static Term write_rounding(Translator *translator, const Call *call) {
    int digits = 0;
    if (call->count > 1 && !term_get_integer(&call->arguments[1], -30, 30, &digits))
        return refuse(translator, "the number of digits in %s is not a constant", call->name);
    const char *pattern = compose(translator, "CAST(%s($1, %d) AS DECIMAL(65, %d))",
                                  *call->name == 'r' ? "ROUND" : "TRUNCATE", digits, MAX(digits, 0));
    Term result = apply_pattern(translator, call, KIND_DECIMAL, pattern, 0);
    result.scale = MAX(digits, 0);
    result.ragged = false;
    return result;
}

static Term write_whole(Translator *translator, const Call *call) {
    Term result = apply_pattern(translator, call, '=', *call->name == 'f' ? "FLOOR($1)" : "CEILING($1)", 0);
    result.scale = 0;
    result.ragged = false;
    return result;
}

/* MySQL's gives NULL if any argument is, so each one falls back on the others. */
static Term write_extreme(Translator *translator, const Call *call) {
    const char *list = NULL;
    for (int i = 0; i < call->count; i++) {
        const char *item = compose(translator, "$p%d", i + 1);
        for (int other = 0; other < call->count && !call->arguments[i].not_null; other++)
            item = other == i ? item : compose(translator, "%s, $p%d", item, other + 1);
        list = join(translator, list, ", ",
                    strchr(item, ',') ? compose(translator, "COALESCE(%s)", item) : item);
    }
    if (call->count > 9)
        return refuse_call(translator, call);
    return apply_pattern(translator, call, '=', compose(translator, "%s(%s)", call->name, list), RULE_PICKS);
}

static Term write_null_count(Translator *translator, const Call *call) {
    const char *test = g_str_equal(call->name, "num_nulls") ? "(%s IS NULL)" : "(%s IS NOT NULL)";
    const char *sum = NULL;
    for (int i = 0; i < call->count; i++)
        sum = join(translator, sum, " + ", compose(translator, test, call->arguments[i].sql));
    return term_new(KIND_INTEGER, compose(translator, "(%s)", sum));
}

const Rule postgres_number_rules[] = {
    {"+", "ii", 'i', "($1 + $2)"},
    {"+", "nn", 'n', "($1 + $2)"},
    {"-", "ii", 'i', "($1 - $2)"},
    {"-", "nn", 'n', "($1 - $2)"},
    {"*", "ii", 'i', "($1 * $2)"},
    {"*", "nn", 'n', "($1 * $2)", RULE_PRODUCT},
    {"/", "ii", 'i', "($1 DIV $2)"},
    {"/", "nn", .write = write_division},
    {"+,-,*,/", "ff", .write = write_float_operation},
    {"-", "i", '=', "(- $1)"},
    {"-", "n", '=', "(- $1)"},
    {"-", "f", '=', "(- $1)"},
    {"%,mod", "ii", 'i', "($1 % $2)"},
    {"%,mod", "nn", 'n', "($1 % $2)"},
    {"&", "ii", 'i', "CAST($1 & $2 AS SIGNED)"},
    {"|", "ii", 'i', "CAST($1 | $2 AS SIGNED)"},
    {"#", "ii", 'i', "CAST($1 ^ $2 AS SIGNED)"},
    {"abs,@", "i", '=', "ABS($1)"},
    {"abs,@", "n", '=', "ABS($1)"},
    {"abs,@", "f", '=', "ABS($1)"},
    {"sign", "n", 'n', "SIGN($1)", RULE_INEXACT},
    {"sign", "f", 'f', "(SIGN($1) + 0e0)"},
    {"floor,ceil,ceiling", "n", .write = write_whole},
    {"floor,ceil,ceiling", "f", .write = write_whole},
    {"round,trunc", "n", .write = write_rounding},
    {"round,trunc", "ni", .write = write_rounding},
    {"round", "f", 'f', "ROUND($1)"},
    {"trunc", "f", 'f', "TRUNCATE($1, 0)"},
    /* The target has these only for floats. */
    {"^,power,pow,sqrt,exp,ln,log,log10", "n+", .write = refuse_call},
    {"^,power,pow", "ff", 'f', "POW($1, $2)"},
    {"sqrt", "f", 'f', "SQRT($1)"},
    {"exp", "f", 'f', "EXP($1)"},
    {"ln", "f", 'f', "LN($1)"},
    {"log,log10", "f", 'f', "LOG10($1)"},
    {"sin", "f", 'f', "SIN($1)"},
    {"cos", "f", 'f', "COS($1)"},
    {"radians", "f", 'f', "RADIANS($1)"},
    {"degrees", "f", 'f', "DEGREES($1)"},
    {"pi", "", 'f', "3.141592653589793e0"},
    {"random", "", 'f', "RAND()", RULE_RANDOM},
    {"greatest,least", "==+", .write = write_extreme},
    {"num_nulls,num_nonnulls", "?+", .write = write_null_count},

    {"sum", "i", 'i', "SUM($D$1)$W", RULE_AGGREGATE},
    {"sum", "n", 'n', "SUM($D$1)$W", RULE_AGGREGATE},
    {"sum", "f", 'f', "SUM($D$1)$W", RULE_AGGREGATE},
    {"avg", "n", .flags = RULE_AGGREGATE, .write = write_average},
    {"avg", "f", 'f', "AVG($D$1)$W", RULE_AGGREGATE},
    {"min", "=", '=', "MIN($p1)$W", RULE_AGGREGATE | RULE_PICKS},
    {"max", "=", '=', "MAX($p1)$W", RULE_AGGREGATE | RULE_PICKS},
    {"bool_and,every", "b", 'b', "MIN($1)$W", RULE_AGGREGATE},
    {"bool_or", "b", 'b', "MAX($1)$W", RULE_AGGREGATE},
    {"stddev,stddev_samp", "f", 'f', "STDDEV_SAMP($1)$W", RULE_AGGREGATE},
    {"stddev_pop", "f", 'f', "STDDEV_POP($1)$W", RULE_AGGREGATE},
    {"variance,var_samp", "f", 'f', "VAR_SAMP($1)$W", RULE_AGGREGATE},
    {"var_pop", "f", 'f', "VAR_POP($1)$W", RULE_AGGREGATE},
    {0},
};
