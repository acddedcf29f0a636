/* Where a column's values come from: sequences, generation and defaults. A target's column has the attribute
 * "late_default" if its default is set by a step of its own. */
#include "connector/mysql/schema/planning.h"

enum { COMMENT_CHARACTERS = 1024, TABLE_COMMENT_CHARACTERS = 2048 };

/* MariaDB keeps the first and last 64-bit numbers for itself. */
static int64_t sequence_number(const char *digits, int64_t otherwise) {
    return digits ? CLAMP(g_ascii_strtoll(digits, NULL, 10), G_MININT64 + 1, G_MAXINT64 - 1) : otherwise;
}

static void create_sequence(Plan *plan, Sequence *sequence, Subject subject) {
    const char *schema = plan_schema(plan, sequence->schema);
    g_autofree char *name = plan_name(plan, subject, "table", schema, sequence->name);
    g_autofree char *comment = plan_comment(plan, subject, sequence->comment, TABLE_COMMENT_CHARACTERS);
    const char *cache = plan->same_engine ? attribute_get(sequence->attributes, "cache") : NULL;
    int64_t minimum = sequence_number(sequence->minimum, 1),
            maximum = sequence_number(sequence->maximum, G_MAXINT64 - 1);
    Step *step = plan_step(plan, STAGE_CREATE, NULL, subject, false,
                           "CREATE SEQUENCE %Q START WITH %D MINVALUE %D MAXVALUE %D INCREMENT BY %D CACHE "
                           "%D %s ENGINE = InnoDB COMMENT = %L",
                           schema, name, sequence_number(sequence->start, minimum), minimum, maximum,
                           sequence_number(sequence->increment, 1), sequence_number(cache, 0),
                           sequence->cycles ? "CYCLE" : "NOCYCLE", comment ? comment : "");
    step_takes_name(step, "table", schema, name);
    sequence->target_name = ddl_format("%Q", schema, name);
    attribute_set(&sequence->attributes, "target_schema", schema);
    attribute_set(&sequence->attributes, "target_name", name);
    g_hash_table_add(plan->relations, ddl_format("%Q", sequence->schema, sequence->name));
}

/* A table has one counter, which only goes up. The first column of the key has the first claim on it. */
static bool can_count(const Plan *plan, const Sequence *sequence, const Table *table, int place) {
    const Column *column = table_column(table->target, (guint)place);
    if (plan->same_engine && column->native)
        return true;
    EACH (Column, other, table->target->columns)
        if (other->identity)
            return false;
    int first = table->key->len ? (int)table_key_column(table, 0) : place;
    int64_t increment = sequence_number(sequence->increment, 1);
    return native_type_parse(column->native_type).type.kind == TYPE_INTEGER &&
           (first == place || !table_column(table, (guint)first)->identity) &&
           (increment == 1 || (increment > 0 && !plan_has_sequences(plan)));
}

static void plan_sequence(Plan *plan, Sequence *sequence) {
    Subject subject = {"sequence", sequence->schema, .name = sequence->name};
    const Table *table =
        sequence->owner_table ? plan_find_table(plan, sequence->schema, sequence->owner_table) : NULL;
    int place = table && sequence->owner_column ? table_find_column(table, sequence->owner_column) : -1;
    Column *column = place >= 0 && table_column(table, (guint)place)->identity
                         ? table_column(table->target, (guint)place)
                         : NULL;
    if (sequence->owner_table && !table)
        return;
    if (column && can_count(plan, sequence, table, place)) {
        column->identity = IDENTITY_BY_DEFAULT;
        column->nullable = false;
        sequence->target_name = ddl_format("%Q", table->target->schema, table->target->name);
        attribute_set(&sequence->attributes, "target_counter", "1");
        if (sequence_number(sequence->increment, 1) != 1 || sequence->cycles)
            plan_changed(
                plan, subject,
                "it arrives as AUTO_INCREMENT, which counts by the server's own step and does not cycle");
    } else if (plan_has_sequences(plan)) {
        create_sequence(plan, sequence, subject);
        if (column)
            column->default_sql = ddl_format("nextval(%s)", sequence->target_name);
    } else {
        plan_leave(plan, subject, NULL,
                   "the target has no sequences, and only one ascending AUTO_INCREMENT in a table");
    }
}

void plan_sequences(Plan *plan) {
    EACH (Sequence, sequence, plan->catalog->sequences) {
        attribute_set(&sequence->attributes, "target_counter", NULL);
        attribute_set(&sequence->attributes, "target_schema", NULL);
        attribute_set(&sequence->attributes, "target_name", NULL);
        plan_sequence(plan, sequence);
    }
}

/* The other flavor may lack one of its functions, which a query that reads nothing finds out. */
static bool try_expression(Plan *plan, const Table *target, const char *expression, GError **error) {
    g_autoptr(GString) row = g_string_new(NULL);
    EACH (Column, column, target->columns)
        ddl_append(row, "%sCONVERT(NULL USING %I) AS %I", column_at ? ", " : "",
                   column->collation ? column->charset : "utf8mb4", column->name);
    return my_run(plan->connection, error, "SELECT %s FROM (SELECT %s) t LIMIT 0", expression, row->str);
}

static bool can_generate(Plan *plan, const Table *table, guint place, const char *expression,
                         GError **error) {
    const Column *source = table_column(table, place), *column = table_column(table->target, place);
    if (source->type_override)
        return fail(error, ERROR_FAILED, "it has a type of the task's choice");
    if (plan->same_flavor)
        return true;
    if (g_hash_table_contains(plan->pinned, column))
        return fail(error, ERROR_FAILED, "it is part of a key");
    EACH (Column, other, table->target->columns)
        if (other->identity && ddl_mentions(expression, other->name))
            return fail(error, ERROR_FAILED, "it reads an AUTO_INCREMENT column");
    return !plan->same_engine || try_expression(plan, table->target, expression, error);
}

static void plan_generation(Plan *plan, const Table *table, guint place) {
    const Column *source = table_column(table, place);
    Column *column = table_column(table->target, place);
    g_autoptr(GError) error = NULL;
    g_autofree char *expression = plan_value(plan, table, (int)place, source->generated_sql, NULL, &error);
    if (expression && can_generate(plan, table, place, expression, &error)) {
        column->generated = source->generated;
        column->generated_sql = g_steal_pointer(&expression);
        return;
    }
    plan_leave(plan, part_of(table, "generated column", source->name), source->generated_sql,
               "its values arrive in a plain column, which the target will not compute: %s", error->message);
    if (source->unlogged)
        ((Table *)table)->unlogged = true;
}

/* The one expression that needs no brackets, in the form that the column's type demands. */
static char *current_timestamp_for(const Column *column, const char *expression) {
    NativeType native = native_type_parse(column->native_type);
    Lexer lexer = ddl_lexer(expression, -1);
    if ((native.type.kind != TYPE_TIMESTAMP && native.type.kind != TYPE_INSTANT) ||
        !lexer_at_any(&lexer, "current_timestamp now"))
        return NULL;
    lexer_next(&lexer);
    if (lexer_at(&lexer, "("))
        lexer_skip(&lexer);
    return lexer.token.kind == TOKEN_END ? g_strdup_printf("CURRENT_TIMESTAMP(%d)", native.type.scale) : NULL;
}

/* Whether a constant from another engine is sure to suit the column. */
static bool surely_fits(const Column *column, const char *literal) {

    Lexer lexer = ddl_lexer(literal, -1);
    NativeType native = native_type_parse(column->native_type);
    if (lexer.token.kind == TOKEN_NUMBER)
        return strspn(literal, "0123456789") == strlen(literal) &&
               (g_str_equal(literal, "0") || (native.type.kind == TYPE_INTEGER && strlen(literal) < 3)) &&
               (native.type.kind == TYPE_INTEGER || native.type.kind == TYPE_DECIMAL ||
                native.type.kind == TYPE_FLOAT);
    return lexer.token.kind == TOKEN_STRING && g_str_is_ascii(literal) && native.storage == STORAGE_VARYING &&
           (int64_t)strlen(literal) - 2 <= native.type.length;
}

static void plan_default(Plan *plan, const Table *table, guint place) {
    const Column *source = table_column(table, place);
    Column *column = table_column(table->target, place);
    g_autoptr(GError) error = NULL;
    bool is_literal = false;
    g_autofree char *value = plan_value(plan, table, (int)place, source->default_sql, &is_literal, &error);
    bool is_unchanged = plan->same_engine && g_strcmp0(source->native_type, column->native_type) == 0;
    bool is_lob = native_type_parse(column->native_type).storage == STORAGE_LOB;
    bool is_plain = is_literal && (!is_lob || plan_target_is(plan, 0, 100201));
    column->default_sql = value ? current_timestamp_for(column, value) : NULL;
    if (column->default_sql)
        return;
    if (!value || (!is_plain && !plan_has_expression_defaults(plan))) {
        plan_leave(plan, part_of(table, "default", source->name), source->default_sql, "%s",
                   error ? error->message : "this version of the target has only constant defaults");
        return;
    }
    bool as_it_is = is_plain || (plan->same_flavor && is_unchanged);
    column->default_sql = as_it_is ? g_strdup(value) : ddl_format("(%s)", value);
    if (!as_it_is || (!is_unchanged && !surely_fits(column, value)))
        attribute_set(&column->attributes, "late_default", "1");
}

void plan_column_values(Plan *plan, const Table *table) {
    EACH (Column, source, table->columns) {
        Column *column = table_column(table->target, source_at);
        Subject subject = part_of(table, "column", source->name);
        column->comment = plan_comment(plan, subject, source->comment, COMMENT_CHARACTERS);
        column->invisible = source->invisible && plan_target_is(plan, 80023, 100303);
        column->on_update_now = source->on_update_now && !source->type_override;
        if (source->generated)
            plan_generation(plan, table, source_at);
        else if (source->default_sql && !column->identity && !column->default_sql)
            plan_default(plan, table, source_at);
        /* MariaDB has no use for a hidden column that an INSERT must name. */
        if (plan->connection->is_mariadb && !column->nullable && !column->identity && !column->generated &&
            (!column->default_sql || attribute_get(column->attributes, "late_default")))
            column->invisible = false;
        if (source->invisible && !column->invisible && !attribute_get(source->attributes, "system_time"))
            plan_changed(plan, subject, "the target can't make it invisible");
        if (column->generated && !column->nullable && plan->connection->is_mariadb)
            plan_changed(plan, subject, "MariaDB has no NOT NULL for a generated column");
    }
}
