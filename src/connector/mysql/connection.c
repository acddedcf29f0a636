#include "connector/mysql/connection.h"

#include <errmsg.h>
#include <mysqld_error.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <pthread.h>
#include <sys/socket.h>

enum {
    CONNECT_SECONDS = 10,
    AUTHENTICATION_PLUGIN = 2,
    /* MySQL's own numbers, which libmariadb's header lacks */
    MYSQL_QUERY_TIMEOUT = 3024,
    MYSQL_INSECURE_TRANSPORT = 3159,
    MYSQL_SESSION_KILLED = 3169,
    MYSQL_LOCK_NOWAIT = 3572,
    MYSQL_IDLE_TOO_LONG = 4031,
};

typedef enum { TLS_DISABLE, TLS_PREFER, TLS_REQUIRE, TLS_VERIFY_CA, TLS_VERIFY_FULL, TLS_MODES } TlsMode;

ErrorCode my_error_code(unsigned number) {
    switch (number) {
    case ER_DUP_ENTRY:
    case ER_DUP_KEY:
    case ER_DUP_UNIQUE:
    case ER_DUP_ENTRY_WITH_KEY_NAME: return ERROR_CLASH;
    case CR_CONNECTION_ERROR:
    case CR_CONN_HOST_ERROR:
    case CR_UNKNOWN_HOST:
    case CR_SERVER_GONE_ERROR:
    case CR_SERVER_HANDSHAKE_ERR:
    case CR_SERVER_LOST:
    case CR_SERVER_LOST_EXTENDED:
    case CR_SSL_CONNECTION_ERROR: /* Also a TLS connection that was cut */
    case CR_ERR_NET_READ:
    case CR_ERR_NET_WRITE:
    case ER_CON_COUNT_ERROR:
    case ER_TOO_MANY_USER_CONNECTIONS:
    case ER_SERVER_SHUTDOWN:
    case ER_NET_READ_ERROR:
    case ER_NET_READ_INTERRUPTED:
    case ER_NET_ERROR_ON_WRITE:
    case ER_NET_WRITE_INTERRUPTED:
    case ER_LOCK_WAIT_TIMEOUT:
    case ER_LOCK_DEADLOCK:
    case ER_QUERY_INTERRUPTED:
    case ER_TABLE_DEF_CHANGED:
    case ER_CONNECTION_KILLED:
    case ER_STATEMENT_TIMEOUT:
    case MYSQL_QUERY_TIMEOUT:
    case MYSQL_SESSION_KILLED:
    case MYSQL_LOCK_NOWAIT:
    case MYSQL_IDLE_TOO_LONG: return ERROR_TRANSIENT;
    default: return ERROR_FAILED;
    }
}

bool my_fail(MyConnection *connection, GError **error) {
    unsigned number = mysql_errno(connection->handle);
    return fail(error, my_error_code(number), "%s (error %u on the %s)", mysql_error(connection->handle),
                number, connection->access.endpoint->role);
}

bool my_execute(MyConnection *connection, const char *sql, size_t size, GError **error) {
    if (mysql_real_query(connection->handle, sql, size))
        return my_fail(connection, error);
    int more = 0;
    while (more == 0) {
        mysql_free_result(mysql_store_result(connection->handle));
        more = mysql_errno(connection->handle) ? 1 : mysql_next_result(connection->handle);
    }
    return more < 0 || my_fail(connection, error);
}

#define FORMAT_ARGUMENTS(sql, pattern)                       \
    g_autoptr(GString) sql = g_string_new(NULL);             \
    va_list arguments;                                       \
    va_start(arguments, pattern);                            \
    sql_append_list(sql, DIALECT_MYSQL, pattern, arguments); \
    va_end(arguments)

bool my_run(MyConnection *connection, GError **error, const char *pattern, ...) {
    FORMAT_ARGUMENTS(sql, pattern);
    return my_execute(connection, sql->str, sql->len, error);
}

static MyResult *store_rows(MyConnection *connection, const GString *sql, GError **error) {
    MYSQL *handle = connection->handle;
    MyResult *result = mysql_real_query(handle, sql->str, sql->len) ? NULL : mysql_store_result(handle);
    if (!result)
        my_fail(connection, error);
    return result;
}

static char *first_value(MyConnection *connection, const GString *sql, GError **error) {
    g_autoptr(MyResult) result = store_rows(connection, sql, error);
    if (!result)
        return NULL;
    MYSQL_ROW row = mysql_fetch_row(result);
    return g_strdup(row && row[0] ? row[0] : "");
}

MyResult *my_query(MyConnection *connection, GError **error, const char *pattern, ...) {
    FORMAT_ARGUMENTS(sql, pattern);
    return store_rows(connection, sql, error);
}

char *my_query_text(MyConnection *connection, GError **error, const char *pattern, ...) {
    FORMAT_ARGUMENTS(sql, pattern);
    return first_value(connection, sql, error);
}

bool my_query_number(MyConnection *connection, int64_t *number, GError **error, const char *pattern, ...) {
    FORMAT_ARGUMENTS(sql, pattern);
    g_autofree char *text = first_value(connection, sql, error);
    *number = text ? g_ascii_strtoll(text, NULL, 10) : 0;
    return text != NULL;
}

static const char *parameter(const Endpoint *endpoint, const char *name) {
    return g_hash_table_lookup(endpoint->parameters, name);
}

static bool check_parameters(const Endpoint *endpoint, TlsMode *mode, GError **error) {
    static const char *const known[] = {"sslmode", "sslrootcert", "sslcert", "sslkey",
                                        "socket",  "flavor",      NULL};
    static const char *const modes[] = {"disable", "prefer", "require", "verify-ca", "verify-full"};
    GHashTableIter each;
    g_hash_table_iter_init(&each, endpoint->parameters);
    for (void *name; g_hash_table_iter_next(&each, &name, NULL);) {
        if (g_strv_contains(known, name))
            continue;
        fail(error, ERROR_USAGE, "the %s URL has the unknown parameter \"%s\"", endpoint->role, (char *)name);
        return error_hint(error, "use sslmode, sslrootcert, sslcert, sslkey, socket, flavor, password_file");
    }
    const char *wanted = parameter(endpoint, "sslmode"), *flavor = parameter(endpoint, "flavor");
    *mode = wanted ? TLS_DISABLE : TLS_PREFER;
    while (wanted && *mode < TLS_MODES && !g_str_equal(modes[*mode], wanted))
        ++*mode;
    if (*mode == TLS_MODES) {
        fail(error, ERROR_USAGE, "the %s URL has the unknown sslmode \"%s\"", endpoint->role, wanted);
        return error_hint(error, "use disable, prefer, require, verify-ca or verify-full");
    }
    if (*mode == TLS_VERIFY_CA && !parameter(endpoint, "sslrootcert")) {
        fail(error, ERROR_USAGE, "the %s URL has sslmode=verify-ca and no sslrootcert", endpoint->role);
        return error_hint(error, "add sslrootcert=FILE, with the authority that signed the certificate");
    }
    if (flavor && !g_str_equal(flavor, "mysql") && !g_str_equal(flavor, "mariadb")) {
        fail(error, ERROR_USAGE, "the %s URL has the unknown flavor \"%s\"", endpoint->role, flavor);
        return error_hint(error, "use mysql or mariadb");
    }
    if (endpoint->database)
        return true;
    fail(error, ERROR_USAGE, "the %s URL names no database", endpoint->role);
    return error_hint(error, "write it as %s://user:password@host:port/database", endpoint->scheme);
}

static int refuse_file(G_GNUC_UNUSED void **file, G_GNUC_UNUSED const char *name,
                       G_GNUC_UNUSED void *context) {
    return 1;
}

static int read_nothing(G_GNUC_UNUSED void *file, G_GNUC_UNUSED char *buffer, G_GNUC_UNUSED unsigned size) {
    return -1;
}

static void close_nothing(G_GNUC_UNUSED void *file) {
}

static int explain_refusal(G_GNUC_UNUSED void *file, char *message, unsigned size) {
    g_strlcpy(message, "the server asked for a local file, which rowlift never gives", size);
    return CR_UNKNOWN_ERROR;
}

static void set_options(MYSQL *handle, const Endpoint *endpoint, TlsMode mode) {
    const unsigned seconds = CONNECT_SECONDS, uploads = 1;
    const unsigned protocol = parameter(endpoint, "socket") ? MYSQL_PROTOCOL_SOCKET : MYSQL_PROTOCOL_TCP;
    const size_t max_packet = UINT32_MAX;
    const my_bool encrypts = mode != TLS_DISABLE, checks_name = mode == TLS_VERIFY_FULL;
    mysql_optionsv(handle, MYSQL_OPT_CONNECT_TIMEOUT, &seconds);
    /* A target uploads from memory, with a handler of its own. No server is ever given a file. */
    mysql_optionsv(handle, MYSQL_OPT_LOCAL_INFILE, &uploads);
    mysql_set_local_infile_handler(handle, refuse_file, read_nothing, close_nothing, explain_refusal, NULL);
    mysql_optionsv(handle, MYSQL_OPT_PROTOCOL, &protocol);
    mysql_optionsv(handle, MYSQL_OPT_MAX_ALLOWED_PACKET, &max_packet);
    mysql_optionsv(handle, MYSQL_SET_CHARSET_NAME, "utf8mb4");
    mysql_optionsv(handle, MYSQL_OPT_CONNECT_ATTR_ADD, "program_name", "rowlift");
    mysql_optionsv(handle, MYSQL_OPT_SSL_ENFORCE, &encrypts);
    mysql_optionsv(handle, MYSQL_OPT_SSL_VERIFY_SERVER_CERT, &checks_name);
    /* The methods that send the password itself are only for a server that has proved who it is. */
    if (mode != TLS_VERIFY_FULL && protocol == MYSQL_PROTOCOL_TCP)
        mysql_optionsv(handle, MARIADB_OPT_RESTRICTED_AUTH,
                       "mysql_native_password,caching_sha2_password,sha256_password,client_ed25519,parsec");
    if (!encrypts)
        return;
    mysql_optionsv(handle, MYSQL_OPT_SSL_CA, parameter(endpoint, "sslrootcert"));
    mysql_optionsv(handle, MYSQL_OPT_SSL_CERT, parameter(endpoint, "sslcert"));
    mysql_optionsv(handle, MYSQL_OPT_SSL_KEY, parameter(endpoint, "sslkey"));
}

static const char *hint_for(unsigned number) {
    switch (number) {
    case ER_ACCESS_DENIED_ERROR:
    case ER_ACCESS_DENIED_NO_PASSWORD_ERROR:
        return "check the user and the password, and that the account takes this host and this sslmode";
    case ER_BAD_DB_ERROR: return "check the database's name in the URL, or create the database";
    case CR_SSL_CONNECTION_ERROR:
        return "check that the server offers TLS, that sslrootcert holds the authority that signed its "
               "certificate, and for verify-full that the certificate names the URL's host";
    case CR_PLUGIN_NOT_ALLOWED: return "this account's method sends the password: use sslmode=verify-full";
    case MYSQL_INSECURE_TRANSPORT: return "the server demands TLS: use sslmode=require or stricter";
    default: return "check the host and the port, and that the server is running and can be reached";
    }
}

/* Only the server's message tells the host of the account that it chose. */
static bool hint_at_grant(const Endpoint *endpoint, const char *message, GError **error) {
    const char *at = strstr(message, "'@'");
    g_autofree char *host = at ? g_strndup(at + 3, strcspn(at + 3, "'")) : g_strdup("%");
    g_autofree char *grant = sql_format(DIALECT_MYSQL, "GRANT SELECT ON %I.* TO %I@%I;", endpoint->database,
                                        endpoint->user ? endpoint->user : "", host);
    return error_hint(error, "if the database's name is right, run this and check again: %s", grant);
}

static bool refuse_connection(const MyConnection *connection, GError **error) {
    const Endpoint *endpoint = connection->access.endpoint;
    unsigned number = mysql_errno(connection->handle);
    const char *message = mysql_error(connection->handle);
    bool cut = strstr(message, "eof") || strstr(message, "reset") || strstr(message, "pipe");
    ErrorCode code = number == CR_SSL_CONNECTION_ERROR && !cut ? ERROR_FAILED : my_error_code(number);
    fail(error, code, "can't connect to the %s, %s: %s", endpoint->role, endpoint->label, message);
    return number == ER_DBACCESS_DENIED_ERROR ? hint_at_grant(endpoint, message, error)
                                              : error_hint(error, "%s", hint_for(number));
}

/* Notices a peer that vanished, within about a minute, however long a statement may rightly take. */
static void keep_alive(int socket) {
    const int on = 1, idle = 30, interval = 10, count = 3;
    setsockopt(socket, SOL_SOCKET, SO_KEEPALIVE, &on, sizeof on);
    setsockopt(socket, IPPROTO_TCP, TCP_KEEPIDLE, &idle, sizeof idle);
    setsockopt(socket, IPPROTO_TCP, TCP_KEEPINTVL, &interval, sizeof interval);
    setsockopt(socket, IPPROTO_TCP, TCP_KEEPCNT, &count, sizeof count);
}

static bool learn_server(MyConnection *connection, GError **error) {
    g_autoptr(MyResult) result =
        my_query(connection, error, "SELECT VERSION(), @@max_allowed_packet LIMIT 1");
    MYSQL_ROW row = result ? mysql_fetch_row(result) : NULL;
    if (!row || !row[0] || !row[1])
        return fail(error, ERROR_FAILED, "the %s did not tell its version",
                    connection->access.endpoint->role);
    const char *flavor = parameter(connection->access.endpoint, "flavor");
    connection->is_mariadb = flavor ? g_str_equal(flavor, "mariadb") : strstr(row[0], "MariaDB") != NULL;
    connection->flavor = connection->is_mariadb ? "mariadb" : "mysql";
    char *rest = row[0];
    for (int part = 0; part < 3; part++)
        connection->version = connection->version * 100 + (int)strtol(rest + (*rest == '.'), &rest, 10);
    connection->max_packet = g_ascii_strtoll(row[1], NULL, 10);
    return true;
}

static bool prepare_session(MyConnection *connection, GError **error) {
    const char *own = connection->is_mariadb
                          ? "max_statement_time = 0, idle_transaction_timeout = 0, "
                            "idle_readonly_transaction_timeout = 0, idle_write_transaction_timeout = 0"
                          : "max_execution_time = 0";
    if (connection->is_mariadb && connection->version < 100300)
        own = "max_statement_time = 0";
    if (connection->version < (connection->is_mariadb ? 100100 : 50708))
        own = "autocommit = 1"; /* These have no such limit. */
    return my_run(
               connection, error,
               "SET NAMES utf8mb4, SESSION sql_mode = %L, time_zone = '+00:00', autocommit = 1, "
               "completion_type = 0, wait_timeout = 2147483, net_read_timeout = 2147483, "
               "net_write_timeout = 2147483, sql_select_limit = 18446744073709551615, sql_big_selects = 1, "
               "sql_safe_updates = 0, sql_auto_is_null = 0, sql_quote_show_create = 1, "
               "group_concat_max_len = 1073741824, lc_messages = 'en_US', %s",
               MY_SQL_MODE, own) &&
           my_run(connection, error, "SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ");
}

/* libmariadb loads a login plugin at its first use, and if two threads do so at once, one fails. */
static void start_library(void) {
    static const char *const plugins[] = {"caching_sha2_password", "sha256_password", "client_ed25519"};
    mysql_library_init(0, NULL, NULL);
    MYSQL *handle = mysql_init(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(plugins); i++)
        mysql_client_find_plugin(handle, plugins[i], AUTHENTICATION_PLUGIN);
    mysql_close(handle);
}

MyConnection *my_connect(const Access *access, GError **error) {
    static pthread_once_t started = PTHREAD_ONCE_INIT;
    const Endpoint *endpoint = access->endpoint;
    TlsMode mode = TLS_DISABLE;
    if (!check_parameters(endpoint, &mode, error) || !cancel_sleep(access->cancel, 0, error))
        return NULL;
    pthread_once(&started, start_library);
    g_autoptr(MyConnection) connection = g_new0(MyConnection, 1);
    *connection = (MyConnection){.handle = mysql_init(NULL), .access = *access, .ticket = -1};
    MYSQL *handle = connection->handle;
    set_options(handle, endpoint, mode);
    if (!mysql_real_connect(handle, endpoint->host ? endpoint->host : "localhost", endpoint->user,
                            endpoint->password, endpoint->database, (unsigned)endpoint->port,
                            parameter(endpoint, "socket"), 0)) {
        refuse_connection(connection, error);
        return NULL;
    }
    if (mode >= TLS_REQUIRE && !mysql_get_ssl_cipher(handle)) {
        fail(error, ERROR_FAILED, "the %s, %s, does not offer TLS", endpoint->role, endpoint->label);
        error_hint(error, "give the server a certificate, or use sslmode=prefer on a network that you trust");
        return NULL;
    }
    connection->ticket = cancel_watch(access->cancel, (int)mysql_get_socket(handle));
    keep_alive((int)mysql_get_socket(handle));
    if (!learn_server(connection, error) || !prepare_session(connection, error))
        return NULL;
    return g_steal_pointer(&connection);
}

void my_close(MyConnection *connection) {
    mysql_close(connection->handle);
    cancel_unwatch(connection->access.cancel, connection->ticket);
    g_free(connection);
}
