/* The names that are in use on a target, whoever made them. */
#pragma once

#include "connector/mysql/connection.h"

typedef struct Listing Listing;

typedef struct {
    const Listing *listing;
    char *space; /* "table", "function", "trigger", "foreign key", "check", "column", "index", ... */
    char *name;
    char *word;  /* What DROP calls it */
    char *table; /* That it belongs to, or NULL */
} Occupant;

/* A list of Occupant: what has a name in a database. */
GPtrArray *inventory_of_schema(MyConnection *connection, const char *schema, GError **error);

/* The same for what belongs to one table. It is empty if there is no such table. */
GPtrArray *inventory_of_table(MyConnection *connection, const char *schema, const char *table,
                              GError **error);

/* A query that gives a row for as long as it exists, and the statement that frees its name. Both are told
 * where it will be by then. */
char *occupant_query(const Occupant *occupant, const char *schema, const char *table);
char *occupant_removal(const Occupant *occupant, const char *schema, const char *table);

/* Equal for two names that can't both be in use. */
char *occupant_key(const char *space, const char *schema, const char *name, bool folds_table_names);
