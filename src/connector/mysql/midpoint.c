#include "connector/mysql/midpoint.h"

#include <math.h>

enum { MAX_CHARACTER_BYTES = 4, UUID_SIZE = 36 };

typedef struct {
    Arena *arena;
    GArray *list;
} Guesses;

static void add_guess(Guesses *guesses, const char *data, size_t size) {
    Value value = value_copy(guesses->arena, (Value){data, (int64_t)size});
    g_array_append_val(guesses->list, value);
}

static void take_guess(Guesses *guesses, char *text) {
    add_guess(guesses, text, strlen(text));
    g_free(text);
}

static long double number_of(Value value) {
    g_autofree char *text = g_strndup(value.data, (size_t)value.size);
    return strtold(text, NULL);
}

static void guess_number(Guesses *guesses, const MyField *field, Value low, Value high) {
    long double middle = number_of(low) / 2 + number_of(high) / 2;
    if (field->storage == FIELD_FLOAT || field->storage == FIELD_DOUBLE) {
        take_guess(guesses, g_strdup_printf("%.17Lg", middle));
        return;
    }
    long double step = powl(10, -field->scale);
    /* Between two neighbours, it is the one that comes later in the index. */
    middle = (number_of(low) < number_of(high) ? ceill(middle / step) : floorl(middle / step)) * step;
    take_guess(guesses, g_strdup_printf("%.*Lf", field->scale, middle));
}

static GDateTime *date_of(Value value) {
    Moment at;
    if (!moment_parse(value, &at) || !moment_is_real(&at))
        return NULL;
    return g_date_time_new_utc(at.year, at.month, at.day, at.hour, at.minute,
                               at.second + at.nanosecond / 1e9);
}

static void guess_date(Guesses *guesses, Value low, Value high) {
    g_autoptr(GDateTime) first = date_of(low);
    g_autoptr(GDateTime) last = date_of(high);
    if (!first || !last)
        return;
    g_autoptr(GDateTime) middle = g_date_time_add(first, g_date_time_difference(last, first) / 2);
    take_guess(guesses, g_strdup_printf("%04d-%02d-%02d %02d:%02d:%09.6f", g_date_time_get_year(middle),
                                        g_date_time_get_month(middle), g_date_time_get_day_of_month(middle),
                                        g_date_time_get_hour(middle), g_date_time_get_minute(middle),
                                        g_date_time_get_seconds(middle)));
}

static double seconds_of(Value value) {
    g_autofree char *text = g_strndup(value.data, (size_t)value.size);
    double seconds = 0;
    for (char *rest = text; *rest == ':' || rest == text;) {
        seconds = seconds * 60 + fabs(strtod(rest + (*rest == ':'), &rest));
        if (rest == text)
            break;
    }
    return *text == '-' ? -seconds : seconds;
}

static void guess_time(Guesses *guesses, Value low, Value high) {
    double middle = (seconds_of(low) + seconds_of(high)) / 2;
    int minutes = (int)(fabs(middle) / 60);
    take_guess(guesses, g_strdup_printf("%s%02d:%02d:%09.6f", middle < 0 ? "-" : "", minutes / 60,
                                        minutes % 60, fabs(middle) - minutes * 60));
}

/* MariaDB sorts some UUIDs by their groups in reverse, so each group gets its own middle. */
static void guess_uuid(Guesses *guesses, Value low, Value high) {
    if (low.size != UUID_SIZE || high.size != UUID_SIZE || low.data[8] != '-')
        return;
    g_autofree char *first = g_strndup(low.data, UUID_SIZE), *last = g_strndup(high.data, UUID_SIZE);
    GString *middle = g_string_new(NULL);
    for (size_t at = 0, size; at < UUID_SIZE; at += size + 1) {
        size = strcspn(first + at, "-");
        guint64 sum = g_ascii_strtoull(first + at, NULL, 16) + g_ascii_strtoull(last + at, NULL, 16);
        g_string_append_printf(middle, "%s%0*" G_GINT64_MODIFIER "x", at ? "-" : "", (int)size,
                               (sum + 1) / 2);
    }
    take_guess(guesses, g_string_free(middle, FALSE));
}

static gunichar character_at(Value value, int64_t at, bool folds) {
    gunichar character = at < value.size ? g_utf8_get_char_validated(value.data + at, value.size - at) : 0;
    return !g_unichar_validate(character) ? 0 : folds ? g_unichar_tolower(character) : character;
}

/* The common start with a character between the two that follow it, or else with the higher one. */
static void guess_utf8(Guesses *guesses, Value low, Value high, bool folds) {
    int64_t at = 0;
    while (at < high.size && character_at(low, at, folds) == character_at(high, at, folds))
        at += g_utf8_skip[(guchar)high.data[at]];
    if (at >= high.size)
        return;
    gunichar middle = (character_at(low, at, folds) + character_at(high, at, folds) + 1) / 2;
    g_autoptr(GString) text = g_string_new_len(high.data, at);
    if (g_unichar_validate(middle)) {
        g_string_append_unichar(text, middle);
        add_guess(guesses, text->str, text->len);
    }
    add_guess(guesses, high.data, (size_t)MIN(at + g_utf8_skip[(guchar)high.data[at]], high.size));
}

static int byte_at(Value value, int64_t at, bool folds) {
    return at >= value.size ? 0 : (guchar)(folds ? g_ascii_tolower(value.data[at]) : value.data[at]);
}

/* The same where the length of a character is unknown, so each length is a guess. */
static void guess_bytes(Guesses *guesses, Value low, Value high, bool folds) {
    int64_t at = 0;
    while (at < high.size && byte_at(low, at, folds) == byte_at(high, at, folds))
        at++;
    for (int64_t size = at + 1; size <= MIN(at + MAX_CHARACTER_BYTES, high.size); size++) {
        char *middle = arena_copy(guesses->arena, high.data, (size_t)size);
        middle[at] = (char)((byte_at(low, at, folds) + byte_at(high, at, folds) + 1) / 2);
        add_guess(guesses, middle, (size_t)size);
        add_guess(guesses, high.data, (size_t)size);
    }
}

GArray *my_midpoints(Arena *arena, const MyField *field, Value low, Value high) {
    Guesses guesses = {arena, g_array_new(FALSE, FALSE, sizeof(Value))};
    bool folds = field->column->ignores_case;
    if (field->storage <= FIELD_YEAR)
        guess_number(&guesses, field, low, high);
    else if (field->storage == FIELD_DATE)
        guess_date(&guesses, low, high);
    else if (field->storage == FIELD_TIME)
        guess_time(&guesses, low, high);
    else if (field->storage == FIELD_PRINTED)
        guess_uuid(&guesses, low, high);
    else if (field->storage == FIELD_TEXT && my_charset_is_utf8(field->column->charset))
        guess_utf8(&guesses, low, high, folds);
    else
        guess_bytes(&guesses, low, high, folds);
    return guesses.list;
}
