/* Small tools for the SQL text that the servers print, and that the plan writes. */
#pragma once

#include "model/schema.h"
#include "sql/lexer.h"

#define ddl_format(...) sql_format(DIALECT_MYSQL, __VA_ARGS__)
#define ddl_append(sql, ...) sql_append(sql, DIALECT_MYSQL, __VA_ARGS__)

/* For what SHOW CREATE prints under an empty sql_mode. */
Lexer ddl_lexer(const char *text, gssize size);

/* For an object's definition, under its own sql_mode. */
Lexer definition_lexer(const Object *object);

/* Whether it has reached the end of a list's item, or of the text. */
bool ddl_at_item_end(const Lexer *lexer);

/* The text from `start` to the last token passed, as UTF-8: other bytes in a literal turn it into hex.
 * Comments, and the marks of versioned comments, become spaces. */
char *ddl_text_since(const Lexer *lexer, const Lexer *start);

/* Moves past a "(" and its ")", and returns what lies between. */
char *ddl_take_group(Lexer *lexer);

/* The same, cut at its commas into `items`. */
void ddl_take_items(Lexer *lexer, GPtrArray *items);

/* Moves past a "(" and its ")", adding the names between to `names`. */
void ddl_take_names(Lexer *lexer, GPtrArray *names);

/* Returns the value of a token of any kind, and moves on. */
char *ddl_take_value(Lexer *lexer, size_t *size);

/* The same, but a hex literal gives the bytes that it stands for. */
char *ddl_take_bytes(Lexer *lexer, size_t *size);

/* Whether the expression has that name in it. */
bool ddl_mentions(const char *expression, const char *name);

/* Whether a list with single spaces between has the word, in any case. */
bool word_listed(const char *list, const char *word);

/* Appends `separator` unless the text is empty. */
void ddl_separate(GString *text, const char *separator);

char *ddl_hex(const char *bytes, size_t size);

/* Frees *field, and gives it `text`. */
void replace_text(char **field, char *text);

/* A set that owns its strings. */
GHashTable *string_set_new(void);

/* A definition may spell a column as its author did. */
int table_find_column_in_any_case(const Table *table, const char *name);
