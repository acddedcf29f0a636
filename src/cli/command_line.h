/* Turns the words after the verb into a task. No message quotes a word that could hold a password. */
#pragma once

#include "cli/verbs.h"

/* Flags win over the task file. What is neither goes in `arguments`. */
Task *command_line_read(const Verb *verb, char **words, GPtrArray *arguments, GError **error);
