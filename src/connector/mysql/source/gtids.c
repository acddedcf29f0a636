#include "connector/mysql/source/gtids.h"

#include "connector/mysql/source/scalar.h"

#include <inttypes.h>

typedef struct {
    uint64_t first, last;
} Interval;

/* MySQL has intervals for each server's UUID. MariaDB has only the last id of each domain. */
typedef struct {
    GArray *intervals;
    uint8_t uuid[16];
    uint32_t domain, server;
    uint64_t number;
} Origin;

struct MyGtids {
    GArray *origins;
};

static void origin_clear(void *origin) {
    g_clear_pointer(&((Origin *)origin)->intervals, g_array_unref);
}

void my_gtids_free(MyGtids *gtids) {
    g_array_unref(gtids->origins);
    g_free(gtids);
}

static Origin *origin_at(const MyGtids *gtids, guint place) {
    return &g_array_index(gtids->origins, Origin, place);
}

static Origin *known_origin(const MyGtids *gtids, const uint8_t *uuid, uint32_t domain) {
    for (guint i = 0; i < gtids->origins->len; i++) {
        Origin *origin = origin_at(gtids, i);
        if (uuid ? origin->intervals && memcmp(origin->uuid, uuid, 16) == 0
                 : !origin->intervals && origin->domain == domain)
            return origin;
    }
    return NULL;
}

static Origin *find_origin(MyGtids *gtids, const uint8_t *uuid, uint32_t domain) {
    Origin *known = known_origin(gtids, uuid, domain);
    if (known)
        return known;
    Origin added = {.intervals = uuid ? g_array_new(FALSE, FALSE, sizeof(Interval)) : NULL, .domain = domain};
    if (uuid)
        memcpy(added.uuid, uuid, sizeof added.uuid);
    g_array_append_val(gtids->origins, added);
    return origin_at(gtids, gtids->origins->len - 1);
}

static void add_interval(GArray *intervals, Interval added) {
    guint place = intervals->len;
    while (place > 0 && g_array_index(intervals, Interval, place - 1).last + 1 >= added.first) {
        Interval old = g_array_index(intervals, Interval, --place);
        if (old.first > added.last + 1)
            continue;
        added = (Interval){MIN(old.first, added.first), MAX(old.last, added.last)};
        g_array_remove_index(intervals, place);
    }
    g_array_insert_val(intervals, place, added);
}

void my_gtids_add_mysql(MyGtids *gtids, const uint8_t uuid[16], uint64_t number) {
    add_interval(find_origin(gtids, uuid, 0)->intervals, (Interval){number, number});
}

void my_gtids_add_mariadb(MyGtids *gtids, uint32_t domain, uint32_t server, uint64_t number) {
    Origin *origin = find_origin(gtids, NULL, domain);
    origin->server = server;
    origin->number = number;
}

bool my_gtids_are_empty(const MyGtids *gtids) {
    return gtids->origins->len == 0;
}

bool my_gtids_have_mysql(const MyGtids *gtids, const uint8_t uuid[16], uint64_t number) {
    const Origin *origin = known_origin(gtids, uuid, 0);
    for (guint i = 0; origin && i < origin->intervals->len; i++) {
        Interval interval = g_array_index(origin->intervals, Interval, i);
        if (number >= interval.first && number <= interval.last)
            return true;
    }
    return false;
}

bool my_gtids_have_mariadb(const MyGtids *gtids, uint32_t domain, uint64_t number) {
    const Origin *origin = known_origin(gtids, NULL, domain);
    return origin && number <= origin->number;
}

/* Reads up to `most` numbers with hyphens between. Returns how many, or 0 if there is anything else. */
static guint parse_numbers(const char *text, guint64 *numbers, guint most) {
    g_auto(GStrv) parts = g_strsplit(text, "-", (gint)most);
    guint count = 0;
    for (; parts[count]; count++)
        if (!g_ascii_string_to_unsigned(parts[count], 10, 0, G_MAXUINT64, &numbers[count], NULL))
            return 0;
    return count;
}

bool my_gtids_within_state(const MyGtids *gtids, const char *state) {
    g_auto(GStrv) parts = g_strsplit(state, ",", -1);
    guint reached = 0;
    for (char **part = parts; *part; part++) {
        guint64 id[3];
        const Origin *origin =
            parse_numbers(g_strstrip(*part), id, 3) == 3 ? known_origin(gtids, NULL, (uint32_t)id[0]) : NULL;
        reached += origin && origin->server == id[1] && origin->number <= id[2];
    }
    return reached == gtids->origins->len;
}

static bool parse_origin(MyGtids *gtids, const char *text) {
    guint64 numbers[3];
    if (parse_numbers(text, numbers, 3) == 3) {
        my_gtids_add_mariadb(gtids, (uint32_t)numbers[0], (uint32_t)numbers[1], numbers[2]);
        return true;
    }
    g_auto(GStrv) parts = g_strsplit(text, ":", -1);
    if (!parts[0] || !g_uuid_string_is_valid(parts[0]))
        return false;
    uint8_t uuid[16];
    for (size_t i = 0; i < sizeof uuid; i++, text += 2) {
        text += *text == '-';
        uuid[i] = (uint8_t)(g_ascii_xdigit_value(text[0]) * 16 + g_ascii_xdigit_value(text[1]));
    }
    for (char **part = parts + 1; *part; part++) {
        guint count = parse_numbers(*part, numbers, 2);
        if (count == 0)
            return false;
        add_interval(find_origin(gtids, uuid, 0)->intervals, (Interval){numbers[0], numbers[count - 1]});
    }
    return true;
}

MyGtids *my_gtids_parse(const char *text) {
    MyGtids *gtids = g_new(MyGtids, 1);
    gtids->origins = g_array_new(FALSE, FALSE, sizeof(Origin));
    g_array_set_clear_func(gtids->origins, origin_clear);
    g_auto(GStrv) parts = g_strsplit(text, ",", -1);
    for (char **part = parts; gtids && *part; part++)
        if (!parse_origin(gtids, g_strstrip(*part)))
            g_clear_pointer(&gtids, my_gtids_free);
    return gtids;
}

char *my_gtids_print(const MyGtids *gtids) {
    GString *out = g_string_new(NULL);
    for (guint i = 0; i < gtids->origins->len; i++) {
        const Origin *origin = origin_at(gtids, i);
        g_string_append(out, i ? "," : "");
        if (!origin->intervals) {
            g_string_append_printf(out, "%u-%u-%" PRIu64, origin->domain, origin->server, origin->number);
            continue;
        }
        char uuid[SCALAR_TEXT_SIZE];
        g_string_append_len(out, uuid, my_print_uuid(uuid, origin->uuid) - uuid);
        for (guint k = 0; k < origin->intervals->len; k++) {
            Interval interval = g_array_index(origin->intervals, Interval, k);
            g_string_append_printf(out, ":%" PRIu64 "-%" PRIu64, interval.first, interval.last);
        }
    }
    return g_string_free(out, FALSE);
}

void my_append_little(GString *out, uint64_t number, size_t size) {
    for (size_t i = 0; i < size; i++, number >>= 8)
        g_string_append_c(out, (char)number);
}

void my_gtids_encode(const MyGtids *gtids, GString *out) {
    my_append_little(out, gtids->origins->len, 8);
    for (guint i = 0; i < gtids->origins->len; i++) {
        const Origin *origin = origin_at(gtids, i);
        guint count = origin->intervals ? origin->intervals->len : 0;
        g_string_append_len(out, (const char *)origin->uuid, sizeof origin->uuid);
        my_append_little(out, count, 8);
        for (guint k = 0; k < count; k++) {
            Interval interval = g_array_index(origin->intervals, Interval, k);
            my_append_little(out, interval.first, 8);
            my_append_little(out, interval.last + 1, 8);
        }
    }
}
