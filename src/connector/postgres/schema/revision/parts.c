/* Alters an intact table in place. Each step of its older plan is either kept, as one of the newer plan
 * matches it, or undone; the newer plan's other steps are then run. */
#include "connector/postgres/schema/revision/revising.h"

static const Step *like_of(const Fate *fate, const Step *step) {
    return g_hash_table_lookup(fate->kept, step);
}

static void keep(Fate *fate, Step *before, Step *after) {
    g_hash_table_insert(fate->kept, before, after);
    g_hash_table_insert(fate->kept, after, before);
}

static char *claimed_name(const Step *step) {
    return NOTE(step, "claims") ? SQL("%Q", NOTE(step, "schema"), NOTE(step, "claims")) : g_strdup("");
}

static bool is_renamed(const Step *before, const Step *after) {
    if (!after || !NOTE(before, "noun"))
        return false;
    g_autofree char *old_name = claimed_name(before), *name = claimed_name(after);
    return !g_str_equal(old_name, name);
}

/* An index's second step completes it, and shares its fate. */
static bool is_sequel(const Step *step) {
    return !NOTE(step, "shape") && NOTE(step, "claims") &&
           (step_is(step, "index") || step_is(step, "primary key"));
}

/* Matching */

static char *shape_key(const Step *step, GHashTable *renamed, bool with_name) {
    g_autofree char *shape = revision_canonical(NOTE(step, "shape"), renamed);
    g_autofree char *name = with_name ? claimed_name(step) : NULL;
    return g_strjoin("\n", step->kind, shape, name, NULL);
}

static void match_shapes(Fate *fate, bool with_names) {
    g_autoptr(GHashTable) waiting = names_new();
    EACH (Step, step, fate->before)
        if (NOTE(step, "shape") && !like_of(fate, step) &&
            !(NOTE(step, "fragile") && revision_mentions(NOTE(step, "shape"), fate->retyped)))
            g_hash_table_insert(waiting, shape_key(step, fate->renamed, with_names), step);
    EACH (Step, step, fate->after) {
        if (!NOTE(step, "shape") || like_of(fate, step))
            continue;
        g_autofree char *key = shape_key(step, NULL, with_names);
        Step *before = g_hash_table_lookup(waiting, key);
        if (g_hash_table_remove(waiting, key))
            keep(fate, before, step);
    }
}

static void match_sequels(Fate *fate) {
    g_autoptr(GHashTable) sequels = g_hash_table_new(NULL, NULL);
    const GPtrArray *plans[] = {fate->before, fate->after};
    for (size_t i = 0; i < G_N_ELEMENTS(plans); i++)
        EACH (Step, step, plans[i]) {
            if (!is_sequel(step))
                continue;
            Step *first = plans[i]->pdata[step_at - 1];
            Step *before = g_hash_table_lookup(sequels, like_of(fate, first));
            if (before)
                keep(fate, before, step);
            g_hash_table_insert(sequels, first, step);
        }
}

/* The rest are cheap to run, so any doubt has them run again. */
static void match_texts(Fate *fate) {
    g_autoptr(GHashTable) waiting = g_hash_table_new(g_str_hash, g_str_equal);
    EACH (Step, step, fate->after)
        g_hash_table_insert(waiting, step->sql, step);
    EACH (Step, step, fate->before) {
        Step *after = g_hash_table_lookup(waiting, step->sql);
        if (is_sequel(step))
            continue;
        if (!NOTE(step, "shape") && after && !revision_mentions(step->sql, fate->disturbed))
            keep(fate, step, after);
        if (NOTE(step, "claims") && (!like_of(fate, step) || is_renamed(step, like_of(fate, step))))
            g_hash_table_add(fate->disturbed,
                             NOTE(step, "shape") ? SQL("%I", NOTE(step, "claims")) : claimed_name(step));
    }
}

/* A partition's index can't go without the table's, nor stay without it. */
static bool indexes_go_together(const Fate *fate) {
    g_autoptr(GHashTable) by_id = g_hash_table_new(g_str_hash, g_str_equal);
    EACH (Step, step, fate->before) {
        const Step *whole = NOTE(step, "within") ? g_hash_table_lookup(by_id, NOTE(step, "within")) : step;
        if (!like_of(fate, whole) != !like_of(fate, step))
            return false;
        if (NOTE(step, "id"))
            g_hash_table_insert(by_id, (char *)NOTE(step, "id"), step);
    }
    return true;
}

static bool any_has(const Fate *fate, const char *note) {
    const GPtrArray *plans[] = {fate->before, fate->after};
    for (size_t i = 0; i < G_N_ELEMENTS(plans); i++)
        EACH (Step, step, plans[i])
            if (NOTE(step, note))
                return true;
    return false;
}

static bool can_leave(const Reviser *reviser, const Fate *fate, const Step *step) {
    const Step *after = like_of(fate, step);
    if (after && step_is(step, "type")) {
        g_autofree char *labels = revision_new_labels(reviser, step, after);
        return labels != NULL;
    }
    return after || is_sequel(step) || NOTE(step, "within") || NOTE(step, "remove") || NOTE(step, "address");
}

bool parts_compare(const Reviser *reviser, Fate *fate) {
    bool has_heirs = any_has(fate, "heirs");
    if (!columns_compare(fate, has_heirs || any_has(fate, "rigid")))
        return false;
    match_shapes(fate, true);
    match_shapes(fate, false);
    match_sequels(fate);
    match_texts(fate);
    EACH (Step, step, fate->before)
        if (!can_leave(reviser, fate, step) || (has_heirs && step_is(step, "check") && !like_of(fate, step)))
            return false;
    /* Its heirs could not follow, if its rows broke a new part and had it built anew after all. */
    EACH (Step, step, fate->after)
        if (has_heirs && NOTE(step, "shape") && !like_of(fate, step))
            return false;
    return indexes_go_together(fate);
}

/* Steps */

static char *interim_name(const Fate *fate, guint place) {
    return SQL("_rowlift_part_%d_%d", fate->succession->after->number, (int)place);
}

/* An index that was left behind is not there. */
static void append_rename(GString *sql, const Step *step, const char *schema, const char *from,
                          const char *to) {
    APPEND(sql, "; ALTER %s %s%Q RENAME TO %I", NOTE(step, "noun"), step->optional ? "IF EXISTS " : "",
           schema, from, to);
}

void parts_remove(Reviser *reviser, const Fate *fate) {
    g_autoptr(GString) renames = g_string_new(NULL);
    for (guint i = fate->before->len; i-- > 0;) {
        const Step *step = fate->before->pdata[i], *after = like_of(fate, step);
        g_autofree char *interim = interim_name(fate, i);
        if (!after)
            revise_removal(reviser, STAGE_ALTER, fate->succession->after, step);
        else if (is_renamed(step, after))
            append_rename(renames, step, NOTE(step, "schema"), NOTE(step, "claims"), interim);
    }
    if (renames->len)
        revise_table(reviser, fate, "old names", NULL, "%s", renames->str);
}

/* By now the table has its new name, and its indexes have moved with it to any other schema. */
void parts_rename(Reviser *reviser, const Fate *fate) {
    g_autoptr(GString) sql = g_string_new(NULL);
    EACH (Step, step, fate->before) {
        const Step *after = like_of(fate, step);
        if (!is_renamed(step, after))
            continue;
        g_autofree char *interim = interim_name(fate, step_at);
        if (step_is(step, "type") && !g_str_equal(NOTE(step, "schema"), NOTE(after, "schema")))
            APPEND(sql, "; ALTER TYPE %Q SET SCHEMA %I", NOTE(step, "schema"), interim,
                   NOTE(after, "schema"));
        append_rename(sql, step, NOTE(after, "schema"), interim, NOTE(after, "claims"));
    }
    if (sql->len)
        revise_table(reviser, fate, "new names", NULL, "%s", sql->str);
}

static void make_part(Reviser *reviser, const Fate *fate, const Step *step) {
    const Table *table = fate->succession->after;
    g_autofree char *name = claimed_name(step);
    if (NOTE(step, "shape") && !NOTE(step, "within") && *name && step->stage != STAGE_CREATE)
        revise(reviser, STAGE_ALTER, table, step->kind, step->name, "SELECT _rowlift.expect_free(%L)", name);
    revise_as_planned(reviser, STAGE_ALTER, step);
    /* The names that the server has given its indexes may be wanted for others. */
    if (step_is(step, "partition") && NOTE(step, "noun"))
        revise(reviser, STAGE_ALTER, table, step->kind, step->name,
               "SELECT _rowlift.hide('pg_class'::regclass, indexrelid) "
               "FROM pg_index WHERE indrelid = %L::regclass",
               name);
}

void parts_name_indexes(Reviser *reviser, const Fate *fate) {
    EACH (Step, step, fate->after)
        if (NOTE(step, "naming") && !like_of(fate, step))
            revise(reviser, STAGE_ALTER, fate->succession->after, "name of index", step->name, "%s",
                   NOTE(step, "naming"));
}

void parts_make(Reviser *reviser, const Fate *fate, const Step *step) {
    const Step *before = like_of(fate, step);
    if (step_is(step, "table")) {
        columns_alter(reviser, fate);
    } else if (!before) {
        make_part(reviser, fate, step);
    } else if (step_is(step, "type")) {
        g_autofree char *labels = revision_new_labels(reviser, before, step);
        if (*labels)
            revise(reviser, STAGE_ALTER, fate->succession->after, step->kind, step->name, "%s", labels);
    } else if (step->optional && !g_str_equal(before->sql, step->sql)) {
        /* It does nothing unless the part was left behind, which is then said under its new name. */
        revise_as_planned(reviser, STAGE_REVISE, step);
    }
}
