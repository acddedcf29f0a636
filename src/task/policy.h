/* What a task does with each kind of change on its source. */
#pragma once

#include "base/error.h"

typedef enum { POLICY_DEFAULT, POLICY_FOLLOW, POLICY_IGNORE, POLICY_STOP } Policy;

/* The first four are in the order of ChangeKind. */
typedef enum {
    TOPIC_INSERT,
    TOPIC_UPDATE,
    TOPIC_DELETE,
    TOPIC_TRUNCATE,
    TOPIC_CREATE_TABLE,
    TOPIC_ALTER_TABLE,
    TOPIC_RENAME_TABLE,
    TOPIC_DROP_TABLE,
    TOPIC_INDEX,
    TOPIC_OBJECT,
    TOPIC_REREAD, /* A change that leaves no rows in the log, so that a table must be read again */
    TOPIC_COUNT,
} Topic;

typedef struct {
    Policy chosen[TOPIC_COUNT];
} Policies;

/* As the task file spells them */
const char *topic_name(Topic topic);
const char *policy_name(Policy policy);

/* Takes a line of the task file's `changes`. */
bool policies_choose(Policies *policies, const char *topic, const char *policy, GError **error);

/* Never POLICY_DEFAULT. */
Policy policy_for(const Policies *policies, Topic topic);

/* Whether the target's rows are meant to differ from the source's. */
bool policies_ignore_rows(const Policies *policies);
