/* The task's state. Each function does the job of its namesake in connector/target.h. */
#pragma once

#include "connector/mysql/target/session.h"

#define MY_STATE_TABLE MY_STATE_DATABASE ".state"

bool my_state_put(Target *target, const char *key, const void *value, size_t size, GError **error);
GPtrArray *my_state_list(Target *target, const char *first, const char *last, size_t max_bytes,
                         GError **error);
bool my_state_remove(Target *target, const char *first, const char *last, GError **error);

/* Whether the last statement failed because the state's tables don't exist. */
bool my_state_is_missing(const MyTarget *target);
