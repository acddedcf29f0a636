/* What a catalog keeps of how each table is stored, and what that tells about the DDL since.
 *
 * A table is known by its OID and a column by its number, so renames are plain to see. Values change without
 * a trace in the log only when a table's file is rewritten, or when a type prints them in another way. */
#pragma once

#include "connector/postgres/source/members.h"
#include "model/revision.h"

#include <jansson.h>

/* `members` are the table's, in detail, from the snapshot that the catalog was read in. */
void pg_form_record(Table *table, const GPtrArray *members);

/* A JSON list, with an object for each of the table's columns: see members.sql. */
json_t *pg_form_columns(const Table *table);

/* Makes readers confirm the table's columns. It is for a task that follows DDL. */
void pg_form_pin(Table *table);

static inline int64_t pg_form_number(const json_t *object, const char *name) {
    return json_integer_value(json_object_get(object, name));
}

/* The type that stores a column, beneath any domain. */
Oid pg_form_base_type(const json_t *column);

/* Whether values that the catalog's type has no room for can come with no new description of the table. */
bool pg_form_has_loose_type(const json_t *column);

/* Sets the succession's origins, and says whether the DDL has left the table's rows as they were. If so, it
 * sets the fills too, as the server's text. `members` are those that `after` was recorded from. */
bool pg_form_compare(Succession *succession, const GPtrArray *members, int version);
