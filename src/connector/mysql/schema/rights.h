/* What an account may do, as SHOW GRANTS prints it. */
#pragma once

#include "connector/mysql/connection.h"
#include "sql/lexer.h"

typedef struct {
    char *privilege;    /* In upper case; ALL; or MEMBER, for the role `object` at the host `schema` */
    char *schema;       /* NULL for the whole server. Without `object`, it is a LIKE pattern. */
    char *object;       /* NULL for the whole schema */
    char *column;       /* NULL for the whole object */
    char *routine_kind; /* FUNCTION, PROCEDURE, ... if `object` is a routine */
    bool may_pass_on;   /* WITH GRANT OPTION or WITH ADMIN OPTION */
    bool revoked;       /* A partial revoke, which takes a schema out of a right on the whole server */
    bool default_role;  /* With MEMBER */
} Right;

/* A list of Right. `account` is SQL, or NULL for this session with its active roles. */
GPtrArray *rights_read(MyConnection *connection, const char *account, GError **error);

/* Whether it is on the whole of that schema, or with NULL on the whole server. */
bool right_covers(const Right *right, const char *schema);

/* Whether the privilege is held on that table, or with NULLs on the whole schema or server. */
bool rights_include(const GPtrArray *rights, const char *privilege, const char *schema, const char *table);

/* Those of the privileges that are not held on that schema, or with NULL on the server; NULL if all are. Both
 * lists have ", " between their items, as GRANT takes them. */
char *rights_missing(const GPtrArray *rights, const char *privileges, const char *schema);

/* The statement that gives the privileges on that schema, or with NULL on the server. `account` is SQL. */
char *grant_sql(const char *privileges, const char *schema, const char *account);

/* user@host as SQL; a MariaDB role has the host "". */
char *account_sql(const char *user, const char *host);

/* Reads one, with the host "" if it has none. */
void account_take(Lexer *lexer, char **user, char **host);

/* This session's account, as from account_sql. */
char *account_of_session(MyConnection *connection, GError **error);
