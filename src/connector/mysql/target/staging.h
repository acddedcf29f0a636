/* A temporary table of rows, with the types of the table that they are for, to join that table with. */
#pragma once

#include "connector/mysql/target/session.h"

/* Its column `n` is the row's place among those staged. */
#define MY_STAGING_TABLE MY_STATE_DATABASE ".staged"

/* The name of a field's column there. */
char *my_staged_name(const MyField *field);

/* Makes it and fills it. If the server won't make it, *staged is false, and rows have to go one by one. */
bool my_stage(MyTarget *target, const Table *table, GArray *fields, Rows rows, bool *staged, GError **error);

bool my_unstage(MyTarget *target, GError **error);
