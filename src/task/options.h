/* Each option is declared once. The task file, the flags, the help and the reference page come from that. */
#pragma once

#include "task/task.h"

typedef enum { OPTION_TEXT, OPTION_FLAG, OPTION_COUNT, OPTION_SECONDS } OptionKind;

typedef struct {
    const char *name; /* As a flag. In the task file, '-' is '_'. */
    OptionKind kind;
    size_t offset;
    const char *placeholder;
    const char *verbs; /* Those that take it, with spaces between. NULL for all, and for the task file. */
    const char *help;
    const char *initial;
    int minimum, maximum;
} Option;

/* Ends with a NULL name. */
extern const Option options[];

/* By its flag's name or its key in the task file, or NULL. */
const Option *option_find(const char *name);

bool option_applies(const Option *option, const char *verb);

/* The text is never quoted in the error, as it may be a misplaced secret. */
bool option_set(const Option *option, Task *task, const char *text, GError **error);
