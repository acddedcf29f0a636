/* The help and the reference page, from the tables of verbs and options. */
#pragma once

#include "cli/verbs.h"

/* For one verb, or with NULL for all. */
void print_help(const Verb *verb);

/* docs/reference.md */
void print_reference(void);
