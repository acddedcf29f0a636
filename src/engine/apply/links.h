/* The foreign keys whose actions the source carries out without logging the rows that they change. */
#pragma once

#include "model/change.h"

typedef struct {
    const Table *parent, *child;
    GArray *parent_columns, *child_columns; /* int */
    Action on_delete, on_update;            /* ACTION_NONE, ACTION_CASCADE or ACTION_SET_NULL */
} Link;

typedef struct {
    GPtrArray *all;        /* Link */
    GPtrArray **by_parent; /* By table id: a list of Link, or NULL */
    bool *is_child;
    guint table_count;
} Links;

Links *links_new(const Catalog *catalog);
void links_free(Links *links);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Links, links_free)

/* What the change to the link's parent does to the rows that refer to it. If the old row lacks a value that
 * the new one has, that counts as changed. */
Action link_action(const Link *link, const Change *change);
