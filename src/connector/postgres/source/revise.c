#include "connector/postgres/source/revise.h"

#include "connector/postgres/schema/common.h"
#include "connector/postgres/source/capture.h"
#include "connector/postgres/source/form.h"
#include "connector/postgres/source/history.h"
#include "connector/postgres/source/publication.h"
#include "connector/postgres/source/survey.h"
#include "connector/postgres/source/timeline.h"
#include "connector/postgres/values.h"

/* The engine has yet to say so of the new columns. */
static bool values_are_native(const Catalog *catalog) {
    EACH (Table, table, catalog->tables)
        EACH (Column, column, table->columns)
            if (column->native)
                return true;
    return false;
}

/* Fills are strings, so one that is not text in the model's form means that the table is read again. */
static bool convert_fills(Succession *succession, int money_scale) {
    g_autoptr(Arena) arena = arena_new();
    json_auto_t *forms = NULL;
    EACH (Column, column, succession->after->columns) {
        char **fill = &succession->fills[column_at];
        if (!*fill)
            continue;
        forms = forms ? forms : pg_form_columns(succession->after);
        Value value = value_of(*fill);
        PgForm form = pg_form_of(column, pg_form_base_type(json_array_get(forms, column_at)), money_scale);
        if (!pg_value_decode(form, &value, arena) ||
            !g_utf8_validate_len(value.data, (gsize)value.size, NULL))
            return false;
        char *converted = g_strndup(value.data, (gsize)value.size);
        g_free(*fill);
        *fill = converted;
    }
    return true;
}

bool pg_revise(PgConnection *connection, const char *capture, TableFilter filter, const char *checkpoint,
               Revision *revision, GError **error) {
    g_autoptr(PgMembers) members = NULL;
    uint64_t end;
    PgCheckpoint position = pg_checkpoint_parse(checkpoint);
    if (!pg_timeline_follow(connection, &position, error))
        return false;
    revision->after = pg_survey(connection, filter, capture, &members, error);
    if (!revision->after || !pg_log_end(connection, &end, error))
        return false;
    pg_capture_carry(revision->before, revision->after);

    bool native = values_are_native(revision->before);
    g_autoptr(GHashTable) by_oid = g_hash_table_new(g_str_hash, g_str_equal);
    EACH (Table, table, revision->before->tables)
        g_hash_table_insert(by_oid, (char *)NOTE(table, "oid"), table);
    EACH (Table, after, revision->after->tables) {
        const Table *before = g_hash_table_lookup(by_oid, NOTE(after, "oid"));
        if (!before)
            continue;
        const GPtrArray *parts = pg_members_of(members, after);
        Succession *succession = revision_relate(revision, before, after);
        if (!pg_form_compare(succession, parts, connection->version) || revision->lost[before->id] ||
            before->unlogged != after->unlogged || !pg_entries_are_kept(before, parts))
            continue;
        pg_history_record(succession, position.lsn, end);
        succession->intact = native || convert_fills(succession, connection->money_scale);
        if (succession->intact)
            pg_capture_carry_table(before, after, parts);
    }
    return true;
}
