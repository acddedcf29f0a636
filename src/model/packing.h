/* Rows and changes as bytes, for the spool and for temporary files. This is a stored format. */
#pragma once

#include "model/change.h"

void pack_number(GString *out, uint64_t number);
void pack_row(GString *out, const Value *row, guint width);
void pack_change(GString *out, const Change *change);

/* These take from the front of `input`, and return false or NULL if it is malformed. Values point into it. */
bool unpack_number(Value *input, uint64_t *number);
Value *unpack_row(Value *input, guint width, Arena *arena);
bool unpack_change(Value *input, GHashTable *tables_by_number, Arena *arena, Change *change);
