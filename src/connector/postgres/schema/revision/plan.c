/* Decides what becomes of each table, and puts a revision's steps in order: first all that frees a name, then
 * the renames, and then the newer plan's own order. */
#include "connector/postgres/schema/revision/revising.h"

char *pg_swap_sql(const Table *target) {
    g_autofree char *aside = table_aside_name(target);
    return SQL("SELECT _rowlift.swap(%L, %L, %L)", target->schema, target->name, aside);
}

static void append_discard(GString *sql, const char *schema, const char *table) {
    APPEND(sql, "; SELECT _rowlift.discard_table(_rowlift.relation(%L, %L))", schema, table);
}

static char *drop_table_sql(const Table *target) {
    g_autofree char *aside = table_aside_name(target);
    g_autoptr(GString) sql = g_string_new(NULL);
    append_discard(sql, target->schema, aside);
    append_discard(sql, target->schema, target->name);
    return g_strdup(sql->str + strlen("; "));
}

static Fate *fate_of(const Reviser *reviser, const Step *step) {
    return reviser->fates->pdata[step->table];
}

/* Whether the step holds the row type of any table that it names: as a column, a field or a parent. */
static bool binds_tables(const Step *step) {
    return step_is(step, "table") || step_is(step, "partition") || step_is(step, "type") ||
           step_is(step, "domain");
}

static GPtrArray *tables_bound(const Reviser *reviser, const Step *step) {
    GPtrArray *fates = g_ptr_array_new();
    g_autoptr(GPtrArray) names = revision_names_in(binds_tables(step) ? step->sql : "");
    EACH (char, name, names) {
        Fate *fate = g_hash_table_lookup(reviser->tables, name);
        if (fate && fate->succession->after->id != step->table && !g_ptr_array_find(fates, fate, NULL))
            g_ptr_array_add(fates, fate);
    }
    return fates;
}

static void append_trade(GString *sql, const Table *target, bool only_if_aside) {
    g_autofree char *aside = table_aside_name(target);
    APPEND(sql, "SELECT _rowlift.trade(%L, %L, %L)", target->schema, target->name, aside);
    APPEND(sql, only_if_aside ? " WHERE _rowlift.relation(%L, %L) IS NOT NULL;" : ";", target->schema, aside);
}

/* The target runs a step's `turn` before it and after it, so the step finds the new tables under their names.
 */
Step *revise_as_planned(Reviser *reviser, Stage stage, const Step *step) {
    Step *copy = revision_copy_step(reviser->revision, stage, step);
    copy->once = step->table >= 0 && step->stage == STAGE_CREATE && !step->optional;
    if (step->stage == STAGE_KEY && step_is(step, "index")) {
        g_free(copy->kind);
        copy->kind = g_strdup("key");
    }
    g_autoptr(GString) turn = g_string_new(NULL);
    g_autoptr(GPtrArray) bound = tables_bound(reviser, step);
    if (stage == STAGE_REBUILD && fate_of(reviser, step)->succession->before)
        append_trade(turn, fate_of(reviser, step)->succession->after->target, false);
    EACH (Fate, fate, bound)
        append_trade(turn, fate->succession->after->target, true);
    if (turn->len)
        attribute_set(&copy->attributes, "turn", turn->str);
    return copy;
}

void revise_removal(Reviser *reviser, Stage stage, const Table *table, const Step *step) {
    const char *kind = step->stage == STAGE_KEY && step_is(step, "index") ? "key" : step->kind;
    if (NOTE(step, "remove"))
        revise(reviser, stage, table, kind, step->name, "%s", NOTE(step, "remove"))->optional =
            step->optional && !NOTE(step, "shape");
    else if (NOTE(step, "address") && g_hash_table_contains(reviser->owned, NOTE(step, "address")))
        revise(reviser, stage, table, kind, step->name, "SELECT _rowlift.retire(%L)", NOTE(step, "address"));
}

/* Deciding */

static bool builds_table(const Step *step) {
    return step->table >= 0 && step->stage <= STAGE_STATISTICS && !step_is(step, "statistics");
}

static bool needs_replaced(const Reviser *reviser, const Step *step) {
    g_autoptr(GPtrArray) bound = tables_bound(reviser, step);
    EACH (Fate, fate, bound)
        if (is_built_anew(fate))
            return true;
    return revision_mentions(step->sql, reviser->replaced);
}

static bool spread_replacements(Reviser *reviser) {
    bool spread = false;
    EACH (Step, step, reviser->revision->after->steps) {
        if (builds_table(step) && !is_built_anew(fate_of(reviser, step)) && needs_replaced(reviser, step)) {
            fate_of(reviser, step)->succession->rebuilt = true;
            fate_of(reviser, step)->altered = false;
            spread = true;
        } else if (step->stage == STAGE_CREATE && step->table < 0 && needs_replaced(reviser, step)) {
            spread |= objects_replace(reviser, step);
        }
    }
    return spread;
}

static void decide(Reviser *reviser) {
    objects_compare(reviser);
    EACH (Fate, fate, reviser->fates) {
        Succession *succession = fate->succession;
        if (is_built_anew(fate) || succession->unchanged)
            continue;
        fate->kept = g_hash_table_new(NULL, NULL);
        fate->renamed = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
        fate->retyped = names_new();
        fate->disturbed = names_new();
        fate->altered = succession->intact && parts_compare(reviser, fate);
        succession->rebuilt = !fate->altered;
    }
    while (spread_replacements(reviser))
        continue;
}

/* Dropping and renaming */

static void append_type_removals(GString *sql, const GPtrArray *steps) {
    EACH (Step, step, steps)
        if (step_is(step, "type"))
            APPEND(sql, "; %s", NOTE(step, "remove"));
}

static void drop_table(Reviser *reviser, const Table *table, const GPtrArray *steps) {
    g_autofree char *label = table_label(table), *drop = drop_table_sql(table->target);
    g_autoptr(GString) sql = g_string_new(drop);
    append_type_removals(sql, steps);
    revise(reviser, STAGE_REVISE, NULL, "drop table", label, "%s", sql->str);
}

static bool is_moved(const Succession *succession) {
    const Table *from = succession->before ? succession->before->target : NULL,
                *to = succession->after->target;
    return from && (!g_str_equal(from->schema, to->schema) || !g_str_equal(from->name, to->name));
}

/* The task's views go, since another engine's follow the name rather than the table. A table whose old name
 * another one takes waits under an interim name until all have left theirs. */
static void rename_table(Reviser *reviser, const Succession *succession, bool arrives) {
    const Table *from = succession->before->target, *to = succession->after->target;
    g_autofree char *old_name = SQL("%Q", from->schema, from->name), *label = table_label(succession->before);
    g_autofree char *interim = SQL("_rowlift_moving_%d", to->number);
    bool waits = g_hash_table_contains(reviser->tables, old_name);
    g_autoptr(GString) sql = g_string_new(NULL);
    if (arrives != waits)
        APPEND(sql, "; SELECT _rowlift.drop_views(to_regclass(%L)); ALTER TABLE IF EXISTS %s RENAME TO %I",
               old_name, old_name, interim);
    if (arrives && !g_str_equal(from->schema, to->schema))
        APPEND(sql, "; ALTER TABLE IF EXISTS %Q SET SCHEMA %I", from->schema, interim, to->schema);
    if (arrives)
        APPEND(sql, "; ALTER TABLE IF EXISTS %Q RENAME TO %I", to->schema, interim, to->name);
    if (sql->len)
        revise(reviser, STAGE_REVISE, NULL, "rename table", label, "%s", sql->str);
}

/* Building anew */

static void append_columns(GString *sql, const Table *target) {
    EACH (Column, column, target->columns)
        APPEND(sql, "%L, ", column->name);
}

/* Frees every name but the table's own. `target` and `steps` are those of the plan that it follows by now. */
static void make_way(Reviser *reviser, const Fate *fate, const Table *target, const GPtrArray *steps) {
    const Succession *succession = fate->succession;
    g_autofree char *label = table_label(succession->after), *aside = table_aside_name(target);
    g_autoptr(GString) sql = g_string_new(NULL);
    append_columns(sql, succession->before->target);
    if (fate->altered)
        append_columns(sql, target);
    /* With an aside, the old table is that of an earlier plan, and has passed this already. */
    revise(reviser, STAGE_REBUILD, succession->after, "old table", label,
           "SELECT _rowlift.expect_only(_rowlift.relation(%L, %L), ARRAY[%s'']::name[]) "
           "WHERE _rowlift.relation(%L, %L) IS NULL",
           target->schema, target->name, sql->str, target->schema, aside);
    append_discard(g_string_truncate(sql, 0), target->schema, aside);
    APPEND(sql, "; SELECT _rowlift.hide_parts(_rowlift.relation(%L, %L))", target->schema, target->name);
    append_type_removals(sql, steps);
    revise(reviser, STAGE_REBUILD, succession->after, "old table", label, "%s", sql->str);
}

/* Its indexes come later, by steps that take an existing one for their own work. */
static void finish_building(Reviser *reviser, const Fate *fate) {
    const Succession *succession = fate->succession;
    g_autofree char *label = table_label(succession->after), *swap = pg_swap_sql(succession->after->target);
    g_autoptr(GString) names = g_string_new(NULL);
    EACH (Step, step, fate->after)
        if (step->stage != STAGE_CREATE && NOTE(step, "claims") && NOTE(step, "shape")) {
            g_autofree char *name = SQL("%Q", NOTE(step, "schema"), NOTE(step, "claims"));
            APPEND(names, "%s%L", names->len ? ", " : "", name);
        }
    if (names->len)
        revise(reviser, STAGE_REBUILD, succession->after, "indexes of", label,
               "SELECT _rowlift.expect_free(%s)", names->str);
    if (succession->before && !succession->has_rows)
        revise(reviser, STAGE_REBUILD, succession->after, "old table", label, "%s", swap);
}

/* The order */

static void free_names(Reviser *reviser, const GPtrArray *old_steps) {
    objects_remove(reviser);
    EACH (Succession, succession, reviser->revision->successions)
        if (!succession->after)
            drop_table(reviser, succession->before, old_steps->pdata[succession->before->id]);
    EACH (Fate, fate, reviser->fates)
        if (fate->altered)
            parts_remove(reviser, fate);
        else if (fate->succession->rebuilt && fate->succession->before)
            make_way(reviser, fate, fate->succession->before->target, fate->before);
}

static void give_names(Reviser *reviser) {
    EACH (Step, step, reviser->revision->after->steps)
        if (is_object_step(step) && step_is(step, "schema"))
            objects_make(reviser, step);
    for (int arrives = 0; arrives <= 1; arrives++)
        EACH (Fate, fate, reviser->fates)
            if (is_moved(fate->succession))
                rename_table(reviser, fate->succession, arrives);
    EACH (Fate, fate, reviser->fates)
        if (fate->altered)
            parts_rename(reviser, fate);
}

static void follow_plan(Reviser *reviser, Stage stage) {
    EACH (Step, step, reviser->revision->after->steps) {
        if (step->stage != stage)
            continue;
        if (is_object_step(step) && !step_is(step, "schema"))
            objects_make(reviser, step);
        else if (builds_table(step) && fate_of(reviser, step)->altered)
            parts_make(reviser, fate_of(reviser, step), step);
        else if (builds_table(step) && is_built_anew(fate_of(reviser, step)) && stage == STAGE_CREATE)
            revise_as_planned(reviser, STAGE_REBUILD, step);
    }
}

static void plan_fallback(Reviser *reviser, const Fate *fate) {
    make_way(reviser, fate, fate->succession->after->target, fate->after);
    EACH (Step, step, fate->after)
        if (step->stage == STAGE_CREATE)
            revise_as_planned(reviser, STAGE_REBUILD, step);
}

static void add_steps(Reviser *reviser, const GPtrArray *old_steps) {
    free_names(reviser, old_steps);
    give_names(reviser);
    follow_plan(reviser, STAGE_CREATE);
    EACH (Fate, fate, reviser->fates)
        if (fate->altered)
            parts_name_indexes(reviser, fate);
    for (Stage stage = STAGE_KEY; stage <= STAGE_DEPENDENTS; stage++)
        follow_plan(reviser, stage);
    EACH (Fate, fate, reviser->fates) {
        if (fate->altered)
            plan_fallback(reviser, fate);
        if (fate->altered || is_built_anew(fate))
            finish_building(reviser, fate);
    }
    if (reviser->revision->steps->len)
        revise(reviser, STAGE_REVISE, NULL, "old objects", "that nothing uses", "SELECT _rowlift.sweep()");
}

/* By table id, a list of the steps that build it. */
static GPtrArray *steps_by_table(const Catalog *catalog) {
    GPtrArray *lists = list_new(g_ptr_array_unref);
    for (guint i = 0; i < catalog->tables->len; i++)
        g_ptr_array_add(lists, g_ptr_array_new());
    EACH (Step, step, catalog->steps)
        if (builds_table(step))
            g_ptr_array_add(lists->pdata[step->table], step);
    return lists;
}

static void fate_free(Fate *fate) {
    GHashTable *tables[] = {fate->kept, fate->renamed, fate->retyped, fate->disturbed};
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++)
        g_clear_pointer(&tables[i], g_hash_table_unref);
    g_free(fate);
}

bool postgres_plan_revision(PgConnection *connection, Revision *revision, GError **error) {
    g_autoptr(GHashTable) owned = pg_own_addresses(connection, error);
    if (!owned)
        return false;
    g_autoptr(GPtrArray) old_steps = steps_by_table(revision->before);
    g_autoptr(GPtrArray) new_steps = steps_by_table(revision->after);
    g_autoptr(GPtrArray) fates = list_new(fate_free);
    g_autoptr(GHashTable) tables = names_new();
    g_ptr_array_set_size(fates, (int)revision->after->tables->len);
    EACH (Succession, succession, revision->successions) {
        const Table *before = succession->before, *after = succession->after;
        if (!after)
            continue;
        Fate fate = {succession, before ? old_steps->pdata[before->id] : NULL, new_steps->pdata[after->id]};
        fates->pdata[after->id] = g_memdup2(&fate, sizeof fate);
        g_hash_table_insert(tables, SQL("%Q", after->target->schema, after->target->name),
                            fates->pdata[after->id]);
    }
    g_autoptr(GHashTable) earlier = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) lasting = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) replaced = names_new();
    Reviser reviser = {revision, connection->version / 10000, owned, fates, tables, earlier, lasting,
                       replaced};
    decide(&reviser);
    add_steps(&reviser, old_steps);
    return true;
}
