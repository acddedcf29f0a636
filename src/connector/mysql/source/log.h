/* What the server tells of its binary log. */
#pragma once

#include "connector/mysql/connection.h"
#include "connector/mysql/source/place.h"

typedef struct {
    char *name;
    uint64_t number;
    uint64_t size;
} MyLogFile;

/* A list of MyLogFile, the oldest first. */
GPtrArray *my_log_files(MyConnection *connection, GError **error);

/* One row: the newest file, its size, and the databases that are logged and ignored. */
MyResult *my_log_status(MyConnection *connection, GError **error);

/* Sets the file and the point to the end of the log. */
bool my_log_end(MyConnection *connection, MyPlace *place, GError **error);

/* Whether the server has committed all of these transactions, even if it has purged them since. */
bool my_log_has_seen(MyConnection *connection, const MyGtids *gtids, bool *has_seen, GError **error);

/* Whether the server ignores the case of the names of databases and tables. */
bool my_names_ignore_case(MyConnection *connection, bool *ignores_case, GError **error);

/* A global variable, or "" if this server has none of that name. */
char *my_variable(MyConnection *connection, const char *name, GError **error);

/* The same for a counter of SHOW STATUS. `scope` is GLOBAL or SESSION. */
char *my_status(MyConnection *connection, const char *scope, const char *name, GError **error);
