#include "engine/compare/comparison.h"

#include "engine/compare/scan.h"
#include "engine/mapping.h"
#include "model/normal.h"

#include <stdatomic.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

enum { ALL_BUCKETS = 1 << 20, FEWEST_BUCKETS = 32, ROWS_PER_BUCKET = 4 };

typedef struct Compared Compared;

typedef struct {
    Compared *compared;
    Side side;
    int64_t rows;
} Half;

struct Compared {
    const Table *table;
    Mapper *mapper;
    atomic_uint_fast64_t *buckets;
    uint64_t bucket_mask;
    Half halves[2];
    RowJoin *join; /* During the second pass */
};

struct Comparison {
    guint count;
    Compared *tables;
};

void readers_clear(Readers *readers) {
    g_clear_pointer(&readers->source, g_ptr_array_unref);
    g_clear_pointer(&readers->target, g_ptr_array_unref);
}

Comparison *comparison_new(const GPtrArray *tables) {
    Comparison *comparison = g_new(Comparison, 1);
    *comparison = (Comparison){tables->len, g_new0(Compared, tables->len)};
    int64_t all_rows = 0;
    EACH (Table, table, tables)
        all_rows += MAX(table->estimated_rows, 0);
    int64_t rows_per_bucket = MAX(all_rows / ALL_BUCKETS, ROWS_PER_BUCKET);
    EACH (Table, table, tables) {
        uint64_t buckets = FEWEST_BUCKETS;
        while ((int64_t)buckets * 2 <= table->estimated_rows / rows_per_bucket)
            buckets *= 2;
        Compared *compared = &comparison->tables[table_at];
        *compared = (Compared){table,
                               mapper_new(table),
                               g_new0(atomic_uint_fast64_t, buckets),
                               buckets - 1,
                               {{compared, SIDE_SOURCE}, {compared, SIDE_TARGET}}};
    }
    return comparison;
}

void comparison_free(Comparison *comparison) {
    for (guint i = 0; i < comparison->count; i++) {
        mapper_free(comparison->tables[i].mapper);
        g_free(comparison->tables[i].buckets);
    }
    g_free(comparison->tables);
    g_free(comparison);
}

static const Value *as_stored(const Half *half, Scratch *scratch, const Value *row) {
    const Compared *compared = half->compared;
    if (half->side == SIDE_TARGET || !mapper_has_work(compared->mapper))
        return row;
    arena_reset(scratch->arena);
    Value *copy = arena_copy(scratch->arena, row, compared->table->columns->len * sizeof *row);
    mapper_substitute(compared->mapper, copy, scratch->arena);
    return copy;
}

static RowDigest digest_key(const Table *table, GString *buffer, const Value *row) {
    buffer->len = 0;
    normal_append_key(buffer, table, row);
    XXH128_hash_t hash = XXH3_128bits(buffer->str, buffer->len);
    return (RowDigest){{hash.low64, hash.high64}, hash.high64};
}

static void digest_values(const Table *table, GString *buffer, const Value *row, RowDigest *digest) {
    if (!table->key->len)
        return;
    buffer->len = 0;
    for (guint column = 0; column < table->columns->len; column++)
        normal_append(buffer, table, column, row[column]);
    digest->row = XXH3_64bits(buffer->str, buffer->len);
}

static bool take_row(void *context, Scratch *scratch, const Value *row, GError **error) {
    const Half *half = context;
    const Compared *compared = half->compared;
    const Value *stored = as_stored(half, scratch, row);
    RowDigest digest = digest_key(compared->table, scratch->buffer, stored);
    atomic_uint_fast64_t *bucket = &compared->buckets[digest.key[0] & compared->bucket_mask];
    if (compared->join && !atomic_load_explicit(bucket, memory_order_relaxed))
        return true;
    digest_values(compared->table, scratch->buffer, stored, &digest);
    if (compared->join)
        return row_join_add(compared->join, half->side, digest, row, scratch->buffer, error);
    atomic_fetch_add_explicit(bucket, half->side == SIDE_SOURCE ? digest.row : -digest.row,
                              memory_order_relaxed);
    return true;
}

static bool scan_both(Compared *tables, guint count, Readers readers, GError **error) {
    g_autofree ScanItem *items = g_new0(ScanItem, 2 * count + 1);
    for (guint i = 0; i < count; i++) {
        items[i] = (ScanItem){tables[i].table, .context = &tables[i].halves[SIDE_SOURCE]};
        items[count + i] = (ScanItem){tables[i].table->target, .context = &tables[i].halves[SIDE_TARGET]};
    }
    Scan *source = scan_start(readers.source, items, count, take_row);
    Scan *target = scan_start(readers.target, items + count, count, take_row);
    scan_finish(source, error);
    scan_finish(target, error);
    for (guint i = 0; i < 2 * count; i++)
        ((Half *)items[i].context)->rows = items[i].rows;
    return !*error;
}

bool comparison_digest(Comparison *comparison, Readers readers, GError **error) {
    return scan_both(comparison->tables, comparison->count, readers, error);
}

static bool is_suspect(const Compared *compared) {
    for (uint64_t i = 0; i <= compared->bucket_mask; i++)
        if (atomic_load_explicit(&compared->buckets[i], memory_order_relaxed))
            return true;
    return false;
}

GPtrArray *comparison_suspects(const Comparison *comparison) {
    GPtrArray *suspects = g_ptr_array_new();
    for (guint i = 0; i < comparison->count; i++)
        if (is_suspect(&comparison->tables[i]))
            g_ptr_array_add(suspects, (void *)comparison->tables[i].table);
    return suspects;
}

bool comparison_find_rows(Comparison *comparison, Readers readers, DifferenceSink sink, void *context,
                          GError **error) {
    for (guint i = 0; i < comparison->count; i++) {
        Compared *compared = &comparison->tables[i];
        if (!is_suspect(compared))
            continue;
        g_autoptr(RowJoin) join = compared->join = row_join_new(compared->table);
        bool ok = scan_both(compared, 1, readers, error) && row_join_finish(join, sink, context, error);
        compared->join = NULL;
        if (!ok)
            return false;
    }
    return true;
}

int64_t comparison_row_count(const Comparison *comparison, guint place, Side side) {
    return comparison->tables[place].halves[side].rows;
}
