/* A value must keep its very bytes in the model, not only its meaning, since the engine matches rows from
 * before and after the DDL by them. So a change of scale, say, is no widening here. */
#include "connector/mysql/source/succession.h"

#include "connector/mysql/schema/text.h"
#include "connector/mysql/schema/types.h"

static bool same_type(const Column *before, const Column *after) {
    return g_str_equal(before->native_type, after->native_type) && before->type.kind == after->type.kind &&
           g_strcmp0(before->charset, after->charset) == 0;
}

static bool keeps_characters(const Column *before, const Column *after) {
    return g_strcmp0(before->charset, after->charset) == 0 ||
           (before->charset && word_listed("utf8 utf8mb3", before->charset) &&
            g_strcmp0(after->charset, "utf8mb4") == 0);
}

static bool is_longer_string(const Column *before, const NativeType *old, const NativeType *new) {
    if (word_listed("geometry vector", old->name) || word_listed("geometry vector", new->name))
        return false;
    if (old->type.fixed != new->type.fixed || (old->type.fixed && old->type.kind == TYPE_BYTES))
        return false;
    if (new->storage == STORAGE_VARYING)
        return old->storage == STORAGE_VARYING && new->type.length >= old->type.length;
    return new->bytes >=
           (old->storage == STORAGE_LOB ? old->bytes : old->type.length * charset_width(before->charset));
}

static bool has_labels_appended(const Column *before, const Column *after) {
    EACH (char, label, before->type.labels)
        if (label_at >= after->type.labels->len || !g_str_equal(label, after->type.labels->pdata[label_at]))
            return false;
    return !attribute_get(before->attributes, "label_bytes");
}

static bool is_widened(const Column *before, const Column *after) {
    const Type *from = &before->type, *to = &after->type;
    if (from->kind != to->kind || !keeps_characters(before, after))
        return false;
    NativeType old = native_type_parse(before->native_type), new = native_type_parse(after->native_type);
    switch (from->kind) {
    case TYPE_INTEGER:
        return !g_str_equal(old.name, "year") && !g_str_equal(new.name, "year") &&
               (from->is_unsigned == to->is_unsigned ? to->bits >= from->bits
                                                     : from->is_unsigned && to->bits > from->bits);
    case TYPE_DECIMAL:
        return from->scale == to->scale && to->precision >= from->precision &&
               (from->is_unsigned || !to->is_unsigned);
    case TYPE_TEXT:
    case TYPE_BYTES: return is_longer_string(before, &old, &new);
    case TYPE_ENUM:
    case TYPE_SET: return has_labels_appended(before, after);
    default: return false;
    }
}

static bool has_generated_columns(const Table *table) {
    EACH (Column, column, table->columns)
        if (column->generated != GENERATED_NO)
            return true;
    return false;
}

static bool keeps_values(const MyLine *line, const MyStrand *strand, const Column *after) {
    const Column *before = table_column(line->table, (guint)strand->origin);
    bool same_collation = g_strcmp0(before->collation, after->collation) == 0;
    if (before->generated != after->generated || (after->identity && !before->identity))
        return false;
    if (!strand->definition)
        return same_type(before, after) && before->nullable == after->nullable;
    if (after->generated && g_strcmp0(before->generated_sql, after->generated_sql) != 0)
        return false;
    /* Even strict mode gives a NULL TIMESTAMP the present time. */
    if (before->nullable && !after->nullable &&
        (strand->lenient || after->type.kind == TYPE_INSTANT || !my_table_is_transactional(line->table)))
        return false;
    if (!same_collation && has_generated_columns(line->table))
        return false;
    return same_type(before, after) || (!after->generated && is_widened(before, after));
}

/* What a NOT NULL column with no default is given. NULL for a type whose zero is not known here. */
static char *implicit_default(const Column *column) {
    const Type *type = &column->type;
    g_autofree char *zeros = g_strnfill((gsize)MAX(type->scale, 0), '0');
    const char *point = type->scale > 0 ? "." : "";
    switch (type->kind) {
    case TYPE_INTEGER:
    case TYPE_FLOAT:
    case TYPE_DECIMAL: return g_strconcat("0", point, zeros, NULL);
    case TYPE_DATE: return g_strdup("0000-00-00");
    case TYPE_TIMESTAMP:
    case TYPE_INSTANT: return g_strconcat("0000-00-00 00:00:00", point, zeros, NULL);
    case TYPE_DURATION: return g_strconcat("00:00:00", point, zeros, NULL);
    case TYPE_BITS: return g_strnfill((gsize)type->length, '0');
    case TYPE_ENUM: return type->labels->len ? g_strdup(type->labels->pdata[0]) : NULL;
    case TYPE_TEXT:
    case TYPE_SET: return g_strdup("");
    case TYPE_BYTES:
        return strstr(column->native_type, "varbinary") || strstr(column->native_type, "blob") ? g_strdup("")
                                                                                               : NULL;
    default: return NULL;
    }
}

/* The default as the statement wrote it, for the types that store it just so. */
static char *written_default(const MyStrand *strand, const Column *column) {
    const char *text = strand->literal;
    if (!text)
        return NULL;
    gint64 number;
    if (column->type.kind == TYPE_INTEGER && !g_str_has_prefix(column->native_type, "year"))
        return g_ascii_string_to_signed(text, 10, G_MININT64, G_MAXINT64, &number, NULL)
                   ? g_strdup_printf("%" G_GINT64_FORMAT, number)
                   : NULL;
    bool may_be_bits = g_str_equal(text, "0") || g_str_equal(text, "1");
    return column->type.kind == TYPE_TEXT && !may_be_bits && !g_str_has_suffix(text, " ") &&
                   !g_str_equal(text, "-0")
               ? g_strdup(text)
               : NULL;
}

static char *catalog_default(const Column *column) {
    const char *text = attribute_get(column->attributes, "default_value");
    if (!text || column->type.kind == TYPE_BYTES)
        return text && !*text ? g_strdup("") : NULL;
    if (column->type.kind != TYPE_FLOAT)
        return g_strdup(text);
    char digits[NUMBER_TEXT_SIZE];
    return g_strndup(
        digits, format_float(digits, value_to_double(value_of(text), column->type.bits), column->type.bits));
}

/* Whether text is the same in UTF-8 as in the column's own character set, so in either form of its values. */
static bool has_one_form(const Column *column, const char *text) {
    if (attribute_get(column->attributes, "label_bytes"))
        return false;
    return !*text || my_charset_is_plain(column->charset) ||
           (g_str_is_ascii(text) && !word_listed("ucs2 utf16 utf16le utf32 swe7 sjis", column->charset));
}

static bool find_fill(const MyStrand *strand, const Column *column, char **fill) {
    if (column->generated || column->identity)
        return false;
    if (strand->default_moved) {
        /* A TIMESTAMP may have been given a default that nobody wrote. */
        if (column->type.kind == TYPE_INSTANT)
            return false;
        *fill = written_default(strand, column);
    } else if (column->default_sql) {
        *fill = catalog_default(column);
    }
    bool has_default = strand->has_default || (column->default_sql && !strand->default_moved);
    if (!has_default && column->nullable)
        return true;
    if (!has_default)
        *fill = implicit_default(column);
    return *fill && has_one_form(column, *fill);
}

static bool keeps_key(const Succession *succession) {
    const Table *before = succession->before, *after = succession->after;
    if (before->key->len != after->key->len)
        return false;
    for (guint part = 0; part < after->key->len; part++)
        if (succession->origins[table_key_column(after, part)] != (int)table_key_column(before, part))
            return false;
    return true;
}

static bool follows_columns(Succession *succession, const MyLine *line) {
    const Table *after = succession->after;
    if (line->columns->len != after->columns->len)
        return false;
    EACH (MyStrand, strand, line->columns) {
        const Column *column = table_column(after, strand_at);
        if (!my_same_column_name(strand->name, column->name) ||
            !(strand->origin < 0 ? find_fill(strand, column, &succession->fills[strand_at])
                                 : keeps_values(line, strand, column)))
            return false;
    }
    EACH (MyStrand, strand, line->columns)
        succession->origins[strand_at] = strand->origin;
    return true;
}

void my_succession_judge(Succession *succession, const MyLine *line) {
    const Table *before = succession->before, *after = succession->after;
    succession->intact = !line->broken && before->unlogged == after->unlogged &&
                         g_strcmp0(attribute_get(before->attributes, "system_versioned"),
                                   attribute_get(after->attributes, "system_versioned")) == 0 &&
                         my_table_count_cascades(before) == my_table_count_cascades(after) &&
                         follows_columns(succession, line) && keeps_key(succession);
}

static int place_now(const MyLine *line, const MyStrand *strand) {
    guint place;
    return g_ptr_array_find(line->columns, strand, &place) ? (int)place : -1;
}

static void add_state(MyEra *era, const Succession *succession, const MyLine *line, MyStrandState state) {
    int place = place_now(line, state.strand);
    if (place < 0 || state.edits == state.strand->edits) {
        my_era_add_column(era, place, NULL);
        return;
    }
    Column *former =
        my_era_add_column(era, place,
                          state.redefined ? table_column(succession->after, (guint)place)
                                          : table_column(succession->before, (guint)state.strand->origin))
            ->former;
    if (state.edits == 0)
        return;
    /* Neither catalog has its default of that time, so it counts as one that is computed. */
    attribute_set(&former->attributes, "default_value", NULL);
    attribute_set(&former->attributes, "default_hex", NULL);
    replace_text(&former->default_sql, g_strdup("?"));
}

static void carry_era(MyHistory *history, const Succession *succession, const MyLine *line,
                      const MyEra *old) {
    MyEra *era = my_history_add_era(history, old->from, old->until, old->schema, old->name);
    EACH (MyEraColumn, column, old->columns) {
        const MyStrand *strand = column->place < 0 ? NULL : line->strands->pdata[column->place];
        if (strand && !column->former)
            add_state(era, succession, line, (MyStrandState){strand});
        else
            my_era_add_column(era, place_now(line, strand), column->former);
    }
}

MyHistory *my_succession_history(const Succession *succession, const MyLine *line, const MyHistory *earlier,
                                 LogPoint checkpoint) {
    MyHistory *history = my_history_new();
    history->since = earlier->since;
    if (!point_reached(checkpoint, earlier->copied_to))
        history->copied_to = earlier->copied_to;
    EACH (MyEra, era, earlier->eras)
        if (!point_reached(checkpoint, era->until))
            carry_era(history, succession, line, era);
    EACH (MyStage, stage, line->stages) {
        MyEra *era = my_history_add_era(history, history->since, stage->until, stage->schema, stage->name);
        for (guint i = 0; i < stage->columns->len; i++)
            add_state(era, succession, line, g_array_index(stage->columns, MyStrandState, i));
        history->since = stage->until;
    }
    EACH (Column, column, succession->after->columns) {
        int origin = succession->origins[column_at];
        attribute_set(&history->fills, column->name,
                      origin < 0 ? succession->fills[column_at]
                                 : attribute_get(earlier->fills,
                                                 table_column(succession->before, (guint)origin)->name));
    }
    return history;
}
