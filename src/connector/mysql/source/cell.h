/* One column as a table map describes it, and how its stored bytes become a value. */
#pragma once

#include "connector/mysql/source/binlog.h"
#include "connector/mysql/source/charset.h"
#include "connector/mysql/source/cursor.h"
#include "model/schema.h"

typedef struct {
    StoredType type;
    unsigned size;        /* Of each value, unless `length_size` bytes before it give its length */
    unsigned length_size; /* 0 to 4 */
    unsigned width;       /* A decimal's digits, a BIT's bits, or a string's most bytes */
    unsigned scale;
    bool compressed;
    unsigned json_place; /* How many JSON cells come before it */

    /* Set by my_cell_bind */
    const Column *column;
    const MyCharset *charset; /* NULL if its text needs no conversion */
    bool padded;              /* The log leaves out the zero bytes at its end. */
    GPtrArray *labels;        /* GBytes */
    GBytes *default_value;    /* What an insert that omits it has stored; NULL for NULL */
    bool default_unknown;
} MyCell;

/* Reads a column's part of a table map's metadata. False for a type that is not known here. */
bool my_cell_parse(MyCell *cell, StoredType type, Cursor *metadata);

/* False if the log's type is not the column's. `charset` is the column's, or NULL if that is plain. */
bool my_cell_bind(MyCell *cell, const Column *column, const MyCharset *charset);

/* Whether it needs no column to tell the size of its values. */
bool my_cell_knows_size(const MyCell *cell);

void my_cell_clear(MyCell *cell);

/* The stored bytes of the next value in a row image. */
static inline Value my_cell_take(const MyCell *cell, Cursor *image) {
    Cursor bytes =
        cursor_take(image, cell->length_size ? cursor_little(image, cell->length_size) : cell->size);
    return cursor_rest(&bytes);
}

/* Makes a value in `arena` of what my_cell_take gave from a cursor that is not broken. */
bool my_cell_decode(const MyCell *cell, Value stored, Arena *arena, GString *scratch, Value *value,
                    GError **error);

/* Unpacks, into `arena`, what MariaDB has compressed in a column or an event. */
bool my_inflate(Value packed, Arena *arena, Value *plain);
