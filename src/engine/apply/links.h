/* The foreign keys whose actions the source carries out without logging the rows that they change. */
#pragma once

#include "model/change.h"
#include "model/normal.h"

#include <stdatomic.h>

typedef struct {
    const Table *parent, *child;
    GArray *parent_columns, *child_columns; /* int */
    Action on_delete, on_update;            /* ACTION_NONE, ACTION_CASCADE or ACTION_SET_NULL */
    /* One for each column, if the source takes text as equal that the target does not. Otherwise NULL. */
    TextRules *rules;
    bool parent_is_unique;
    const Column
        *derived; /* A child's column that the source computes from the link's, and the target doesn't */
} Link;

typedef struct {
    GPtrArray *all;        /* Link */
    GPtrArray **by_parent; /* By table id: a list of Link, or NULL */
    bool *is_child;
    guint table_count;
    atomic_uint *writers_ended; /* Tells a writer that another may have changed its tables. */
} Links;

Links *links_new(const Catalog *catalog);
void links_free(Links *links);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Links, links_free)

/* What the change to the link's parent does to the rows that refer to it. If the old row lacks a value that
 * the new one has, that counts as changed. */
Action link_action(const Link *link, const Change *change);

/* What a child holds in the link's column number `part` to refer to the parent's value. */
Value link_reference(const Link *link, guint part, Value value);

/* For a link with `rules`: whether the source takes two rows of the parent as equal in the link's columns. */
Likeness link_likeness(const Link *link, const Value *a, const Value *b);
