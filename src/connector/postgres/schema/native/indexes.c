/* Plans indexes between equal engines. Building one takes a lock that other builds share. All that takes a
 * stronger lock waits for STAGE_STATISTICS, where steps run one at a time. */
#include "connector/postgres/schema/native/native.h"

/* An index that a partition's index may be attached to. */
typedef struct {
    const char *schema, *name;
    bool is_key;
} Parent;

static void append_creation(GString *sql, const Table *relation, const Index *index) {
    APPEND(sql, "; CREATE %sINDEX IF NOT EXISTS %I ON %s%Q %s",
           index->unique || NOTE(index, "incomplete_unique") ? "UNIQUE " : "", index->name,
           relation->partition_method != PARTITION_NONE ? "ONLY " : "", relation->schema, relation->name,
           NOTE(index, "body"));
}

static void append_adoption(GString *sql, const Table *relation, const Index *index) {
    g_autofree char *definition = SQL("%s USING INDEX %I%s%s", index->primary ? "PRIMARY KEY" : "UNIQUE",
                                      index->name, index->deferrable ? " DEFERRABLE" : "",
                                      NOTE(index, "initially_deferred") ? " INITIALLY DEFERRED" : "");
    pg_append_constraint(sql, relation, true, index->name, definition);
}

static void append_details(GString *sql, const Table *relation, const Index *index, const Parent *parent) {
    g_autofree char *name = SQL("%Q", relation->schema, index->name);
    g_autofree char *table = SQL("%Q", relation->schema, relation->name);
    if (parent)
        APPEND(sql, "; ALTER INDEX %Q ATTACH PARTITION %s", parent->schema, parent->name, name);
    if (NOTE(index, "statistics"))
        APPEND(sql, "; ALTER INDEX %s %s", name, NOTE(index, "statistics"));
    if (NOTE(index, "clustered"))
        APPEND(sql, "; ALTER TABLE %s CLUSTER ON %I", table, index->name);
    pg_append_comment(sql, index->comment, "INDEX %s", name);
    pg_append_comment(sql, NOTE(index, "constraint_comment"), "CONSTRAINT %I ON %s", index->name, table);
}

static void note_index(Step *step, const Table *root, const Table *relation, const Index *index,
                       const Parent *parent) {
    const char *constraint = NOTE(index, "constraint");
    g_autofree char *shape =
        SQL("%s %d %d %d %L %L %L %L %L %L %L %L %L",
            index->definition && constraint && *constraint == 'x' ? index->definition : NOTE(index, "body"),
            index->unique, index->primary, index->deferrable, constraint, NOTE(index, "initially_deferred"),
            NOTE(index, "incomplete_unique"), NOTE(index, "statistics"), NOTE(index, "clustered"),
            index->comment, NOTE(index, "constraint_comment"), NOTE(index, "parent"),
            relation == root ? NULL : NOTE(relation, "oid"));
    pg_step_indexes(step, relation, index->name, constraint != NULL, shape);
    if (relation->partition_method != PARTITION_NONE)
        attribute_set(&step->attributes, "id", NOTE(index, "oid"));
    if (!parent)
        return;
    g_autofree char *table = SQL("%Q", relation->schema, relation->name);
    attribute_set(&step->attributes, "within", NOTE(index, "parent"));
    attribute_set(&step->attributes, "remove", NULL);
    pg_step_note(step, "naming",
                 "SELECT _rowlift.name_index(_rowlift.relation(%L::name, %L), %L::regclass, %L)",
                 parent->schema, parent->name, table, index->name);
}

static void plan_index(Planner *planner, const Table *root, const Table *relation, const Index *index,
                       const Parent *parent, bool is_key) {
    const char *constraint = NOTE(index, "constraint");
    bool partitioned = relation->partition_method != PARTITION_NONE;
    g_autoptr(GString) build = g_string_new(NULL);
    g_autoptr(GString) completion = g_string_new(NULL);
    if (constraint && (partitioned || *constraint == 'x')) {
        pg_append_constraint(completion, relation, true, index->name, NOTE(index, "constraint_definition"));
    } else {
        append_creation(partitioned || is_key ? completion : build, relation, index);
        if (constraint)
            append_adoption(completion, relation, index);
    }
    append_details(completion, relation, index, parent);

    Subject subject = relation_part(root, relation, index->primary ? "primary key" : "index", index->name);
    Step *steps[] = {
        build->len ? pg_plan_optional(planner, STAGE_INDEX, subject, "%s", build->str) : NULL,
        completion->len
            ? pg_plan_optional(planner, is_key ? STAGE_KEY : STAGE_STATISTICS, subject, "%s", completion->str)
            : NULL,
    };
    note_index(steps[0] ? steps[0] : steps[1], root, relation, index, parent);
    if (steps[1])
        pg_step_claims(steps[1], relation->schema, index->name);
    for (size_t i = 0; i < G_N_ELEMENTS(steps); i++)
        if (steps[i] && (is_key || (index->primary && index->method == INDEX_BTREE)))
            steps[i]->optional = false;
}

void native_plan_indexes(Native *native, const Table *root) {
    g_autoptr(GHashTable) parents = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    const GPtrArray *family = native->families->pdata[root->id];
    bool has_key = false;
    EACH (Table, relation, family)
        EACH (Index, index, relation->indexes) {
            const Parent *parent =
                NOTE(index, "parent") ? g_hash_table_lookup(parents, NOTE(index, "parent")) : NULL;
            bool is_key =
                parent ? parent->is_key : relation == root && !has_key && pg_index_serves_key(root, index);
            has_key |= is_key;
            Parent self = {relation->schema, index->name, is_key};
            g_hash_table_insert(parents, (char *)NOTE(index, "oid"), g_memdup2(&self, sizeof self));
            plan_index(native->planner, root, relation, index, parent, is_key);
        }
    EACH (Table, relation, family)
        EACH (Index, index, relation->indexes)
            if (NOTE(index, "replica_identity"))
                pg_step_note(pg_plan_optional(native->planner, STAGE_STATISTICS,
                                              relation_part(root, relation, "replica identity", NULL),
                                              "ALTER TABLE %Q REPLICA IDENTITY USING INDEX %I",
                                              relation->schema, relation->name, index->name),
                             "remove", "ALTER TABLE %Q REPLICA IDENTITY DEFAULT", relation->schema,
                             relation->name);
}
