/* What the parts of a revision's planner share.
 *
 * They compare two plans, and look at the target only to learn which parts of the earlier plan it has
 * rejected, and what the user has added. DDL commits at once, so a step that must not be repeated watches a
 * table whose definition it changes. */
#pragma once

#include "connector/mysql/schema/inventory.h"
#include "connector/mysql/schema/planning.h"

typedef struct {
    MyConnection *connection;
    Revision *revision;
    bool folds_table_names;
    GHashTable *old_names, *new_names; /* The Step of each plan that takes a name, by occupant_key */
} Revising;

/* How a table is altered in place. The texts are clauses of ALTER TABLE. */
typedef struct {
    GString *main;       /* Everything that one statement can do */
    bool only_indexes;   /* `main` does no more than add and drop indexes other than the key's. */
    GString *settling;   /* Takes back what `main` set only for the moment. */
    GPtrArray *alone;    /* char: each of these then adds one index. */
    GPtrArray *rejected; /* char: indexes and CHECKs of both plans that the table lacks */
    GPtrArray *doomed;   /* Check, of the old table: on MySQL these go before any table is renamed. */
    char *partitioning;  /* What follows the table's name in one more ALTER TABLE, or NULL */
    bool unpartitioning; /* That one comes first. */
} Alteration;

/* NULL if the table has to be rebuilt. `present` is the inventory of the old table. */
Alteration *alteration_plan(const MyConnection *connection, const Succession *succession,
                            const GPtrArray *present);
void alteration_free(Alteration *alteration);

/* Whether the server, if it accepts the change of type at all, keeps each value. Both are a target's. */
bool retyping_keeps_values(const Column *before, const Column *after);

bool inventory_has(const GPtrArray *inventory, const char *space, const char *name);

/* Adds a step from a pattern, as in sql/quote.h. `table` is the source's, or NULL. */
Step *revising_step(Revising *revising, Stage stage, const Table *table, const char *kind, const char *name,
                    const char *pattern, ...);

/* Makes it a `once` step, which changes that table's definition or whether it exists. */
void step_watches(Step *step, const char *schema, const char *name);

/* Makes it a step that fails for as long as something of the user's own is in that schema and table. */
void step_guards(Step *step, const Occupant *occupant, const char *schema, const char *table,
                 const char *complaint);

/* Objects other than tables, in this order. The tables are dropped after the first, and built after the
 * third. */
void revise_drop_objects(Revising *revising);
void revise_create_databases(Revising *revising);
void revise_create_sequences(Revising *revising);
bool revise_finish_objects(Revising *revising, GError **error);

/* Accounts and grants, after the objects that have gone. */
bool revise_access(Revising *revising, GError **error);
