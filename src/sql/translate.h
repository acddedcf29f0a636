/* Rewrites expressions and queries, as a server's catalog prints them, for another engine. What would not
 * keep its meaning is refused with ERROR_FAILED and the reason, never guessed.
 *
 * Tables must have their `target`, with its columns' final names and native types. */
#pragma once

#include "model/schema.h"
#include "sql/quote.h"

typedef struct {
    /* Its engine gives the dialect to read. It gains a STAGE_CREATE step for each collation that a result
     * uses. */
    Catalog *catalog;
    Dialect to;
    const char *flavor; /* The target's, as in Catalog */
    int version;
    const char *default_schema; /* Where the catalog's default schema lands */
} Translation;

/* A CHECK, or an index's predicate. */
char *translate_condition(const Translation *translation, const Table *table, const char *sql,
                          GError **error);

/* A default, a generated column or a partition's bound, as a value for that column of the table. With -1 for
 * `column`, an index's or a partition key's expression. A constant comes out as a plain literal, and sets
 * *is_literal if that isn't NULL. */
char *translate_value(const Translation *translation, const Table *table, int column, const char *sql,
                      bool *is_literal, GError **error);

/* A view's SELECT, without a list of column names. The views that it reads must have the attributes
 * "target_schema" and "target_name", as must their columns the latter; one without them is left behind. */
char *translate_query(const Translation *translation, const Object *view, GError **error);
