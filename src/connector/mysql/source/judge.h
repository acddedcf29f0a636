/* Decides what a statement in the log means for the task's tables. */
#pragma once

#include "connector/mysql/source/statement.h"
#include "connector/mysql/source/transaction.h"

typedef struct MyJudge MyJudge;

/* Told of each statement that follows the decoder's place, whatever the table. `point` is the transaction's
 * start. */
typedef struct {
    void (*deed)(void *context, LogPoint point, MyDeed *deed); /* It takes the deed. */
    void *context;
} MyWitness;

MyJudge *my_judge_new(MyTables *tables);
void my_judge_free(MyJudge *judge);

/* Without a filter, no new table is of interest. */
void my_judge_set_filter(MyJudge *judge, TableFilter filter);

/* With a witness, nothing is judged or delivered. */
void my_judge_set_witness(MyJudge *judge, const MyWitness *witness);
bool my_judge_is_witnessed(const MyJudge *judge);

MyWriters *my_judge_writers(MyJudge *judge);

/* Adds the statement's truncations, DDL and losses to the transaction. */
bool my_judge_statement(MyJudge *judge, const MyStatement *statement, MyTransaction *transaction,
                        GError **error);

/* Takes note of a table that has rows in the log and isn't captured: it may be new, by DDL that the log
 * lacks. */
void my_judge_stranger(MyJudge *judge, Value schema, Value name, MyTransaction *transaction);
