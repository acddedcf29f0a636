#include "connector/mysql/source/place.h"

void my_place_clear(MyPlace *place) {
    g_free(place->file);
    g_clear_pointer(&place->gtids, my_gtids_free);
    g_clear_pointer(&place->repeats, my_gtids_free);
    *place = (MyPlace){0};
}

uint64_t my_file_number(const char *file) {
    const char *dot = strrchr(file, '.');
    return dot ? g_ascii_strtoull(dot + 1, NULL, 10) : 0;
}

void my_place_set(MyPlace *place, const char *file, uint64_t offset) {
    char *copy = g_strdup(file);
    g_free(place->file);
    place->file = copy;
    place->point = (LogPoint){my_file_number(copy), offset};
}

void my_point_put(json_t *object, const char *name, LogPoint point) {
    json_object_set_new(object, name, json_pack("[II]", (json_int_t)point.major, (json_int_t)point.minor));
}

LogPoint my_point_get(const json_t *object, const char *name) {
    const json_t *pair = json_object_get(object, name);
    return (LogPoint){(uint64_t)json_integer_value(json_array_get(pair, 0)),
                      (uint64_t)json_integer_value(json_array_get(pair, 1))};
}

char *my_json_text(json_t *json) {
    size_t size = json_dumpb(json, NULL, 0, JSON_COMPACT);
    char *text = g_malloc0(size + 1);
    json_dumpb(json, text, size, JSON_COMPACT);
    json_decref(json);
    return text;
}

char *my_place_print(const MyPlace *place) {
    g_autofree char *gtids = place->gtids ? my_gtids_print(place->gtids) : NULL;
    g_autofree char *file = g_uri_escape_string(place->file, NULL, FALSE);
    json_t *json = json_pack("{ss sI sI ss* so* so*}", "file", file, "offset", (json_int_t)place->point.minor,
                             "fingerprint", (json_int_t)place->fingerprint, "gtids", gtids, "failovers",
                             place->failovers ? json_integer(place->failovers) : NULL, "gap",
                             place->has_gap ? json_true() : NULL);
    if (!point_reached(place->point, place->gtids_from))
        my_point_put(json, "gtids_from", place->gtids_from);
    if (place->repeats && !point_reached(place->point, place->repeats_until)) {
        g_autofree char *repeats = my_gtids_print(place->repeats);
        json_object_set_new(json, "repeats", json_string(repeats));
        my_point_put(json, "repeats_until", place->repeats_until);
    }
    return my_json_text(json);
}

bool my_place_parse(MyPlace *place, const char *checkpoint, GError **error) {
    json_auto_t *json = json_loads(checkpoint, 0, NULL);
    const char *escaped = NULL, *gtids = NULL;
    json_int_t offset = 0, fingerprint = 0;
    bool sound = json_unpack(json, "{ss sI sI s?s s?i}", "file", &escaped, "offset", &offset, "fingerprint",
                             &fingerprint, "gtids", &gtids, "failovers", &place->failovers) == 0;
    g_autofree char *file = sound ? g_uri_unescape_string(escaped, NULL) : NULL;
    if (!file)
        return fail(error, ERROR_FAILED, "the task's position is not one in a binary log: %s", checkpoint);
    my_place_set(place, file, (uint64_t)offset);
    place->fingerprint = (uint64_t)fingerprint;
    place->gtids = gtids ? my_gtids_parse(gtids) : NULL;
    place->gtids_from = my_point_get(json, "gtids_from");
    const char *repeats = json_string_value(json_object_get(json, "repeats"));
    place->repeats = repeats ? my_gtids_parse(repeats) : NULL;
    place->repeats_until = my_point_get(json, "repeats_until");
    place->has_gap = json_is_true(json_object_get(json, "gap"));
    return true;
}
