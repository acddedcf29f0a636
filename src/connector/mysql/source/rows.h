/* Turns one rows event at a time into changes. */
#pragma once

#include "connector/mysql/source/tables.h"
#include "connector/source.h"

/* What an event's type and flags say. */
typedef struct {
    const MyLayout *layout;
    ChangeKind kind;
    bool cascades;
    bool compressed;
    bool partial; /* Its JSON values may be lists of changes. */
} MyRowsHeader;

typedef struct MyRows MyRows;

MyRows *my_rows_new(void);
void my_rows_free(MyRows *rows);

/* `body` starts at the number of columns, and must stay in place until the last row has been read. */
bool my_rows_start(MyRows *rows, MyRowsHeader header, Cursor body, GError **error);

/* Passes over the rest of the event. */
void my_rows_stop(MyRows *rows);

/* Gives EVENT_CHANGE; EVENT_LOSS if the log lacks what the change needs; or EVENT_NONE after the last row. */
bool my_rows_next(MyRows *rows, Arena *arena, Event *event, GError **error);
