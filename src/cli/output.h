/* Results, on standard output. */
#pragma once

#include <glib.h>
#include <jansson.h>

/* A line. Names and values from a database can't steer the terminal. */
void print_line(const char *format, ...) G_GNUC_PRINTF(1, 2);

void print_json(const json_t *json);

/* The substitutions and the objects left behind, from a task's status. */
void print_exceptions(const json_t *status);
