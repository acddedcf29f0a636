#include "engine/revise/verdict.h"

static const char KEY[] = "case";

bool verdict_await(Target *target, const char *case_name, bool may_skip, GError **error) {
    json_t *record = json_pack("{so so sb}", "name", json_text(case_name), "message",
                               json_text((*error)->message), "may_skip", may_skip);
    g_autoptr(GError) cause = NULL;
    if (target->functions->begin(target, &cause) && state_put_json(target, KEY, json_incref(record), &cause))
        target->functions->commit(target, true, &cause);
    json_decref(record);
    (*error)->code = cause ? cause->code : ERROR_FAILED;
    return false;
}

void verdict_clear(Verdict *verdict) {
    g_free(verdict->sql);
}

bool verdict_load(Target *target, const char *case_name, Verdict *verdict, GError **error) {
    json_auto_t *record = NULL;
    if (!state_get_json(target, KEY, &record, error))
        return false;
    if (json_object_get(record, "verdict") && g_strcmp0(json_get_text(record, "name"), case_name) == 0)
        *verdict = (Verdict){true, g_strdup(json_get_text(record, "verdict"))};
    return true;
}

bool verdict_remove(Target *target, GError **error) {
    return state_remove_key(target, KEY, error);
}

char *verdict_give(Target *target, const char *sql, GError **error) {
    json_auto_t *record = NULL;
    if (!state_get_json(target, KEY, &record, error))
        return NULL;
    if (!record || (!sql && !json_is_true(json_object_get(record, "may_skip")))) {
        fail(error, ERROR_REFUSED, "the task has not stopped at a statement%s",
             record ? " that can be skipped" : "");
        error_hint(error, "`rowlift status` shows its last error");
        return NULL;
    }
    json_object_set_new(record, "verdict", json_text(sql));
    return state_put_json(target, KEY, json_incref(record), error) && state_remove_key(target, "error", error)
               ? g_strdup(json_get_text(record, "message"))
               : NULL;
}
