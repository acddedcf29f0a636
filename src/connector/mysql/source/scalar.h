/* Prints the servers' binary numbers, times and addresses in the model's forms. */
#pragma once

#include "connector/mysql/source/binlog.h"
#include "connector/mysql/source/cursor.h"

enum { SCALAR_TEXT_SIZE = 128 };

/* Each writes at most SCALAR_TEXT_SIZE bytes, with no closing NUL, and returns where they end. */

char *my_print_decimal(char *out, Cursor *stored, unsigned precision, unsigned scale);

/* A DATE, TIME, DATETIME or TIMESTAMP in any format. `digits`, those of a second's fraction, is 0 to 6. */
char *my_print_temporal(char *out, Cursor *stored, StoredType type, unsigned digits);

/* The 64-bit form that times have inside a JSON document. */
char *my_print_packed_temporal(char *out, int64_t packed, bool has_date, bool has_time);

char *my_print_uuid(char *out, const uint8_t bytes[16]);
char *my_print_inet4(char *out, const uint8_t bytes[4]);
char *my_print_inet6(char *out, const uint8_t bytes[16]);

/* The bytes that they take. 0 for digits that no decimal has. */
unsigned my_decimal_size(unsigned precision, unsigned scale);
unsigned my_temporal_size(StoredType type, unsigned digits);
