#include "engine/client/readiness.h"

#include "base/log.h"
#include "base/monitor.h"

typedef struct {
    GHashTable *definitions; /* By kind and name, from the stored catalog */
    json_t *found;           /* NULL while the stored catalog is being listed */
} Inventory;

static void take_stock(Inventory *inventory, const char *kind, const char *schema, const char *name,
                       const char *owner, const char *definition) {
    g_autofree char *label = g_strdup_printf("%s%s%s%s%s", schema ? schema : "", schema ? "." : "", name,
                                             owner ? " on " : "", owner ? owner : "");
    g_autofree char *key = g_strconcat(kind, " ", label, NULL);
    g_autofree char *exact = g_strconcat(key, "\n", definition, NULL);
    if (!inventory->found) {
        g_hash_table_add(inventory->definitions, g_steal_pointer(&key));
        g_hash_table_add(inventory->definitions, g_steal_pointer(&exact));
    } else if (!g_hash_table_contains(inventory->definitions, exact)) {
        Remark remark = {REMARK_LEFT_BEHIND, (char *)kind, label,
                         g_hash_table_contains(inventory->definitions, key)
                             ? "it was changed on the source after the task began"
                             : "it was created on the source after the task began",
                         (char *)definition};
        json_array_append_new(inventory->found, remark_to_json(&remark));
    }
}

static void take_inventory(Inventory *inventory, const Catalog *catalog, bool with_grants) {
    EACH (Table, table, catalog->tables)
        take_stock(inventory, "table", table->schema, table->name, NULL, NULL);
    EACH (Sequence, sequence, catalog->sequences)
        take_stock(inventory, "sequence", sequence->schema, sequence->name, NULL, NULL);
    EACH (Object, object, catalog->objects)
        take_stock(inventory, object->kind, object->schema, object->name, object->table,
                   object->definition ? object->definition : object->query);
    EACH (Remark, remark, catalog->remarks)
        if (remark->level == REMARK_LEFT_BEHIND)
            take_stock(inventory, remark->kind, NULL, remark->name, NULL, NULL);
    for (guint i = 0; with_grants && i < catalog->grants->len; i++) {
        const Grant *grant = catalog->grants->pdata[i];
        g_autofree char *name =
            g_strconcat(grant->privilege, " for ", grant->role ? grant->role : "everyone", NULL);
        take_stock(inventory, "grant", NULL, name, grant->object ? grant->object : grant->schema,
                   grant->column);
    }
}

json_t *readiness_left_behind(const Session *session, GError **error) {
    g_autoptr(Catalog) now = session_read_catalog(session, session->record.rules, error);
    json_t *left_behind = now ? state_load_left_behind(session->target, session->catalog, error) : NULL;
    if (!left_behind)
        return NULL;
    bool with_grants = g_str_equal(session->source->engine, session->target->engine);
    g_autoptr(GHashTable) definitions = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    take_inventory(&(Inventory){definitions}, session->catalog, with_grants);
    take_inventory(&(Inventory){definitions, left_behind}, now, with_grants);
    return left_behind;
}

static bool check_left_behind(const Session *session, GError **error) {
    json_auto_t *left_behind = readiness_left_behind(session, error);
    if (!left_behind)
        return false;
    size_t at;
    json_t *remark;
    json_array_foreach (left_behind, at, remark)
        log_warning("left behind: %s %s: %s", json_get_text(remark, "kind"), json_get_text(remark, "name"),
                    json_get_text(remark, "reason"));
    if (!json_array_size(left_behind) || session->task->force || session->task->allow_left_behind)
        return true;
    fail(error, ERROR_REFUSED, "the target lacks the objects above, which are left behind");
    return error_hint(error, "`rowlift status --json` has their text; cut over with --allow-left-behind, and "
                             "create on the target those that you need");
}

static bool check_differences(const Session *session, GError **error) {
    json_auto_t *differing = state_get_all(session->target, "differs/", error);
    if (!differing || !json_object_size(differing) || session->task->force ||
        session->task->allow_differences)
        return differing != NULL;
    fail(error, ERROR_REFUSED, "verify found a difference in %s%s",
         json_string_value(json_object_iter_value(json_object_iter(differing))),
         json_object_size(differing) > 1 ? " and in other tables" : "");
    return error_hint(error, "run `rowlift verify --repair`, or cut over with --allow-differences");
}

static bool check_lag(const Session *session, Client *client, GError **error) {
    const Task *task = session->task;
    bool timed_out = false;
    if (client_catch_up(client, ABSENT_RUN, deadline_after(task->max_lag), &timed_out, error) || !timed_out)
        return !*error;
    g_clear_error(error);
    if (task->force || task->allow_lag)
        return true;
    fail(error, ERROR_REFUSED, "the lag is high: the target did not catch up within %g s", task->max_lag);
    return error_hint(error, "run `rowlift wait` first, raise --max-lag, or cut over with --allow-lag");
}

static double estimate_work(const Catalog *catalog) {
    static const double STATEMENT_SECONDS = 0.01, COMPARED_BYTES_PER_SECOND = 50e6;
    double seconds = STATEMENT_SECONDS * (catalog->tables->len + catalog->sequences->len);
    EACH (Step, step, catalog->steps)
        seconds += step->stage == STAGE_FINISH ? STATEMENT_SECONDS : 0;
    EACH (Table, table, catalog->tables)
        seconds += table->unlogged ? (double)table->estimated_bytes / COMPARED_BYTES_PER_SECOND : 0;
    return seconds;
}

bool readiness_check(Session *session, Client *client, double *stop_seconds, GError **error) {
    if (!session_load_catalog(session, error) || !check_differences(session, error) ||
        !check_left_behind(session, error))
        return false;
    gint64 start = g_get_monotonic_time();
    if (!check_lag(session, client, error))
        return false;
    *stop_seconds = seconds_since(start) + estimate_work(session->catalog);
    return true;
}
