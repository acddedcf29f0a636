#include "connector/postgres/source/identity.h"

#include "base/log.h"
#include "connector/postgres/source/guard.h"
#include "connector/postgres/source/locks.h"
#include "connector/postgres/source/publication.h"

#include <jansson.h>

static const char UNGUARDED[] = "capture.unguarded";

static bool can_be_key(const Table *table, const Index *index) {
    if (!(index->unique || index->primary) || index->deferrable || index->predicate ||
        index->method != INDEX_BTREE)
        return false;
    EACH (IndexPart, part, index->parts) {
        const Column *column = part->column < 0 ? NULL : table_column(table, (guint)part->column);
        if (!column || column->nullable || column->generated)
            return false;
    }
    return true;
}

static bool is_identity_of(const PgMember *member, const Table *table, const Index *index) {
    json_auto_t *names = json_loads(member->identity_columns ? member->identity_columns : "[]", 0, NULL);
    size_t matches = 0;
    EACH (IndexPart, part, index->parts)
        for (size_t i = 0; i < json_array_size(names); i++)
            matches += g_str_equal(json_string_value(json_array_get(names, i)),
                                   table_column(table, (guint)part->column)->name);
    return matches == index->parts->len && matches == json_array_size(names);
}

/* The index that most leaves log already, and of those the primary key. */
static const Index *choose_key(const Table *table, const GPtrArray *members) {
    const Index *best = NULL;
    int best_score = -1;
    EACH (Index, index, table->indexes) {
        if (!can_be_key(table, index))
            continue;
        int score = index->primary;
        EACH (PgMember, member, members)
            score += 2 * (pg_member_is_leaf(member) && is_identity_of(member, table, index));
        if (score > best_score) {
            best = index;
            best_score = score;
        }
    }
    return best;
}

static bool logs_key(const Table *table, const PgMember *member) {
    const Index *key = NULL;
    EACH (Index, index, table->indexes)
        if (!key && pg_index_is_key(table, index))
            key = index;
    return key && is_identity_of(member, table, key);
}

bool pg_index_is_key(const Table *table, const Index *index) {
    bool same = index->parts->len == table->key->len && can_be_key(table, index);
    EACH (IndexPart, part, index->parts)
        same = same && part->column == (int)table_key_column(table, part_at);
    return same;
}

static bool has_virtual_column(const Table *table) {
    EACH (Column, column, table->columns)
        if (column->generated == GENERATED_VIRTUAL)
            return true;
    return false;
}

/* Why a leaf can't be streamed, or NULL. */
static const char *find_obstacle(const PgConnection *connection, const Table *table, const PgMember *leaf) {
    bool given = pg_publication_given(connection);
    if (given && !*leaf->entry)
        return "the publication does not have all of its rows and columns";
    if (given && !leaf->is_full && !logs_key(table, leaf))
        return "its replica identity is neither its key nor FULL";
    if (has_virtual_column(table) && (leaf->is_full || !logs_key(table, leaf)))
        return "it has a virtual column and no key as its replica identity, so publishing it would make its "
               "UPDATEs fail";
    return NULL;
}

void pg_identity_decide(const PgConnection *connection, Catalog *catalog, Table *table,
                        const GPtrArray *members, bool logs_generated) {
    EACH (Column, column, table->columns)
        column->unlogged = column->generated == GENERATED_VIRTUAL || (column->generated && !logs_generated);
    const Index *key = choose_key(table, members);
    g_array_set_size(table->key, 0);
    if (key)
        EACH (IndexPart, part, key->parts)
            g_array_append_val(table->key, part->column);

    EACH (PgMember, member, members) {
        const char *obstacle = pg_member_is_leaf(member) ? find_obstacle(connection, table, member) : NULL;
        if (!obstacle || table->unlogged)
            continue;
        g_autofree char *label = table_label(table);
        g_autofree char *reason =
            g_strconcat("it is not streamed, but compared and corrected at cutover: ", obstacle, NULL);
        table->unlogged = true;
        catalog_add_remark(catalog, REMARK_CHANGED, "table", label, reason, NULL);
    }
}

void pg_identity_set_guarded(Catalog *catalog, bool guarded) {
    attribute_set(&catalog->attributes, UNGUARDED, guarded ? NULL : "true");
}

bool pg_identity_is_guarded(const Catalog *catalog) {
    return !attribute_get(catalog->attributes, UNGUARDED);
}

bool pg_identity_is_too_narrow(const Table *table, const PgMember *member, bool guarded) {
    return pg_member_is_leaf(member) && !table->unlogged && !member->is_full &&
           (!logs_key(table, member) || (!guarded && !has_virtual_column(table)));
}

bool pg_identity_widen(PgConnection *connection, const char *capture, const PgMember *leaf, GError **error) {
    g_autofree char *note = pg_note_widening_sql(capture, leaf->oid, leaf->own_identity);
    g_autofree char *sql = g_strdup_printf("%s; ALTER TABLE ONLY %s REPLICA IDENTITY FULL", note, leaf->name);
    return pg_alter_patiently(connection, leaf->oid, leaf->name, sql, NO_DEADLINE, error);
}

/* An identity whose index has been dropped is as good as none. */
static char *restoring_clause(const char *identity, bool has_index) {
    if (has_index)
        return sql_format(DIALECT_POSTGRES, "USING INDEX %I", identity + 1);
    return g_strdup(*identity == 'd' ? "DEFAULT" : "NOTHING");
}

bool pg_identity_restore(PgConnection *connection, const char *capture, GError **error) {
    g_autoptr(PGresult) leaves = pg_note_widenings(connection, capture, error);
    for (int row = 0; row < PQntuples(leaves); row++) {
        const char *name = pg_text(leaves, row, 1), *identity = PQgetvalue(leaves, row, 2);
        const char *other = pg_text(leaves, row, 3);
        Oid oid = (Oid)pg_integer(leaves, row, 0);
        bool has_index = pg_boolean(leaves, row, 4);
        if (other && g_str_has_prefix(other, "rowlift_")) {
            /* That task restores it in the end, if this user may leave it the note. */
            g_autofree char *note = pg_note_widening_sql(other, oid, identity);
            pg_run(connection, NULL, "%s", note);
        }
        if (other || (strlen(identity) > 1 && !has_index)) {
            log_info("%s keeps REPLICA IDENTITY FULL, since %s", name,
                     other ? "another publication has it" : "the index that it had instead is gone");
            continue;
        }
        g_autofree char *clause = restoring_clause(identity, has_index);
        g_autofree char *sql = g_strdup_printf("ALTER TABLE ONLY %s REPLICA IDENTITY %s", name, clause);
        if (!pg_alter_patiently(connection, oid, name, sql, NO_DEADLINE, error))
            return false;
    }
    return leaves != NULL;
}
