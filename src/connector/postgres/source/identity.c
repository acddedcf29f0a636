#include "connector/postgres/source/identity.h"

#include "base/log.h"
#include "connector/postgres/source/locks.h"

#include <jansson.h>

/* A JSON object: for the OID of each widened leaf, the clause that gives it back its identity */
static const char WIDENED[] = "capture.widened";
/* A line for each leaf, on its identity while the task lasts */
static const char IDENTITIES[] = "capture.identities";

enum { FIRST_VERSION_THAT_LOGS_GENERATED = 180000 };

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

static void describe_identity(GString *lines, const PgMember *member, bool full) {
    if (full || member->identity == 'f')
        g_string_append(lines, "f\n");
    else
        g_string_append_printf(lines, "%c%s\n", member->identity,
                               member->identity_index ? member->identity_index : "");
}

static char *restoring_clause(const PgMember *member) {
    if (member->identity == 'i' && member->identity_index)
        return sql_format(DIALECT_POSTGRES, "USING INDEX %I", member->identity_index);
    return g_strdup(member->identity == 'd' ? "DEFAULT" : "NOTHING");
}

void pg_identity_decide(Catalog *catalog, Table *table, const GPtrArray *members) {
    bool has_virtual = false, has_full = false;
    EACH (Column, column, table->columns) {
        has_virtual |= column->generated == GENERATED_VIRTUAL;
        column->unlogged = column->generated == GENERATED_VIRTUAL ||
                           (column->generated && catalog->version < FIRST_VERSION_THAT_LOGS_GENERATED);
    }
    const Index *key = choose_key(table, members);
    g_array_set_size(table->key, 0);
    if (key)
        EACH (IndexPart, part, key->parts)
            g_array_append_val(table->key, part->column);

    json_auto_t *widened = json_object();
    g_autoptr(GString) identities = g_string_new(NULL);
    EACH (PgMember, member, members) {
        if (!pg_member_is_leaf(member))
            continue;
        bool full = !key || !is_identity_of(member, table, key);
        has_full |= full;
        describe_identity(identities, member, full);
        g_autofree char *oid = g_strdup_printf("%u", member->oid);
        g_autofree char *clause = restoring_clause(member);
        if (full && member->identity != 'f')
            json_object_set_new(widened, oid, json_string(clause));
    }
    attribute_set(&table->attributes, IDENTITIES, identities->str);
    if (has_full && has_virtual && !table->unlogged) {
        g_autofree char *label = table_label(table);
        table->unlogged = true;
        catalog_add_remark(
            catalog, REMARK_CHANGED, "table", label,
            "it is not streamed, but compared and corrected at cutover: it has a virtual column and "
            "no key as its replica identity, so publishing it would make its UPDATEs fail",
            NULL);
    }
    g_autofree char *text = json_dumps(widened, JSON_COMPACT);
    if (json_object_size(widened))
        attribute_set(&table->attributes, WIDENED, text);
}

static json_t *widened_leaves(const Table *table) {
    const char *text = attribute_get(table->attributes, WIDENED);
    return text && !table->unlogged ? json_loads(text, 0, NULL) : NULL;
}

bool pg_identity_is_widened(const Table *table, const PgMember *member) {
    const char *text = attribute_get(table->attributes, WIDENED);
    g_autofree char *entry = g_strdup_printf("\"%u\":", member->oid);
    return text && !table->unlogged && strstr(text, entry);
}

bool pg_identity_is_intact(const Table *table, const GPtrArray *members) {
    g_autoptr(GString) identities = g_string_new(NULL);
    EACH (PgMember, member, members)
        if (pg_member_is_leaf(member))
            describe_identity(identities, member, false);
    const char *expected = attribute_get(table->attributes, IDENTITIES);
    return table->unlogged || g_str_equal(identities->str, expected ? expected : "");
}

static bool set_identity(PgConnection *connection, Oid oid, const char *name, const char *clause,
                         GError **error) {
    g_autofree char *sql = g_strdup_printf("ALTER TABLE ONLY %s REPLICA IDENTITY %s", name, clause);
    return pg_alter_patiently(connection, oid, name, sql, NO_DEADLINE, error);
}

bool pg_identity_widen(PgConnection *connection, const Table *table, const GPtrArray *members,
                       GError **error) {
    EACH (PgMember, member, members)
        if (member->identity != 'f' && pg_identity_is_widened(table, member) &&
            !set_identity(connection, member->oid, member->name, "FULL", error))
            return false;
    return true;
}

static bool restore_leaf(PgConnection *connection, const char *oid, const char *clause, GError **error) {
    g_autoptr(PGresult) leaf = pg_query(
        connection, error,
        "SELECT c.oid, c.oid::regclass, EXISTS (SELECT FROM pg_publication_rel JOIN pg_publication p ON "
        "p.oid = prpubid "
        "WHERE prrelid = c.oid AND pubupdate), ARRAY['DEFAULT', 'NOTHING'] || ARRAY(SELECT 'USING INDEX \"' "
        "|| "
        "replace(x.relname, '\"', '\"\"') || '\"' FROM pg_index JOIN pg_class x ON x.oid = indexrelid "
        "WHERE indrelid = c.oid) @> ARRAY[%L] FROM pg_class c WHERE c.oid = %L AND relreplident = 'f'",
        clause, oid);
    if (!leaf || PQntuples(leaf) == 0)
        return leaf != NULL;
    const char *name = pg_text(leaf, 0, 1);
    /* The clause was stored on the target, so only one that the source itself offers is run. */
    if (pg_boolean(leaf, 0, 3) && !pg_boolean(leaf, 0, 2))
        return set_identity(connection, (Oid)pg_integer(leaf, 0, 0), name, clause, error);
    log_info("%s keeps REPLICA IDENTITY FULL, since %s", name,
             pg_boolean(leaf, 0, 2) ? "another publication has it" : "the index that it had instead is gone");
    return true;
}

bool pg_identity_restore(PgConnection *connection, const Table *table, GError **error) {
    json_auto_t *widened = widened_leaves(table);
    for (void *each = json_object_iter(widened); each; each = json_object_iter_next(widened, each))
        if (!restore_leaf(connection, json_object_iter_key(each),
                          json_string_value(json_object_iter_value(each)), error))
            return false;
    return true;
}
