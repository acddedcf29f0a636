/* Expressions and queries, as the parser leaves them. All of it lives in one arena. Lists are linked by
 * `next`.
 *
 * Operators and the standard's special forms are calls, so that one table of rules covers them all:
 * `a NOT LIKE b` is not(like(a, b)), and `EXTRACT(year FROM d)` is extract('year', d). */
#pragma once

#include "model/value.h"

typedef struct Node Node;
typedef struct Query Query;

typedef struct {
    const char *schema;
    const char *name; /* In lower case, without its numbers: "timestamp with time zone" */
    int size, scale;  /* The numbers in parentheses, or -1 */
    const char *charset;
    bool is_array;
} TypeName;

typedef struct Ordering Ordering;
struct Ordering {
    Node *value;
    bool descending;
    bool nulls_first; /* Also where the dialect only implies it */
    Ordering *next;
};

typedef struct Window Window;
struct Window {
    const char *name; /* In a WINDOW clause */
    const char *base; /* The named window that it extends */
    Node *partition;
    Ordering *order;
    const char *frame; /* Keywords and whole numbers, which every dialect writes alike */
    bool by_distance;  /* The frame is a RANGE with an offset. */
    Window *next;
};

typedef enum {
    NODE_NULL,
    NODE_BOOLEAN, /* `text` is 0 or 1. */
    NODE_NUMBER,  /* `text` */
    NODE_STRING,  /* `text` and `size` */
    NODE_HEX,     /* `text` has the digits. */
    NODE_BITS,    /* `text` has the digits. */
    NODE_COLUMN,  /* `schema`.`table`.`text` */
    NODE_CALL,    /* `schema`.`text`(`arguments`), with the name in lower case */
    NODE_CAST,    /* Its argument as `type` */
    NODE_CASE,    /* `subject` if it has one; the arguments are WHEN, THEN, WHEN, THEN, ... and any ELSE. */
    NODE_ARRAY,   /* `arguments` */
    NODE_ROW,     /* `arguments` */
    NODE_QUERY,   /* The one value that `query` gives */
    NODE_EXISTS,  /* `query` */
    NODE_QUANTIFIED, /* `subject` `text` ANY or ALL of `query`, or of the array that is its argument. Also IN.
                      */
} NodeKind;

struct Node {
    NodeKind kind;
    Value source; /* Its own text, without parentheses around it */
    const char *text;
    size_t size;
    const char *schema, *table;
    const char *charset; /* A literal's introducer */
    Node *subject;
    Node *arguments;
    TypeName type;
    Query *query;
    bool all;

    /* Of an aggregate or a window function */
    bool distinct;
    Ordering *order;
    Node *filter;
    Window *window;

    const char *alias; /* In a select list */
    Node *next;
};

typedef enum { JOIN_INNER, JOIN_LEFT, JOIN_RIGHT, JOIN_FULL } JoinKind;

/* What FROM or WITH lists: a table, a query, or else a join. */
typedef struct From From;
struct From {
    const char *schema, *table;
    bool only;
    Query *query;
    bool lateral;
    const char *alias;
    Node *column_aliases;

    JoinKind join;
    From *left, *right;
    Node *on;
    Node *using;
    From *next;
};

/* A SELECT, or else a set operation over `arms`. VALUES is a union. */
struct Query {
    From *with;
    bool recursive;

    const char *operation; /* UNION, INTERSECT or EXCEPT */
    bool all;
    Query *arms;

    bool distinct;
    Node *distinct_on;
    Node *items;
    From *from;
    Node *where;
    Node *groups;
    bool rollup;
    Node *having;
    Window *windows;

    Ordering *order;
    const char *limit, *offset; /* Digits */
    Query *next;
};

static inline int node_count(const Node *first) {
    int count = 0;
    for (; first; first = first->next)
        count++;
    return count;
}
