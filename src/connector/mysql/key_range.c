#include "connector/mysql/key_range.h"

enum { MAX_SET_LABELS = 10 };

static const Index *find_key_index(const Table *table) {
    EACH (Index, index, table->indexes) {
        bool same = index->unique && index->parts->len == table->key->len;
        EACH (IndexPart, part, index->parts)
            same = same && part->column == (int)table_key_column(table, part_at);
        if (same)
            return index;
    }
    return NULL;
}

/* False if ranges of this column can't be sought in an index. */
static bool describe_part(MyKeyPart *part) {
    MyField *field = &part->field;
    guint labels = field->column->type.labels->len;
    if (field->storage == FIELD_TEXT)
        field->raw = true;
    if (field->storage == FIELD_ENUM || field->storage == FIELD_SET) {
        if (!labels || (field->storage == FIELD_SET && labels > MAX_SET_LABELS))
            return false;
        part->choices = field->storage == FIELD_SET ? 1 << labels : (int)labels + 1;
    }
    if (part->choices || field->storage == FIELD_BIT)
        *field = (MyField){field->column, field->place, FIELD_INTEGER, .padded = true};
    return !field->large;
}

GArray *my_key_parts(const MyConnection *connection, const Table *table) {
    GArray *parts = g_array_new(FALSE, FALSE, sizeof(MyKeyPart));
    const Index *index = find_key_index(table);
    for (guint at = 0; at < table->key->len; at++) {
        const IndexPart *indexed = index ? index->parts->pdata[at] : &(IndexPart){0};
        MyKeyPart part = {my_field_of(table, table_key_column(table, at), connection->is_mariadb),
                          indexed->descending};
        if (indexed->prefix || !describe_part(&part))
            break;
        g_array_append_val(parts, part);
    }
    return parts;
}

/* The server seeks an ENUM or a SET only by equality, so a range of one is a list. */
static void append_choices(GString *sql, const MyKeyPart *part, bool greater, bool equal, Value value) {
    int number = (int)CLAMP(value_to_double(value, 64), 0, part->choices);
    int first = greater ? number + !equal : 0, last = greater ? part->choices - 1 : number - !equal;
    if (first > last) {
        g_string_append(sql, "FALSE");
        return;
    }
    sql_append(sql, DIALECT_MYSQL, "%I IN (%d", part->field.column->name, first);
    while (first < last)
        g_string_append_printf(sql, ",%d", ++first);
    g_string_append_c(sql, ')');
}

static void append_comparison(GString *sql, const MyKeyPart *part, const char *sign, Value value) {
    if (part->choices && *sign != '=') {
        append_choices(sql, part, *sign == '>', sign[1] == '=', value);
        return;
    }
    sql_append(sql, DIALECT_MYSQL, "%I%s", part->field.column->name, sign);
    my_append_constant(sql, &part->field, value);
}

/* It is spelt out, because no server seeks by (a, b) > (x, y). */
void my_append_bound(GString *sql, const GArray *parts, MyBoundSide side, MyBound bound) {
    for (guint at = 0; at < bound.count; at++) {
        const MyKeyPart *part = my_key_part(parts, at);
        bool last = at + 1 == bound.count, equal = last && side != BOUND_BEFORE;
        bool greater = (side == BOUND_FROM) != part->descending;
        g_string_append(sql, " AND (");
        append_comparison(sql, part, greater ? (equal ? ">=" : ">") : (equal ? "<=" : "<"), bound.values[at]);
        if (!last) {
            g_string_append(sql, " OR ");
            append_comparison(sql, part, "=", bound.values[at]);
        }
    }
    for (guint at = 0; at < bound.count; at++)
        g_string_append_c(sql, ')');
}

static void format_bound(GString *text, MyBound bound) {
    for (guint at = 0; at < bound.count; at++) {
        g_string_append_c(text, '.');
        for (int64_t i = 0; i < bound.values[at].size; i++)
            g_string_append_printf(text, "%02x", (unsigned char)bound.values[at].data[i]);
    }
}

char *my_chunk_format(MyBound from, MyBound before) {
    GString *text = g_string_new(NULL);
    format_bound(text, from);
    g_string_append_c(text, '/');
    format_bound(text, before);
    return g_string_free(text, FALSE);
}

static MyBound parse_bound(Arena *arena, const char **text, guint most) {
    MyBound bound = {arena_alloc(arena, most * sizeof(Value))};
    const char *rest = *text;
    while (*rest == '.' && bound.count < most) {
        char *bytes = arena_alloc(arena, strlen(++rest) / 2);
        int64_t size = 0;
        for (; g_ascii_isxdigit(rest[0]) && g_ascii_isxdigit(rest[1]); rest += 2)
            bytes[size++] = (char)(g_ascii_xdigit_value(rest[0]) * 16 + g_ascii_xdigit_value(rest[1]));
        bound.values[bound.count++] = (Value){bytes, size};
    }
    *text = rest;
    return bound;
}

bool my_append_chunk(GString *sql, const GArray *parts, const char *chunk, GError **error) {
    g_autoptr(Arena) arena = arena_new();
    const char *rest = chunk;
    MyBound from = parse_bound(arena, &rest, parts->len);
    bool divided = *rest == '/';
    rest += divided;
    MyBound before = parse_bound(arena, &rest, parts->len);
    if (!divided || *rest)
        return fail(error, ERROR_FAILED, "the key range \"%s\" does not fit the table's key", chunk);
    if (from.count || before.count)
        g_string_append(sql, " WHERE TRUE");
    my_append_bound(sql, parts, BOUND_FROM, from);
    my_append_bound(sql, parts, BOUND_BEFORE, before);
    return true;
}
