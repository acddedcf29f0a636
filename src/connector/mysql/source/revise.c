/* The server gives its catalog only as of now. So this takes a place in the log (the horizon), reads the
 * catalog, and skims the log for statements. Those before the horizon lead from the old catalog to the new.
 * One after it may or may not be in the new catalog, so the catalog is read again; if DDL keeps coming, the
 * tables that it names are left unsettled until the next revision. */
#include "connector/mysql/source/revise.h"

#include "connector/mysql/schema/schema.h"
#include "connector/mysql/source/log.h"
#include "connector/mysql/source/snapshot.h"
#include "connector/mysql/source/stream.h"
#include "connector/mysql/source/succession.h"

enum { MOST_ROUNDS = 8, ROUND_PAUSE_MS = 20 };

typedef struct {
    LogPoint point;
    MyDeed *deed;
} LateDeed;

typedef struct {
    MyConnection *connection;
    Revision *revision;
    MyPlace checkpoint;
    bool has_history;
    LogPoint old_horizon, horizon;
    MyWitness witness;
    Catalog *blank; /* The skim captures no table. */
    Stream *skim;
    MyTables *names;
    MyLineage *lineage;
    GPtrArray *late; /* LateDeed: from the horizon on */
} Reviser;

static void late_deed_free(LateDeed *late) {
    my_deed_free(late->deed);
    g_free(late);
}

static void reviser_clear(Reviser *reviser) {
    my_place_clear(&reviser->checkpoint);
    g_clear_pointer(&reviser->skim, stream_close);
    g_clear_pointer(&reviser->lineage, my_lineage_free);
    g_clear_pointer(&reviser->names, my_tables_free);
    catalog_free(reviser->blank);
    g_ptr_array_unref(reviser->late);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Reviser, reviser_clear)

static void witness_deed(void *context, LogPoint point, MyDeed *deed) {
    Reviser *reviser = context;
    if (point_reached(point, reviser->horizon)) {
        g_ptr_array_add(reviser->late, g_memdup2(&(LateDeed){point, deed}, sizeof(LateDeed)));
        return;
    }
    if (point_reached(point, reviser->old_horizon))
        my_lineage_apply(reviser->lineage, point, deed);
    my_deed_free(deed);
}

static bool start(Reviser *reviser, const char *checkpoint, GError **error) {
    const Catalog *before = reviser->revision->before;
    bool ignores_case;
    if (!my_place_parse(&reviser->checkpoint, checkpoint, error) ||
        !my_names_ignore_case(reviser->connection, &ignores_case, error))
        return false;
    reviser->has_history = my_horizon_load(before, &reviser->checkpoint, &reviser->old_horizon);
    reviser->horizon = my_later_point(reviser->checkpoint.point, reviser->old_horizon);
    reviser->blank->flavor = g_strdup(before->flavor);
    /* The judge learns from the objects which names can write to any table. */
    EACH (Object, object, before->objects)
        catalog_add_object(reviser->blank, object->kind, object->schema, object->name)->table =
            g_strdup(object->table);
    reviser->names = my_tables_new(reviser->blank, ignores_case);
    reviser->lineage = my_lineage_new(before, reviser->names);
    reviser->witness = (MyWitness){witness_deed, reviser};
    reviser->skim =
        my_skim_open(&reviser->connection->access, reviser->blank, checkpoint, &reviser->witness, error);
    return reviser->skim != NULL;
}

/* Where the server can't tell a visible place without locks, the end of the log has aged a while by then. */
static bool move_horizon(Reviser *reviser, GError **error) {
    g_auto(MyPlace) end = {0};
    g_auto(MyPlace) visible = {0};
    if (!my_log_end(reviser->connection, &end, error) ||
        !my_visible_place(reviser->connection, NULL, &visible, error))
        return false;
    reviser->horizon =
        my_later_point(reviser->horizon, point_reached(visible.point, end.point) ? end.point : visible.point);
    g_autoptr(GPtrArray) waiting = reviser->late;
    reviser->late = list_new(late_deed_free);
    g_ptr_array_set_free_func(waiting, g_free);
    EACH (LateDeed, late, waiting)
        witness_deed(reviser, late->point, late->deed);
    return true;
}

static bool read_catalog(Reviser *reviser, TableFilter filter, GError **error) {
    Revision *revision = reviser->revision;
    g_clear_pointer(&revision->after, catalog_free);
    g_auto(MyPlace) end = {0};
    return move_horizon(reviser, error) &&
           (revision->after = my_read_catalog(reviser->connection, filter, error)) &&
           my_log_end(reviser->connection, &end, error) && my_skim_to(reviser->skim, end.point, error);
}

static bool is_named(const Reviser *reviser, const Table *table, const char *schema, const char *name) {
    return schema && my_tables_same_name(reviser->names, table->schema, schema) &&
           (!name || my_tables_same_name(reviser->names, table->name, name));
}

static bool changes_form(const MyDeed *deed) {
    return deed->kind == DEED_CREATE || deed->kind == DEED_DROP || deed->kind == DEED_RENAME ||
           deed->kind == DEED_ALTER;
}

static bool is_unsettled(const Reviser *reviser, const Table *table) {
    EACH (LateDeed, late, reviser->late)
        if (changes_form(late->deed) &&
            (is_named(reviser, table, late->deed->schema, late->deed->name) ||
             is_named(reviser, table, late->deed->new_schema, late->deed->new_name)))
            return true;
    return false;
}

static bool all_settled(const Reviser *reviser) {
    EACH (LateDeed, late, reviser->late)
        if (changes_form(late->deed) && late->deed->name &&
            my_lineage_find(reviser->lineage, late->deed->schema, late->deed->name))
            return false;
    EACH (Table, table, reviser->revision->after->tables)
        if (is_unsettled(reviser, table))
            return false;
    return true;
}

static bool read_settled_catalog(Reviser *reviser, TableFilter filter, GError **error) {
    for (int round = 1; round < MOST_ROUNDS; round++) {
        g_autoptr(GError) problem = NULL;
        if (read_catalog(reviser, filter, &problem) && all_settled(reviser))
            return true;
        /* With no catalog, an object may just have been dropped while it was read. */
        if (problem && (reviser->revision->after || !error_is(problem, ERROR_TRANSIENT))) {
            g_propagate_error(error, g_steal_pointer(&problem));
            return false;
        }
        if (!cancel_sleep(reviser->connection->access.cancel, ROUND_PAUSE_MS * round, error))
            return false;
    }
    return read_catalog(reviser, filter, error);
}

static MyHistory *earlier_history(const Reviser *reviser, const Table *table) {
    return reviser->has_history ? my_history_load(table) : my_history_new();
}

/* Returns, for each table of the new catalog, its succession or NULL. */
static Succession **relate(Reviser *reviser) {
    Revision *revision = reviser->revision;
    Succession **successions = g_new0(Succession *, revision->after->tables->len + 1);
    EACH (Table, table, revision->after->tables) {
        const MyLine *line = my_lineage_find(reviser->lineage, table->schema, table->name);
        if (!line)
            continue;
        successions[table_at] = revision_relate(revision, line->table, table);
        g_autoptr(MyHistory) earlier = earlier_history(reviser, line->table);
        if (!revision->lost[line->table->id] && !earlier->unsettled && !is_unsettled(reviser, table))
            my_succession_judge(successions[table_at], line);
    }
    return successions;
}

static bool has_intact_parents(const Reviser *reviser, const Succession *child, Succession **successions) {
    const Revision *revision = reviser->revision;
    EACH (ForeignKey, key, child->after->foreign_keys) {
        if (!key->unlogged_actions)
            continue;
        const Table *table = catalog_find_table(revision->after, key->parent_schema, key->parent_table);
        const Succession *parent = table ? successions[table->id] : NULL;
        if (!parent || !parent->intact || !my_table_cascades_to(parent->before, child->before))
            return false;
    }
    return true;
}

/* The rows that are passed over may have cascaded to other tables. */
static void break_children(const Reviser *reviser, Succession **successions) {
    for (bool again = true; again;) {
        again = false;
        EACH (Table, table, reviser->revision->after->tables) {
            Succession *succession = successions[table->id];
            if (succession && succession->intact && !has_intact_parents(reviser, succession, successions)) {
                succession->intact = false;
                again = true;
            }
        }
    }
}

/* `check` refuses such a key at the start. One that comes later holds up the cutover. */
static void remark_unseen_cascades(Catalog *catalog) {
    EACH (Table, table, catalog->tables) {
        EACH (ForeignKey, key, table->foreign_keys) {
            if (!key->unlogged_actions || catalog_find_table(catalog, key->parent_schema, key->parent_table))
                continue;
            g_autofree char *label = table_label(table);
            g_autofree char *reason = g_strdup_printf("the log omits the rows that the foreign key %s "
                                                      "changes, and its parent %s.%s is not in the task",
                                                      key->name, key->parent_schema, key->parent_table);
            catalog_add_remark(catalog, REMARK_LEFT_BEHIND, "cascades to", label, reason, NULL);
        }
    }
}

static bool store_histories(Reviser *reviser, Succession **successions, GError **error) {
    Catalog *after = reviser->revision->after;
    g_autoptr(GPtrArray) copied = g_ptr_array_new();
    EACH (Table, table, after->tables) {
        const Succession *succession = successions[table_at];
        g_autoptr(MyHistory) history = NULL;
        if (succession && succession->intact) {
            g_autoptr(MyHistory) earlier = earlier_history(reviser, succession->before);
            history = my_succession_history(succession, my_lineage_line(reviser->lineage, succession->before),
                                            earlier, reviser->checkpoint.point);
        } else {
            history = my_history_new();
            history->copied_to = reviser->horizon;
            history->unsettled = is_unsettled(reviser, table);
            if (!history->unsettled)
                g_ptr_array_add(copied, table);
        }
        my_history_store(history, table);
    }
    my_horizon_store(after, &reviser->checkpoint, reviser->horizon);
    g_auto(MyPlace) visible = {0};
    return !copied->len || my_visible_place(reviser->connection, copied, &visible, error);
}

/* The server hides a table from a user who has lost the right to it. */
static void relate_vanished(Reviser *reviser) {
    Revision *revision = reviser->revision;
    g_autoptr(GHashTable) related = g_hash_table_new(NULL, NULL);
    EACH (Succession, succession, revision->successions)
        g_hash_table_add(related, (Table *)succession->before);
    EACH (Table, table, revision->before->tables) {
        const MyLine *line = my_lineage_find(reviser->lineage, table->schema, table->name);
        if (line && line->table == table && !g_hash_table_contains(related, table) &&
            !revision->lost[table->id] && !is_unsettled(reviser, table))
            revision_relate(revision, table, NULL)->has_vanished = true;
    }
}

bool my_revise(MyConnection *connection, TableFilter filter, const char *checkpoint, Revision *revision,
               GError **error) {
    g_auto(Reviser) reviser = {connection, revision, .blank = catalog_new(),
                               .late = list_new(late_deed_free)};
    if (!start(&reviser, checkpoint, error) || !read_settled_catalog(&reviser, filter, error))
        return false;
    g_autofree Succession **successions = relate(&reviser);
    break_children(&reviser, successions);
    remark_unseen_cascades(revision->after);
    if (!store_histories(&reviser, successions, error))
        return false;
    relate_vanished(&reviser);
    return true;
}
