/* What the servers' built-in types hold, and the room that they take. */
#pragma once

#include "model/schema.h"

typedef enum {
    STORAGE_FIXED,   /* Always `bytes` */
    STORAGE_VARYING, /* CHAR, VARCHAR, BINARY and VARBINARY: up to `length` characters, within the row */
    STORAGE_LOB,     /* Up to `bytes`, apart from the row */
} Storage;

typedef struct {
    const char *name; /* Without arguments; "" for a type that isn't known */
    Type type;        /* Without labels */
    Storage storage;
    int64_t bytes;
} NativeType;

NativeType native_type_parse(const char *text);

/* Whether a column of that type has a character set and a collation. */
bool native_type_has_charset(const NativeType *native);

/* The most bytes in one of its characters. NULL stands for bytes. */
int charset_width(const char *charset);
