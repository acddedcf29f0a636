/* FROM and WITH: the relations that a query reads. */
#include "sql/scope.h"

enum { MAX_NAME_BYTES = 63 };

static const char *fit_name(Translator *translator, GHashTable *taken, const char *wanted) {
    g_autofree char *name = name_fit(taken, NULL, wanted, MAX_NAME_BYTES, MAX_NAME_BYTES, true);
    return compose(translator, "%s", name);
}

const char *new_alias(Translator *translator, const char *wanted) {
    g_autofree char *folded = g_utf8_casefold(wanted, -1);
    if (g_hash_table_contains(translator->aliases, folded))
        wanted = compose(translator, "%s_%d", wanted, (int)g_hash_table_size(translator->aliases));
    return fit_name(translator, translator->aliases, wanted);
}

void name_fields(Translator *translator, Field *fields, int width, const Node *aliases) {
    g_autoptr(GHashTable) taken = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (int i = 0; i < width; i++, aliases = aliases ? aliases->next : NULL) {
        if (aliases)
            fields[i].name = aliases->text;
        const char *name = fields[i].name;
        bool usable = name && *name && !g_str_has_suffix(name, " ");
        fields[i].target_name =
            fit_name(translator, taken, usable ? name : compose(translator, "column%d", i + 1));
    }
}

Field *expose_fields(Translator *translator, const Field *fields, int width, const char *alias) {
    Field *exposed = translator_alloc(translator, sizeof(Field) * (size_t)width);
    for (int i = 0; i < width; i++) {
        Term *term = &exposed[i].term;
        exposed[i] = fields[i];
        if (term->kind != KIND_NULL)
            *term = term_with_sql(*term, compose(translator, "%Q", alias, fields[i].target_name));
        term->is_random = false;
    }
    return exposed;
}

Result translate_view(Translator *translator, const Object *view) {
    const Query *query = translator->error ? NULL
                                           : parse_query(translator->arena, translator->syntax, view->query,
                                                         &translator->error);
    if (!query)
        return (Result){.head = "", .tail = ""};
    Result result = translate_select(translator, NULL, query, NULL);
    name_fields(translator, result.fields, result.width, NULL);
    for (guint i = 0; i < view->columns->len && i < (guint)result.width; i++) {
        const Column *column = view->columns->pdata[i];
        const char *target_name = attribute_get(column->attributes, "target_name");
        result.fields[i].name = column->name;
        result.fields[i].target_name = target_name ? target_name : result.fields[i].target_name;
    }
    return result;
}

/* A view's columns have the types that translating it gives them. */
static const char *read_view(Translator *translator, Relation *relation, const Object *view) {
    const char *name = attribute_get(view->attributes, "target_name");
    if (!name)
        return refuse(translator, "it reads the view %s, which is left behind", view->name).sql;
    Result *result = g_hash_table_lookup(translator->views, view);
    if (!result) {
        GHashTable *aliases = translator->aliases;
        translator->aliases = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
        result = translator_alloc(translator, sizeof(Result));
        *result = translate_view(translator, view);
        g_hash_table_unref(translator->aliases);
        translator->aliases = aliases;
        g_hash_table_insert(translator->views, (gpointer)view, result);
    }
    relation->fields = result->fields;
    relation->width = result->width;
    return compose(translator, "%Q", attribute_get(view->attributes, "target_schema"), name);
}

static const char *read_table(Translator *translator, Relation *relation, const Table *table, bool only) {
    if (!only && attribute_get(table->attributes, "inherited"))
        refuse(translator, "it reads %s with the tables that inherit from it, which the target keeps apart",
               table->name);
    relation->table = table;
    relation->width = (int)table->columns->len;
    relation->fields = translator_alloc(translator, sizeof(Field) * table->columns->len);
    EACH (Column, source, table->columns) {
        const Column *target = table_column(table->target, source_at);
        const char *sql = compose(translator, "%Q", relation->target_name, target->name);
        relation->fields[source_at] =
            (Field){source->name, target->name, term_of_column(translator, source, target, sql)};
    }
    return compose(translator, "%Q", table->target->schema, table->target->name);
}

static const char *read_named(Translator *translator, Scope *scope, Relation *relation, const From *from) {
    for (; scope && !from->schema; scope = scope->outer) {
        for (Relation *named = scope->named; named; named = named->next) {
            if (!g_str_equal(named->name, from->table))
                continue;
            named->is_recursive = true;
            relation->fields = named->fields;
            relation->width = named->width;
            return compose(translator, "%I", named->target_name);
        }
    }
    const Catalog *catalog = translator->translation->catalog;
    const char *schema = from->schema ? from->schema : catalog->default_schema;
    relation->schema = from->alias ? NULL : schema;
    const Table *table = catalog_find_table(catalog, schema, from->table);
    if (table && table->target)
        return read_table(translator, relation, table, from->only);
    EACH (Object, view, catalog->objects) {
        if (view->query && g_strcmp0(view->schema, schema) == 0 && g_str_equal(view->name, from->table))
            return read_view(translator, relation, view);
    }
    return refuse(translator, "it reads %s, which is not migrated", from->table).sql;
}

static const char *read_derived(Translator *translator, Scope *scope, Relation *relation, const From *from) {
    if (from->lateral && target_is_mariadb(translator))
        refuse(translator, "MariaDB has no LATERAL");
    Scope without_siblings = {.outer = scope->outer, .named = scope->named};
    Result result =
        translate_select(translator, from->lateral ? scope : &without_siblings, from->query, NULL);
    name_fields(translator, result.fields, result.width, from->column_aliases);
    relation->fields = result.fields;
    relation->width = result.width;
    return compose(translator, "%s(%s)", from->lateral ? "LATERAL " : "", result_sql(translator, &result));
}

static Relation **end_of(Relation **list) {
    while (*list)
        list = &(*list)->next;
    return list;
}

static const char *add_relation(Translator *translator, Scope *scope, const From *from) {
    Relation *relation = translator_alloc(translator, sizeof(Relation));
    relation->name = from->alias ? from->alias : from->table ? from->table : "subquery";
    relation->target_name = new_alias(translator, relation->name);
    const char *sql = from->query ? read_derived(translator, scope, relation, from)
                                  : read_named(translator, scope, relation, from);
    if (!relation->table)
        relation->fields =
            expose_fields(translator, relation->fields, relation->width, relation->target_name);
    int place = 0;
    for (const Node *alias = from->column_aliases; alias && place < relation->width; alias = alias->next)
        relation->fields[place++].name = alias->text;
    *end_of(&scope->relations) = relation;
    return compose(translator, "%s AS %I", sql, relation->target_name);
}

static Term using_column(Translator *translator, Relation *first, const Node *name) {
    return translate_column(translator, &(Scope){.relations = first}, name);
}

static const char *translate_join(Translator *translator, Scope *scope, const From *from) {
    if (from->join == JOIN_FULL)
        refuse(translator, "the target has no FULL JOIN");
    if (from->join == JOIN_RIGHT && from->using)
        refuse(translator, "rowlift doesn't translate RIGHT JOIN with USING");
    Relation **left = end_of(&scope->relations);
    const char *left_sql = translate_from(translator, scope, from->left);
    Relation **right = end_of(&scope->relations);
    const char *right_sql = translate_from(translator, scope, from->right);

    const char *on = from->on ? translate_test(translator, scope, from->on) : NULL;
    for (const Node *name = from->using; name; name = name->next)
        on = join(translator, on, " AND ",
                  compare(translator, "=", using_column(translator, *left, name),
                          using_column(translator, *right, name))
                      .sql);

    const Relation *optional = from->join == JOIN_LEFT ? *right : from->join == JOIN_RIGHT ? *left : NULL;
    for (; optional && !(from->join == JOIN_RIGHT && optional == *right); optional = optional->next)
        for (int i = 0; i < optional->width; i++)
            optional->fields[i].term.not_null = false;
    const char *kind = from->join == JOIN_LEFT ? "LEFT " : from->join == JOIN_RIGHT ? "RIGHT " : "";
    return compose(translator, from->right->left ? "%s %sJOIN (%s) ON %s" : "%s %sJOIN %s ON %s", left_sql,
                   kind, right_sql, on ? on : "TRUE");
}

const char *translate_from(Translator *translator, Scope *scope, const From *from) {
    if (!translator_descend(translator))
        return "";
    const char *sql =
        from->left ? translate_join(translator, scope, from) : add_relation(translator, scope, from);
    translator->depth--;
    return sql;
}

const char *translate_with(Translator *translator, Scope *scope, const Query *query) {
    const char *list = NULL;
    for (const From *item = query->with; item; item = item->next) {
        Relation *named = translator_alloc(translator, sizeof(Relation));
        *named = (Relation){.name = item->alias, .aliases = item->column_aliases, .next = scope->named};
        named->target_name = new_alias(translator, compose(translator, "with_%s", item->alias));
        if (query->recursive)
            scope->named = named;
        Result result = translate_select(translator, scope, item->query, query->recursive ? named : NULL);
        name_fields(translator, result.fields, result.width, item->column_aliases);
        named->fields = result.fields;
        named->width = result.width;
        scope->named = named;
        list = join(translator, list, ", ",
                    compose(translator, "%I AS (%s)", named->target_name, result_sql(translator, &result)));
    }
    return list ? compose(translator, "WITH %s%s ", query->recursive ? "RECURSIVE " : "", list) : NULL;
}
