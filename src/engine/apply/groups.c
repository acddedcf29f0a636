#include "engine/apply/groups.h"

static int find_leader(int *leaders, int id) {
    while (leaders[id] != id)
        id = leaders[id] = leaders[leaders[id]];
    return id;
}

int *groups_find_leaders(const Links *links) {
    int count = (int)links->table_count, *leaders = g_new0(int, count + 1);
    for (int id = 0; id < count; id++)
        leaders[id] = id;
    EACH (Link, link, links->all) {
        int parent = find_leader(leaders, link->parent->id), child = find_leader(leaders, link->child->id);
        leaders[MAX(parent, child)] = MIN(parent, child);
    }
    for (int id = 0; id < count; id++)
        leaders[id] = find_leader(leaders, id);
    return leaders;
}
