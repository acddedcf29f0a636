#include "task/policy.h"

static const char *const topics[] = {"insert",       "update",      "delete",       "truncate",
                                     "create_table", "alter_table", "rename_table", "drop_table",
                                     "index",        "object",      "reread",       NULL};
static const char *const policies_named[] = {"", "follow", "ignore", "stop", NULL};

const char *topic_name(Topic topic) {
    return topics[topic];
}

const char *policy_name(Policy policy) {
    return policies_named[policy];
}

static int find(const char *const *names, const char *name) {
    for (int at = 0; names[at]; at++)
        if (g_ascii_strcasecmp(names[at], name) == 0)
            return at;
    return -1;
}

bool policies_choose(Policies *policies, const char *topic, const char *policy, GError **error) {
    int which = find(topics, topic), choice = find(policies_named, policy);
    if (which < 0) {
        g_autofree char *known = g_strjoinv(", ", (char **)topics);
        fail(error, ERROR_USAGE, "unknown key \"%s\"", topic);
        return error_hint(error, "the keys here are %s", known);
    }
    if (which == TOPIC_REREAD && choice != POLICY_FOLLOW && choice != POLICY_STOP)
        return fail(error, ERROR_USAGE, "reread takes follow or stop");
    if (choice <= 0)
        return fail(error, ERROR_USAGE, "%s takes follow, ignore or stop", topic);
    policies->chosen[which] = choice;
    return true;
}

bool policies_ignore_rows(const Policies *policies) {
    for (Topic topic = TOPIC_INSERT; topic <= TOPIC_TRUNCATE; topic++)
        if (policies->chosen[topic] == POLICY_IGNORE)
            return true;
    return false;
}

/* Reading a table again would remove the very rows that ignoring deletes has kept. */
Policy policy_for(const Policies *policies, Topic topic) {
    if (policies->chosen[topic])
        return policies->chosen[topic];
    return topic == TOPIC_REREAD && policies_ignore_rows(policies) ? POLICY_STOP : POLICY_FOLLOW;
}
