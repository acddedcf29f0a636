#include "engine/revise/journal.h"

#include "base/log.h"
#include "engine/mailbox.h"
#include "engine/revise/notes.h"
#include "model/shape.h"

void journal_clear(Journal *journal) {
    g_clear_pointer(&journal->catalog, catalog_free);
    g_clear_pointer(&journal->plan, catalog_free);
    g_clear_pointer(&journal->outcome, json_decref);
}

static Topic topic_of(const Step *step, const Succession *succession) {
    if (g_str_equal(step->kind, "drop table"))
        return TOPIC_DROP_TABLE;
    if (g_str_equal(step->kind, "rename table"))
        return TOPIC_RENAME_TABLE;
    if (step->stage == STAGE_REVISE || !succession)
        return TOPIC_OBJECT;
    if (!succession->before)
        return TOPIC_CREATE_TABLE;
    return step->stage == STAGE_ALTER && g_str_equal(step->kind, "index") ? TOPIC_INDEX : TOPIC_ALTER_TABLE;
}

static void label_steps(const Revision *revision, const json_t *notes) {
    g_autofree const Succession **by_id = g_new0(const Succession *, revision->after->tables->len + 1);
    g_autoptr(GHashTable) unexplained = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    EACH (Succession, succession, revision->successions)
        if (succession->after)
            by_id[succession->after->id] = succession;
        else if (succession->has_vanished || note_text(notes, NOTE_GAP))
            g_hash_table_add(unexplained, table_label(succession->before));
    EACH (Step, step, revision->steps) {
        const Succession *succession = step->table < 0 ? NULL : by_id[step->table];
        Topic topic = topic_of(step, succession);
        g_autofree char *subject = succession ? table_label(succession->after) : g_strdup(step->name);
        attribute_set(&step->attributes, "revision.topic", topic_name(topic));
        attribute_set(&step->attributes, "revision.subject", subject);
        attribute_set(&step->attributes, "revision.cause",
                      note_text(notes, NOTE_ON(succession ? succession->before : NULL)));
        if (topic == TOPIC_DROP_TABLE && g_hash_table_contains(unexplained, step->name))
            attribute_set(&step->attributes, "revision.unexplained", "1");
    }
}

static void report(const Succession *succession, const json_t *notes) {
    g_autofree char *label = table_label(succession->after ? succession->after : succession->before);
    const char *cause = note_text(notes, NOTE_ON(succession->before));
    const char *what = !succession->before         ? "is new"
                       : !succession->after        ? "is gone"
                       : !fate_goes_on(succession) ? "is read again"
                                                   : "is altered in place";
    log_info("%s %s%s%s", label, what, cause ? ": " : "", cause ? cause : "");
}

Journal journal_of(const Fates *fates, const json_t *notes, LogPoint settles_at) {
    Revision *revision = fates->revision;
    json_t *records = json_object(), *spools = json_array();
    EACH (Succession, succession, revision->successions) {
        if (fate_goes_on(succession) && succession->unchanged)
            continue;
        report(succession, notes);
        json_object_set_new(
            records, NUMBER_NAME((succession->after ? succession->after : succession->before)->number),
            succession->after ? table_record_to_json(fate_record(fates, succession, settles_at))
                              : json_null());
        if (succession->before && !fates->is_live[succession->before->id])
            json_array_append_new(spools, json_integer(succession->before->number));
    }
    label_steps(revision, notes);
    Journal journal = {NULL, catalog_new(),
                       json_pack("{so so s[]}", "records", records, "spools", spools, "requests")};
    g_ptr_array_set_size(revision->successions, 0);
    journal.catalog = g_steal_pointer(&revision->after);
    GPtrArray *no_steps = journal.plan->steps;
    journal.plan->steps = revision->steps;
    revision->steps = no_steps;
    return journal;
}

bool journal_store(Target *target, const Journal *journal, GError **error) {
    return state_put_catalog(target, JOURNAL_PREFIX "catalog", journal->catalog, error) &&
           state_put_catalog(target, JOURNAL_PREFIX "plan", journal->plan, error) &&
           state_put_json(target, JOURNAL_PREFIX "outcome", json_incref(journal->outcome), error);
}

bool journal_load(Target *target, Journal *journal, GError **error) {
    if (!state_get_json(target, JOURNAL_PREFIX "outcome", &journal->outcome, error))
        return false;
    return !journal->outcome ||
           ((journal->plan = state_get_catalog(target, JOURNAL_PREFIX "plan", error)) &&
            (journal->catalog = state_get_catalog(target, JOURNAL_PREFIX "catalog", error)));
}

static bool store_record(Target *target, const char *name, json_t *record, GError **error) {
    int number = (int)g_ascii_strtoll(name, NULL, 10);
    const char *key = TABLE_KEY("table", number, "");
    if (json_is_null(record) ? !state_remove_key(target, key, error)
                             : !state_put_json(target, key, json_incref(record), error))
        return false;
    return (!json_is_null(record) && table_record_from_json(record).phase == TABLE_LIVE) ||
           (state_remove_all(target, TABLE_KEY("chunk", number, "/"), error) &&
            state_remove_key(target, TABLE_KEY("differs", number, ""), error));
}

static bool store_checkpoint(Target *target, const char *checkpoint, GError **error) {
    Position position;
    if (!position_load(target, &position, error))
        return false;
    g_free(position.checkpoint);
    return position_store(target, &(Position){(char *)checkpoint, position.sequence, position.changes},
                          error);
}

static bool store_outcome(Target *target, json_t *outcome, GError **error) {
    const char *name, *checkpoint = json_get_text(outcome, "checkpoint");
    size_t at;
    json_t *value;
    json_object_foreach (json_object_get(outcome, "records"), name, value)
        if (!store_record(target, name, value, error))
            return false;
    json_array_foreach (json_object_get(outcome, "spools"), at, value)
        if (!state_remove_all(target, TABLE_KEY("spool", (int)json_integer_value(value), "/"), error))
            return false;
    json_array_foreach (json_object_get(outcome, "requests"), at, value)
        if (!state_put_json(target, json_string_value(value),
                            json_pack("{ss ss}", "kind", REQUEST_REVISE, "state", STATE_DONE), error))
            return false;
    return !checkpoint || store_checkpoint(target, checkpoint, error);
}

/* What the target rejected is tried again or is gone from the plan. */
static bool forget_obsolete_remarks(Target *target, const Catalog *catalog, GError **error) {
    json_auto_t *rejected = state_get_all(target, "left/", error);
    if (!rejected || !json_object_size(rejected))
        return rejected != NULL;
    g_autoptr(GHashTable) planned = g_hash_table_new(g_str_hash, g_str_equal);
    EACH (Step, step, catalog->steps)
        g_hash_table_add(planned, step->sql);
    const char *name;
    json_t *remark;
    json_object_foreach (rejected, name, remark) {
        g_autofree char *key = g_strconcat("left/", name, NULL);
        if (!g_hash_table_contains(planned, json_get_text(remark, "definition")) &&
            !state_remove_key(target, key, error))
            return false;
    }
    return true;
}

bool journal_finish(Session *session, Journal *journal, GError **error) {
    Target *target = session->target;
    session->record.revisions++;
    session->record.is_unfinished = true;
    if (!target->functions->begin(target, error) || !state_store_catalog(target, journal->catalog, error) ||
        !store_outcome(target, journal->outcome, error) ||
        !forget_obsolete_remarks(target, journal->catalog, error) ||
        !task_record_store(target, &session->record, error) ||
        !state_remove_all(target, JOURNAL_PREFIX, error) || !target->functions->commit(target, true, error))
        return false;
    catalog_free(session->catalog);
    session->catalog = g_steal_pointer(&journal->catalog);
    return true;
}
