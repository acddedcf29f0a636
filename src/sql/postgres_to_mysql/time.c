/* Dates, times and intervals. The target can't see a stored instant in the session's zone, so it sees it in
 * UTC. For what comes from the clock both readings are known, and are kept side by side. */
#include "sql/postgres_to_mysql/rules.h"

#include <inttypes.h>

enum { MAX_FRACTION = 6 };

#define SECOND_OF_DAY "(HOUR($1) * 3600 + MINUTE($1) * 60 + SECOND($1))"

static const struct {
    const char *name;
    int64_t microseconds; /* As PostgreSQL compares intervals */
} units[] = {{"MONTH", 2592000000000}, {"DAY", 86400000000}, {"SECOND", 1000000}, {"MICROSECOND", 1}};
enum { MONTH, DAY, SECOND, MICROSECOND };

/* The unit of age(), whose `sql` is then its two moments. */
static const char age_unit[] = "AGE";

Term postgres_change_clock(Translator *translator, Term term, Kind kind) {
    check_flags(translator, "converting between a timestamp with time zone and one without", RULE_ZONE);
    Term changed = term_with_sql(term, term.other_clock ? term.other_clock : term.sql);
    changed.kind = kind;
    changed.other_clock = term.other_clock ? term.sql : NULL;
    return changed;
}

static Term on_both_clocks(Translator *translator, const Call *call, const char *pattern) {
    Term *moment = &call->arguments[0];
    Term result = apply_pattern(translator, call, '=', pattern, 0);
    if (moment->other_clock) {
        moment->sql = moment->other_clock;
        result.other_clock = apply_pattern(translator, call, '=', pattern, 0).sql;
    }
    return result;
}

/* A cast won't do: MariaDB cuts the fraction off or rounds it as sql_mode says, and so allows none in a
 * generated column. PostgreSQL rounds a half away from the year 2000. */
Term postgres_round_fraction(Translator *translator, Term term, int scale) {
    if (scale >= term.scale)
        return term;
    const char *pattern = compose(translator, "(DATE($1) + INTERVAL ROUND(%s + %s * 0.000001, %d) SECOND)",
                                  SECOND_OF_DAY, "(MICROSECOND($1) - (YEAR($1) < 2000))", scale);
    term = on_both_clocks(translator, &(Call){.name = "CAST", .arguments = &term, .count = 1}, pattern);
    term.scale = scale;
    return term;
}

static Term write_clock(Translator *translator, const Call *call) {
    int scale = MAX_FRACTION;
    if (call->count && !term_get_integer(&call->arguments[0], 0, MAX_FRACTION, &scale))
        return refuse_call(translator, call);
    const char *utc = compose(translator, "UTC_TIMESTAMP(%d)", scale);
    const char *local = compose(translator, "NOW(%d)", scale);
    if (g_str_equal(call->name, "current_date"))
        return (Term){"CURDATE()", KIND_DATE, .other_clock = "UTC_DATE()", .not_null = true};
    if (g_str_equal(call->name, "localtimestamp"))
        return (Term){local, KIND_TIMESTAMP, .scale = scale, .other_clock = utc, .not_null = true};
    return (Term){utc, KIND_INSTANT, .scale = scale, .other_clock = local, .not_null = true};
}

static int64_t number_in(const GMatchInfo *match, int group) {
    g_autofree char *digits = g_match_info_fetch(match, group);
    return digits ? g_ascii_strtoll(digits, NULL, 10) : 0;
}

Term postgres_interval(Translator *translator, const char *text) {
    g_autoptr(GRegex) form =
        g_regex_new("^(?:([-+]?\\d{1,9}) years? ?)?(?:([-+]?\\d{1,9}) mons? ?)?"
                    "(?:([-+]?\\d{1,7}) days? ?)?(?:([-+]?)(\\d{1,7}):(\\d\\d):(\\d\\d)(\\.\\d+)?)?$",
                    G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(form, text, 0, &match))
        return refuse(translator, "rowlift can't read the interval '%s'", text);
    g_autofree char *sign = g_match_info_fetch(match, 4);
    g_autofree char *fraction = g_match_info_fetch(match, 8);
    int64_t months = 12 * number_in(match, 1) + number_in(match, 2);
    int64_t time =
        ((number_in(match, 5) * 60 + number_in(match, 6)) * 60 + number_in(match, 7)) * G_USEC_PER_SEC +
        (int64_t)(g_ascii_strtod(fraction ? fraction : "", NULL) * G_USEC_PER_SEC + 0.5);
    int64_t rest = number_in(match, 3) * units[DAY].microseconds + (g_strcmp0(sign, "-") == 0 ? -time : time);

    int unit = months ? MONTH : time == 0 ? DAY : rest % G_USEC_PER_SEC ? MICROSECOND : SECOND;
    int64_t count = months ? months : rest / units[unit].microseconds;
    Term interval = term_new(KIND_INTERVAL, compose(translator, count < 0 ? "(%D)" : "%D", count));
    interval.constant = value_of(text);
    interval.unit = months && rest ? NULL : units[unit].name;
    return interval;
}

static const char *unit_of(Translator *translator, const Term *interval) {
    if (!interval->unit || interval->unit == age_unit)
        return refuse(translator, "the target has no interval of both months and days or hours").sql;
    return interval->unit;
}

const char *postgres_microseconds(Translator *translator, const Term *interval) {
    const char *unit = unit_of(translator, interval);
    for (size_t i = 0; i < MICROSECOND; i++)
        if (unit == units[i].name)
            return compose(translator, "(%s * %D)", interval->sql, units[i].microseconds);
    return interval->sql;
}

static Term write_shift(Translator *translator, const Call *call) {
    Term *moment = &call->arguments[0];
    const char *unit = unit_of(translator, &call->arguments[1]);
    if (moment->kind == KIND_DATE)
        *moment = convert(translator, *moment, KIND_TIMESTAMP);
    if (moment->kind == KIND_INSTANT && (unit == units[MONTH].name || unit == units[DAY].name))
        check_flags(translator, "adding days to a timestamp with time zone", RULE_ZONE);
    Term result =
        on_both_clocks(translator, call, compose(translator, "($1 %s INTERVAL $2 %s)", call->name, unit));
    result.scale = unit == units[MICROSECOND].name ? MAX_FRACTION : result.scale;
    return result;
}

static Term write_day_shift(Translator *translator, const Call *call) {
    return on_both_clocks(translator, call, compose(translator, "($1 %s INTERVAL $2 DAY)", call->name));
}

static Term write_swapped(Translator *translator, const Call *call) {
    return apply_named(translator, call->name, (Term[]){call->arguments[1], call->arguments[0]}, 2);
}

static Term write_difference(Translator *translator, const Call *call) {
    unify(translator, call->arguments, 2, true);
    Term result = apply_pattern(translator, call, KIND_INTERVAL, "TIMESTAMPDIFF(MICROSECOND, $2, $1)", 0);
    result.unit = units[MICROSECOND].name;
    return result;
}

static Term write_multiple(Translator *translator, const Call *call) {
    Term *factor = &call->arguments[1];
    unit_of(translator, &call->arguments[0]);
    if (!factor->as_whole)
        return refuse(translator, "the target can multiply an interval only by an integer");
    factor->sql = factor->as_whole;
    return apply_pattern(translator, call, '=', "($2 * $1)", 0);
}

static Term write_age(Translator *translator, const Call *call) {
    Term result =
        apply_pattern(translator, call, KIND_INTERVAL, call->count == 1 ? "$1, CURDATE()" : "$2, $1",
                      call->count == 1 ? RULE_CLOCK : 0);
    result.unit = age_unit;
    return result;
}

static Term write_interval_field(Translator *translator, const Call *call) {
    Term *interval = &call->arguments[0];
    if (g_str_equal(call->name, "extract year"))
        return interval->unit == age_unit
                   ? apply_pattern(translator, call, KIND_DECIMAL, "TIMESTAMPDIFF(YEAR, $1)", 0)
                   : refuse_call(translator, call);
    if (interval->unit != units[MICROSECOND].name || interval->constant.data)
        return refuse_call(translator, call);
    bool days = g_str_equal(call->name, "extract day");
    return apply_pattern(translator, call, KIND_DECIMAL, days ? "($1 DIV 86400000000)" : "($1 * 0.000001)",
                         days ? 0 : RULE_INEXACT);
}

static Term write_date_part(Translator *translator, const Call *call) {
    return convert(translator, apply_named(translator, "extract", call->arguments, call->count), KIND_FLOAT);
}

static Term write_date_trunc(Translator *translator, const Call *call) {
    static const char *const patterns[][2] = {
        {"year", "MAKEDATE(YEAR($1), 1)"},
        {"quarter", "MAKEDATE(YEAR($1), 1) + INTERVAL (QUARTER($1) - 1) QUARTER"},
        {"month", "DATE($1) - INTERVAL (DAYOFMONTH($1) - 1) DAY"},
        {"week", "DATE($1) - INTERVAL WEEKDAY($1) DAY"},
        {"day", "DATE($1)"},
        {"hour", "DATE($1) + INTERVAL HOUR($1) HOUR"},
        {"minute", "DATE($1) + INTERVAL (HOUR($1) * 60 + MINUTE($1)) MINUTE"},
        {"second", "DATE($1) + INTERVAL " SECOND_OF_DAY " SECOND"},
    };
    const char *unit = call->arguments[0].constant.data;
    Call on_moment = {.name = call->name, .arguments = call->arguments + 1, .count = 1};
    check_flags(translator, "date_trunc of a timestamp with time zone",
                call->arguments[1].kind == KIND_INSTANT ? RULE_ZONE : 0);
    for (size_t i = 0; unit && i < G_N_ELEMENTS(patterns); i++)
        if (g_ascii_strcasecmp(unit, patterns[i][0]) == 0)
            return on_both_clocks(translator, &on_moment,
                                  compose(translator, "CAST(%s AS DATETIME)", patterns[i][1]));
    return refuse_call(translator, call);
}

static Term write_at_time_zone(Translator *translator, const Call *call) {
    const char *zone = call->arguments[0].constant.data;
    if (!zone || !g_regex_match_simple("^(etc/)?(utc|gmt)$", zone, G_REGEX_CASELESS, 0))
        return refuse(translator,
                      "the target knows time zones other than UTC only if its tables of them are loaded");
    Term moment = term_with_sql(call->arguments[1], call->arguments[1].sql);
    moment.kind = moment.kind == KIND_INSTANT ? KIND_TIMESTAMP : KIND_INSTANT;
    return moment;
}

static Term write_to_char(Translator *translator, const Call *call) {
    static const char *const fields[][2] = {
        {"YYYY", "%Y"}, {"yyyy", "%Y"}, {"YY", "%y"},  {"IYYY", "%x"},    {"IW", "%v"},    {"MM", "%m"},
        {"mm", "%m"},   {"DDD", "%j"},  {"DD", "%d"},  {"dd", "%d"},      {"HH24", "%H"},  {"hh24", "%H"},
        {"HH12", "%h"}, {"HH", "%h"},   {"MI", "%i"},  {"mi", "%i"},      {"SS", "%s"},    {"ss", "%s"},
        {"US", "%f"},   {"AM", "%p"},   {"PM", "%p"},  {"FMMonth", "%M"}, {"FMDay", "%W"}, {"FMMM", "%c"},
        {"FMDD", "%e"}, {"Dy", "%a"},   {"Mon", "%b"}, {"\"T\"", "T"},    {"\"Z\"", "Z"},
    };
    const char *at = call->arguments[1].constant.data;
    if (!at || !*at || strstr(at, "SSSS"))
        return refuse_call(translator, call);
    g_autoptr(GString) format = g_string_new(NULL);
    while (*at) {
        size_t i = 0;
        while (i < G_N_ELEMENTS(fields) && !g_str_has_prefix(at, fields[i][0]))
            i++;
        if (i < G_N_ELEMENTS(fields)) {
            g_string_append(format, fields[i][1]);
            at += strlen(fields[i][0]);
        } else if (strchr(" -/:.,_()", *at)) {
            g_string_append_c(format, *at++);
        } else {
            return refuse(translator, "the target has nothing for \"%s\" in a date format", at);
        }
    }
    call->arguments[1].sql = compose(translator, "%L", format->str);
    return apply_pattern(translator, call, KIND_TEXT, "DATE_FORMAT($1, $2)", 0);
}

static Term write_date(Translator *translator, const Call *call) {
    return convert(translator, call->arguments[0], KIND_DATE);
}

const Rule postgres_time_rules[] = {
    {"now,current_timestamp,transaction_timestamp,statement_timestamp,clock_timestamp,localtimestamp,current_"
     "date",
     "", .flags = RULE_CLOCK, .write = write_clock},
    {"current_timestamp,localtimestamp", "i", .flags = RULE_CLOCK, .write = write_clock},
    {"localtime", "", 'h', "CURTIME(6)", RULE_CLOCK},
    {"+,-", "di", .write = write_day_shift},
    {"+,-", "mv", .write = write_shift},
    {"+", "id", .write = write_swapped},
    {"+", "vm", .write = write_swapped},
    {"-", "dd", 'i', "DATEDIFF($1, $2)"},
    {"-", "mm", .write = write_difference},
    {"*", "vf", .write = write_multiple},
    {"*", "fv", .write = write_swapped},
    {"age", "s", .write = write_age},
    {"age", "ss", .write = write_age},
    {"date", "m", .write = write_date},
    {"date_trunc", "tm", .write = write_date_trunc},
    {"timezone", "tm", .write = write_at_time_zone},
    {"to_char", "st", .write = write_to_char},
    {"date_part", "t?", .write = write_date_part},
    {"extract", "t?", .write = apply_by_unit},
    {"extract year", "s", 'n', "YEAR($1)"},
    {"extract isoyear", "s", 'n', "(YEARWEEK($1, 3) DIV 100)"},
    {"extract quarter", "s", 'n', "QUARTER($1)"},
    {"extract month", "s", 'n', "MONTH($1)"},
    {"extract week", "s", 'n', "WEEK($1, 3)"},
    {"extract day", "s", 'n', "DAYOFMONTH($1)"},
    {"extract dow", "s", 'n', "(DAYOFWEEK($1) - 1)"},
    {"extract isodow", "s", 'n', "(WEEKDAY($1) + 1)"},
    {"extract doy", "s", 'n', "DAYOFYEAR($1)"},
    {"extract hour", "s", 'n', "HOUR($1)"},
    {"extract hour", "h", 'n', "HOUR($1)"},
    {"extract minute", "s", 'n', "MINUTE($1)"},
    {"extract minute", "h", 'n', "MINUTE($1)"},
    {"extract second", "s", 'n', "(SECOND($1) + MICROSECOND($1) * 0.000001)", RULE_INEXACT},
    {"extract epoch", "m", 'n',
     "(TIMESTAMPDIFF(MICROSECOND, TIMESTAMP '1970-01-01 00:00:00', $1) * 0.000001)", RULE_INEXACT},
    {"extract year,extract day,extract epoch", "v", .write = write_interval_field},
    {0},
};
