/* What an ALTER TABLE does, as far as following the table's rows needs it. Types are never understood here:
 * they come from the catalog. */
#pragma once

#include "connector/mysql/source/statement.h"

typedef enum { EDIT_ADD, EDIT_DROP, EDIT_REDEFINE, EDIT_RENAME, EDIT_DEFAULT } MyEditKind;

/* A clause about one column. */
typedef struct {
    MyEditKind kind;
    bool conditional; /* IF EXISTS, or IF NOT EXISTS */
    char *name;
    char *new_name; /* The same as `name`, unless it is renamed */
    bool first;
    char *after;
    char *definition; /* Equal texts make equal columns. */
    bool has_default; /* Other than NULL */
    char *literal;    /* That default, if it is a whole number or a string of plain ASCII */
} MyEdit;

struct MyAlteration {
    GPtrArray *edits;           /* MyEdit */
    GPtrArray *dropped_indexes; /* char: also those that are renamed */
    char *conversion;           /* The text of CONVERT TO, which redefines every column */
    bool sets_charset;          /* From here on, the same definition may make another column. */
    bool strict;                /* It would have failed rather than replace a NULL. */
    bool moves_rows;            /* Rows come or go. */
    bool opaque;                /* It does something else too, so the table's rows can't be followed. */
};

MyAlteration *my_alteration_new(void);
void my_alteration_free(MyAlteration *alteration);

/* Reads the clauses that follow the table's name. */
void my_alteration_read(MyAlteration *alteration, const MyStatement *statement, Lexer lexer);
