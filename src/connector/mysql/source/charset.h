/* Converts a column's characters to UTF-8 as the server would. Apart from the encodings of Unicode, a
 * character set is a table that the server fills in, because iconv's tables differ from the server's. */
#pragma once

#include "connector/mysql/connection.h"
#include "model/value.h"

typedef struct MyCharset MyCharset;

/* Whether text in the character set of this name, which may be NULL, needs no conversion. */
bool my_charset_is_plain(const char *name);

MyCharset *my_charset_new(const char *name);
void my_charset_free(MyCharset *charset);

/* `sequence` holds a character's one to four bytes, the first as the most significant. */
void my_charset_define(MyCharset *charset, uint32_t sequence, gunichar character);

/* Defines every character that the server knows. */
bool my_charset_load(MyCharset *charset, MyConnection *connection, GError **error);

/* These append, and fail at a character that the other side lacks. */
bool my_charset_decode(const MyCharset *charset, Value text, GString *utf8);
bool my_charset_encode(const MyCharset *charset, Value utf8, GString *text);
