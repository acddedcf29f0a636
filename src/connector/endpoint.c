#include "connector/endpoint.h"

#include <string.h>

void endpoint_free(Endpoint *endpoint) {
    g_free(endpoint->scheme);
    g_free(endpoint->host);
    g_free(endpoint->user);
    g_free(endpoint->password);
    g_free(endpoint->database);
    g_clear_pointer(&endpoint->parameters, g_hash_table_unref);
    g_free(endpoint->label);
    g_free(endpoint);
}

/* The URL itself is never quoted: a password may be anywhere in one that is malformed. */
static void *refuse(const char *role, const char *reason, GError **error) {
    fail(error, ERROR_USAGE, "the %s URL %s", role, reason);
    error_hint(error, "write it as scheme://user:password@host:port/database, and percent-encode "
                      "@ : / ? # %% and spaces inside a name or password");
    return NULL;
}

static char *decoded(const char *text) {
    return text && *text ? g_uri_unescape_string(text, NULL) : NULL;
}

static bool find_password(Endpoint *endpoint, GError **error) {
    const char *parameter = g_hash_table_lookup(endpoint->parameters, "password");
    const char *path = g_hash_table_lookup(endpoint->parameters, "password_file");
    if (!endpoint->password && parameter)
        endpoint->password = g_strdup(parameter);
    if (!endpoint->password && path) {
        g_autoptr(GError) cause = NULL;
        if (!g_file_get_contents(path, &endpoint->password, NULL, &cause))
            return fail(error, ERROR_USAGE, "the %s's password_file: %s", endpoint->role, cause->message);
        endpoint->password[strcspn(endpoint->password, "\r\n")] = '\0';
    }
    if (!endpoint->password) {
        g_autofree char *role = g_ascii_strup(endpoint->role, -1);
        g_autofree char *variable = g_strdup_printf("ROWLIFT_%s_PASSWORD", role);
        endpoint->password = g_strdup(g_getenv(variable));
    }
    g_hash_table_remove(endpoint->parameters, "password");
    g_hash_table_remove(endpoint->parameters, "password_file");
    return true;
}

Endpoint *endpoint_parse(const char *role, const char *url, GError **error) {
    if (!strstr(url, "://"))
        return refuse(role, "has no scheme", error);
    g_autoptr(GUri) uri = g_uri_parse(url, G_URI_FLAGS_HAS_PASSWORD | G_URI_FLAGS_ENCODED, NULL);
    if (!uri)
        return refuse(role, "is malformed: look at its host, its port and its % signs", error);
    const char *host = g_uri_get_host(uri), *path = g_uri_get_path(uri), *query = g_uri_get_query(uri);
    if (g_uri_get_fragment(uri) || (host && strchr(host, '@')) || strchr(path, '@') ||
        (query && !g_uri_get_user(uri) && !*path && strchr(query, '@')))
        return refuse(role, "has a stray @, /, ? or #", error);

    g_autoptr(Endpoint) endpoint = g_new0(Endpoint, 1);
    endpoint->role = role;
    endpoint->scheme = g_strdup(g_uri_get_scheme(uri));
    endpoint->host = decoded(host);
    endpoint->port = MAX(g_uri_get_port(uri), 0);
    endpoint->user = decoded(g_uri_get_user(uri));
    endpoint->password = decoded(g_uri_get_password(uri));
    endpoint->database = decoded(*path ? path + 1 : NULL);
    endpoint->parameters = g_uri_parse_params(query ? query : "", -1, "&", G_URI_PARAMS_NONE, NULL);
    if (!endpoint->parameters)
        return refuse(role, "has a parameter that is not name=value", error);
    endpoint->label = g_uri_join_with_user(G_URI_FLAGS_ENCODED, endpoint->scheme, g_uri_get_user(uri), NULL,
                                           NULL, host, g_uri_get_port(uri), path, NULL, NULL);
    return find_password(endpoint, error) ? g_steal_pointer(&endpoint) : NULL;
}
