/* The accounts that can use what is migrated: those with rights on it, its definers, and their roles and
 * members. A right on the whole server is narrowed to the migrated schemas. */
#include "connector/mysql/schema/reading.h"
#include "connector/mysql/schema/rights.h"

typedef struct {
    char *user, *host, *sql;
    bool is_role;
    bool wanted;
    GPtrArray *rights;
} Account;

static void account_free(Account *account) {
    g_free(account->user);
    g_free(account->host);
    g_free(account->sql);
    g_clear_pointer(&account->rights, g_ptr_array_unref);
    g_free(account);
}

static bool is_public(const Account *account) {
    return account->is_role && !*account->host && g_str_equal(account->user, "PUBLIC");
}

/* Its name in the model; NULL for everyone. */
static char *account_label(const Account *account) {
    if (is_public(account))
        return NULL;
    bool anywhere = !*account->host || (g_str_equal(account->host, "%") && !strchr(account->user, '@'));
    return anywhere ? g_strdup(account->user) : g_strconcat(account->user, "@", account->host, NULL);
}

static bool applies_to_schemas(const char *privilege) {
    static const char *const privileges[] = {"ALL",
                                             "SELECT",
                                             "INSERT",
                                             "UPDATE",
                                             "DELETE",
                                             "CREATE",
                                             "DROP",
                                             "REFERENCES",
                                             "INDEX",
                                             "ALTER",
                                             "CREATE TEMPORARY TABLES",
                                             "LOCK TABLES",
                                             "EXECUTE",
                                             "CREATE VIEW",
                                             "SHOW VIEW",
                                             "CREATE ROUTINE",
                                             "ALTER ROUTINE",
                                             "EVENT",
                                             "TRIGGER",
                                             "DELETE HISTORY",
                                             "SHOW CREATE ROUTINE",
                                             NULL};
    return g_strv_contains(privileges, privilege);
}

static bool is_migrated(const Reading *reading, const char *schema, const char *name) {
    if (reading_find_table(reading, schema, name))
        return true;
    EACH (Object, object, reading->catalog->objects)
        if (!object->table && g_str_equal(object->name, name) && g_str_equal(object->schema, schema))
            return true;
    EACH (Sequence, sequence, reading->catalog->sequences)
        if (!sequence->owner_table && g_str_equal(sequence->name, name) &&
            g_str_equal(sequence->schema, schema))
            return true;
    return false;
}

static bool reaches(const Reading *reading, const Account *account, const Right *right, const char *schema) {
    if (right->revoked || !applies_to_schemas(right->privilege))
        return false;
    if (right->object)
        return g_strcmp0(right->schema, schema) == 0 && is_migrated(reading, schema, right->object);
    return right_covers(right, schema) && rights_include(account->rights, right->privilege, schema, NULL);
}

static bool is_wanted(const Reading *reading, const Account *account, const char *own) {
    EACH (Object, object, reading->catalog->objects)
        if (g_strcmp0(attribute_get(object->attributes, "definer"), account->sql) == 0)
            return true;
    bool is_system = g_str_equal(account->sql, own) || g_str_has_prefix(account->user, "mysql.") ||
                     word_listed("root mysql mariadb.sys debian-sys-maint rdsadmin", account->user);
    EACH (Right, right, account->rights)
        EACH (char, schema, reading->schemas)
            if ((right->schema || !is_system) && reaches(reading, account, right, schema))
                return true;
    return false;
}

static Account *role_of(const GPtrArray *accounts, const Right *right) {
    if (g_str_equal(right->privilege, "MEMBER"))
        EACH (Account, role, accounts)
            if (g_str_equal(role->user, right->object) && g_str_equal(role->host, right->schema))
                return role;
    return NULL;
}

/* MariaDB makes whoever creates a role its administrator, and the target will do the same. */
static bool made_role(const Account *account, const Right *right) {
    return right->may_pass_on && rights_include(account->rights, "CREATE USER", NULL, NULL);
}

static void want_members(GPtrArray *accounts) {
    for (bool changed = true; changed;) {
        changed = false;
        EACH (Account, account, accounts) {
            EACH (Right, right, account->rights) {
                const Account *role = account->wanted ? NULL : role_of(accounts, right);
                if (role && role->wanted && !made_role(account, right))
                    changed = account->wanted = true;
            }
        }
    }
}

/* What follows the password in SHOW CREATE USER: TLS demands, limits, and MySQL's default roles. */
static bool read_options(MyConnection *connection, const Account *account, Role *role, GError **error) {
    if (connection->version < (connection->is_mariadb ? 100200 : 50706))
        return true;
    g_autofree char *text = my_query_text(connection, error, "SHOW CREATE USER %s", account->sql);
    if (!text)
        return false;
    const char *ends = "PASSWORD ACCOUNT";
    for (Lexer lexer = ddl_lexer(text, -1); lexer.token.kind != TOKEN_END;) {
        bool is_roles = lexer_accept(&lexer, "DEFAULT ROLE");
        bool is_limits =
            !is_roles && (lexer_at(&lexer, "REQUIRE") ||
                          (lexer_at(&lexer, "WITH") && g_str_has_prefix(lexer.token.start, "WITH MAX_")));
        Lexer start = lexer;
        lexer_next(&lexer);
        while ((is_roles || is_limits) && !lexer_at_any(&lexer, is_roles ? "REQUIRE" : ends) &&
               lexer_skip(&lexer))
            continue;
        g_autofree char *clause = is_roles || is_limits ? ddl_text_since(&lexer, &start) : NULL;
        if (clause)
            attribute_set(&role->attributes, is_roles ? "default_roles" : "options", clause);
        if (is_limits)
            break;
    }
    return true;
}

static void add_grant(Catalog *catalog, const Account *account, const Right *right, const char *schema) {
    Grant *grant = catalog_add_grant(catalog);
    *grant = (Grant){account_label(account),  g_strdup(right->privilege), g_strdup(schema),
                     g_strdup(right->object), g_strdup(right->column),    right->may_pass_on};
}

static void add_grants(Reading *reading, const GPtrArray *accounts, const Account *account, Role *role) {
    EACH (Right, right, account->rights) {
        const Account *parent = role_of(accounts, right);
        if (parent && parent->wanted && right->default_role) {
            attribute_set(&role->attributes, "default_roles", parent->sql);
        } else if (parent && parent->wanted && !made_role(account, right)) {
            Right member = {right->privilege, .object = account_label(parent),
                            .may_pass_on = right->may_pass_on};
            add_grant(reading->catalog, account, &member, NULL);
            g_free(member.object);
        }
        EACH (char, schema, reading->schemas)
            if (reaches(reading, account, right, schema))
                add_grant(reading->catalog, account, right, schema);
        if (role && !right->schema && !g_str_equal(right->privilege, "USAGE"))
            attribute_set(&role->attributes, "server_wide", "1");
    }
}

static bool add_account(Reading *reading, const GPtrArray *accounts, const Account *account, GError **error) {
    g_autofree char *label = account_label(account);
    Role *role = label ? catalog_add_role(reading->catalog, label) : NULL;
    if (role) {
        role->can_log_in = !account->is_role;
        attribute_set(&role->attributes, "user", account->user);
        attribute_set(&role->attributes, "host", account->host);
    }
    if (role && role->can_log_in && !read_options(reading->connection, account, role, error))
        return false;
    add_grants(reading, accounts, account, role);
    return true;
}

/* MariaDB adds the rights of a role's own roles to its list, which changes nothing that it may do. */
static bool list_accounts(MyConnection *connection, GPtrArray *accounts, GError **error) {
    g_autoptr(MyResult) rows =
        my_query(connection, error, "SELECT User, Host, %s FROM mysql.user ORDER BY 1, 2",
                 connection->is_mariadb ? "is_role = 'Y'"
                 : connection->version < 50706
                     ? "FALSE"
                     : "account_locked = 'Y' AND password_expired = 'Y' AND authentication_string = ''");
    if (!rows)
        return false;
    for (MYSQL_ROW row; (row = mysql_fetch_row(rows));) {
        Account *account = g_new0(Account, 1);
        *account = (Account){g_strdup(row[0]), g_strdup(row[1]), account_sql(row[0], row[1]),
                             g_strcmp0(row[2], "1") == 0};
        g_ptr_array_add(accounts, account);
        if (!(account->rights = rights_read(connection, account->sql, error)))
            return false;
    }
    return true;
}

bool read_accounts(Reading *reading, GError **error) {
    g_autoptr(GPtrArray) accounts = list_new(account_free);
    g_autoptr(GError) cause = NULL;
    if (!list_accounts(reading->connection, accounts, &cause)) {
        if (error_is(cause, ERROR_TRANSIENT)) {
            g_propagate_error(error, g_steal_pointer(&cause));
            return false;
        }
        g_autofree char *reason =
            g_strconcat("the source's user needs SELECT on mysql.* to read them: ", cause->message, NULL);
        reading_miss(reading, "accounts", "users and grants", NULL, reason);
        return true;
    }
    g_autofree char *own = account_of_session(reading->connection, error);
    if (!own)
        return false;
    EACH (Account, account, accounts)
        account->wanted = is_wanted(reading, account, own);
    want_members(accounts);
    EACH (Account, account, accounts)
        if (account->wanted && !add_account(reading, accounts, account, error))
            return false;
    return true;
}
