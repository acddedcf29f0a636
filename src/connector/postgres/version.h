/* SQL that differs between servers. */
#pragma once

#include "connector/postgres/connection.h"

/* In the text, {{12: a | b}} stands for `a` on servers from 12 on, and for `b` before. */
char *pg_sql_for_version(const PgConnection *connection, const char *sql);
