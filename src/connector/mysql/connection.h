/* A connection to MySQL or MariaDB, whose session does not depend on the server's settings: utf8mb4, UTC,
 * autocommit, REPEATABLE READ, MY_SQL_MODE, and no limit on a statement's time or rows.
 * Names here start with `my_` or `My`, because libmariadb has taken `mysql_` and `mariadb_`. */
#pragma once

#include "connector/endpoint.h"
#include "sql/quote.h"

#include <mysql.h>
#include <stdint.h>

#define MY_SQL_MODE "NO_AUTO_VALUE_ON_ZERO,NO_ENGINE_SUBSTITUTION,STRICT_ALL_TABLES,ALLOW_INVALID_DATES"

typedef struct {
    MYSQL *handle;
    Access access;
    const char *flavor; /* "mysql" or "mariadb" */
    bool is_mariadb;
    int version;        /* 80406 for 8.4.6; 101119 for 10.11.19 */
    int64_t max_packet; /* The server's max_allowed_packet */
    int ticket;
} MyConnection;

MyConnection *my_connect(const Access *access, GError **error);
void my_close(MyConnection *connection);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MyConnection, my_close)

/* Write g_autoptr(MyResult). */
typedef MYSQL_RES MyResult;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MyResult, mysql_free_result)

/* The patterns are those of sql/quote.h. */

/* Runs a statement, and drops any rows. */
bool my_run(MyConnection *connection, GError **error, const char *pattern, ...);

/* The same for finished SQL, which may hold any bytes. */
bool my_execute(MyConnection *connection, const char *sql, size_t size, GError **error);

/* All the rows of a query, for mysql_fetch_row. */
MyResult *my_query(MyConnection *connection, GError **error, const char *pattern, ...);

/* The first value of the first row: "" for NULL or no row, and NULL on failure. */
char *my_query_text(MyConnection *connection, GError **error, const char *pattern, ...);

/* The same as a number: 0 for NULL or no row. */
bool my_query_number(MyConnection *connection, int64_t *number, GError **error, const char *pattern, ...);

/* Reports the handle's last error, and returns false. After any failure here, mysql_errno still has it. */
bool my_fail(MyConnection *connection, GError **error);

/* What a caller can do about a server or client error number. */
ErrorCode my_error_code(unsigned number);
