/* A span runs from one stored key to another. While the optimiser's index dive finds it too large, it is
 * halved at the first key after a guessed midpoint; small neighbours are then joined into chunks. Halves
 * shrink to their stored keys, so gaps and clusters cost little. Where guesses fail, as they may in an odd
 * collation, one chunk is counted off instead. Every bound is a key that the server placed inside its span,
 * so the chunks are in order whatever the guesses and estimates were worth. */
#include "connector/mysql/split.h"

#include "connector/mysql/key_range.h"
#include "connector/mysql/midpoint.h"

enum { MAX_HALVINGS_PER_CHUNK = 200 };

typedef struct {
    MyBound first, last;
} Span;

typedef struct {
    MyConnection *connection;
    const Table *table;
    GArray *parts;
    Arena *arena;
    int64_t rows, most_rows; /* Wanted in a chunk, and put up with */
    int64_t whole_estimate;
    GArray *spans; /* Span: a stack, with the earliest on top */
    GPtrArray *chunks;
    MyBound start; /* Of the chunk being gathered */
    int64_t gathered;
    int halvings;
} Splitter;

static GString *start_query(const Splitter *splitter, const char *select, Span span) {
    GString *sql = g_string_new(select);
    sql_append(sql, DIALECT_MYSQL, " FROM %Q WHERE TRUE", splitter->table->schema, splitter->table->name);
    my_append_bound(sql, splitter->parts, BOUND_FROM, span.first);
    my_append_bound(sql, splitter->parts, BOUND_THROUGH, span.last);
    return sql;
}

static MyResult *run_query(const Splitter *splitter, const GString *sql, GError **error) {
    MYSQL *handle = splitter->connection->handle;
    MyResult *result = mysql_real_query(handle, sql->str, sql->len) ? NULL : mysql_store_result(handle);
    if (!result)
        my_fail(splitter->connection, error);
    return result;
}

typedef struct {
    MyBound from;   /* The first key from here on, */
    MyBound before; /* or with `backwards` the last one before this */
    bool backwards;
    int64_t skip;
} Seek;

/* *key has no values if the span has no such key. */
static bool seek_key(const Splitter *splitter, Span span, Seek seek, MyBound *key, GError **error) {
    g_autoptr(GString) select = g_string_new("SELECT ");
    g_autoptr(GString) order = g_string_new(" ORDER BY ");
    for (guint at = 0; at < splitter->parts->len; at++) {
        const MyKeyPart *part = my_key_part(splitter->parts, at);
        const char *name = part->field.column->name;
        g_string_append(select, at ? "," : "");
        if (part->field.storage == FIELD_TEXT)
            sql_append(select, DIALECT_MYSQL, "CAST(%I AS BINARY)", name);
        else
            my_append_selection(select, &part->field, name);
        sql_append(order, DIALECT_MYSQL, "%s%I%s", at ? "," : "", name,
                   part->descending != seek.backwards ? " DESC" : "");
    }
    g_autoptr(GString) sql = start_query(splitter, select->str, span);
    my_append_bound(sql, splitter->parts, BOUND_FROM, seek.from);
    my_append_bound(sql, splitter->parts, BOUND_BEFORE, seek.before);
    sql_append(sql, DIALECT_MYSQL, "%s LIMIT 1 OFFSET %D", order->str, seek.skip);

    g_autoptr(MyResult) result = run_query(splitter, sql, error);
    MYSQL_ROW row = result ? mysql_fetch_row(result) : NULL;
    guint count = row ? splitter->parts->len : 0;
    *key = (MyBound){count ? arena_alloc(splitter->arena, count * sizeof(Value)) : NULL, count};
    for (guint at = 0; at < count; at++)
        key->values[at] =
            value_copy(splitter->arena, (Value){row[at], (int64_t)mysql_fetch_lengths(result)[at]});
    return result != NULL;
}

static bool estimate_rows(const Splitter *splitter, Span span, int64_t *rows, GError **error) {
    g_autoptr(GString) sql = start_query(splitter, "EXPLAIN FORMAT=TRADITIONAL SELECT *", span);
    g_autoptr(MyResult) result = run_query(splitter, sql, error);
    MYSQL_ROW row = result ? mysql_fetch_row(result) : NULL;
    *rows = 0;
    for (unsigned at = 0; row && at < mysql_num_fields(result); at++)
        if (row[at] && g_str_equal(mysql_fetch_field_direct(result, at)->name, "rows"))
            *rows = g_ascii_strtoll(row[at], NULL, 10);
    return result != NULL;
}

/* InnoDB caps an estimate at half of what its statistics say the table has, and those may be stale. So a
 * span that seems small but is near the cap is counted, as far as a chunk's worth. */
static bool measure_span(const Splitter *splitter, Span span, int64_t *rows, GError **error) {
    if (!estimate_rows(splitter, span, rows, error))
        return false;
    if (*rows > splitter->most_rows || (*rows + 1) * 3 < splitter->whole_estimate)
        return true;
    MyBound beyond;
    if (!seek_key(splitter, span, (Seek){.skip = splitter->most_rows}, &beyond, error))
        return false;
    *rows = beyond.count ? splitter->most_rows + 1 : *rows;
    return true;
}

/* Puts the two sides of the key that `seek` finds on the stack, unless one would be empty. */
static bool try_cut(Splitter *splitter, Span span, Seek seek, bool *cut, GError **error) {
    Span left = {span.first}, right = {.last = span.last};
    if (!seek_key(splitter, span, seek, &right.first, error) ||
        (right.first.count &&
         !seek_key(splitter, span, (Seek){.before = right.first, .backwards = true}, &left.last, error)))
        return false;
    *cut = left.last.count > 0;
    if (*cut) {
        g_array_append_val(splitter->spans, right);
        g_array_append_val(splitter->spans, left);
    }
    return true;
}

static bool try_midpoints(Splitter *splitter, Span span, guint at, bool *cut, GError **error) {
    g_autoptr(GArray) guesses = my_midpoints(splitter->arena, &my_key_part(splitter->parts, at)->field,
                                             span.first.values[at], span.last.values[at]);
    MyBound middle = {arena_copy(splitter->arena, span.last.values, (at + 1) * sizeof(Value)), at + 1};
    for (guint i = 0; i < guesses->len && !*cut; i++) {
        middle.values[at] = g_array_index(guesses, Value, i);
        g_autoptr(GError) refusal = NULL;
        /* The server may refuse a guess that is no value of the column. */
        if (!try_cut(splitter, span, (Seek){.from = middle}, cut, &refusal) &&
            !error_is(refusal, ERROR_FAILED)) {
            g_propagate_error(error, g_steal_pointer(&refusal));
            return false;
        }
    }
    return true;
}

static bool halve_span(Splitter *splitter, Span span, bool *cut, GError **error) {
    bool guessing = splitter->halvings++ < MAX_HALVINGS_PER_CHUNK;
    for (guint at = 0; guessing && at < span.first.count && !*cut; at++)
        if (!value_equal(span.first.values[at], span.last.values[at]) &&
            !try_midpoints(splitter, span, at, cut, error))
            return false;
    return *cut || try_cut(splitter, span, (Seek){.skip = splitter->rows}, cut, error);
}

static void gather_span(Splitter *splitter, Span span, int64_t rows) {
    if (splitter->gathered && splitter->gathered + rows > splitter->most_rows) {
        g_ptr_array_add(splitter->chunks, my_chunk_format(splitter->start, span.first));
        splitter->start = span.first;
        splitter->gathered = splitter->halvings = 0;
    }
    splitter->gathered += MAX(rows, 1);
}

static bool cut_table(Splitter *splitter, GError **error) {
    const Span all = {0};
    Span whole;
    MyBound beyond;
    if (!seek_key(splitter, all, (Seek){.skip = splitter->most_rows}, &beyond, error))
        return false;
    if (!beyond.count)
        return true;
    if (!seek_key(splitter, all, (Seek){0}, &whole.first, error) ||
        !seek_key(splitter, all, (Seek){.backwards = true}, &whole.last, error) ||
        !estimate_rows(splitter, all, &splitter->whole_estimate, error))
        return false;
    if (whole.first.count && whole.last.count)
        g_array_append_val(splitter->spans, whole);
    while (splitter->spans->len) {
        Span span = g_array_index(splitter->spans, Span, splitter->spans->len - 1);
        g_array_set_size(splitter->spans, splitter->spans->len - 1);
        int64_t rows;
        bool cut = false;
        if (!measure_span(splitter, span, &rows, error) ||
            (rows > splitter->most_rows && !halve_span(splitter, span, &cut, error)))
            return false;
        /* Stale statistics make a span seem smaller than it is. */
        if (!cut)
            gather_span(splitter, span,
                        splitter->whole_estimate < splitter->most_rows ? splitter->rows : rows);
    }
    return true;
}

GPtrArray *my_split(MyConnection *connection, const Table *table, int64_t rows, GError **error) {
    g_autoptr(GArray) parts = my_key_parts(connection, table);
    g_autoptr(GArray) spans = g_array_new(FALSE, FALSE, sizeof(Span));
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(GPtrArray) chunks = list_new(g_free);
    rows = CLAMP(rows, 1, INT64_MAX / 4);
    Splitter splitter = {connection, table,           parts,          arena,
                         rows,       rows + rows / 2, .spans = spans, .chunks = chunks};
    if (parts->len && !cut_table(&splitter, error)) {
        g_autofree char *label = table_label(table);
        error_context(error, "cutting %s into chunks", label);
        return NULL;
    }
    g_ptr_array_add(chunks, my_chunk_format(splitter.start, (MyBound){0}));
    return g_steal_pointer(&chunks);
}
