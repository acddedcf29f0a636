/* Dates and times. A zero date is -infinity here: MySQL gives 0 for its fields, and NULL for arithmetic on
 * it. A TIME is an interval, and a TIMESTAMP is an instant that each session sees in its own zone, on both
 * sides. */
#include "sql/mysql_to_postgres/rules.h"

#include "sql/scope.h"

enum { MAX_FRACTION = 6 };

static Term cut_fraction(Translator *translator, Term term, int scale) {
    const char *unit = scale == 0 ? "second" : scale == 3 ? "milliseconds" : NULL;
    int step = 1;
    for (int digit = scale; digit < MAX_FRACTION; digit++)
        step *= 10;
    const char *pattern = unit ? compose(translator, "date_trunc(%L, $1)", unit)
                               : compose(translator,
                                         "($1 - COALESCE(extract(microseconds FROM $z1)::integer %% %d, 0) * "
                                         "interval '1 microsecond')",
                                         step);
    bool may_be_zero = term.may_be_zero;
    term = apply_pattern(translator, &(Call){.name = "a shorter fraction", .arguments = &term, .count = 1},
                         '=', pattern, term.kind == KIND_INSTANT ? RULE_MUTABLE : 0);
    term.may_be_zero = may_be_zero;
    return term;
}

Term mysql_fit_fraction(Translator *translator, Term term, int scale) {
    if (term.scale > scale && translator->syntax.mariadb) {
        term = cut_fraction(translator, term, scale);
    } else if (term.scale > scale) {
        const char *type = term.kind == KIND_INTERVAL  ? "interval"
                           : term.kind == KIND_INSTANT ? "timestamptz"
                                                       : "timestamp";
        term = term_with_sql(term, compose(translator, "%s::%s(%d)", term.sql, type, scale));
    }
    term.scale = term.held_scale = scale;
    return term;
}

/* MySQL's clock stands still for a statement, not for a transaction. */
static Term write_now(Translator *translator, const Call *call) {
    int scale = 0;
    if (call->count && !term_get_integer(&call->arguments[0], 0, MAX_FRACTION, &scale))
        return refuse_call(translator, call);
    Term now = g_str_has_prefix(call->name, "utc")
                   ? term_new(KIND_TIMESTAMP, "(statement_timestamp() AT TIME ZONE 'UTC')")
                   : term_new(KIND_INSTANT, "statement_timestamp()");
    if (scale < MAX_FRACTION)
        now = cut_fraction(translator, now, scale);
    now.scale = now.held_scale = scale;
    return g_str_has_suffix(call->name, "time") && *call->name != 'l'
               ? convert(translator, now, KIND_INTERVAL)
               : now;
}

static Term write_date_add(Translator *translator, const Call *call) {
    static const char *const units[] = {"year", "quarter", "month",  "week",        "day",
                                        "hour", "minute",  "second", "microsecond", NULL};
    Term *moment = &call->arguments[0];
    const char *unit = call->arguments[2].constant.data;
    if (!unit || !g_strv_contains(units, unit))
        return refuse(translator, "rowlift doesn't translate intervals of several units");
    bool whole_days = !strstr("hour minute microsecond", unit);
    if (!g_str_equal(unit, "second") || call->arguments[1].kind != KIND_DECIMAL)
        call->arguments[1] = convert(translator, call->arguments[1], KIND_INTEGER);
    bool stays_date = moment->kind == KIND_DATE && whole_days;
    *moment = convert(translator, *moment, KIND_TIMESTAMP);
    const char *step = *unit == 'q' ? "3 months" : compose(translator, "1 %s", unit);
    const char *pattern =
        compose(translator, "($z1 %s $2 * interval %L)%s", g_str_equal(call->name, "date_add") ? "+" : "-",
                step, stays_date ? "::date" : "");
    Term result = apply_pattern(translator, call, stays_date ? KIND_DATE : KIND_TIMESTAMP, pattern, 0);
    result.scale = g_str_equal(unit, "microsecond")
                       ? MAX_FRACTION
                       : MIN(MAX(result.scale, call->arguments[1].scale), MAX_FRACTION);
    return result;
}

/* A specifier of DATE_FORMAT. With no `zero`, a zero date makes the whole result NULL. */
static const struct {
    char letter;
    const char *to_char, *zero;
    const char *field; /* For `extract`, with as many digits as `zero` */
} specifiers[] = {
    {'Y', "YYYY", "0000", "year"},
    {'y', "YY", "00"},
    {'m', "MM", "00", "month"},
    {'c', "FMMM", "0", "month"},
    {'d', "DD", "00", "day"},
    {'e', "FMDD", "0", "day"},
    {'H', "HH24", "00", "hour"},
    {'k', "FMHH24", "0", "hour"},
    {'h', "HH12", "12"},
    {'I', "HH12", "12"},
    {'l', "FMHH12", "12"},
    {'i', "MI", "00", "minute"},
    {'s', "SS", "00", "second"},
    {'S', "SS", "00", "second"},
    {'f', "US", "000000"},
    {'p', "AM", "AM"},
    {'T', "HH24:MI:SS", "00:00:00"},
    {'r', "HH12:MI:SS AM", "12:00:00 AM"},
    {'M', "FMMonth"},
    {'b', "Mon"},
    {'W', "FMDay"},
    {'a', "Dy"},
    {'j', "DDD"},
    {'v', "IW"},
    {'x', "IYYY"},
    {'D', "FMDDth", "0th"},
};

typedef struct {
    const char *to_char;
    const char *zero;
    const char *joined; /* The same from `extract`, which is immutable */
    bool zero_is_null, is_mutable;
} Format;

static void add_specifier(Translator *translator, Format *format, char letter, const char *moment) {
    size_t i = 0;
    while (i < G_N_ELEMENTS(specifiers) && specifiers[i].letter != letter)
        i++;
    if (i == G_N_ELEMENTS(specifiers)) {
        refuse(translator, "the target has nothing for %%%c in a date format", letter);
        return;
    }
    const char *zero = specifiers[i].zero ? specifiers[i].zero : "";
    const char *digits = compose(translator, "floor(extract(%s FROM %s))::text",
                                 specifiers[i].field ? specifiers[i].field : "", moment);
    if (strlen(zero) > 1)
        digits = compose(translator, "lpad(%s, %d, '0')", digits, (int)strlen(zero));
    bool adjoins = *format->to_char && g_ascii_isalnum(format->to_char[strlen(format->to_char) - 1]);
    format->to_char =
        compose(translator, "%s%s%s", format->to_char, adjoins ? "\"\"" : "", specifiers[i].to_char);
    format->zero = compose(translator, "%s%s", format->zero, zero);
    format->joined = join(translator, format->joined, " || ", digits);
    format->zero_is_null |= !specifiers[i].zero;
    format->is_mutable |= !specifiers[i].field;
}

static Term format_moment(Translator *translator, Term moment, const char *text) {
    Format format = {"", ""};
    moment = convert(translator, moment, KIND_TIMESTAMP);
    for (const char *at = text; *at && !translator->error; at = g_utf8_next_char(at)) {
        at += *at == '%' && at[1];
        if (at > text && at[-1] == '%' && g_ascii_isalpha(*at)) {
            add_specifier(translator, &format, *at, moment.sql);
            continue;
        }
        g_autofree char *character = g_utf8_substring(at, 0, 1);
        const char *quoted = strchr(" -/:.,", *at) ? "%s%s" : strchr("\"\\", *at) ? "%s\"\\%s\"" : "%s\"%s\"";
        format.to_char = compose(translator, quoted, format.to_char, character);
        format.zero = compose(translator, "%s%s", format.zero, character);
        format.joined = join(translator, format.joined, " || ", compose(translator, "%L", character));
    }
    check_flags(translator, "this date format", format.is_mutable ? RULE_MUTABLE : 0);
    const char *sql = translator->purpose == PURPOSE_STORED && format.joined
                          ? compose(translator, "(%s)", format.joined)
                          : compose(translator, "to_char(%s, %L)", moment.sql, format.to_char);
    if (moment.may_be_zero)
        sql = compose(translator, "(CASE WHEN %s = '-infinity' THEN %L ELSE %s END)", moment.sql,
                      format.zero_is_null ? NULL : format.zero, sql);
    return term_new(KIND_TEXT, sql);
}

static Term write_date_format(Translator *translator, const Call *call) {
    const char *format = call->arguments[1].constant.data;
    if (!format || !*format || strstr(format, "%%"))
        return refuse(translator, "a date format can be translated only if it is a plain constant");
    return format_moment(translator, call->arguments[0], format);
}

Term mysql_moment_to_text(Translator *translator, const Call *call) {
    Term moment = call->arguments[0];
    if (moment.kind == KIND_DATE || moment.scale == 0)
        return format_moment(translator, moment, moment.kind == KIND_DATE ? "%Y-%m-%d" : "%Y-%m-%d %H:%i:%s");
    Term text = format_moment(translator, moment, "%Y-%m-%d %H:%i:%s.%f");
    int length = (int)strlen("2000-01-01 00:00:00.") + moment.scale;
    return term_with_sql(text, compose(translator, "left(%s, %d)", text.sql, length));
}

static const char *last_epoch(const Translator *translator) {
    if (!translator->syntax.mariadb)
        return translator->syntax.version >= 80028 ? "32536771200" : "2147483648";
    return translator->syntax.version >= 110500 ? "4294967296" : "2147483648";
}

static Term write_unix_timestamp(Translator *translator, const Call *call) {
    Term *moment = &call->arguments[0];
    const char *outside = moment->kind == KIND_INSTANT || !translator->syntax.mariadb ? "0" : "NULL";
    *moment = convert(translator, *moment, KIND_INSTANT);
    const char *seconds = "extract(epoch FROM $1 AT TIME ZONE 'UTC')";
    const char *pattern = compose(
        translator, "(CASE WHEN %s >= 0 AND %s < %s THEN %s WHEN $1 IS NOT NULL THEN %s END)::%s", seconds,
        seconds, last_epoch(translator), seconds, outside, moment->scale ? "numeric" : "bigint");
    Term result =
        apply_pattern(translator, call, moment->scale ? KIND_DECIMAL : KIND_INTEGER, pattern, RULE_WIDE);
    result.scale = moment->scale;
    result.held_scale = moment->scale ? MAX_FRACTION : 0;
    return result;
}

static Term write_from_unixtime(Translator *translator, const Call *call) {
    const char *pattern = compose(translator, "(CASE WHEN $1 >= 0 AND $1 < %s THEN to_timestamp($1) END)",
                                  last_epoch(translator));
    Term result = apply_pattern(translator, call, KIND_INSTANT, pattern, 0);
    result.scale = MIN(call->arguments[0].scale, MAX_FRACTION);
    return result;
}

static Term write_week(Translator *translator, const Call *call) {
    if (!term_is_constant(&call->arguments[1], "3"))
        return refuse(translator, "the target counts only ISO weeks, which are mode 3");
    return apply_pattern(translator, call, KIND_INTEGER,
                         *call->name == 'w'
                             ? "extract(week FROM $z1)::integer"
                             : "(extract(isoyear FROM $z1) * 100 + extract(week FROM $z1))::integer",
                         0);
}

/* In WHERE, the source also finds a zero date in a NOT NULL column by IS NULL. */
static Term write_is_null(Translator *translator, const Call *call) {
    const Term *date = &call->arguments[0];
    bool finds_zero = call->scope && call->scope->in_where && date->not_null && date->may_be_zero &&
                      date->kind != KIND_INSTANT;
    return apply_pattern(translator, call, KIND_BOOLEAN, finds_zero ? "($1 = '-infinity')" : "($1 IS NULL)",
                         0);
}

#define FIELD(sql) "(CASE WHEN $1 = '-infinity' THEN 0 ELSE " sql " END)::integer"
#define ELAPSED(seconds) "trunc(extract(epoch FROM $z2 - $z1)::numeric / " seconds ")"
#define MONTHS "(extract(year FROM age($z2, $z1)) * 12 + extract(month FROM age($z2, $z1)))::integer"

const Rule mysql_time_rules[] = {
    {"is null", "?", .write = write_is_null},
    {"now,current_timestamp,localtime,localtimestamp,sysdate,utc_timestamp,curtime,current_time", "",
     .flags = RULE_CLOCK, .write = write_now},
    {"now,current_timestamp,localtime,localtimestamp,sysdate,utc_timestamp,curtime,current_time", "i",
     .flags = RULE_CLOCK, .write = write_now},
    {"curdate,current_date", "", 'd', "statement_timestamp()::date", RULE_CLOCK},
    {"utc_date", "", 'd', "(statement_timestamp() AT TIME ZONE 'UTC')::date", RULE_CLOCK},
    {"unix_timestamp", "", 'i', "floor(extract(epoch FROM statement_timestamp()))::bigint",
     RULE_CLOCK | RULE_WIDE},
    {"unix_timestamp", "m", .write = write_unix_timestamp},
    {"from_unixtime", "n", .write = write_from_unixtime},
    {"date_add,date_sub", "m?t", .write = write_date_add},
    {"date_format", "mt", .write = write_date_format},
    {"extract", "t?", .write = apply_by_unit},
    {"year,extract year", "s", 'i', FIELD("extract(year FROM $1)")},
    {"quarter,extract quarter", "s", 'i', FIELD("extract(quarter FROM $1)")},
    {"month,extract month", "s", 'i', FIELD("extract(month FROM $1)")},
    {"dayofmonth,day,extract day", "s", 'i', FIELD("extract(day FROM $1)")},
    {"extract year_month", "s", 'i', FIELD("extract(year FROM $1) * 100 + extract(month FROM $1)")},
    {"hour", "v", 'i', "trunc(abs(extract(epoch FROM $1)) / 3600)::integer"},
    {"minute", "v", 'i', "abs(extract(minute FROM $1))::integer"},
    {"second", "v", 'i', "floor(abs(extract(second FROM $1)))::integer"},
    {"hour,extract hour", "s", 'i', FIELD("extract(hour FROM $1)")},
    {"minute,extract minute", "s", 'i', FIELD("extract(minute FROM $1)")},
    {"second,extract second", "s", 'i', FIELD("floor(extract(second FROM $1))")},
    {"dayofweek", "s", 'i', "(extract(dow FROM $z1)::integer + 1)"},
    {"weekday", "s", 'i', "(extract(isodow FROM $z1)::integer - 1)"},
    {"dayofyear", "s", 'i', "extract(doy FROM $z1)::integer"},
    {"week,yearweek", "si", .write = write_week},
    {"monthname", "s", 't', "to_char($z1, 'FMMonth')", RULE_MUTABLE},
    {"dayname", "s", 't', "to_char($z1, 'FMDay')", RULE_MUTABLE},
    {"last_day", "s", 'd', "(date_trunc('month', $z1) + interval '1 month - 1 day')::date"},
    {"to_days", "d", 'i', "($z1 - '0001-01-01'::date + 366)"},
    {"time_to_sec", "v", 'i', "trunc(extract(epoch FROM $1))::integer"},
    {"timestampdiff", "t??", .write = apply_by_unit},
    {"timestampdiff year", "ss", 'i', "(" MONTHS " / 12)"},
    {"timestampdiff quarter", "ss", 'i', "(" MONTHS " / 3)"},
    {"timestampdiff month", "ss", 'i', MONTHS},
    {"timestampdiff week", "ss", 'i', ELAPSED("604800"), RULE_WIDE},
    {"timestampdiff day", "ss", 'i', ELAPSED("86400"), RULE_WIDE},
    {"timestampdiff hour", "ss", 'i', ELAPSED("3600"), RULE_WIDE},
    {"timestampdiff minute", "ss", 'i', ELAPSED("60"), RULE_WIDE},
    {"timestampdiff second", "ss", 'i', ELAPSED("1"), RULE_WIDE},
    {0},
};
