/* Changes are folded table by table, since no foreign key is on the target yet. Only cascades that the log
 * omits need order: they wait in a queue, and are carried out before the next change to any child table, by
 * finding the rows on the target and adding a change for each.
 *
 * A source's collation may let 'ABC' refer to 'abc', where the target finds only exact values. So the writer
 * keeps track of strays: the values by which children refer to no parent exactly. They are usually few. */
#include "engine/apply/writer.h"

#include "base/spill.h"
#include "engine/mapping.h"
#include "model/packing.h"

enum { SLICE_BYTES = 1 << 20, MOST_STRAYS = 10000, MOST_UNCHECKED_BYTES = 64 << 20 };

/* Parents' changes that act alike through one link. */
typedef struct {
    const Link *link;
    Action action;
    Value *replacement; /* For an update that cascades, which is alone: the child's row with its new values */
    Spill *referring;   /* Rows of the child that hold only the values to look for */
    Arena *arena;
} Cascade;

/* Its rows are the parent's, and hold only the link's columns. */
typedef struct {
    const Link *link;
    Spill *unchecked; /* References that are yet to be looked up in the parent */
    GHashTable *rows; /* By normal form. The children that had one may be gone. */
    Arena *arena;
    GString *packed;
} Strays;

struct Writer {
    Target *target;
    const Links *links;
    WriteMode mode;
    bool doubtful;
    const Table *failed_table;
    GHashTable *folds; /* Fold by Table */
    Fold *last_fold;
    GQueue cascades; /* Cascade */
    Arena *arena;    /* Old values that were read from the target */
    GString *packed;
    GHashTable *strays; /* Strays by Link, from its first cascade on */
    unsigned writers_ended;
};

static void strays_free(Strays *strays) {
    spill_free(strays->unchecked);
    g_hash_table_unref(strays->rows);
    arena_free(strays->arena);
    g_string_free(strays->packed, TRUE);
    g_free(strays);
}

static void cascade_free(Cascade *cascade) {
    spill_free(cascade->referring);
    g_clear_pointer(&cascade->arena, arena_free);
    g_free(cascade);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Cascade, cascade_free)

Writer *writer_new(Target *target, const Links *links, WriteMode mode) {
    Writer *writer = g_new(Writer, 1);
    *writer = (Writer){.target = target,
                       .links = links,
                       .mode = mode,
                       .folds = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)fold_free),
                       .arena = arena_new(),
                       .packed = g_string_new(NULL),
                       .strays = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)strays_free)};
    return writer;
}

void writer_free(Writer *writer) {
    ++*writer->links->writers_ended;
    g_hash_table_unref(writer->strays);
    g_hash_table_unref(writer->folds);
    g_queue_clear_full(&writer->cascades, (GDestroyNotify)cascade_free);
    arena_free(writer->arena);
    g_string_free(writer->packed, TRUE);
    g_free(writer);
}

bool writer_is_doubtful(const Writer *writer) {
    return writer->doubtful;
}

const Table *writer_failed_table(const Writer *writer) {
    return writer->failed_table;
}

static bool flush_table(Writer *writer, const Table *table, GError **error) {
    g_autoptr(Fold) fold = NULL;
    g_hash_table_steal_extended(writer->folds, table, NULL, (void **)&fold);
    writer->last_fold = NULL;
    writer->failed_table = table;
    return !fold || writer->doubtful ||
           net_change_write(writer->target, fold, writer->mode, &writer->doubtful, error);
}

static bool fold_change(Writer *writer, const Change *change, GError **error) {
    Fold *fold = writer->last_fold;
    if (!fold || fold->table != change->table)
        fold = g_hash_table_lookup(writer->folds, change->table);
    if (!fold)
        g_hash_table_insert(writer->folds, (void *)change->table, fold = fold_new(change->table));
    writer->last_fold = fold;
    if (fold_add(fold, change))
        return true;
    if (writer->mode == WRITE_LOOSELY && change->table->key->len)
        return flush_table(writer, change->table, error) && fold_change(writer, change, error);
    return fail_out_of_step(change->table, "the log contradicts itself about a row",
                            change->old_row ? change->old_row : change->new_row, error);
}

/* A row of the child that has only the link's columns, with the parent's values. */
static Value *child_values(const Link *link, const Value *parent_row, Arena *arena) {
    Value *row = arena_alloc(arena, link->child->columns->len * sizeof *row);
    for (guint i = 0; i < link->child->columns->len; i++)
        row[i] = VALUE_ABSENT;
    for (guint i = 0; i < link->child_columns->len; i++)
        row[g_array_index(link->child_columns, int, i)] =
            parent_row
                ? value_copy(arena,
                             link_reference(link, i, parent_row[g_array_index(link->parent_columns, int, i)]))
                : VALUE_NULL;
    return row;
}

/* Takes about SLICE_BYTES of rows from the spill. None are left when `rows` stays empty. */
static bool take_slice(Spill *spill, const Table *table, Arena *arena, GPtrArray *rows, GHashTable *seen,
                       GError **error) {
    arena_reset(arena);
    g_ptr_array_set_size(rows, 0);
    while (arena_size(arena) < SLICE_BYTES) {
        const char *record;
        size_t size;
        if (!spill_next(spill, &record, &size, error))
            return false;
        if (!record)
            break;
        if (!seen || g_hash_table_add(seen, g_bytes_new(record, size)))
            g_ptr_array_add(rows, unpack_row(&(Value){arena_copy(arena, record, size), (int64_t)size},
                                             table->columns->len, arena));
    }
    return true;
}

typedef struct {
    Spill *rows;
    GString *packed;
    guint width;
} Found;

static bool keep_found(void *context, const Value *row, GError **error) {
    Found *found = context;
    g_string_truncate(found->packed, 0);
    pack_row(found->packed, row, found->width);
    return spill_append(found->rows, found->packed->str, found->packed->len, error);
}

static GHashTable *bytes_set_new(void) {
    return g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
}

static bool find_by(Writer *writer, const Table *table, const GArray *columns, const GPtrArray *rows,
                    RowSink sink, void *context, GError **error) {
    return writer->target->functions->find_rows(writer->target, table->target, columns,
                                                (Rows){(const Value *const *)rows->pdata, rows->len}, sink,
                                                context, error);
}

static GBytes *link_value(const Link *link, const Value *parent_row) {
    GString *form = g_string_new(NULL);
    for (guint i = 0; i < link->parent_columns->len; i++) {
        guint column = g_array_index(link->parent_columns, guint, i);
        normal_append(form, link->parent, column, parent_row[column]);
    }
    return g_string_free_to_bytes(form);
}

static bool note_reference(void *context, const Value *child_row, GError **error) {
    Strays *strays = context;
    const Link *link = strays->link;
    guint width = link->parent->columns->len;
    g_autofree Value *row = g_new(Value, width);
    for (guint i = 0; i < width; i++)
        row[i] = VALUE_ABSENT;
    for (guint i = 0; i < link->child_columns->len; i++) {
        Value value = child_row[g_array_index(link->child_columns, int, i)];
        if (value_is_null(value))
            return true;
        row[g_array_index(link->parent_columns, int, i)] = value;
    }
    return keep_found(&(Found){strays->unchecked, strays->packed, width}, row, error);
}

typedef struct {
    const Link *link;
    GHashTable *values;
} Parents;

static bool note_parent(void *context, const Value *row, G_GNUC_UNUSED GError **error) {
    Parents *parents = context;
    g_hash_table_add(parents->values, link_value(parents->link, row));
    return true;
}

/* Keeps those of the unchecked values that no parent has. It gives up when there are too many. */
static bool check_references(Writer *writer, Strays *strays, GError **error) {
    const Link *link = strays->link;
    g_autoptr(Mapper) mapper = mapper_new(link->parent);
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(GPtrArray) rows = g_ptr_array_new();
    if (!flush_table(writer, link->parent, error))
        return false;
    while (g_hash_table_size(strays->rows) <= MOST_STRAYS) {
        g_autoptr(GHashTable) seen = bytes_set_new(), found = bytes_set_new();
        if (!take_slice(strays->unchecked, link->parent, arena, rows, seen, error))
            return false;
        if (!rows->len)
            break;
        EACH (Value, row, rows)
            mapper_substitute(mapper, row, arena);
        /* Where parents may be equal, a child belongs to them all, so every value is kept. */
        if (link->parent_is_unique && !find_by(writer, link->parent, link->parent_columns, rows, note_parent,
                                               &(Parents){link, found}, error))
            return false;
        EACH (Value, row, rows) {
            g_autoptr(GBytes) value = link_value(link, row);
            if (g_hash_table_contains(found, value) || g_hash_table_contains(strays->rows, value))
                continue;
            g_hash_table_insert(strays->rows, g_steal_pointer(&value),
                                row_copy(strays->arena, row, link->parent->columns->len));
        }
    }
    spill_truncate(strays->unchecked, 0);
    return true;
}

static bool hint_respelling(const Link *link, GError **error) {
    g_autofree char *child = table_label(link->child), *parent = table_label(link->parent);
    error_context(error, "%s", child);
    return error_hint(error,
                      "on the source, make each row of %s spell its reference exactly as %s does, which the "
                      "target's foreign key needs too; then run `rowlift resync %s`",
                      child, parent, child);
}

/* The first call for a link reads the whole child. Later ones look up only what was written since. */
static Strays *find_strays(Writer *writer, const Link *link, GError **error) {
    unsigned writers_ended = *writer->links->writers_ended;
    if (writer->writers_ended != writers_ended)
        g_hash_table_remove_all(writer->strays);
    writer->writers_ended = writers_ended;
    Strays *strays = g_hash_table_lookup(writer->strays, link);
    if (strays && spill_size(strays->unchecked) && !check_references(writer, strays, error))
        return NULL;
    if (strays && g_hash_table_size(strays->rows) <= MOST_STRAYS)
        return strays;

    strays = g_new(Strays, 1);
    *strays = (Strays){link, spill_new(SLICE_BYTES), bytes_set_new(), arena_new(), g_string_new(NULL)};
    g_hash_table_insert(writer->strays, (void *)link, strays);
    g_autoptr(GArray) no_columns = g_array_new(FALSE, FALSE, sizeof(int));
    g_autoptr(GPtrArray) any_row = g_ptr_array_new();
    g_ptr_array_add(any_row, child_values(link, NULL, strays->arena));
    if (!flush_table(writer, link->child, error) ||
        !find_by(writer, link->child, no_columns, any_row, note_reference, strays, error) ||
        !check_references(writer, strays, error))
        return NULL;
    if (g_hash_table_size(strays->rows) <= MOST_STRAYS)
        return strays;
    fail(error, ERROR_FAILED, "a cascade can't be followed: over %d references match no parent exactly",
         MOST_STRAYS);
    hint_respelling(link, error);
    return NULL;
}

static bool refuse_child(void *link, const Value *row, GError **error) {
    g_autofree char *key = describe_row(((const Link *)link)->child, row);
    fail(error, ERROR_FAILED,
         "row %s matches no parent exactly, and only the source's collation can tell whether a cascade "
         "reached it",
         key);
    return hint_respelling(link, error);
}

/* Adds the values by which children refer to this parent: its own, and other spellings of it. */
static bool add_spellings(Writer *writer, Cascade *cascade, const Value *parent_row, GError **error) {
    const Link *link = cascade->link;
    g_autoptr(Arena) arena = arena_new();
    Found referring = {cascade->referring, writer->packed, link->child->columns->len};
    if (!keep_found(&referring, child_values(link, parent_row, arena), error))
        return false;
    if (!link->rules)
        return true;
    const Strays *strays = find_strays(writer, link, error);
    if (!strays)
        return false;
    g_autoptr(GPtrArray) unsure = g_ptr_array_new();
    GHashTableIter each;
    g_hash_table_iter_init(&each, strays->rows);
    for (void *stray; g_hash_table_iter_next(&each, NULL, &stray);) {
        Likeness likeness = link_likeness(link, parent_row, stray);
        if (likeness == TEXT_UNSURE)
            g_ptr_array_add(unsure, child_values(link, stray, arena));
        if (likeness == TEXT_SAME && !keep_found(&referring, child_values(link, stray, arena), error))
            return false;
    }
    return !unsure->len ||
           (flush_table(writer, link->child, error) &&
            find_by(writer, link->child, link->child_columns, unsure, refuse_child, (void *)link, error));
}

/* Returns false if the change makes strays that can't be told from it. */
static bool can_follow(const Link *link, const Change *change, bool *refers_anew) {
    if (change->table == link->parent && change->kind != CHANGE_INSERT && !change->cascades)
        return false;
    bool lacks = false;
    for (guint i = 0; change->table == link->child && change->new_row && i < link->child_columns->len; i++) {
        int column = g_array_index(link->child_columns, int, i);
        Value value = change->new_row[column];
        lacks |= value_is_absent(value);
        *refers_anew |=
            !value_is_absent(value) && !(change->old_row && value_equal(change->old_row[column], value));
    }
    return !(*refers_anew && lacks);
}

static bool follow_strays(Writer *writer, const Change *change, GError **error) {
    GHashTableIter each;
    g_hash_table_iter_init(&each, writer->strays);
    for (Strays *strays; g_hash_table_iter_next(&each, NULL, (void **)&strays);) {
        bool refers_anew = false;
        if (!can_follow(strays->link, change, &refers_anew) ||
            spill_size(strays->unchecked) > MOST_UNCHECKED_BYTES)
            g_hash_table_iter_remove(&each);
        else if (refers_anew && !note_reference(strays, change->new_row, error))
            return false;
    }
    return true;
}

/* The newest waiting cascade that this one can join. None may overtake an update, which renames values. */
static Cascade *joinable_cascade(Writer *writer, const Link *link, Action action) {
    for (GList *item = writer->cascades.tail; item; item = item->prev) {
        Cascade *cascade = item->data;
        if (cascade->replacement)
            break;
        if (cascade->link == link && cascade->action == action)
            return cascade;
    }
    return NULL;
}

static bool queue_cascade(Writer *writer, const Link *link, Action action, const Change *change,
                          GError **error) {
    bool renames = action == ACTION_CASCADE && change->kind == CHANGE_UPDATE;
    Cascade *cascade = renames ? NULL : joinable_cascade(writer, link, action);
    if (!cascade) {
        cascade = g_new(Cascade, 1);
        *cascade = (Cascade){link, action, .referring = spill_new(SLICE_BYTES)};
        if (renames) {
            cascade->arena = arena_new();
            cascade->replacement = child_values(link, change->new_row, cascade->arena);
        }
        g_queue_push_tail(&writer->cascades, cascade);
    }
    return add_spellings(writer, cascade, change->old_row, error);
}

/* A minimal row image has only the key, and a link may refer to other columns. */
static bool complete_old_row(Writer *writer, const Link *link, const Change *change, GError **error) {
    bool lacks = false;
    for (guint i = 0; i < link->parent_columns->len; i++)
        lacks |= value_is_absent(change->old_row[g_array_index(link->parent_columns, int, i)]);
    if (!lacks)
        return true;
    g_autoptr(GPtrArray) rows = g_ptr_array_new();
    g_ptr_array_add(rows, change->old_row);
    return flush_table(writer, change->table, error) &&
           rows_complete_from_target(writer->target, change->table, rows, rows, writer->arena, error);
}

static bool add_change(Writer *writer, const Change *change, GError **error) {
    const GPtrArray *links = writer->links->by_parent[change->table->id];
    for (guint i = 0; links && i < links->len; i++) {
        const Link *link = links->pdata[i];
        if (!link_action(link, change))
            continue;
        if (writer->mode == WRITE_OVER_COPY) {
            writer->doubtful = true;
            return true;
        }
        if (!complete_old_row(writer, link, change, error))
            return false;
        Action action = link_action(link, change);
        if (action && !queue_cascade(writer, link, action, change, error))
            return false;
    }
    return (!g_hash_table_size(writer->strays) || follow_strays(writer, change, error)) &&
           fold_change(writer, change, error);
}

static bool refuse_derived(const Link *link, const Value *row, GError **error) {
    g_autofree char *label = table_label(link->child), *key = describe_row(link->child, row);
    fail(error, ERROR_FAILED,
         "%s, row %s: a cascade changed the generated column \"%s\", which the log omits and the target "
         "can't compute",
         label, key, link->derived->name);
    return error_hint(error, "`rowlift resync %s` reads it from the source", label);
}

static bool change_children(Writer *writer, const Cascade *cascade, Spill *children, GError **error) {
    const Table *child = cascade->link->child;
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(GPtrArray) rows = g_ptr_array_new();
    do {
        if (!take_slice(children, child, arena, rows, NULL, error))
            return false;
        const Value *replacement = cascade->action == ACTION_SET_NULL
                                       ? child_values(cascade->link, NULL, arena)
                                       : cascade->replacement;
        EACH (Value, row, rows) {
            if (replacement && cascade->link->derived)
                return refuse_derived(cascade->link, row, error);
            Change change = {replacement ? CHANGE_UPDATE : CHANGE_DELETE, true, child, row};
            if (replacement) {
                change.new_row = arena_copy(arena, replacement, child->columns->len * sizeof *row);
                row_complete(change.new_row, row, child->columns->len);
            }
            if (!add_change(writer, &change, error))
                return false;
        }
        if (!flush_table(writer, child, error))
            return false;
    } while (rows->len);
    return true;
}

static bool carry_out(Writer *writer, const Cascade *cascade, GError **error) {
    const Table *child = cascade->link->child;
    g_autoptr(Mapper) mapper = mapper_new(child);
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(GPtrArray) wanted = g_ptr_array_new();
    if (!flush_table(writer, child, error))
        return false;
    for (;;) {
        g_autoptr(GHashTable) seen = bytes_set_new();
        if (!take_slice(cascade->referring, child, arena, wanted, seen, error))
            return false;
        if (!wanted->len)
            return true;
        EACH (Value, row, wanted)
            mapper_substitute(mapper, row, arena);
        g_autoptr(Spill) children = spill_new(SLICE_BYTES);
        if (!find_by(writer, child, cascade->link->child_columns, wanted, keep_found,
                     &(Found){children, writer->packed, child->columns->len}, error) ||
            !change_children(writer, cascade, children, error))
            return false;
    }
}

static bool carry_out_cascades(Writer *writer, GError **error) {
    while (writer->cascades.length) {
        g_autoptr(Cascade) cascade = g_queue_pop_head(&writer->cascades);
        if (!carry_out(writer, cascade, error))
            return false;
    }
    return true;
}

bool writer_add(Writer *writer, const Change *change, GError **error) {
    enum { MOST_WAITING = 64 };
    if (writer->doubtful)
        return true;
    guint waiting = writer->cascades.length;
    if (waiting && (writer->links->is_child[change->table->id] || waiting > MOST_WAITING) &&
        !carry_out_cascades(writer, error))
        return false;
    return add_change(writer, change, error);
}

bool writer_flush(Writer *writer, GError **error) {
    if (!carry_out_cascades(writer, error))
        return false;
    g_autoptr(GList) tables = g_hash_table_get_keys(writer->folds);
    for (GList *item = tables; item; item = item->next)
        if (!flush_table(writer, item->data, error))
            return false;
    arena_reset(writer->arena);
    return true;
}
