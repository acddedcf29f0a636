/* A change that stopped the task, and what the user then said about it. */
#pragma once

#include "engine/state.h"

/* Stops the task at a change, which *error describes. The case tells that change from any other. */
bool verdict_await(Target *target, const char *case_name, bool may_skip, GError **error);

typedef struct {
    bool is_given;
    char *sql; /* To run instead; NULL to skip */
} Verdict;

void verdict_clear(Verdict *verdict);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Verdict, verdict_clear)

bool verdict_load(Target *target, const char *case_name, Verdict *verdict, GError **error);

/* Ends the case, in the open transaction. */
bool verdict_remove(Target *target, GError **error);

/* For `skip` (NULL) and `replace`. Returns what the task had stopped at. */
char *verdict_give(Target *target, const char *sql, GError **error);
