/* The order of a revision's steps, and those that drop, rename, alter and rebuild tables. */
#include "connector/mysql/schema/revising.h"

/* What the revision does to one table. */
typedef struct {
    Succession *succession;
    const Table *old, *new; /* The target's; either may be NULL. */
    char *label;
    GPtrArray *present;     /* The old table's inventory, if it is to be altered or rebuilt */
    Alteration *alteration; /* NULL unless it is altered in place */
    GPtrArray *creation;    /* Step: those of STAGE_CREATE in the new plan */
} Work;

static void work_free(Work *work) {
    g_free(work->label);
    g_clear_pointer(&work->present, g_ptr_array_unref);
    g_clear_pointer(&work->alteration, alteration_free);
    g_ptr_array_unref(work->creation);
    g_free(work);
}

Step *revising_step(Revising *revising, Stage stage, const Table *table, const char *kind, const char *name,
                    const char *pattern, ...) {
    g_autoptr(GString) sql = g_string_new(NULL);
    va_list arguments;
    va_start(arguments, pattern);
    sql_append_list(sql, DIALECT_MYSQL, pattern, arguments);
    va_end(arguments);
    return step_suit_table(revision_add_step(revising->revision, stage, table, kind, name, sql->str), table);
}

void step_watches(Step *step, const char *schema, const char *name) {
    g_autofree char *table = ddl_format("%Q", schema, name);
    attribute_set(&step->attributes, "watched", table);
    step->once = true;
}

void step_guards(Step *step, const Occupant *occupant, const char *schema, const char *table,
                 const char *complaint) {
    g_autofree char *removal = occupant_removal(occupant, schema, table);
    replace_text(&step->sql, occupant_query(occupant, schema, table));
    g_autofree char *message = g_strdup_printf("%s; if that may go, run: %s", complaint, removal);
    attribute_set(&step->attributes, "complaint", message);
}

char *my_displaced_name(const Table *table) {
    return g_strdup_printf("_rowlift_old_%d", table->number);
}

static bool is_built_anew(const Work *work) {
    return work->new && (!work->old || work->succession->rebuilt);
}

static bool keeps_old_table(const Work *work) {
    return work->old && work->new && (!work->succession->rebuilt || work->succession->has_rows);
}

static bool study(Revising *revising, Work *work, GError **error) {
    Succession *succession = work->succession;
    if (!work->old || !work->new || (succession->unchanged && !succession->rebuilt))
        return true;
    work->present = inventory_of_table(revising->connection, work->old->schema, work->old->name, error);
    if (!work->present || succession->rebuilt)
        return work->present != NULL;
    work->alteration = alteration_plan(revising->connection, succession, work->present);
    succession->rebuilt = !work->alteration;
    return true;
}

/* Dropping and renaming */

static void drop_leftovers(Revising *revising, const Work *work, Stage stage, const Table *target) {
    g_autofree char *aside = table_aside_name(target), *displaced = my_displaced_name(target);
    revising_step(revising, stage, work->succession->after, "table", work->label,
                  "DROP TABLE IF EXISTS %Q, %Q", target->schema, aside, target->schema, displaced);
}

static bool is_planned_part(const Revising *revising, const Table *target, const Occupant *part) {
    /* A CHECK that belongs to a column has its name. */
    if (word_listed("column check", part->space) && table_find_column(target, part->name) >= 0)
        return true;
    EACH (Index, index, target->indexes)
        if (g_str_equal(part->space, "index") && g_str_equal(index->name, part->name))
            return true;
    EACH (Check, check, target->checks)
        if (g_str_equal(part->space, "check") && g_str_equal(check->name, part->name))
            return true;
    g_autofree char *key = occupant_key(part->space, target->schema, part->name, revising->folds_table_names);
    return g_hash_table_contains(revising->old_names, key);
}

static void guard_part(Revising *revising, const Work *work, Stage stage, const Occupant *part) {
    g_autofree char *complaint = g_strdup_printf("the table has to be rebuilt on the target, where it would "
                                                 "lose the %s \"%s\", which rowlift did not make",
                                                 part->space, part->name);
    const Table *target = stage == STAGE_REBUILD ? work->new : work->old;
    step_guards(revising_step(revising, stage, work->succession->after, "table", work->label, ""), part,
                target->schema, target->name, complaint);
}

/* While an aside is being loaded, the old table is that of a still earlier plan, and has been looked at. */
static bool guard_own_parts(Revising *revising, const Work *work, Stage stage, GError **error) {
    g_autofree char *aside = table_aside_name(work->old);
    g_autoptr(GPtrArray) pending = NULL;
    EACH (Occupant, part, work->present) {
        if (is_planned_part(revising, work->old, part))
            continue;
        if (!pending &&
            !(pending = inventory_of_table(revising->connection, work->old->schema, aside, error)))
            return false;
        if (!pending->len)
            guard_part(revising, work, stage, part);
    }
    return true;
}

/* On MySQL a CHECK's name is one of the whole database's. Readers of an old table have no use for it. */
static void drop_checks(Revising *revising, const Work *work, Stage stage, const Table *target,
                        const GPtrArray *checks) {
    if (revising->connection->is_mariadb)
        return;
    EACH (Check, check, checks)
        if (stage == STAGE_REBUILD || inventory_has(work->present, "check", check->name))
            revising_step(revising, stage, work->succession->after, "check", work->label,
                          "ALTER TABLE %Q DROP CHECK %I", target->schema, target->name, check->name);
}

static void clear_away(Revising *revising, const Work *work) {
    const Table *old = work->old;
    if (work->alteration)
        drop_checks(revising, work, STAGE_REVISE, old, work->alteration->doomed);
    if (!old || (work->new && !work->succession->rebuilt))
        return;
    drop_leftovers(revising, work, STAGE_REVISE, old);
    if (keeps_old_table(work))
        drop_checks(revising, work, STAGE_REVISE, old, old->checks);
    else
        revising_step(revising, STAGE_REVISE, work->succession->after, work->new ? "table" : "drop table",
                      work->label, "DROP TABLE IF EXISTS %Q", old->schema, old->name);
}

static bool moves(const Work *work) {
    return keeps_old_table(work) && !(g_str_equal(work->old->schema, work->new->schema) &&
                                      g_str_equal(work->old->name, work->new->name));
}

static char *folded_name(const Table *target) {
    return occupant_key("table", target->schema, target->name, true);
}

static void add_rename(Revising *revising, const Work *work, const char *from, const char *schema,
                       const char *name) {
    g_autofree char *label = table_label(work->succession->before);
    step_watches(revising_step(revising, STAGE_REVISE, work->succession->after, "rename table", label,
                               "RENAME TABLE %Q TO %Q", work->old->schema, from, schema, name),
                 work->old->schema, from);
}

/* A table whose name another is to have makes way first, so that chains and swaps need no order. */
static void rename_tables(Revising *revising, const GPtrArray *works) {
    g_autoptr(GHashTable) wanted = string_set_new();
    EACH (Work, work, works)
        if (moves(work))
            g_hash_table_add(wanted, folded_name(work->new));
    for (int pass = 0; pass < 2; pass++) {
        EACH (Work, work, works) {
            if (!moves(work))
                continue;
            g_autofree char *key = folded_name(work->old);
            g_autofree char *passing = g_strdup_printf("_rowlift_renamed_%d", work->old->number);
            bool makes_way = g_hash_table_contains(wanted, key);
            if (pass == 1)
                add_rename(revising, work, makes_way ? passing : work->old->name, work->new->schema,
                           work->new->name);
            else if (makes_way)
                add_rename(revising, work, work->old->name, work->old->schema, passing);
        }
    }
}

/* Building and altering */

static void create_table(Revising *revising, const Work *work) {
    const Table *target = work->new;
    g_autofree char *name =
        work->old && work->succession->has_rows ? table_aside_name(target) : g_strdup(target->name);
    g_autofree char *planned = ddl_format("%Q", target->schema, target->name);
    g_autofree char *actual = ddl_format("%Q", target->schema, name);
    EACH (Step, step, work->creation) {
        Step *copy = revision_copy_step(revising->revision, STAGE_REBUILD, step);
        step_watches(copy, target->schema, name);
        /* What the target rejects is remembered by its text, which must therefore stay the plan's. */
        if (step->optional) {
            attribute_set(&copy->attributes, "instead_of", planned);
            continue;
        }
        GString *sql = g_string_new(step->sql);
        g_string_replace(sql, planned, actual, 1);
        replace_text(&copy->sql, g_string_free(sql, FALSE));
    }
}

static void add_alter(Revising *revising, const Work *work, const char *kind, const char *clauses) {
    const Table *target = work->new;
    Step *step = revising_step(revising, STAGE_ALTER, work->succession->after, kind, work->label,
                               "ALTER TABLE %Q %s", target->schema, target->name, clauses);
    step_watches(step, target->schema, target->name);
    attribute_set(&step->attributes, "rebuild_serves", "1");
}

/* What the target has rejected gets another chance, or else is left behind again under the new plan. */
static void try_again(Revising *revising, const Work *work) {
    const Table *target = work->new;
    EACH (char, clause, work->alteration->rejected) {
        Lexer lexer = ddl_lexer(clause, -1);
        const char *kind = lexer_at(&lexer, "CONSTRAINT") ? "check" : "index";
        while (lexer.token.kind == TOKEN_WORD)
            lexer_next(&lexer);
        g_autofree char *name = lexer_value(&lexer, NULL), *label = g_strconcat(work->label, ".", name, NULL);
        Step *step = revising_step(revising, STAGE_REVISE, work->succession->after, kind, label,
                                   "ALTER TABLE %Q ADD %s", target->schema, target->name, clause);
        step->optional = true;
    }
    EACH (Step, step, work->creation)
        if (moves(work) && g_str_equal(step->kind, "default"))
            revision_copy_step(revising->revision, STAGE_REVISE, step);
}

static bool alter_table(Revising *revising, const Work *work, GError **error) {
    const Alteration *alteration = work->alteration;
    const Table *target = work->new;
    guint steps_before = revising->revision->steps->len;
    if (alteration->unpartitioning)
        add_alter(revising, work, "partitions", alteration->partitioning);
    if (alteration->main->len)
        add_alter(revising, work, alteration->only_indexes ? "index" : "table", alteration->main->str);
    if (alteration->settling->len)
        add_alter(revising, work, "table", alteration->settling->str);
    if (alteration->partitioning && !alteration->unpartitioning)
        add_alter(revising, work, "partitions", alteration->partitioning);
    EACH (char, clause, alteration->alone)
        add_alter(revising, work, "index", clause);
    bool is_altered = revising->revision->steps->len > steps_before;
    try_again(revising, work);
    if (!is_altered)
        return true;

    if (!guard_own_parts(revising, work, STAGE_REBUILD, error))
        return false;
    if (work->succession->has_rows)
        drop_checks(revising, work, STAGE_REBUILD, target, target->checks);
    else
        revising_step(revising, STAGE_REBUILD, work->succession->after, "table", work->label,
                      "DROP TABLE IF EXISTS %Q", target->schema, target->name);
    create_table(revising, work);
    return true;
}

static GPtrArray *list_works(const Revision *revision) {
    GPtrArray *works = list_new(work_free);
    g_autofree Work **by_id = g_new0(Work *, revision->after->tables->len + 1);
    EACH (Succession, succession, revision->successions) {
        const Table *before = succession->before, *after = succession->after;
        Work *work = g_new(Work, 1);
        *work = (Work){succession, before ? before->target : NULL, after ? after->target : NULL,
                       table_label(after ? after : before), .creation = list_new(NULL)};
        g_ptr_array_add(works, work);
        if (after)
            by_id[after->id] = work;
    }
    EACH (Step, step, revision->after->steps)
        if (step->stage == STAGE_CREATE && step->table >= 0)
            g_ptr_array_add(by_id[step->table]->creation, step);
    return works;
}

static GHashTable *index_names(const Catalog *catalog, bool folds_table_names) {
    GHashTable *names = string_set_new();
    EACH (Step, step, catalog->steps) {
        char *key = step_name_key(step, folds_table_names);
        if (key)
            g_hash_table_insert(names, key, step);
    }
    return names;
}

bool my_plan_revision(MyConnection *connection, Revision *revision, GError **error) {
    int64_t folds;
    if (!my_query_number(connection, &folds, error, "SELECT @@lower_case_table_names"))
        return false;
    g_autoptr(GHashTable) old_names = index_names(revision->before, folds);
    g_autoptr(GHashTable) new_names = index_names(revision->after, folds);
    Revising revising = {connection, revision, folds, old_names, new_names};
    g_autoptr(GPtrArray) works = list_works(revision);
    EACH (Work, work, works)
        if (!study(&revising, work, error) ||
            (work->old && is_built_anew(work) && !guard_own_parts(&revising, work, STAGE_REVISE, error)))
            return false;

    revise_drop_objects(&revising);
    EACH (Work, work, works)
        clear_away(&revising, work);
    revise_create_databases(&revising);
    rename_tables(&revising, works);
    revise_create_sequences(&revising);
    EACH (Work, work, works) {
        if (is_built_anew(work))
            create_table(&revising, work);
        else if (work->alteration && !alter_table(&revising, work, error))
            return false;
    }
    return revise_finish_objects(&revising, error) && revise_access(&revising, error);
}
