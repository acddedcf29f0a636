/* The YAML task file. Messages give a line and a key, and never a value, which may be a secret. */
#include "task/options.h"

#include <errno.h>
#include <stdio.h>
#include <yaml.h>

typedef struct {
    const char *path;
    yaml_document_t document;
    Task *task;
} TaskFile;

typedef bool (*PairReader)(TaskFile *file, void *into, const char *key, yaml_node_t *value, GError **error);

static bool locate(const TaskFile *file, const yaml_node_t *node, GError **error) {
    return error_context(error, "%s, line %zu", file->path, node->start_mark.line + 1);
}

static bool is_empty(const yaml_node_t *node) {
    return node->type == YAML_SCALAR_NODE && node->data.scalar.length == 0;
}

/* Replaces each ${NAME}. One that stands for a URL's user or password is percent-encoded. */
static char *expand(const char *text, GError **error) {
    g_autoptr(GString) out = g_string_new(NULL);
    for (const char *start; (start = strstr(text, "${"));) {
        const char *end = strchr(start, '}');
        if (!end) {
            fail(error, ERROR_USAGE, "a ${ has no closing }");
            return NULL;
        }
        g_autofree char *name = g_strndup(start + 2, (size_t)(end - start - 2));
        const char *value = g_getenv(name);
        if (!value) {
            fail(error, ERROR_USAGE, "the environment variable %s is not set", name);
            return NULL;
        }
        g_string_append_len(out, text, start - text);
        bool in_login = strstr(out->str, "://") && !strchr(out->str, '@') && strchr(end, '@');
        if (in_login || g_str_has_suffix(out->str, "password="))
            g_string_append_uri_escaped(out, value, NULL, FALSE);
        else
            g_string_append(out, value);
        text = end + 1;
    }
    return g_strconcat(out->str, text, NULL);
}

static char *read_text(const TaskFile *file, const char *key, const yaml_node_t *node, GError **error) {
    char *text = NULL;
    if (node->type != YAML_SCALAR_NODE || is_empty(node))
        fail(error, ERROR_USAGE, "%s takes a single value", key);
    else
        text = expand((const char *)node->data.scalar.value, error);
    if (!text)
        locate(file, node, error);
    return text;
}

static bool read_mapping(TaskFile *file, yaml_node_t *node, const char *what, PairReader read_pair,
                         void *into, GError **error) {
    if (node->type != YAML_MAPPING_NODE) {
        fail(error, ERROR_USAGE, "%s must be lines of `key: value`, with a space after the colon", what);
        return locate(file, node, error);
    }
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (yaml_node_pair_t *pair = node->data.mapping.pairs.start; pair < node->data.mapping.pairs.top;
         pair++) {
        yaml_node_t *key = yaml_document_get_node(&file->document, pair->key);
        char *name = key->type == YAML_SCALAR_NODE ? (char *)key->data.scalar.value : NULL;
        if (!name || strstr(name, "://")) {
            fail(error, ERROR_USAGE, "expected `key: value`, with a space after the colon");
            return locate(file, key, error);
        }
        if (!g_hash_table_add(seen, name)) {
            fail(error, ERROR_USAGE, "%s is given twice", name);
            return locate(file, key, error);
        }
        if (!read_pair(file, into, name, yaml_document_get_node(&file->document, pair->value), error))
            return false;
    }
    return true;
}

static bool unknown_key(const TaskFile *file, const char *key, const yaml_node_t *node, const char *known,
                        GError **error) {
    fail(error, ERROR_USAGE, "unknown key \"%s\"", key);
    error_hint(error, "the keys here are %s", known);
    return locate(file, node, error);
}

static bool read_type(TaskFile *file, void *into, const char *key, yaml_node_t *value, GError **error) {
    Rule *rule = into;
    g_autofree char *type = read_text(file, key, value, error);
    attribute_set(&rule->types, key, type);
    return type != NULL;
}

static bool read_rule_key(TaskFile *file, void *into, const char *key, yaml_node_t *value, GError **error) {
    Rule *rule = into;
    if (g_str_equal(key, "types"))
        return read_mapping(file, value, key, read_type, rule, error);
    if (!g_str_equal(key, "match") && !g_str_equal(key, "exclude"))
        return unknown_key(file, key, value, "match, exclude, types", error);
    if (rule->pattern) {
        fail(error, ERROR_USAGE, "a rule takes match or exclude, not both");
        error_hint(error, "start each rule with \"- \"");
        return locate(file, value, error);
    }
    rule->excludes = g_str_equal(key, "exclude");
    return (rule->pattern = read_text(file, key, value, error)) != NULL;
}

static bool read_rules(TaskFile *file, yaml_node_t *node, GError **error) {
    if (node->type != YAML_SEQUENCE_NODE ||
        node->data.sequence.items.start == node->data.sequence.items.top) {
        fail(error, ERROR_USAGE, "tables takes a list of rules, such as `- match: \"orders_*\"`");
        error_hint(error, "leave tables out to move every table");
        return locate(file, node, error);
    }
    for (yaml_node_item_t *item = node->data.sequence.items.start; item < node->data.sequence.items.top;
         item++) {
        yaml_node_t *entry = yaml_document_get_node(&file->document, *item);
        Rule *rule = rules_add(file->task->rules, NULL, false);
        if (!read_mapping(file, entry, "a rule such as `- match: orders`", read_rule_key, rule, error))
            return false;
        if (!rule->pattern || (rule->excludes && rule->types)) {
            fail(error, ERROR_USAGE, "this rule needs match");
            return locate(file, entry, error);
        }
    }
    return true;
}

static bool read_policy(TaskFile *file, void *into, const char *key, yaml_node_t *value, GError **error) {
    g_autofree char *policy = read_text(file, key, value, error);
    return policy && (policies_choose(into, key, policy, error) || locate(file, value, error));
}

static bool read_task_key(TaskFile *file, void *into, const char *key, yaml_node_t *value, GError **error) {
    if (g_str_equal(key, "tables"))
        return read_rules(file, value, error);
    if (g_str_equal(key, "changes"))
        return read_mapping(file, value, key, read_policy, &file->task->policies, error);
    const Option *option = option_find(key);
    if (!option || option->verbs) {
        g_autoptr(GString) known = g_string_new(NULL);
        for (option = options; option->name; option++)
            if (!option->verbs)
                g_string_append_printf(known, "%s, ", option->name);
        g_string_append(known, "tables, changes");
        return unknown_key(file, key, value, g_strdelimit(known->str, "-", '_'), error);
    }
    g_autofree char *text = read_text(file, key, value, error);
    return text && (option_set(option, into, text, error) || locate(file, value, error));
}

static bool load_document(yaml_parser_t *parser, const char *path, yaml_document_t *document,
                          GError **error) {
    if (yaml_parser_load(parser, document))
        return true;
    if (parser->error == YAML_READER_ERROR) {
        fail(error, ERROR_USAGE, "%s, byte %zu: %s", path, parser->problem_offset, parser->problem);
        return error_hint(error, "save the file as UTF-8");
    }
    fail(error, ERROR_USAGE, "%s, line %zu: not valid YAML: %s", path, parser->problem_mark.line + 1,
         parser->problem);
    return error_hint(error, "indent with spaces, not tabs, and put quotes round a value that starts with *");
}

static bool read_documents(yaml_parser_t *parser, TaskFile *file, GError **error) {
    bool ok = true, found = false;
    for (bool more = true; ok && more && (ok = load_document(parser, file->path, &file->document, error));) {
        yaml_node_t *root = yaml_document_get_root_node(&file->document);
        more = root != NULL;
        if (root && !is_empty(root)) {
            ok = found ? fail(error, ERROR_USAGE, "a task file holds one task") || locate(file, root, error)
                       : read_mapping(file, root, "a task file", read_task_key, file->task, error);
            found = true;
        }
        yaml_document_delete(&file->document);
    }
    return ok && (found || fail(error, ERROR_USAGE, "%s is empty", file->path));
}

bool task_read_file(Task *task, const char *path, GError **error) {
    FILE *input = fopen(path, "rb");
    if (!input)
        return fail(error, ERROR_USAGE, "can't read the task file %s: %s", path, g_strerror(errno));
    task->has_file = true;
    yaml_parser_t parser;
    yaml_parser_initialize(&parser);
    yaml_parser_set_input_file(&parser, input);
    bool ok = read_documents(&parser, &(TaskFile){.path = path, .task = task}, error);
    yaml_parser_delete(&parser);
    fclose(input);
    return ok;
}
