/* Runs a journal's steps. Each commits with the record of how far the journal has come. Where DDL commits by
 * itself, evidence is stored before a step, and after a crash shows whether it ran. */
#include "base/log.h"
#include "engine/revise/journal.h"
#include "engine/revise/notes.h"
#include "engine/revise/verdict.h"
#include "engine/steps.h"

#define PROGRESS_KEY JOURNAL_PREFIX "progress"

typedef struct {
    Session *session;
    Target *target;
    Journal *journal;
    json_t *progress; /* The "next" step, its "evidence", and the changes that are "passed" over */
    const Step *step;
    const Table *table;
    const char *topic, *subject;
    char *change; /* Its topic and its subject, which all the steps of one change share */
} Course;

static json_t *records_of(const Course *course) {
    return json_object_get(course->journal->outcome, "records");
}

static bool is_rebuilt(const Course *course) {
    const json_t *record = json_object_get(records_of(course), NUMBER_NAME(course->table->number));
    return record && table_record_from_json(record).phase == TABLE_COPYING;
}

static bool set_record(const Course *course, TableRecord record, GError **error) {
    json_object_set_new(records_of(course), NUMBER_NAME(course->table->number), table_record_to_json(record));
    return state_put_json(course->target, JOURNAL_PREFIX "outcome", json_incref(course->journal->outcome),
                          error);
}

static bool store_progress(const Course *course, GError **error) {
    return state_put_json(course->target, PROGRESS_KEY, json_incref(course->progress), error) &&
           course->target->functions->commit(course->target, true, error);
}

static bool step_is_done(const Course *course, guint place, GError **error) {
    json_object_set_new(course->progress, "next", json_integer(place + 1));
    json_object_del(course->progress, "evidence");
    return store_progress(course, error);
}

static bool is_about(const Course *course, Topic topic) {
    return g_str_equal(course->topic, topic_name(topic));
}

static bool refuse_row(G_GNUC_UNUSED void *context, G_GNUC_UNUSED const Value *row, GError **error) {
    fail(error, ERROR_FAILED, "the target's table has rows of its own");
    return error_hint(error, "empty it, or `rowlift skip` to leave the table out of the task");
}

/* The copy starts by emptying its table, which here the user may have made. */
static bool check_empty(const Course *course, GError **error) {
    const Table *table = course->table->target;
    g_autoptr(GPtrArray) readers = course->target->functions->open_readers(
        course->target, &(ReadersRequest){MOMENT_EACH_READ, 1}, error);
    Reader *reader = readers ? readers->pdata[0] : NULL;
    g_autoptr(GPtrArray) chunks = reader ? reader->functions->split(reader, table, G_MAXINT32, error) : NULL;
    for (guint i = 0; chunks && i < chunks->len; i++)
        if (!reader->functions->read(reader, &(ReadRequest){table, chunks->pdata[i]}, refuse_row, NULL,
                                     &(int64_t){0}, error))
            return false;
    return chunks != NULL;
}

/* In the open transaction: leaves the rest of this change to the user. */
static bool pass_over(const Course *course, bool is_replaced, GError **error) {
    json_object_set_new(json_object_get(course->progress, "passed"), course->change, json_true());
    if (is_about(course, TOPIC_ALTER_TABLE) && course->step->stage == STAGE_REBUILD)
        return set_record(course, (TableRecord){TABLE_DOUBTFUL}, error);
    if (!is_about(course, TOPIC_CREATE_TABLE) || is_replaced)
        return true;
    g_ptr_array_add(course->session->record.left_out, g_strdup(course->subject));
    return task_record_store(course->target, &course->session->record, error) &&
           note_store(course->target, NOTE_OTHER, "a new table is left out", false, error);
}

static bool stop_here(const Course *course, guint place, bool is_held, GError **error) {
    const char *cause = attribute_get(course->step->attributes, "revision.cause");
    error_context(error, "%s %s%s%s%s, which on the target is `%s`", course->topic, course->subject,
                  cause ? " (" : "", cause ? cause : "", cause ? ")" : "", course->step->sql);
    /* Past a rename that failed, rows would go to whatever table has the new name. */
    bool may_skip = is_held || !is_about(course, TOPIC_RENAME_TABLE);
    g_autofree char *remedy = g_strdup(is_held ? "to follow it, say so under `changes` in the task file"
                                       : error_get_hint(*error) ? error_get_hint(*error)
                                                                : "remove the cause");
    error_hint(error, "%s, or run %s`rowlift replace SQL`; then run again to resume", remedy,
               may_skip ? "`rowlift skip` or " : "");
    g_autofree char *name = g_strdup_printf("%d %u", course->session->record.revisions, place);
    return verdict_await(course->target, name, may_skip, error);
}

static bool obey(const Course *course, guint place, const Verdict *verdict, bool is_held, GError **error) {
    Target *target = course->target;
    if (!target->functions->begin(target, error))
        return false;
    Step instead = {course->step->stage, course->step->table, STEP_REPLACEMENT, course->step->name,
                    verdict->sql};
    bool creates = is_about(course, TOPIC_CREATE_TABLE);
    /* In the midst of a rebuild, they say which table has the name. */
    if (!is_held && !creates && instead.stage == STAGE_REBUILD)
        instead.attributes = course->step->attributes;
    if (verdict->sql && !target->functions->run_step(target, &instead, error))
        return error_context(error, "the replacement");
    if (creates && verdict->sql &&
        !(target->functions->commit(target, true, error) && check_empty(course, error) &&
          target->functions->begin(target, error)))
        return false;
    log_info("%s %s was %s", course->topic, course->subject, verdict->sql ? "replaced" : "skipped");
    return ((!is_held && !creates) || pass_over(course, verdict->sql != NULL, error)) &&
           verdict_remove(target, error) && step_is_done(course, place, error);
}

/* Sets *has_run if a crash came between the step and its record. */
static bool weigh_evidence(const Course *course, guint place, bool *has_run, GError **error) {
    Target *target = course->target;
    if (!course->step->once || !target->functions->step_evidence)
        return true;
    g_autofree char *evidence = target->functions->step_evidence(target, course->step, error);
    if (!evidence)
        return false;
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, evidence, -1);
    const char *earlier = json_get_text(course->progress, "evidence");
    if (earlier) {
        *has_run = !g_str_equal(earlier, digest);
        return true;
    }
    json_object_set_new(course->progress, "next", json_integer(place));
    json_object_set_new(course->progress, "evidence", json_string(digest));
    return target->functions->begin(target, error) && store_progress(course, error);
}

static bool carry_out(const Course *course, guint place, GError **error) {
    Target *target = course->target;
    bool has_run = false;
    if (!weigh_evidence(course, place, &has_run, error) || !target->functions->begin(target, error))
        return false;
    /* A step of the plan may be left behind, as at the start. A change to a table must not fail in silence.
     */
    Step step = *course->step;
    step.optional &= step.stage != STAGE_ALTER;
    g_autoptr(GError) cause = NULL;
    if (has_run || step_run(target, &step, &cause))
        return step_is_done(course, place, error);
    bool rows_object = error_is(cause, ERROR_CLASH) || error_is(cause, ERROR_MISFIT);
    if (rows_object && step.stage == STAGE_ALTER) {
        log_info("%s is read again, since it can't be altered in place: %s", course->subject, cause->message);
        return set_record(course, (TableRecord){TABLE_COPYING, .whole = true, .aside = true}, error) &&
               step_is_done(course, place, error);
    }
    if (rows_object || error_is(cause, ERROR_FAILED)) {
        json_object_del(course->progress, "evidence");
        if (!store_progress(course, error))
            return false;
    }
    g_propagate_error(error, g_steal_pointer(&cause));
    return (rows_object || error_is(*error, ERROR_FAILED)) && stop_here(course, place, false, error);
}

static Policy policy_of(const Course *course) {
    const TaskRecord *record = &course->session->record;
    if (is_about(course, TOPIC_DROP_TABLE) &&
        g_ptr_array_find_with_equal_func(record->left_out, course->subject, g_str_equal, NULL))
        return POLICY_IGNORE;
    Topic topic = TOPIC_CREATE_TABLE;
    while (topic < TOPIC_OBJECT && !is_about(course, topic))
        topic++;
    Policy policy = policy_for(&record->policies, topic);
    bool is_unexplained = attribute_get(course->step->attributes, "revision.unexplained");
    return is_unexplained && !record->policies.chosen[topic] ? POLICY_STOP : policy;
}

static bool take_step(const Course *course, guint place, GError **error) {
    Target *target = course->target;
    Stage stage = course->step->stage;
    if (json_object_get(json_object_get(course->progress, "passed"), course->change) ||
        (stage != STAGE_REVISE && course->table && is_rebuilt(course) != (stage == STAGE_REBUILD)))
        return true;
    Policy policy = policy_of(course);
    if (policy == POLICY_IGNORE)
        return target->functions->begin(target, error) && pass_over(course, false, error) &&
               step_is_done(course, place, error);
    g_autofree char *name = g_strdup_printf("%d %u", course->session->record.revisions, place);
    g_auto(Verdict) verdict = {0};
    if (!verdict_load(target, name, &verdict, error))
        return false;
    if (verdict.is_given)
        return obey(course, place, &verdict, policy == POLICY_STOP, error);
    if (policy == POLICY_FOLLOW)
        return carry_out(course, place, error);
    fail(error, ERROR_FAILED, "%s",
         attribute_get(course->step->attributes, "revision.unexplained")
             ? "the source no longer has the table, and its log doesn't say why"
             : "the task file says to stop at it");
    return stop_here(course, place, true, error);
}

bool journal_run(Session *session, Journal *journal, GError **error) {
    json_auto_t *progress = NULL;
    if (!state_get_json(session->target, PROGRESS_KEY, &progress, error))
        return false;
    if (!progress)
        progress = json_pack("{s{}}", "passed");
    const GPtrArray *steps = journal->plan->steps;
    for (guint place = (guint)json_get_integer(progress, "next"); place < steps->len; place++) {
        const Step *step = steps->pdata[place];
        Course course = {session,
                         session->target,
                         journal,
                         progress,
                         step,
                         step->table < 0 ? NULL : journal->catalog->tables->pdata[step->table],
                         attribute_get(step->attributes, "revision.topic"),
                         attribute_get(step->attributes, "revision.subject")};
        g_autofree char *change = g_strconcat(course.topic, " ", course.subject, NULL);
        g_autofree char *valid = g_utf8_make_valid(change, -1);
        course.change = valid;
        if (!take_step(&course, place, error))
            return false;
    }
    return true;
}
