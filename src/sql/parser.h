/* Reads expressions and queries as the catalogs of PostgreSQL, MySQL and MariaDB print them. */
#pragma once

#include "base/error.h"
#include "sql/lexer.h"
#include "sql/tree.h"

/* What nests deeper than this is refused. */
enum { SQL_MAX_NESTING = 200 };

/* The tree points into `sql`, and lives in the arena. */
const Node *parse_expression(Arena *arena, Syntax syntax, const char *sql, GError **error);
const Query *parse_query(Arena *arena, Syntax syntax, const char *sql, GError **error);

/* Reads as much of a column's type as is a name with numbers. */
TypeName parse_type_name(Arena *arena, Syntax syntax, const char *sql);
