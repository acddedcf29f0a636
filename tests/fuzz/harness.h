/* What the fuzz targets share. */
#pragma once

#include "model/schema.h"

int LLVMFuzzerInitialize(int *count, char ***arguments);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* The input's next byte, or 0 at its end. */
unsigned fuzz_take_byte(Value *input);

/* The next part, which follows two bytes of size, low first. The caller frees the copy, which has no room to
 * spare, so that reading past it is caught. NULL at the input's end. */
char *fuzz_take_part(Value *input, size_t *size);

/* Reads each byte of a value, so that one that points astray is caught. */
void fuzz_touch(Value value);

/* Adds a table, from the text of SHOW CREATE TABLE. False if that is not understood. */
bool fuzz_add_mysql_table(Catalog *catalog, const char *name, Value text, bool is_mariadb);
