/* Puts the native plan in order, and plans all that is not a table. */
#include "connector/postgres/schema/native/native.h"

static bool is_kind(const Object *object, const char *kind) {
    return g_str_equal(object->kind, kind);
}

static const Table *table_of(const Native *native, const Object *object) {
    const char *oid = NOTE(object, "relation");
    return oid ? g_hash_table_lookup(native->roots, oid) : NULL;
}

static Subject subject_of(const Native *native, const Object *object) {
    return (Subject){table_of(native, object), object->kind, object->schema, object->table, object->name};
}

static Stage stage_of(const Native *native, const Object *object) {
    /* An event trigger comes last, so that the migration's own DDL does not fire it. */
    if (is_kind(object, "event trigger"))
        return STAGE_VALIDATE;
    if (NOTE(object, "undo") || is_kind(object, "trigger state") || is_kind(object, "setting"))
        return STAGE_FINISH;
    if (is_kind(object, "statistics object") && table_of(native, object))
        return STAGE_STATISTICS;
    return NOTE(object, "late") || NOTE(object, "relation") ? STAGE_DEPENDENTS : STAGE_CREATE;
}

/* STAGE_DEPENDENTS is repeated after each revision, so it fills only a view that is empty. */
static void plan_refresh(Planner *planner, Stage stage, Subject subject) {
    g_autofree char *view = SQL("%Q", subject.schema, subject.part);
    g_autofree char *refresh = SQL(
        "SET LOCAL search_path = pg_catalog, %I, %I; SET LOCAL row_security = on;"
        "REFRESH MATERIALIZED VIEW %s; SET LOCAL row_security = off; SET LOCAL search_path = ''; ANALYZE %s",
        subject.schema, planner->default_schema, view, view);
    g_autofree char *evidence = SQL("SELECT FROM pg_class WHERE oid = %L::regclass AND relispopulated", view);
    g_autofree char *first = stage == STAGE_DEPENDENTS ? pg_unless_exists(evidence, refresh) : NULL;
    pg_plan_optional(planner, stage, subject, "%s", first ? first : refresh);
}

/* rowlift's sessions have no search path, and a function that an index or a column calls may need one. */
static void lend_search_path(Planner *planner, Subject subject, const Object *function, GString *creation) {
    const char *address = NOTE(function, "address");
    char *loan = SQL("ALTER %s SET search_path = pg_catalog, %I, public", address, function->schema);
    APPEND(creation, "; %s", loan);
    pg_plan_optional(planner, STAGE_FINISH, subject, "ALTER %s RESET search_path", address)->undo_sql = loan;
}

/* The server meets a text search object that exists with a bare unique violation. */
static void allow_repeat(GString *sql) {
    g_autofree char *body = SQL("BEGIN %s; EXCEPTION WHEN unique_violation THEN NULL; END", sql->str);
    APPEND(g_string_truncate(sql, 0), "DO %L", body);
}

/* A role that the target has already keeps its server-wide settings. */
static bool is_settled(const Planner *planner, const Object *object) {
    return NOTE(object, "everywhere") && g_hash_table_contains(planner->roles, NOTE(object, "role"));
}

static void note_revision(Step *step, const Object *object) {
    const char *address = NOTE(object, "address"), *id = NOTE(object, "id"), *definition = object->definition;
    if (is_kind(object, "schema")) {
        pg_step_note(step, "remove", "COMMENT ON %s IS NULL", address);
    } else if (is_kind(object, "user mapping")) {
        const char *options = strstr(definition, " OPTIONS (");
        g_autofree char *creation =
            g_strndup(definition, options ? (gsize)(options - definition) : strlen(definition));
        g_autofree char *removal = g_strconcat("DROP", creation + strlen("CREATE"), NULL);
        pg_step_makes(step, CLASS_NONE, "%s", address);
        pg_step_note(step, "remove", "SELECT _rowlift.undo(%L, %L)", address, removal);
    } else {
        g_autofree char *class = g_strndup(id, strcspn(id, ":"));
        pg_step_makes(step, class, "%s", address);
    }
    if (is_kind(object, "extension"))
        pg_step_note(step, "alter", "ALTER %s SET%s", address, g_strrstr(definition, " SCHEMA "));
    /* What the source could replace in place, the target can too. */
    if (is_kind(object, "function") || is_kind(object, "procedure"))
        pg_step_note(step, "signature", "%s %L", id, NOTE(object, "security_definer"));
}

static void plan_object(Native *native, const Object *object) {
    Planner *planner = native->planner;
    Subject subject = subject_of(native, object);
    if (is_kind(object, "default privileges") || is_settled(planner, object))
        return;
    if (NOTE(object, "withheld"))
        pg_plan_remark(planner, REMARK_CHANGED, subject, NULL,
                       "secrets are never copied, so set these on the target: %s", NOTE(object, "withheld"));
    if (!object->definition || !*object->definition)
        return;

    g_autoptr(GString) sql = g_string_new(NULL);
    if (is_kind(object, "schema")) {
        subject.part = NULL;
        pg_plan_schema(planner, object->name);
    } else {
        g_string_append(sql, object->definition);
    }
    if (NOTE(object, "security_definer"))
        APPEND(sql, "; REVOKE ALL ON %s FROM PUBLIC", NOTE(object, "address"));
    if (NOTE(object, "uses_path") && NOTE(object, "early"))
        lend_search_path(planner, subject, object, sql);
    pg_append_comment(sql, object->comment, "%s", NOTE(object, "address"));
    if (!sql->len)
        return;
    if (g_str_has_prefix(object->kind, "text search"))
        allow_repeat(sql);

    Step *step = pg_plan_optional(planner, stage_of(native, object), subject, "%s", sql->str);
    step->undo_sql = g_strdup(NOTE(object, "undo"));
    if (step->stage <= STAGE_DEPENDENTS)
        note_revision(step, object);
    if (NOTE(object, "oid") || is_kind(object, "index") || is_kind(object, "type") ||
        is_kind(object, "domain"))
        pg_step_claims(step, object->schema, object->name);
    if (NOTE(object, "populated")) {
        plan_refresh(planner, STAGE_DEPENDENTS, subject);
        plan_refresh(planner, STAGE_VALIDATE, subject);
        pg_plan_remark(planner, REMARK_CHANGED, subject, NULL,
                       "it is refreshed on the target, last just after cutover");
    }
}

/* Sequences */

void native_append_sequence_options(GString *sql, const Sequence *sequence) {
    APPEND(sql, " START WITH %s INCREMENT BY %s MINVALUE %s MAXVALUE %s CACHE %s%s", sequence->start,
           sequence->increment, sequence->minimum, sequence->maximum, NOTE(sequence, "cache"),
           sequence->cycles ? " CYCLE" : "");
}

void native_append_sequence(GString *sql, const Planner *planner, const Sequence *sequence) {
    bool unlogged = NOTE(sequence, "unlogged") && planner->version >= 15;
    APPEND(sql, "CREATE %sSEQUENCE %s AS %s", unlogged ? "UNLOGGED " : "", sequence->target_name,
           NOTE(sequence, "type"));
    native_append_sequence_options(sql, sequence);
}

static void plan_free_sequence(Planner *planner, const Sequence *sequence) {
    const char *name = sequence->target_name;
    g_autoptr(GString) sql = g_string_new(NULL);
    native_append_sequence(sql, planner, sequence);
    pg_append_comment(sql, sequence->comment, "SEQUENCE %s", name);
    Subject subject = {NULL, "sequence", sequence->schema, sequence->name};
    Step *step = pg_plan_required(planner, STAGE_CREATE, subject, "%s", sql->str);
    pg_step_makes(pg_step_claims(step, sequence->schema, sequence->name), CLASS_RELATION, "SEQUENCE %s",
                  name);

    APPEND(g_string_truncate(sql, 0), "ALTER SEQUENCE %s AS %s", name, NOTE(sequence, "type"));
    native_append_sequence_options(sql, sequence);
    g_string_append(sql, sequence->cycles ? " RESTART" : " NO CYCLE RESTART");
    if (planner->version >= 15)
        APPEND(sql, "; ALTER SEQUENCE %s SET %sLOGGED", name, NOTE(sequence, "unlogged") ? "UN" : "");
    pg_step_note(step, "alter", "%s", sql->str);
}

/* One that others use too gets its column only at cutover, so that it survives if that table is built again.
 */
static void plan_sequences(Native *native) {
    EACH (Sequence, sequence, native->planner->catalog->sequences) {
        sequence->target_name = SQL("%Q", sequence->schema, sequence->name);
        const char *oid = NOTE(sequence, "relation"), *column = NOTE(sequence, "column");
        const Table *relation = oid ? g_hash_table_lookup(native->relations, oid) : NULL;
        if (relation && !NOTE(sequence, "shared")) {
            g_hash_table_insert(native->sequences, g_strconcat(oid, ":", column, NULL), sequence);
            continue;
        }
        plan_free_sequence(native->planner, sequence);
        if (relation)
            pg_plan_optional(native->planner, STAGE_FINISH,
                             (Subject){NULL, "sequence", sequence->schema, sequence->name},
                             "ALTER SEQUENCE %s OWNED BY %Q.%I", sequence->target_name, relation->schema,
                             relation->name, column)
                ->undo_sql = SQL("ALTER SEQUENCE IF EXISTS %s OWNED BY NONE", sequence->target_name);
    }
}

/* Order */

static gint64 rank_of(Attributes *attributes) {
    return g_ascii_strtoll(attribute_get(attributes, "rank"), NULL, 10);
}

static int compare_ranks(const void *a, const void *b) {
    return (int)(rank_of((*(Table *const *)a)->attributes) - rank_of((*(Table *const *)b)->attributes));
}

static bool is_foundation(const Object *object) {
    return is_kind(object, "schema") || is_kind(object, "extension");
}

/* Plans the objects from `next` up to a rank, and returns where it stopped. */
static guint plan_objects(Native *native, guint next, gint64 rank) {
    const GPtrArray *objects = native->planner->catalog->objects;
    for (; next < objects->len; next++) {
        const Object *object = objects->pdata[next];
        if (rank_of(object->attributes) > rank)
            break;
        if (!is_foundation(object) && !is_kind(object, "event trigger"))
            plan_object(native, object);
    }
    return next;
}

static void plan_structure(Native *native) {
    Catalog *catalog = native->planner->catalog;
    EACH (Object, object, catalog->objects)
        if (is_foundation(object))
            plan_object(native, object);
    plan_sequences(native);

    g_autoptr(GPtrArray) tables = g_ptr_array_new();
    g_ptr_array_extend(tables, catalog->tables, NULL, NULL);
    g_ptr_array_sort(tables, compare_ranks);
    guint next = 0;
    EACH (Table, table, tables) {
        next = plan_objects(native, next, rank_of(table->attributes));
        EACH (Table, relation, (GPtrArray *)native->families->pdata[table->id])
            native_plan_relation(native, table, relation);
        native_plan_indexes(native, table);
    }
    plan_objects(native, next, G_MAXINT64);
    EACH (Table, table, tables) {
        const GPtrArray *family = native->families->pdata[table->id];
        for (guint i = family->len; i-- > 0;)
            native_plan_rules(native, table, family->pdata[i]);
        pg_plan_analyze(native->planner, table);
    }
}

static void plan_object_access(Native *native, const Object *object) {
    Stage stage = is_kind(object, "event trigger") ? STAGE_VALIDATE : STAGE_FINISH;
    Subject subject = {NULL, NULL, object->schema, is_kind(object, "schema") ? NULL : object->name};
    if (is_kind(object, "default privileges"))
        native_plan_default_privileges(native->planner, object);
    else
        native_plan_access(native->planner, stage, subject, object->attributes, NOTE(object, "address"));
}

/* Schemas are first, since a role needs one to own or pass on what is in it. A sequence follows its table. */
static void plan_access(Native *native) {
    Planner *planner = native->planner;
    EACH (Object, object, planner->catalog->objects)
        if (is_kind(object, "schema"))
            plan_object_access(native, object);
    EACH (Table, table, planner->catalog->tables)
        EACH (Table, relation, (GPtrArray *)native->families->pdata[table->id])
            native_plan_table_access(planner, table, relation);
    EACH (Sequence, sequence, planner->catalog->sequences) {
        g_autofree char *address = SQL("SEQUENCE %s", sequence->target_name);
        native_plan_access(planner, STAGE_FINISH, (Subject){NULL, NULL, sequence->schema, sequence->name},
                           sequence->attributes, address);
    }
    EACH (Object, object, planner->catalog->objects) {
        if (is_kind(object, "event trigger"))
            plan_object(native, object);
        if (!is_kind(object, "schema"))
            plan_object_access(native, object);
    }
}

static void free_family(GPtrArray *family) {
    for (guint i = 1; i < family->len; i++)
        shape_free(&table_shape, family->pdata[i]);
    g_ptr_array_unref(family);
}

static void add_family(Native *native, Table *table) {
    GPtrArray *family = g_ptr_array_new();
    g_ptr_array_add(native->families, family);
    g_ptr_array_add(family, table);
    json_auto_t *partitions = attribute_json(table->attributes, "partitions");
    for (size_t i = 0; i < json_array_size(partitions); i++) {
        Table *partition = shape_new(&table_shape);
        shape_from_json(&table_shape, partition, json_array_get(partitions, i));
        g_ptr_array_add(family, partition);
    }
    EACH (Table, relation, family) {
        g_hash_table_insert(native->relations, g_strdup(NOTE(relation, "oid")), relation);
        g_hash_table_insert(native->roots, g_strdup(NOTE(relation, "oid")), table);
    }
}

bool native_plan(Planner *planner, GError **error) {
    g_autoptr(GHashTable) relations = names_new();
    g_autoptr(GHashTable) roots = names_new();
    g_autoptr(GHashTable) sequences = names_new();
    g_autoptr(GPtrArray) families = list_new(free_family);
    Native native = {planner, relations, roots, sequences, families};
    EACH (Table, table, planner->catalog->tables) {
        add_family(&native, table);
        if (!native_add_target(&native, table, error))
            return false;
    }
    /* Large objects are carried, though by no step. */
    GPtrArray *remarks = planner->catalog->remarks;
    for (guint i = remarks->len; i-- > 0;)
        if (g_str_equal(((Remark *)remarks->pdata[i])->kind, "large objects"))
            g_ptr_array_remove_index(remarks, i);
    native_plan_roles(planner);
    plan_structure(&native);
    plan_access(&native);
    native_move_default_schema(planner);
    return true;
}
