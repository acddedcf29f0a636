#include "engine/run/reconcile.h"

#include "base/spill.h"
#include "engine/apply/net_change.h"
#include "engine/compare/comparison.h"
#include "model/packing.h"

enum { SLICE_BYTES = 4 << 20 };

/* A row that differs leaves and comes back, and all leave first, so that no unique value is ever there twice.
 */
typedef struct {
    Spill *deletes, *inserts;
    GString *record;
    int64_t count;
} Corrections;

static bool keep_row(Corrections *corrections, Spill *spill, const Table *table, const Value *row,
                     GError **error) {
    if (!row)
        return true;
    g_string_truncate(corrections->record, 0);
    pack_number(corrections->record, (uint64_t)(uintptr_t)table);
    pack_row(corrections->record, row, table->columns->len);
    return spill_append(spill, corrections->record->str, corrections->record->len, error);
}

static bool keep_difference(void *context, const Table *table, const Value *source_row,
                            const Value *target_row, GError **error) {
    Corrections *corrections = context;
    corrections->count++;
    return keep_row(corrections, corrections->deletes, table, target_row, error) &&
           keep_row(corrections, corrections->inserts, table, source_row, error);
}

static bool write_slice(Target *target, Fold **fold, Arena *arena, GError **error) {
    g_autoptr(Fold) full = g_steal_pointer(fold);
    bool ok = !full || net_change_write(target, full, WRITE_EXACTLY, &(bool){false}, error);
    arena_reset(arena);
    return ok;
}

static bool write_rows(Target *target, Spill *spill, ChangeKind kind, GError **error) {
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(Fold) fold = NULL;
    const char *record;
    size_t size;
    while (spill_next(spill, &record, &size, error) && record) {
        Value input = {record, (int64_t)size};
        uint64_t address;
        unpack_number(&input, &address);
        const Table *table = (const Table *)(uintptr_t)address;
        if (fold && (fold->table != table || arena_size(arena) > SLICE_BYTES) &&
            !write_slice(target, &fold, arena, error))
            return false;
        if (!fold)
            fold = fold_new(table);
        input = value_copy(arena, input);
        Value *row = unpack_row(&input, table->columns->len, arena);
        Change change = {kind, false, table, kind == CHANGE_DELETE ? row : NULL,
                         kind == CHANGE_INSERT ? row : NULL};
        if (!fold_add(fold, &change))
            return fail_out_of_step(table, "two rows have one key", row, error);
    }
    return !*error && write_slice(target, &fold, arena, error);
}

static bool find_corrections(const Task *task, Target *target, const GPtrArray *tables, GPtrArray *snapshot,
                             Corrections *corrections, GError **error) {
    g_autoptr(GPtrArray) target_tables = g_ptr_array_new();
    EACH (Table, table, tables)
        g_ptr_array_add(target_tables, table->target);
    ReadersRequest request = {MOMENT_EACH_READ, (guint)task->workers, target_tables};
    g_auto(Readers) readers = {snapshot, target->functions->open_readers(target, &request, error)};
    g_autoptr(Comparison) comparison = comparison_new(tables);
    return readers.target && comparison_digest(comparison, readers, error) &&
           comparison_find_rows(comparison, readers, keep_difference, corrections, error);
}

bool reconcile(const Task *task, Target *target, const GPtrArray *tables, GPtrArray *snapshot,
               int64_t *corrected, GError **error) {
    g_autoptr(Spill) deletes = spill_new(SLICE_BYTES / 4);
    g_autoptr(Spill) inserts = spill_new(SLICE_BYTES / 4);
    g_autoptr(GString) record = g_string_new(NULL);
    Corrections corrections = {deletes, inserts, record};
    if (!find_corrections(task, target, tables, snapshot, &corrections, error) ||
        !target->functions->begin(target, error) || !write_rows(target, deletes, CHANGE_DELETE, error) ||
        !write_rows(target, inserts, CHANGE_INSERT, error))
        return false;
    *corrected = corrections.count;
    EACH (Table, table, tables)
        if (!state_remove_key(target, TABLE_KEY("differs", table->number, ""), error))
            return false;
    return true;
}
