/* Applies the changes of a partial JSON update. Only the containers on a change's path are taken apart. */
#include "connector/mysql/source/json.h"

#include "base/buffer.h"
#include "base/list.h"

#include <jansson.h>

enum { REPLACE, INSERT, REMOVE };

typedef struct {
    GString *key;
    MyJson json;
    bool is_object;
    GPtrArray *members; /* Node. NULL until it is taken apart. */
} Node;

/* One step of a path. */
typedef struct {
    GString *key;
    bool is_key;
    bool from_end;
    uint64_t index;
} Leg;

static void node_free(Node *node) {
    if (node->key)
        g_string_free(node->key, TRUE);
    g_clear_pointer(&node->members, g_ptr_array_unref);
    g_free(node);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Node, node_free)

static Node *node_new(MyJson json, Value key) {
    Node *node = g_new0(Node, 1);
    node->json = json;
    node->key = key.size >= 0 ? g_string_new_len(key.data, key.size) : NULL;
    return node;
}

static void take_apart(Node *node) {
    MyJsonContainer container;
    if (node->members || !my_json_open(node->json, &container))
        return;
    node->is_object = container.is_object;
    node->members = list_new(node_free);
    for (size_t i = 0; i < container.count; i++) {
        Value key = VALUE_NULL;
        MyJson member = my_json_member(&container, i, &key);
        g_ptr_array_add(node->members, node_new(member, key));
    }
}

static bool accept(Cursor *path, const char *text) {
    size_t size = strlen(text);
    bool found = cursor_left(path) >= size && memcmp(path->at, text, size) == 0;
    path->at += found ? size : 0;
    return found;
}

static bool read_key(Cursor *path, GString *key) {
    const char *start = (const char *)path->at;
    g_string_truncate(key, 0);
    if (!accept(path, "\"")) {
        while (cursor_left(path) && *path->at != '.' && *path->at != '[')
            g_string_append_c(key, (char)*path->at++);
        return true;
    }
    while (!path->broken && !accept(path, "\""))
        cursor_take(path, cursor_left(path) && *path->at == '\\' ? 2 : 1);
    json_t *text =
        json_loadb(start, (size_t)((const char *)path->at - start), JSON_DECODE_ANY | JSON_ALLOW_NUL, NULL);
    if (!text)
        return false;
    g_string_append_len(key, json_string_value(text), (gssize)json_string_length(text));
    json_decref(text);
    return true;
}

static bool read_leg(Cursor *path, Leg *leg) {
    leg->is_key = accept(path, ".");
    if (leg->is_key)
        return read_key(path, leg->key);
    if (!accept(path, "["))
        return false;
    leg->from_end = accept(path, "last-") || accept(path, "last");
    for (leg->index = 0; cursor_left(path) && g_ascii_isdigit(*path->at);)
        leg->index = leg->index * 10 + (*path->at++ - '0');
    return accept(path, "]");
}

/* Whether the container has the leg's member. *place is where it is, or where it would go. */
static bool find_member(const Node *container, const Leg *leg, guint *place) {
    guint count = container->members->len;
    if (!leg->is_key) {
        bool inside = leg->index < count;
        *place = leg->from_end ? (inside ? count - 1 - (guint)leg->index : 0) : (guint)MIN(leg->index, count);
        return inside;
    }
    for (*place = 0; *place < count; ++*place) {
        const GString *key = ((Node *)container->members->pdata[*place])->key;
        int order = key->len != leg->key->len ? (key->len > leg->key->len ? 1 : -1)
                                              : memcmp(key->str, leg->key->str, key->len);
        if (order >= 0)
            return order == 0;
    }
    return false;
}

static bool apply_change(Node *node, uint64_t operation, Cursor path, MyJson value) {
    g_autoptr(GString) key = g_string_new(NULL);
    Leg leg = {.key = key};
    Node *parent = NULL;
    guint place = 0;
    if (!accept(&path, "$"))
        return false;
    for (int depth = 0; cursor_left(&path); depth++) {
        if (depth == JSON_MOST_DEPTH || !read_leg(&path, &leg))
            return false;
        take_apart(node);
        if (!node->members || node->is_object != leg.is_key) {
            /* A path may treat any value as an array that holds only that value. */
            if (leg.is_key || leg.index != 0)
                return false;
            continue;
        }
        parent = node;
        bool found = find_member(parent, &leg, &place);
        if (operation == INSERT && !cursor_left(&path) && !(found && leg.is_key)) {
            Value name = leg.is_key ? (Value){key->str, (int64_t)key->len} : VALUE_NULL;
            g_ptr_array_insert(parent->members, (gint)place, node_new(value, name));
            return true;
        }
        if (!found)
            return false;
        node = parent->members->pdata[place];
    }
    if (operation == REMOVE && parent) {
        g_ptr_array_remove_index(parent->members, place);
        return true;
    }
    node->json = value;
    g_clear_pointer(&node->members, g_ptr_array_unref);
    return operation == REPLACE;
}

static bool print_node(GString *out, const Node *node) {
    if (!node->members)
        return my_json_print_value(out, node->json);
    buffer_append_byte(out, node->is_object ? '{' : '[');
    EACH (Node, member, node->members) {
        buffer_append(out, ", ", member_at ? 2 : 0);
        if (member->key) {
            my_json_print_string(out, (Value){member->key->str, (int64_t)member->key->len});
            buffer_append(out, ": ", 2);
        }
        if (!print_node(out, member))
            return false;
    }
    buffer_append_byte(out, node->is_object ? '}' : ']');
    return true;
}

bool my_json_print_patched(GString *out, Value before, Value changes) {
    g_autoptr(Node) root = node_new(my_json_of(before), VALUE_NULL);
    Cursor list = cursor_on(changes.data, (size_t)changes.size);
    while (cursor_left(&list)) {
        uint64_t operation = cursor_little(&list, 1);
        Cursor path = cursor_take(&list, cursor_packed(&list));
        Cursor value = cursor_take(&list, operation == REMOVE ? 0 : cursor_packed(&list));
        if (list.broken || !apply_change(root, operation, path, my_json_of(cursor_rest(&value))))
            return false;
    }
    return print_node(out, root);
}
