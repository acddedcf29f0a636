/* Turns two plans into the steps that lead from one to the other. Only a difference that the plan's own notes
 * explain is made in place; any other has its table built anew. The notes are attributes of steps:
 *
 *   shape      What the step makes, without its own name or its table's. Equal shapes need only a rename.
 *   noun       How ALTER names that thing, if it can be renamed: INDEX, TABLE or TYPE
 *   remove     The statements that undo it
 *   alter      For an object outside a table: what gives an existing one this form
 *   address    Such an object, as in _rowlift.objects, with its `class`
 *   fragile    Its text is not what the server keeps after a column in it gets another type.
 *   rigid      The table's columns can't be changed in place.
 *   heirs      Tables inherit from this one, so only its columns' settings can.
 *   id         An index's identity in its plan, and `within` that of the index that it is a partition of
 *   naming     For the latter: what gives it its name, if the server has made it by itself
 *   signature  A function can be replaced in place while this stays the same. */
#pragma once

#include "connector/postgres/schema/planner.h"

/* What becomes of one table of the newer plan. */
typedef struct {
    Succession *succession;
    GPtrArray *before, *after; /* Step: the table's own, up to STAGE_STATISTICS */
    bool altered;
    GHashTable *kept;      /* Each step of either plan that needn't run, and its like in the other */
    GHashTable *renamed;   /* By their quoted names, the columns' new ones; "" for one that is dropped */
    GHashTable *retyped;   /* The old quoted names of the columns that get another type */
    GHashTable *disturbed; /* The names that don't mean afterwards what they meant before */
} Fate;

typedef struct {
    Revision *revision;
    int version;          /* The target's major version */
    GHashTable *owned;    /* The addresses of the objects that this task has made */
    GPtrArray *fates;     /* Fate, by id in `after` */
    GHashTable *tables;   /* By the quoted names of their targets, each Fate */
    GHashTable *earlier;  /* Each step for an object in `after`, and that for the same one in `before` */
    GHashTable *lasting;  /* The steps of either plan whose objects stay, perhaps altered */
    GHashTable *replaced; /* The quoted names of the objects that are dropped and made again */
} Reviser;

static inline bool step_is(const Step *step, const char *kind) {
    return g_str_equal(step->kind, kind);
}

static inline bool is_built_anew(const Fate *fate) {
    return fate->succession->rebuilt || !fate->succession->before;
}

/* texts.c */

/* The quoted names in a statement: each one alone, and each with the schema before it. */
GPtrArray *revision_names_in(const char *sql);
bool revision_mentions(const char *sql, GHashTable *names);

/* The text in a form that compares, with the names that are in `renamed` (which may be NULL) replaced. */
char *revision_canonical(const char *sql, GHashTable *renamed);

/* Whether `before` says what `after` does, once its columns have their new names. Either may be NULL. */
bool revision_same_text(const Fate *fate, const char *before, const char *after);

/* The statements that give an enum type the labels that were added to it. NULL if more has changed. */
char *revision_new_labels(const Reviser *reviser, const Step *before, const Step *after);

/* Adds a `once` step from a pattern as in sql/quote.h: a STAGE_ALTER step of a table, or any. */
Step *revise_table(Reviser *reviser, const Fate *fate, const char *kind, const char *part,
                   const char *pattern, ...);
Step *revise(Reviser *reviser, Stage stage, const Table *table, const char *kind, const char *name,
             const char *pattern, ...);

/* plan.c */

/* Adds a copy of a step of the newer plan. One that makes a table's required part is `once`. */
Step *revise_as_planned(Reviser *reviser, Stage stage, const Step *step);

/* Adds the step that undoes one of the older plan, if it has one. */
void revise_removal(Reviser *reviser, Stage stage, const Table *table, const Step *step);

/* objects.c: all that is no part of a table, and all of STAGE_DEPENDENTS */

bool is_object_step(const Step *step);
void objects_compare(Reviser *reviser);

/* Has the object dropped and made again, if it would have lasted. Returns whether that is news. */
bool objects_replace(Reviser *reviser, const Step *step);
void objects_remove(Reviser *reviser);
void objects_make(Reviser *reviser, const Step *step);

/* columns.c */

/* Fills the Fate's sets of names. False if the columns can't be changed in place. */
bool columns_compare(Fate *fate, bool rigid);
void columns_alter(Reviser *reviser, const Fate *fate);

/* parts.c: an altered table's steps, in the order in which these are called */

/* False if the table can't be altered in place. */
bool parts_compare(const Reviser *reviser, Fate *fate);
void parts_remove(Reviser *reviser, const Fate *fate);
void parts_rename(Reviser *reviser, const Fate *fate);
void parts_make(Reviser *reviser, const Fate *fate, const Step *step);

/* After STAGE_CREATE: names the indexes that new partitions got from their parents. */
void parts_name_indexes(Reviser *reviser, const Fate *fate);
