/* A target's connection, and the statements by which it changes rows. */
#pragma once

#include "connector/mysql/field.h"
#include "connector/target.h"

/* The database that holds the state of all the tasks on a server */
#define MY_STATE_DATABASE "_rowlift"

enum {
    MY_LONGEST_KEY = 3072,
    MY_PIECE_BYTES =
        4 * 1024 * 1024, /* A larger value is sent in pieces, so that it is never copied whole. */
};

/* The data of a LOAD DATA statement. */
typedef struct {
    Value unsent;
    Value (*more)(void *context); /* Optional. It gives the next piece, or an empty one at the end. */
    void *context;
} MyUpload;

typedef struct {
    Target base;
    MyConnection *connection;
    char *database; /* As the server spells it */
    char *task_id;  /* Stands for the database and the task's name together. */
    int64_t epoch;  /* 0 until it has joined */
    bool in_transaction;
    bool repeatable_read; /* The binary log's format rules out READ COMMITTED. */
    bool loads;           /* LOAD DATA LOCAL is allowed. */
    bool loads_queue;     /* Loads into one table with an AUTO_INCREMENT column wait for each other. */
    bool cannot_stage;    /* The server has refused a temporary table. */
    int variables;        /* How many hold a large value for the next statement */
    MyUpload upload;
} MyTarget;

static inline MyTarget *my_target(Target *target) {
    return (MyTarget *)target;
}

/* Sets the session up, and learns what the server allows. */
bool my_session_prepare(MyTarget *self, GError **error);

bool my_session_begin(MyTarget *self, GError **error);
bool my_session_commit(MyTarget *self, GError **error);

/* What a SELECT needs at its end to see all that is committed. */
const char *my_session_fresh_read(const MyTarget *self);

/* The size that a statement should have to be worth its round trip, and the most that it can have. */
size_t my_statement_goal(const MyTarget *self);
size_t my_statement_limit(const MyTarget *self);

/* After a failed statement: if the server lacked room, says so and makes the error transient. Returns false.
 */
bool my_explain_lack_of_room(MyTarget *self, GError **error);

typedef struct {
    int64_t affected;
    int64_t reported[2]; /* The first numbers of the server's summary, or -1: records and duplicates, ... */
} MyOutcome;

/* Runs a statement that changes rows, and fails on a warning. It stores `blanks` invalid ENUM values. */
bool my_write(MyTarget *self, const GString *sql, int64_t blanks, MyOutcome *outcome, GError **error);

static inline bool my_is_blank(const MyField *field, Value value) {
    return field->has_blank && value.size == 0;
}

/* Fails, naming row and column, if the server would change one of these values without a word. */
bool my_check_row(const Table *table, const GArray *fields, const Value *row, GError **error);

/* The most that these values take as constants. */
size_t my_row_size(const GArray *fields, const Value *row);

/* As my_append_constant for the next my_write, but a value that takes more than its share of a statement
 * with `width` values goes ahead of it, in a variable. */
bool my_append_value(MyTarget *self, GString *sql, const MyField *field, Value value, guint width,
                     GError **error);

/* Puts "DOING TABLE" before the message. Returns false. */
bool my_blame_table(GError **error, const char *doing, const Table *table);
