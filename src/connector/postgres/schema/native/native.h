/* The plan between equal engines. Objects arrive as the source prints them; tables are built from their
 * parts. */
#pragma once

#include "connector/postgres/schema/planner.h"

typedef struct {
    Planner *planner;
    GHashTable *relations; /* By oid, the Table of each table and partition */
    GHashTable *roots;     /* By oid, the catalog's table that each of them is or belongs to */
    GHashTable *sequences; /* By "oid:column", the Sequence that is made along with that column */
    GPtrArray
        *families; /* By table id, a list of Table: the table, then its partitions, each after its parent */
} Native;

/* `relation` is the catalog's table `root`, or one of its partitions. */
static inline Subject relation_part(const Table *root, const Table *relation, const char *kind,
                                    const char *part) {
    return (Subject){root, kind, relation->schema, relation->name, part};
}

bool native_add_target(Native *native, Table *table, GError **error);

/* Creates the table or partition, with its simple defaults. */
void native_plan_relation(Native *native, const Table *root, const Table *relation);

/* Its other defaults, its CHECKs and its foreign keys, which may need any object. */
void native_plan_rules(Native *native, const Table *root, const Table *relation);

void native_plan_indexes(Native *native, const Table *root);

/* Appends the options of CREATE SEQUENCE, but for its type. */
void native_append_sequence_options(GString *sql, const Sequence *sequence);
void native_append_sequence(GString *sql, const Planner *planner, const Sequence *sequence);

void native_plan_roles(Planner *planner);

/* Gives the object at `address`, such as "TABLE t", its owner and its grants. */
void native_plan_access(Planner *planner, Stage stage, Subject subject, Attributes *attributes,
                        const char *address);
void native_plan_table_access(Planner *planner, const Table *root, const Table *relation);
void native_plan_default_privileges(Planner *planner, const Object *object);

/* Rewrites the plan so that what was in `public` lands in the target's default schema. */
void native_move_default_schema(Planner *planner);
