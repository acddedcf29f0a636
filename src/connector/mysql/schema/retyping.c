/* The changes of type that can be made in place. The session is strict, so a number that is out of range or
 * text that can't be converted fails the statement. What the server would round, pad or trim is ruled out
 * here. */
#include "connector/mysql/schema/revising.h"

static bool keeps_number(const NativeType *from, const NativeType *to, const Column *after) {
    if (g_str_equal(from->name, "year") || g_str_equal(to->name, "year"))
        return g_str_equal(from->name, to->name);
    if (from->type.kind == TYPE_FLOAT)
        return to->type.kind == TYPE_FLOAT && to->type.bits >= from->type.bits &&
               !strchr(after->native_type, '(');
    return (to->type.kind == TYPE_INTEGER || to->type.kind == TYPE_DECIMAL) &&
           to->type.scale >= from->type.scale;
}

static bool keeps_characters(const Column *before, const Column *after) {
    return g_strcmp0(before->charset, after->charset) == 0 ||
           (before->charset && word_listed("ascii latin1 utf8 utf8mb3", before->charset) &&
            g_strcmp0(after->charset, "utf8mb4") == 0);
}

static int64_t most_characters(const NativeType *native) {
    return native->storage == STORAGE_VARYING ? native->type.length : native->bytes;
}

/* Spaces that don't fit are cut off without an error, so there must be room for the longest value. */
static bool keeps_string(const NativeType *from, const NativeType *to, const Column *before,
                         const Column *after) {
    if (to->type.kind != from->type.kind || g_str_equal(from->name, "geometry") ||
        word_listed("geometry vector", to->name) ||
        (to->type.fixed && (!from->type.fixed || to->type.kind == TYPE_BYTES)))
        return false;
    bool is_counted_alike = to->storage == STORAGE_VARYING ||
                            (from->storage == STORAGE_LOB && g_strcmp0(before->charset, after->charset) == 0);
    int64_t needed = most_characters(from) * (is_counted_alike ? 1 : charset_width(after->charset));
    return most_characters(to) >= MIN(needed, G_MAXUINT32);
}

/* A set's value lists its members in the type's order, so those must keep their places. */
static bool keeps_labels(const NativeType *from, const NativeType *to, const Column *before,
                         const Column *after) {
    if (to->type.kind != from->type.kind || !before->type.labels->len)
        return false;
    EACH (char, label, before->type.labels) {
        guint place;
        if (!g_ptr_array_find_with_equal_func(after->type.labels, label, g_str_equal, &place) ||
            (from->type.kind == TYPE_SET && place != label_at))
            return false;
    }
    return true;
}

bool retyping_keeps_values(const Column *before, const Column *after) {
    NativeType from = native_type_parse(before->native_type), to = native_type_parse(after->native_type);
    /* The server would put the time, or a number, in place of NULL. */
    if (before->nullable && !after->nullable && (to.type.kind == TYPE_INSTANT || after->identity))
        return false;
    if (g_str_equal(before->native_type, after->native_type) &&
        g_strcmp0(before->charset, after->charset) == 0)
        return true;
    /* A type of the task's choice may name a character set itself. */
    if (!keeps_characters(before, after) || (native_type_has_charset(&to) && !after->collation))
        return false;
    switch (from.type.kind) {
    case TYPE_INTEGER:
    case TYPE_DECIMAL:
    case TYPE_FLOAT: return keeps_number(&from, &to, after);
    case TYPE_TEXT:
    case TYPE_BYTES: return keeps_string(&from, &to, before, after);
    case TYPE_ENUM:
    case TYPE_SET: return keeps_labels(&from, &to, before, after);
    case TYPE_DURATION:
    case TYPE_TIMESTAMP:
    case TYPE_INSTANT: return to.type.kind == from.type.kind && to.type.scale >= from.type.scale;
    default: return false;
    }
}
