#include "engine/revise/fate.h"

#include "engine/apply/groups.h"
#include "model/fit.h"
#include "model/shape.h"

static int *leaders_of(const Catalog *catalog) {
    Links *links = links_new(catalog);
    int *leaders = groups_find_leaders(links);
    links_free(links);
    return leaders;
}

Fates fates_of(Revision *revision, TableRecord *records) {
    guint count = revision->before->tables->len;
    Fates fates = {revision, records, g_new0(bool, count + 1), leaders_of(revision->before)};
    g_autofree bool *is_behind = g_new0(bool, count + 1);
    for (guint id = 0; id < count; id++)
        is_behind[fates.leaders[id]] |= records[id].phase != TABLE_LIVE;
    for (guint id = 0; id < count; id++)
        fates.is_live[id] = !is_behind[fates.leaders[id]];
    return fates;
}

void fates_clear(Fates *fates) {
    g_free(fates->records);
    g_free(fates->is_live);
    g_free(fates->leaders);
}

void fates_number_tables(const Fates *fates) {
    int next = 0;
    EACH (Table, table, fates->revision->before->tables)
        next = MAX(next, table->number + 1);
    EACH (Succession, succession, fates->revision->successions)
        if (succession->after)
            succession->after->number = succession->before ? succession->before->number : next++;
}

/* By table id, the statements that build each table before cutover. */
static GPtrArray *recipes_of(const Catalog *catalog) {
    GPtrArray *recipes = list_new(g_checksum_free);
    while (recipes->len < catalog->tables->len)
        g_ptr_array_add(recipes, g_checksum_new(G_CHECKSUM_SHA256));
    EACH (Step, step, catalog->steps)
        if (step->table >= 0 && step->stage <= STAGE_STATISTICS)
            g_checksum_update(recipes->pdata[step->table], (const guchar *)step->sql,
                              (gssize)strlen(step->sql) + 1);
    return recipes;
}

static bool same_shape(const Shape *shape, const void *a, const void *b) {
    json_auto_t *left = shape_to_json(shape, a), *right = shape_to_json(shape, b);
    return json_equal(left, right);
}

static bool same_key(const Succession *succession) {
    const Table *before = succession->before, *after = succession->after;
    bool same = before->key->len == after->key->len;
    for (guint part = 0; same && part < after->key->len; part++)
        same = succession->origins[table_key_column(after, part)] == (int)table_key_column(before, part);
    return same;
}

/* A type's own definition may be in no step of the table, so its labels are compared too. */
static bool same_columns(const Succession *succession) {
    const Table *before = succession->before->target, *after = succession->after->target;
    if (before->columns->len != after->columns->len)
        return false;
    EACH (Column, column, after->columns) {
        const Column *was = table_column(before, column_at);
        if ((succession->intact && succession->origins[column_at] != (int)column_at) ||
            !same_shape(&type_shape, &column->type, &was->type))
            return false;
    }
    return true;
}

/* Whether the target can take the table's older rows to their new form by itself. */
static bool rows_carry_over(const Succession *succession) {
    const Table *after = succession->after;
    g_autoptr(Arena) arena = arena_new();
    EACH (Column, column, after->target->columns) {
        int origin = succession->origins[column_at];
        Value fill = value_of(succession->fills[column_at]);
        const Column *was = origin < 0 ? NULL : table_column(succession->before, (guint)origin);
        if (was ? g_strcmp0(was->type_override, table_column(after, column_at)->type_override) != 0
                : limits_substitute(column, &fill, arena) || limits_objection(column, fill) ||
                      (table_column(after, column_at)->generated && !column->generated))
            return false;
    }
    return same_key(succession) && succession->before->unlogged == after->unlogged;
}

/* A table that misses changes leaves the others in its group without their cascades. And a spool is of use
 * only to the very group that it was kept for. */
static void spread_doubt(const Fates *fates, const int *leaders_after) {
    const Revision *revision = fates->revision;
    g_autofree bool *in_doubt = g_new0(bool, revision->before->tables->len + 1);
    g_autofree guint *sizes = g_new0(guint, revision->before->tables->len + 1);
    g_autofree guint *sizes_after = g_new0(guint, revision->after->tables->len + 1);
    EACH (Table, table, revision->before->tables)
        sizes[fates->leaders[table->id]]++;
    EACH (Table, table, revision->after->tables)
        sizes_after[leaders_after[table->id]]++;
    EACH (Succession, succession, revision->successions) {
        if (!succession->before)
            continue;
        int id = succession->before->id, group = fates->leaders[id];
        int group_after = succession->after ? leaders_after[succession->after->id] : -1;
        bool regrouped = group_after < 0 || sizes[group] != sizes_after[group_after] ||
                         ((Table *)revision->before->tables->pdata[group])->number !=
                             ((Table *)revision->after->tables->pdata[group_after])->number;
        in_doubt[group] |=
            !succession->intact || (!fates->is_live[id] && (regrouped || !succession->unchanged));
    }
    EACH (Succession, succession, revision->successions)
        if (succession->before && in_doubt[fates->leaders[succession->before->id]])
            succession->intact = false;
}

void fates_decide(const Fates *fates) {
    const Revision *revision = fates->revision;
    g_autoptr(GPtrArray) recipes_before = recipes_of(revision->before);
    g_autoptr(GPtrArray) recipes_after = recipes_of(revision->after);
    EACH (Succession, succession, revision->successions) {
        const Table *before = succession->before, *after = succession->after;
        succession->intact = before && after && succession->intact && !revision->lost[before->id] &&
                             rows_carry_over(succession);
        succession->unchanged = before && after && same_columns(succession) &&
                                g_str_equal(g_checksum_get_string(recipes_before->pdata[before->id]),
                                            g_checksum_get_string(recipes_after->pdata[after->id]));
    }
    g_autofree int *leaders_after = leaders_of(revision->after);
    spread_doubt(fates, leaders_after);
    EACH (Succession, succession, revision->successions) {
        if (!succession->before || !succession->after)
            continue;
        TableRecord record = fates->records[succession->before->id];
        succession->rebuilt = !succession->intact && !succession->unchanged;
        succession->has_rows = record.aside || record.phase >= TABLE_DOUBTFUL;
    }
}

TableRecord fate_record(const Fates *fates, const Succession *succession, LogPoint settles_at) {
    if (!succession->before || succession->rebuilt)
        return (TableRecord){TABLE_COPYING, .whole = true, .aside = succession->has_rows};
    TableRecord record = fates->records[succession->before->id];
    if (!succession->intact && record.phase == TABLE_COPYING)
        record.whole = true;
    else if (!succession->intact)
        record.phase = TABLE_DOUBTFUL;
    else if (!succession->unchanged)
        record.settles_at = settles_at;
    return record;
}
