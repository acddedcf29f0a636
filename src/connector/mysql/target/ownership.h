/* Who may write for a task. Each function does the job of its namesake in connector/target.h. */
#pragma once

#include "connector/mysql/target/session.h"

bool my_claim(Target *target, bool force, int64_t *epoch, GError **error);
bool my_is_claimed(Target *target, bool *claimed, GError **error);
bool my_join(Target *target, int64_t epoch, GError **error);
bool my_forget(Target *target, GError **error);
bool my_commit(Target *target, bool durable, GError **error);
