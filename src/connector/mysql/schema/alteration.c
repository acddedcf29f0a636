/* The ALTER TABLE that takes a table from one plan to the next, found by comparing the text of each part. */
#include "connector/mysql/field.h"
#include "connector/mysql/schema/revising.h"

typedef struct {
    const MyConnection *connection;
    const Succession *succession;
    const GPtrArray *present;
    const Table *old, *new; /* The target's */
    int *origins;           /* As the succession's, but -1 also for a generated column that is made anew */
    Table renamed;          /* `old` with its columns' new names, and "" for those that go */
    Alteration *result;
} Altering;

bool inventory_has(const GPtrArray *inventory, const char *space, const char *name) {
    EACH (Occupant, occupant, inventory)
        if (g_str_equal(occupant->space, space) && g_str_equal(occupant->name, name))
            return true;
    return false;
}

static GString *next_clause(GString *clauses) {
    ddl_separate(clauses, ", ");
    return clauses;
}

/* Whether an old expression reads a column that goes or changes its name. */
static bool is_disturbed(const Altering *self, const char *expression) {
    EACH (Column, column, self->old->columns)
        if (expression && !g_str_equal(column->name, table_column(&self->renamed, column_at)->name) &&
            ddl_mentions(expression, column->name))
            return true;
    return false;
}

/* Columns */

static char *column_text(const Altering *self, const Table *target, const Column *column) {
    GString *text = g_string_new(NULL);
    append_column(text, self->connection, target, column, true);
    return g_string_free(text, FALSE);
}

/* The source says nothing of a generated column's values, so the target must be able to compute them. */
static bool follow_generation(Altering *self, guint place) {
    const Column *source = table_column(self->succession->after, place),
                 *new = table_column(self->new, place);
    int origin = self->origins[place];
    if (origin < 0)
        return new->generated || !source->generated;
    const Column *old = table_column(self->old, (guint)origin);
    if (!new->generated) {
        const char *earlier = table_column(self->succession->before, (guint)origin)->generated_sql;
        return old->generated != GENERATED_VIRTUAL &&
               (!source->generated || g_strcmp0(source->generated_sql, earlier) == 0);
    }
    if (old->generated != new->generated || !g_str_equal(old->generated_sql, new->generated_sql) ||
        !g_str_equal(old->native_type, new->native_type) || is_disturbed(self, old->generated_sql)) {
        self->origins[place] = -1;
        table_column(&self->renamed, (guint)origin)->name = "";
    }
    return true;
}

static bool relate_columns(Altering *self) {
    EACH (Column, column, self->old->columns) {
        Column *copy = g_memdup2(column, sizeof *column);
        copy->name = "";
        g_ptr_array_add(self->renamed.columns, copy);
    }
    EACH (Column, column, self->new->columns)
        if (self->origins[column_at] >= 0)
            table_column(&self->renamed, (guint)self->origins[column_at])->name = column->name;
    for (guint place = 0; place < self->new->columns->len; place++)
        if (!follow_generation(self, place))
            return false;
    for (guint part = 0; part < self->new->key->len; part++)
        if (self->origins[table_key_column(self->new, part)] < 0)
            return false;
    return true;
}

/* A default that gives older rows the fill, or NULL if the column can't hold that. */
static char *fill_as_default(const Altering *self, guint place, Value fill) {
    MyField field = my_field_of(self->new, place, self->connection->is_mariadb);
    if (my_field_loses(&field, fill))
        return NULL;
    /* A large column's default is stored as an expression, in which the servers damage some literals. */
    if (field.large) {
        g_autofree char *hex = ddl_hex(fill.data, (size_t)fill.size);
        return ddl_format(field.raw ? "(x'%s')" : "(convert(x'%s' using utf8mb4))", hex);
    }
    GString *constant = g_string_new(NULL);
    my_append_constant(constant, &field, fill);
    return g_string_free(constant, FALSE);
}

/* It comes with its fill for a default. With no fill it is nullable at first, or rows would get a zero. */
static bool add_column(Altering *self, guint place) {
    const Column *column = table_column(self->new, place);
    const char *fill = column->generated ? NULL : self->succession->fills[place];
    g_autofree char *constant = fill ? fill_as_default(self, place, value_of(fill)) : NULL;
    if (column->identity || (fill && !constant))
        return false;
    Column first = *column;
    first.default_sql = constant;
    first.nullable = column->nullable || (!fill && !column->generated);
    g_autofree char *added = column_text(self, self->new, &first),
                    *last = column_text(self, self->new, column);
    ddl_append(next_clause(self->result->main), "ADD COLUMN %s", added);
    if (!g_str_equal(added, last))
        ddl_append(next_clause(self->result->settling), "MODIFY COLUMN %s", last);
    return retyping_keeps_values(&first, column);
}

static bool change_column(Altering *self, guint place, bool moves) {
    const Column *old = table_column(self->old, (guint)self->origins[place]),
                 *new = table_column(self->new, place);
    g_autofree char *before = column_text(self, self->old, old), *after = column_text(self, self->new, new);
    if (moves || !g_str_equal(before, after) || g_strcmp0(old->collation, new->collation) != 0 ||
        is_disturbed(self, old->default_sql) || is_disturbed(self, attribute_get(old->attributes, "check")))
        ddl_append(next_clause(self->result->main), "CHANGE COLUMN %I %s", old->name, after);
    return retyping_keeps_values(old, new);
}

static bool alter_columns(Altering *self) {
    GString *main = self->result->main;
    guint tail = self->new->columns->len; /* From here on all are new. */
    while (tail && self->origins[tail - 1] < 0)
        tail--;
    EACH (Column, column, self->old->columns)
        if (!*table_column(&self->renamed, column_at)->name)
            ddl_append(next_clause(main), "DROP COLUMN %I", column->name);
    int last_in_place = -1;
    for (guint place = 0; place < self->new->columns->len; place++) {
        int origin = self->origins[place];
        bool moves = origin < 0 ? place < tail : origin < last_in_place;
        last_in_place = MAX(last_in_place, origin);
        if (origin < 0 ? !add_column(self, place) : !change_column(self, place, moves))
            return false;
        if (moves)
            ddl_append(main, place ? " AFTER %I" : " FIRST",
                       place ? table_column(self->new, place - 1)->name : NULL);
    }
    return tail > 0;
}

static bool passes_a_name_on(const Altering *self) {
    EACH (Column, column, self->new->columns) {
        int namesake = table_find_column(self->old, column->name);
        if (self->origins[column_at] >= 0 && namesake >= 0 && namesake != self->origins[column_at])
            return true;
    }
    return false;
}

/* The table's own options */

static char *option_name(const char *option) {
    return g_strstrip(g_strndup(option, strcspn(option, "=")));
}

static bool has_option(char *const *options, const char *name) {
    for (; *options; options++) {
        g_autofree char *own = option_name(*options);
        if (g_str_equal(own, name))
            return true;
    }
    return false;
}

static GStrv list_options(const Table *target) {
    const char *options = attribute_get(target->attributes, "options");
    return g_strsplit(options ? options : "", "\n", -1);
}

static bool alter_options(Altering *self) {
    g_auto(GStrv) old = list_options(self->old), new = list_options(self->new);
    for (char **option = old; *option; option++) {
        g_autofree char *name = option_name(*option);
        if (has_option(new, name))
            continue;
        if (!word_listed("ROW_FORMAT STATS_PERSISTENT STATS_AUTO_RECALC STATS_SAMPLE_PAGES PACK_KEYS", name))
            return false;
        ddl_append(next_clause(self->result->main), "%s = DEFAULT", name);
    }
    for (char **option = new; *option; option++)
        if (!g_strv_contains((const char *const *)old, *option))
            g_string_append(next_clause(self->result->main), *option);
    return true;
}

static bool differs(const Altering *self, const char *attribute) {
    return g_strcmp0(attribute_get(self->old->attributes, attribute),
                     attribute_get(self->new->attributes, attribute)) != 0;
}

/* Columns that trade names may leave the definition as it was, so a comment then shows that they have. */
static void alter_comment_and_collation(Altering *self) {
    const char *comment = self->new->comment ? self->new->comment : "";
    bool needs_mark = passes_a_name_on(self);
    if (needs_mark)
        ddl_append(next_clause(self->result->main), "COMMENT = 'rowlift is renaming its columns'");
    if (needs_mark || g_strcmp0(self->old->comment, self->new->comment) != 0)
        ddl_append(next_clause(needs_mark ? self->result->settling : self->result->main), "COMMENT = %L",
                   comment);
    if (!differs(self, "collation"))
        return;
    const char *collation = attribute_get(self->new->attributes, "collation");
    g_autofree char *charset = collation_charset(collation);
    ddl_append(next_clause(self->result->main), "DEFAULT CHARSET = %I COLLATE = %I", charset, collation);
}

/* The end of the new list of partitions, from its first word, if all before that is the old list. */
static const char *added_partitions(const char *old, const char *new) {
    Lexer before = ddl_lexer(old, -1), after = ddl_lexer(new, -1);
    for (; before.token.kind != TOKEN_END; lexer_next(&before), lexer_next(&after))
        if (before.token.size != after.token.size ||
            memcmp(before.token.start, after.token.start, after.token.size) != 0)
            break;
    return lexer_accept(&before, ")") && before.token.kind == TOKEN_END && lexer_accept(&after, ",") &&
                   lexer_at(&after, "PARTITION")
               ? after.token.start
               : NULL;
}

static bool alter_partitions(Altering *self) {
    const char *old = attribute_get(self->old->attributes, "partitioning");
    const char *new = attribute_get(self->new->attributes, "partitioning");
    const char *added = old && new ? added_partitions(old, new) : NULL;
    if (differs(self, "partitioning")) {
        self->result->unpartitioning = !new;
        self->result->partitioning =
            added ? ddl_format("ADD PARTITION (%s", added) : g_strdup(new ? new : "REMOVE PARTITIONING");
    }
    return !new || !is_disturbed(self, old);
}

/* CHECKs */

/* MySQL changes a name such as t_chk_1 when it renames the table t. */
static char *name_after_rename(const Altering *self, const Check *check) {
    g_autofree char *prefix = g_strconcat(self->old->name, "_chk_", NULL);
    bool follows = !self->connection->is_mariadb && g_str_has_prefix(check->name, prefix) &&
                   strlen(check->name) > strlen(prefix);
    return follows ? g_strconcat(self->new->name, check->name + strlen(self->old->name), NULL)
                   : g_strdup(check->name);
}

static bool is_same_check(const Altering *self, const Check *old, const Check *new) {
    g_autofree char *name = name_after_rename(self, old);
    return g_str_equal(name, new->name) && g_str_equal(old->expression, new->expression) &&
           old->not_validated == new->not_validated && !is_disturbed(self, old->expression);
}

static char *check_text(const Check *check) {
    GString *text = g_string_new(NULL);
    append_check(text, check);
    return g_string_free(text, FALSE);
}

/* MariaDB lists them in the order that they came, so there all that follow a new one come again. */
static void alter_checks(Altering *self) {
    Alteration *result = self->result;
    bool is_mariadb = self->connection->is_mariadb;
    g_autoptr(GPtrArray) waiting = list_new(NULL);
    g_ptr_array_extend(waiting, self->new->checks, NULL, NULL);
    EACH (Check, old, self->old->checks) {
        bool exists = inventory_has(self->present, "check", old->name);
        guint candidates = is_mariadb && exists ? MIN(waiting->len, 1) : waiting->len, at = 0;
        while (at < candidates && !is_same_check(self, old, waiting->pdata[at]))
            at++;
        const Check *kept = at < candidates ? g_ptr_array_remove_index(waiting, at) : NULL;
        if (kept && !exists)
            g_ptr_array_add(result->rejected, check_text(kept));
        else if (!kept && exists && is_mariadb)
            ddl_append(next_clause(result->main), "DROP CONSTRAINT %I", old->name);
        else if (!kept && exists)
            g_ptr_array_add(result->doomed, old);
    }
    EACH (Check, check, waiting)
        append_check(g_string_append(next_clause(result->main), "ADD "), check);
}

/* Indexes */

typedef enum { WITH_TABLE, TOGETHER, ALONE } Turn;

static Turn index_turn(const Index *index) {
    return attribute_get(index->attributes, "with_table") ? WITH_TABLE
           : attribute_get(index->attributes, "alone")    ? ALONE
                                                          : TOGETHER;
}

static GPtrArray *in_order_of_building(const Table *target) {
    GPtrArray *indexes = list_new(NULL);
    for (Turn turn = WITH_TABLE; turn <= ALONE; turn++)
        EACH (Index, index, target->indexes)
            if (index_turn(index) == turn)
                g_ptr_array_add(indexes, index);
    return indexes;
}

static char *index_text(const Altering *self, const Table *target, const Index *index) {
    GString *text = g_string_new(NULL);
    append_index(text, self->connection, target, index);
    return g_string_free(text, FALSE);
}

static bool is_same_index(const Altering *self, const Index *old, const Index *new) {
    EACH (IndexPart, part, old->parts)
        if (is_disturbed(self, part->expression))
            return false;
    g_autofree char *before = index_text(self, &self->renamed, old),
                    *after = index_text(self, self->new, new);
    return g_str_equal(before, after);
}

static void note_rejected_index(Altering *self, const Index *old, GPtrArray *waiting) {
    EACH (Index, index, waiting) {
        if (index_turn(index) == ALONE && is_same_index(self, old, index)) {
            g_ptr_array_add(self->result->rejected, index_text(self, self->new, index));
            g_ptr_array_remove_index(waiting, index_at);
            return;
        }
    }
}

static void add_index_clause(Altering *self, const Index *index, const char *clause) {
    g_string_append(next_clause(self->result->main), clause);
    if (index_turn(index) == WITH_TABLE)
        self->result->only_indexes = false;
}

/* Takes it off the list if it is the first there of its sort. */
static bool keeps_its_place(const Altering *self, const Index *old, GPtrArray *waiting) {
    EACH (Index, index, waiting)
        if (index->unique == old->unique &&
            (index->method == INDEX_FULLTEXT) == (old->method == INDEX_FULLTEXT))
            return is_same_index(self, old, index) && g_ptr_array_remove_index(waiting, index_at);
    return false;
}

/* The server lists the indexes of each sort in the order that they came, so all that follow a new one are
 * dropped and added. It sees for itself which of those have not changed, and does not build them again. */
static void alter_indexes(Altering *self) {
    GPtrArray *alone = self->result->alone;
    g_autoptr(GPtrArray) old = in_order_of_building(self->old), waiting = in_order_of_building(self->new);
    EACH (Index, index, old) {
        g_autofree char *drop = ddl_format("DROP INDEX %I", index->name);
        if (!inventory_has(self->present, "index", index->name))
            note_rejected_index(self, index, waiting);
        else if (!keeps_its_place(self, index, waiting))
            add_index_clause(self, index, drop);
    }
    EACH (Index, index, waiting) {
        g_autofree char *text = index_text(self, self->new, index), *add = g_strconcat("ADD ", text, NULL);
        if (index_turn(index) == ALONE && (alone->len || !inventory_has(self->present, "index", index->name)))
            g_ptr_array_add(alone, g_steal_pointer(&add));
        else
            add_index_clause(self, index, add);
    }
}

static bool compare_tables(Altering *self) {
    if (!self->present->len || differs(self, "period") || !relate_columns(self) ||
        is_disturbed(self, attribute_get(self->old->attributes, "period")) || !alter_columns(self) ||
        !alter_options(self) || !alter_partitions(self))
        return false;
    alter_comment_and_collation(self);
    alter_checks(self);
    self->result->only_indexes = !self->result->main->len;
    alter_indexes(self);
    return true;
}

Alteration *alteration_plan(const MyConnection *connection, const Succession *succession,
                            const GPtrArray *present) {
    const Table *old = succession->before->target, *new = succession->after->target;
    g_autofree int *origins = g_memdup2(succession->origins, new->columns->len * sizeof *origins);
    g_autoptr(GPtrArray) renamed = list_new(g_free);
    Alteration *result = g_new(Alteration, 1);
    *result = (Alteration){.main = g_string_new(NULL),
                           .settling = g_string_new(NULL),
                           .alone = list_new(g_free),
                           .rejected = list_new(g_free),
                           .doomed = list_new(NULL)};
    Altering altering = {connection, succession, present, old, new, origins, {.columns = renamed}, result};
    if (!compare_tables(&altering))
        g_clear_pointer(&result, alteration_free);
    return result;
}

void alteration_free(Alteration *alteration) {
    g_string_free(alteration->main, TRUE);
    g_string_free(alteration->settling, TRUE);
    g_ptr_array_unref(alteration->alone);
    g_ptr_array_unref(alteration->rejected);
    g_ptr_array_unref(alteration->doomed);
    g_free(alteration->partitioning);
    g_free(alteration);
}
