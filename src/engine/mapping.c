#include "engine/mapping.h"

#include "base/spill.h"
#include "model/fit.h"
#include "model/normal.h"
#include "model/packing.h"

enum { NOTE_KEY, NOTE_COLUMN, NOTE_ORIGINAL, NOTE_WIDTH };
enum { NOTES_IN_MEMORY = 1 << 20 };

struct Mapper {
    const Table *table;
    GArray *limited; /* guint: the columns with Limits */
    Spill *notes;
};

Mapper *mapper_new(const Table *table) {
    Mapper *mapper = g_new0(Mapper, 1);
    mapper->table = table;
    mapper->limited = g_array_new(FALSE, FALSE, sizeof(guint));
    EACH (Column, column, table->target->columns)
        if (limits_apply(&column->limits))
            g_array_append_val(mapper->limited, column_at);
    return mapper;
}

void mapper_free(Mapper *mapper) {
    g_array_unref(mapper->limited);
    g_clear_pointer(&mapper->notes, spill_free);
    g_free(mapper);
}

bool mapper_has_work(const Mapper *mapper) {
    return mapper->limited->len > 0;
}

void mapper_substitute(const Mapper *mapper, Value *row, Arena *arena) {
    for (guint i = 0; i < mapper->limited->len; i++) {
        guint column = g_array_index(mapper->limited, guint, i);
        limits_substitute(table_column(mapper->table->target, column), &row[column], arena);
    }
}

bool mapper_check_value(const Table *table, const Value *row, guint column, GError **error) {
    const char *objection = limits_objection(table_column(table->target, column), row[column]);
    if (!objection)
        return true;
    const Column *source = table_column(table, column);
    g_autofree char *label = table_label(table);
    g_autofree char *key = describe_row(table, row);
    g_autofree char *value = describe_value(source, row[column]);
    fail(error, ERROR_MISFIT, "%s, row %s: column \"%s\" holds %s, which %s", label, key, source->name, value,
         objection);
    if (table_column(table->target, column)->type.kind == TYPE_TEXT)
        return error_hint(error,
                          "shorten the value on the source, or choose a type with `types: {%s: TYPE}` for "
                          "this table; then run again to resume",
                          source->name);
    return error_hint(error,
                      "fix the row on the source, or set `types: {%s: text}` for this table; then run "
                      "again to resume",
                      source->name);
}

static bool note(Mapper *mapper, const Value *row, guint column, Value original, GError **error) {
    if (!mapper->notes)
        mapper->notes = spill_new(NOTES_IN_MEMORY);
    g_autofree char *key = describe_row(mapper->table, row);
    const char *name = table_column(mapper->table, column)->name;
    /* The names keep their closing NUL, so that they can be used where they lie. */
    Value fields[NOTE_WIDTH] = {{key, (int64_t)strlen(key) + 1}, {name, (int64_t)strlen(name) + 1}, original};
    g_autoptr(GString) record = g_string_new(NULL);
    pack_row(record, fields, NOTE_WIDTH);
    return spill_append(mapper->notes, record->str, record->len, error);
}

bool mapper_prepare(Mapper *mapper, Value *row, const Value *before, Arena *arena, GError **error) {
    for (guint i = 0; i < mapper->limited->len; i++) {
        guint column = g_array_index(mapper->limited, guint, i);
        Value original = row[column];
        bool is_old = before && value_equal(before[column], original);
        if (limits_substitute(table_column(mapper->table->target, column), &row[column], arena) && !is_old &&
            !note(mapper, row, column, original, error))
            return false;
        if (!mapper_check_value(mapper->table, row, column, error))
            return false;
    }
    return true;
}

bool mapper_record(Mapper *mapper, Target *target, GError **error) {
    g_autoptr(Spill) notes = g_steal_pointer(&mapper->notes);
    if (!notes)
        return true;
    g_autofree char *label = table_label(mapper->table);
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(GArray) items = g_array_new(FALSE, FALSE, sizeof(Substitution));
    for (const char *record = ""; record;) {
        size_t size;
        if (!spill_next(notes, &record, &size, error))
            return false;
        if (record) {
            Value *fields =
                unpack_row(&(Value){arena_copy(arena, record, size), (int64_t)size}, NOTE_WIDTH, arena);
            Substitution item = {label, fields[NOTE_KEY].data, fields[NOTE_COLUMN].data,
                                 fields[NOTE_ORIGINAL]};
            g_array_append_val(items, item);
        }
        if (items->len && (!record || arena_size(arena) > NOTES_IN_MEMORY)) {
            if (!target->functions->record_substitutions(target, (Substitution *)items->data, items->len,
                                                         error))
                return false;
            g_array_set_size(items, 0);
            arena_reset(arena);
        }
    }
    return true;
}
