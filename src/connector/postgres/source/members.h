/* The relations that make up each of a catalog's tables, as the source has them now: the table itself, and
 * its partitions at every level. Those that store rows are its leaves. */
#pragma once

#include "connector/postgres/connection.h"
#include "model/schema.h"

typedef struct {
    Oid oid;
    const char *name; /* As SQL */
    char kind;        /* pg_class.relkind */
    char identity;    /* pg_class.relreplident */
    const char *identity_index;
    const char *identity_columns; /* A JSON list of the names in the index that serves as identity, if any */
    bool owned;
    const char *digest;
} PgMember;

static inline bool pg_member_is_leaf(const PgMember *member) {
    return member->kind == 'r';
}

typedef struct PgMembers PgMembers;

/* For a list of Table, or if that is NULL for every table of the database. */
PgMembers *pg_members_read(PgConnection *connection, const GPtrArray *tables, GError **error);
void pg_members_free(PgMembers *members);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PgMembers, pg_members_free)

/* A list of PgMember, which is empty if the table is gone. */
const GPtrArray *pg_members_of(const PgMembers *members, const Table *table);

/* Keeps the table's present definition in its attributes. */
void pg_members_record(const PgMembers *members, Table *table);

/* What has become of the table since that was recorded, in words. NULL if nothing has. */
const char *pg_members_change(const PgMembers *members, const Table *table);
