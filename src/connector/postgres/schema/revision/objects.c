/* Revises what is no part of a table. An object that can't be altered is retired and made again, and so is
 * all that names it. */
#include "connector/postgres/schema/revision/revising.h"

bool is_object_step(const Step *step) {
    return step->stage == STAGE_DEPENDENTS || (step->stage == STAGE_CREATE && step->table < 0);
}

static const char *key_of(const Step *step) {
    return NOTE(step, "address") ? NOTE(step, "address") : step->sql;
}

/* Where the statement for the object's comment begins, or the end of the text. */
static const char *comment_of(const Step *step) {
    g_autofree char *start = SQL("; COMMENT ON %s IS ", NOTE(step, "address"));
    const char *comment = g_strrstr(step->sql, start);
    return comment ? comment : step->sql + strlen(step->sql);
}

/* What turns one form of an object into another. NULL if nothing does. */
static char *alteration(const Reviser *reviser, const Step *before, const Step *after) {
    const char *address = NOTE(after, "address"), *old_comment = comment_of(before),
               *comment = comment_of(after);
    g_autofree char *old_form = g_strndup(before->sql, (gsize)(old_comment - before->sql));
    g_autofree char *form = g_strndup(after->sql, (gsize)(comment - after->sql));
    g_autofree char *change =
        g_str_equal(old_form, form) ? g_strdup("") : revision_new_labels(reviser, before, after);
    bool owned = g_hash_table_contains(reviser->owned, address);
    /* Tasks with one source may share an enum type. */
    if (!owned && (!change || !*change))
        return NULL;
    if (!change && NOTE(after, "alter"))
        change = g_strdup(NOTE(after, "alter"));
    if (!change && NOTE(after, "signature") &&
        !g_strcmp0(NOTE(before, "signature"), NOTE(after, "signature")))
        change = g_strconcat("CREATE OR REPLACE", form + strlen("CREATE"), NULL);
    if (!change || g_str_equal(old_comment, comment))
        return g_steal_pointer(&change);
    return *comment ? SQL("%s%s", change, comment) : SQL("%s; COMMENT ON %s IS NULL", change, address);
}

static bool can_last(const Reviser *reviser, const Step *before, const Step *after) {
    if (before->stage != after->stage || g_str_equal(before->sql, after->sql))
        return before->stage == after->stage;
    g_autofree char *sql = after->stage == STAGE_CREATE ? alteration(reviser, before, after) : NULL;
    return sql != NULL;
}

/* The name by which other steps refer to the object. */
static void note_replaced(Reviser *reviser, const Step *step) {
    if (!NOTE(step, "address") || step->stage != STAGE_CREATE)
        return;
    g_autoptr(GPtrArray) names = revision_names_in(NOTE(step, "address"));
    if (names->len == 1 && (step_is(step, "server") || step_is(step, "foreign-data wrapper")))
        g_hash_table_add(reviser->replaced, g_strdup(names->pdata[0]));
    else if (names->len > 2 && !step_is(step, "cast") && !step_is(step, "operator"))
        g_hash_table_add(reviser->replaced, g_strdup(names->pdata[1]));
}

void objects_compare(Reviser *reviser) {
    g_autoptr(GHashTable) by_key = g_hash_table_new(g_str_hash, g_str_equal);
    EACH (Step, step, reviser->revision->before->steps)
        if (is_object_step(step))
            g_hash_table_insert(by_key, (char *)key_of(step), step);
    EACH (Step, step, reviser->revision->after->steps) {
        Step *before = is_object_step(step) ? g_hash_table_lookup(by_key, key_of(step)) : NULL;
        if (!before)
            continue;
        g_hash_table_insert(reviser->earlier, step, before);
        if (can_last(reviser, before, step)) {
            g_hash_table_add(reviser->lasting, before);
            g_hash_table_add(reviser->lasting, step);
        } else {
            note_replaced(reviser, step);
        }
    }
}

bool objects_replace(Reviser *reviser, const Step *step) {
    if (!g_hash_table_remove(reviser->lasting, step))
        return false;
    g_hash_table_remove(reviser->lasting, g_hash_table_lookup(reviser->earlier, step));
    note_replaced(reviser, step);
    return true;
}

/* A catalog has only the roles that its database needs, so two that leave it together may still be tied. */
static bool is_out_of_sight(const Reviser *reviser, const Step *step) {
    if (!step_is(step, "membership"))
        return false;
    EACH (Role, role, reviser->revision->after->roles)
        if (g_str_equal(role->name, NOTE(step, "role")) || g_str_equal(role->name, NOTE(step, "member")))
            return false;
    return true;
}

void objects_remove(Reviser *reviser) {
    const GPtrArray *steps = reviser->revision->before->steps;
    for (guint i = steps->len; i-- > 0;)
        if (is_object_step(steps->pdata[i]) && !g_hash_table_contains(reviser->lasting, steps->pdata[i]) &&
            !is_out_of_sight(reviser, steps->pdata[i]))
            revise_removal(reviser, STAGE_REVISE, NULL, steps->pdata[i]);
}

/* Schemas, extensions and roles are shared with whatever else the target holds. */
static void expect_free(Reviser *reviser, const Step *step) {
    if (NOTE(step, "claims")) {
        g_autofree char *name = SQL("%Q", NOTE(step, "schema"), NOTE(step, "claims"));
        revise(reviser, STAGE_REVISE, NULL, step->kind, step->name, "SELECT _rowlift.expect_free(%L)", name);
    } else if (NOTE(step, "address") && !g_str_equal(NOTE(step, "class"), CLASS_NONE) &&
               !step_is(step, "schema") && !step_is(step, "extension")) {
        revise(reviser, STAGE_REVISE, NULL, step->kind, step->name,
               "SELECT _rowlift.expect_no_object(%L, %L)", NOTE(step, "address"), NOTE(step, "class"));
    }
}

void objects_make(Reviser *reviser, const Step *step) {
    const Step *before = g_hash_table_lookup(reviser->earlier, step);
    bool lasts = g_hash_table_contains(reviser->lasting, step);
    if (lasts && !g_str_equal(before->sql, step->sql)) {
        g_autofree char *sql = alteration(reviser, before, step);
        revise(reviser, STAGE_REVISE, NULL, step->kind, step->name, "%s", sql)->optional = step->optional;
    } else if (!lasts) {
        expect_free(reviser, step);
        if (step->stage == STAGE_CREATE)
            revise_as_planned(reviser, STAGE_REVISE, step);
    }
}
