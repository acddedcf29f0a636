#include "connector/postgres/source/history.h"

#include "connector/postgres/schema/common.h"
#include "connector/postgres/source/form.h"

/* JSON: `until`, the place in the log from which only the present columns show, and the `candidates`. Each
 * has a `number`, `names` and `types`; `place` unless it was dropped; and `added` with any `fill` if it was.
 */
static const char HISTORY[] = "capture.history";

static bool holds(const json_t *list, const json_t *value) {
    for (size_t i = 0; i < json_array_size(list); i++)
        if (json_equal(json_array_get(list, i), value))
            return true;
    return false;
}

static void add_once(json_t *list, json_t *value) {
    if (!holds(list, value))
        json_array_append(list, value);
}

static json_t *find_number(const json_t *candidates, int64_t number) {
    for (size_t i = 0; i < json_array_size(candidates); i++)
        if (pg_form_number(json_array_get(candidates, i), "number") == number)
            return json_array_get(candidates, i);
    return NULL;
}

/* With `fills`, a column that the list lacks counts as added. */
static void merge_columns(json_t *candidates, const Table *table, char *const *fills) {
    json_auto_t *columns = pg_form_columns(table);
    for (size_t i = 0; i < json_array_size(candidates); i++)
        json_object_del(json_array_get(candidates, i), "place");
    EACH (Column, column, table->columns) {
        const json_t *form = json_array_get(columns, column_at);
        if (column->unlogged)
            continue;
        json_t *candidate = find_number(candidates, pg_form_number(form, "number"));
        if (!candidate) {
            candidate =
                json_pack("{sIs[]s[]sbss*}", "number", (json_int_t)pg_form_number(form, "number"), "names",
                          "types", "added", fills != NULL, "fill", fills ? fills[column_at] : NULL);
            json_array_append_new(candidates, candidate);
        }
        add_once(json_object_get(candidate, "names"), json_object_get(form, "name"));
        add_once(json_object_get(candidate, "types"), json_object_get(form, "type"));
        json_object_set_new(candidate, "place", json_integer(column_at));
    }
}

/* Sets *until to 0 if the log from `lsn` on has only the present columns. */
static json_t *candidates_at(const Table *table, uint64_t lsn, uint64_t *until) {
    json_auto_t *history = attribute_json(table->attributes, HISTORY);
    *until = (uint64_t)pg_form_number(history, "until");
    if (lsn < *until)
        return json_incref(json_object_get(history, "candidates"));
    *until = 0;
    json_t *candidates = json_array();
    merge_columns(candidates, table, NULL);
    return candidates;
}

void pg_history_record(const Succession *succession, uint64_t position, uint64_t end) {
    uint64_t until;
    json_auto_t *former = candidates_at(succession->before, position, &until);
    json_auto_t *candidates = json_deep_copy(former);
    merge_columns(candidates, succession->after, succession->fills);
    if (!json_equal(former, candidates))
        until = end;
    json_auto_t *history = json_pack("{sIsO}", "until", (json_int_t)until, "candidates", candidates);
    g_autofree char *text = until ? json_dumps(history, JSON_COMPACT) : NULL;
    attribute_set(&succession->after->attributes, HISTORY, text);
}

void pg_history_forget(Table *table) {
    attribute_set(&table->attributes, HISTORY, NULL);
}

/* A column as the log describes it. */
typedef struct {
    const char *name;
    uint32_t type;
    PgLoggedColumn *logged;
    size_t rank; /* Its place among the candidates, where only its name tells */
} Described;

static bool has_name(const json_t *candidate, const Described *column) {
    json_auto_t *name = json_string(column->name);
    return holds(json_object_get(candidate, "names"), name);
}

static bool has_type(const json_t *candidate, const Described *column) {
    const json_t *types = json_object_get(candidate, "types");
    for (size_t i = 0; i < json_array_size(types); i++)
        if (json_integer_value(json_array_get(types, i)) == column->type)
            return true;
    return false;
}

static int compare_ranks(const void *left, const void *right) {
    const Described *a = left, *b = right;
    return (a->rank > b->rank) - (a->rank < b->rank);
}

/* A partition may have its columns in another order than its table. */
static bool sort_by_name(const json_t *candidates, Described *columns, size_t count) {
    for (Described *column = columns; column < columns + count; column++) {
        int found = 0;
        for (size_t i = 0; i < json_array_size(candidates); i++)
            if (has_name(json_array_get(candidates, i), column) && !found++)
                column->rank = i;
        if (found != 1)
            return false;
    }
    qsort(columns, count, sizeof *columns, compare_ranks);
    return true;
}

/* Names can't choose between two ways, since a column may have had others for a while. They only confirm. */
static bool fit(const json_t *candidates, Described *columns, size_t count, guint width) {
    size_t total = json_array_size(candidates), stride = count + 1;
    /* In how many ways, up to 2, the columns from j on fit the candidates from i on */
    g_autofree guint8 *ways = g_new0(guint8, (total + 1) * stride);
    ways[total * stride + count] = 1;
    for (size_t i = total; i-- > 0;) {
        const json_t *candidate = json_array_get(candidates, i);
        bool dropped = !json_object_get(candidate, "place"), added = row_flag(candidate, "added");
        const guint8 *rest = ways + (i + 1) * stride;
        for (size_t j = 0; j <= count; j++) {
            int with = j < count && rest[j + 1] && has_type(candidate, &columns[j]) ? rest[j + 1] : 0;
            int without = dropped || (added && j == count) ? rest[j] : 0;
            ways[i * stride + j] = (guint8)MIN(with + without, 2);
        }
    }
    if (ways[0] != 1)
        return false;
    for (size_t i = 0, j = 0; j < count; i++) {
        const json_t *candidate = json_array_get(candidates, i), *place = json_object_get(candidate, "place");
        if (!ways[(i + 1) * stride + j + 1] || !has_type(candidate, &columns[j]))
            continue;
        if (!has_name(candidate, &columns[j]))
            return false;
        columns[j++].logged->place = place ? (guint)json_integer_value(place) : width;
    }
    return true;
}

static Value *make_fills(const json_t *candidates, guint width) {
    Value *fills = g_new(Value, width + 1);
    for (guint i = 0; i < width; i++)
        fills[i] = VALUE_ABSENT;
    for (size_t i = 0; i < json_array_size(candidates); i++) {
        const json_t *candidate = json_array_get(candidates, i);
        if (row_flag(candidate, "added") && json_object_get(candidate, "place"))
            fills[pg_form_number(candidate, "place")] = value_of(g_strdup(row_text(candidate, "fill")));
    }
    return fills;
}

void pg_history_clear_map(PgLoggedColumns *logged) {
    for (guint i = 0; logged->fills && i < logged->width; i++)
        g_free((char *)logged->fills[i].data);
    g_clear_pointer(&logged->fills, g_free);
    g_clear_pointer(&logged->columns, g_free);
}

bool pg_history_map(const Table *table, PgMessage *message, uint64_t lsn, PgLoggedColumns *logged) {
    uint64_t until;
    json_auto_t *candidates = candidates_at(table, lsn, &until);
    guint width = table->columns->len, count = message->count;
    pg_history_clear_map(logged);
    *logged = (PgLoggedColumns){width, count, g_new0(PgLoggedColumn, count + 1),
                                until ? make_fills(candidates, width) : NULL};
    g_autofree Described *columns = g_new0(Described, count + 1);
    for (guint i = 0; i < count; i++) {
        if (!pg_message_take_column(message, &columns[i].name, &logged->columns[i].in_identity))
            return false;
        columns[i].type = message->type;
        columns[i].logged = &logged->columns[i];
    }
    return (table->partition_method == PARTITION_NONE || sort_by_name(candidates, columns, count)) &&
           fit(candidates, columns, count, width);
}
