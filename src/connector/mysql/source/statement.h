/* Reads the statements in the log: what does each do, and to which names? It knows no catalog. */
#pragma once

#include "base/list.h"
#include "model/value.h"
#include "sql/lexer.h"

#define MY_FENCE_PREFIX "_rowlift_"

typedef struct {
    Value text;
    const char *database; /* The session's default, or "" */
    Syntax syntax;
    uint64_t sql_mode;
    const char *encoding; /* iconv's name for that of the text; NULL for UTF-8 */
    bool doubtful;        /* It failed half way, or it may concern a temporary table of the same name. */
} MyStatement;

typedef struct MyAlteration MyAlteration;

typedef enum {
    DEED_WRITE,  /* It changes rows, and the log doesn't say which. */
    DEED_REPAIR, /* The same, unless the table has transactions */
    DEED_TRUNCATE,
    DEED_CREATE,
    DEED_ENSURE, /* CREATE TABLE IF NOT EXISTS */
    DEED_DROP,
    DEED_RENAME,
    DEED_ALTER,
    DEED_TRIGGER, /* The name is a new trigger's table, or a dropped trigger's own. */
    DEED_OBJECT,  /* It concerns a view, a routine, a sequence, an event, or the database itself. */
} MyDeedKind;

typedef struct {
    MyDeedKind kind;
    char *schema; /* NULL for every one */
    char *name;   /* NULL for every table */
    char *new_schema, *new_name;
    MyAlteration *alteration;
    bool is_dml; /* A write that row format would have logged */
} MyDeed;

void my_deed_free(MyDeed *deed);

/* The names through which a statement may write to any table. */
typedef struct MyWriters MyWriters;

MyWriters *my_writers_new(void);
void my_writers_free(MyWriters *writers);

/* A view or a function can write when it is only read; a table with triggers can't. */
void my_writers_add(MyWriters *writers, const char *schema, const char *name, bool when_read);

/* A list of MyDeed, in the order in which they happen. `writers` learns of those that the statement makes. */
GPtrArray *my_statement_read(const MyStatement *statement, MyWriters *writers);

/* Turns a name from the statement into UTF-8. False if it can't. */
bool my_statement_decode(const MyStatement *statement, char **name);

/* Its start, fit for a message. */
char *my_statement_quote(const MyStatement *statement);

static inline bool my_at_end(const Lexer *lexer) {
    return lexer->token.kind == TOKEN_END || lexer->token.kind == TOKEN_UNCLOSED;
}

static inline bool my_accept_condition(Lexer *lexer) {
    return lexer_accept(lexer, "IF NOT EXISTS") || lexer_accept(lexer, "IF EXISTS");
}
