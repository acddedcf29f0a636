/* Judges the statements in the log: which captured tables does each alter or write? */
#pragma once

#include "connector/mysql/source/transaction.h"
#include "sql/lexer.h"

#define MY_FENCE_PREFIX "_rowlift_"

typedef struct {
    Value text;
    const char *database; /* The session's default, or "" */
    Syntax syntax;
    const char *encoding; /* iconv's name for that of the text; NULL for UTF-8 */
    bool doubtful;        /* It failed half way, or it may concern a temporary table of the same name. */
} MyStatement;

typedef struct MyJudge MyJudge;

MyJudge *my_judge_new(MyTables *tables);
void my_judge_free(MyJudge *judge);

/* Names a view, a routine or a table with triggers: a statement that uses it may write to any table. */
void my_judge_add_indirect(MyJudge *judge, const char *schema, const char *name);

/* Adds a truncation, or DDL for each table that the statement may have changed, to the transaction. */
bool my_judge_statement(MyJudge *judge, const MyStatement *statement, MyTransaction *transaction,
                        GError **error);
