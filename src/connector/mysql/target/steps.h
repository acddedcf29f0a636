/* Statements that change the schema. Each function does the job of its namesake in connector/target.h. */
#pragma once

#include "connector/mysql/target/session.h"

bool my_run_step(Target *target, const Step *step, GError **error);
char *my_step_evidence(Target *target, const Step *step, GError **error);
bool my_swap_table(Target *target, const Table *table, GError **error);
bool my_empty_table(Target *target, const Table *table, GError **error);
bool my_has_table(Target *target, const Table *table, bool *exists, GError **error);
bool my_set_sequences(Target *target, const Catalog *catalog, const GPtrArray *next_values, GError **error);
