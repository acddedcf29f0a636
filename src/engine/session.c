#include "engine/session.h"

Source *task_open_source(const Task *task, Cancel *cancel, GError **error) {
    return source_open(&(Access){task->source, task->name, cancel}, error);
}

Target *task_open_target(const Task *task, Cancel *cancel, int64_t epoch, GError **error) {
    g_autoptr(Target) target = target_open(&(Access){task->target, task->name, cancel}, error);
    return target && (!epoch || target->functions->join(target, epoch, error)) ? g_steal_pointer(&target)
                                                                               : NULL;
}

bool session_refresh(Session *session, GError **error) {
    if (!task_record_load(session->target, &session->record, error))
        return false;
    if (session->record.phase == TASK_NONE || !session->source)
        return true;
    g_autofree char *identity = session->source->functions->identify(session->source, error);
    if (!identity || g_str_equal(identity, session->record.source_identity))
        return identity != NULL;
    fail(error, ERROR_REFUSED, "%s is not the source of task \"%s\", which was started from %s",
         session->task->source->label, session->task->name, session->record.source_label);
    return error_hint(error, "use the task's own source, or start another task with --name");
}

bool session_open(Session *session, const Task *task, Cancel *cancel, GError **error) {
    *session = (Session){task, cancel};
    return (!task->source || (session->source = task_open_source(task, cancel, error))) &&
           (session->target = task_open_target(task, cancel, 0, error)) && session_refresh(session, error);
}

void session_clear(Session *session) {
    g_clear_pointer(&session->source, source_close);
    g_clear_pointer(&session->target, target_close);
    g_clear_pointer(&session->catalog, catalog_free);
    task_record_clear(&session->record);
}

bool session_require_task(const Session *session, GError **error) {
    if (session->record.phase != TASK_NONE)
        return true;
    fail(error, ERROR_REFUSED, "%s has no task called \"%s\"", session->task->target->label,
         session->task->name);
    return error_hint(error, "start it with `rowlift run`, or give its name with --name");
}

bool session_load_catalog(Session *session, GError **error) {
    g_clear_pointer(&session->catalog, catalog_free);
    return (session->catalog = state_load_catalog(session->target, error)) != NULL;
}

Catalog *session_read_catalog(const Session *session, const GPtrArray *rules, GError **error) {
    return session->source->functions->read_catalog(session->source, rules_filter(rules), error);
}

static bool check_type_columns(const Rule *rule, const Catalog *catalog, GError **error) {
    g_autoptr(GList) names = rule->types ? g_hash_table_get_keys(rule->types) : NULL;
    for (const GList *name = names; name; name = name->next) {
        bool found = false;
        EACH (Table, table, catalog->tables)
            found = found || (table_find_column(table, name->data) >= 0 &&
                              rule_matches(rule, table->schema, table->name));
        if (!found)
            return fail(error, ERROR_USAGE, "types: no table that matches \"%s\" has a column \"%s\"",
                        rule->pattern, (const char *)name->data);
    }
    return true;
}

bool session_choose_types(const Session *session, GPtrArray *changed, GError **error) {
    EACH (Rule, rule, session->task->rules)
        if (!check_type_columns(rule, session->catalog, error))
            return false;
    bool equal_engines = g_str_equal(session->catalog->engine, session->target->engine);
    EACH (Table, table, session->catalog->tables) {
        const Rule *rule = rules_find(session->task->rules, table->schema, table->name);
        bool differs = false;
        EACH (Column, column, table->columns) {
            const char *type = rule ? attribute_get(rule->types, column->name) : NULL;
            differs |= g_strcmp0(type, column->type_override) != 0;
            g_free(column->type_override);
            column->type_override = g_strdup(type);
            column->native = equal_engines && !type;
        }
        if (differs && changed)
            g_ptr_array_add(changed, table);
    }
    return true;
}

bool session_plan(Session *session, GError **error) {
    g_clear_pointer(&session->catalog, catalog_free);
    return (session->catalog = session_read_catalog(session, session->task->rules, error)) &&
           session_choose_types(session, NULL, error) &&
           session->target->functions->plan(session->target, session->catalog, error);
}
