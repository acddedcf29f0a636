/* Where a server is, and how to log in. */
#pragma once

#include "base/cancel.h"

typedef struct {
    const char *role; /* "source" or "target", for messages */
    char *scheme;
    char *host; /* NULL if the URL has none */
    int port;   /* 0 if the URL has none */
    char *user;
    char *password; /* NULL leaves it to the client library's own files and variables. */
    char *database;
    GHashTable
        *parameters; /* The URL's query. A connector refuses those it doesn't know, with ERROR_USAGE. */
    char *label;     /* The URL without its secrets, for messages */
} Endpoint;

/* The password may also come from `?password_file=`, or from ROWLIFT_<ROLE>_PASSWORD. */
Endpoint *endpoint_parse(const char *role, const char *url, GError **error);
void endpoint_free(Endpoint *endpoint);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Endpoint, endpoint_free)

/* What a connector is opened with. It is copied; what it points to outlives the connector. */
typedef struct {
    const Endpoint *endpoint;
    const char *task_name; /* Letters, digits, '-' and '_'; at most 40 */
    Cancel *cancel; /* It watches every connection's socket, and every wait sleeps on it. May be NULL. */
} Access;
