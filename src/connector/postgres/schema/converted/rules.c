/* Plans CHECKs, foreign keys, and what stands in for ON UPDATE CURRENT_TIMESTAMP. */
#include "connector/postgres/schema/converted/converted.h"

/* It comes once the rows are there, so that one which they break is left behind and can't fail the load. */
static void plan_condition(Conversion *conversion, const Table *table, Subject subject, const char *name,
                           const char *condition, const char *enforcement) {
    Step *step = pg_plan_optional(conversion->planner, STAGE_STATISTICS, subject,
                                  "ALTER TABLE %Q ADD CONSTRAINT %I CHECK (%s)%s", table->target->schema,
                                  table->target->name, name, condition, enforcement);
    g_autofree char *shape = g_strconcat(condition, enforcement, NULL);
    pg_step_checks(step, table->target, name, shape);
}

static void plan_check(Conversion *conversion, const Table *table, const Check *check, GHashTable *taken) {
    Planner *planner = conversion->planner;
    Subject subject = table_part(table, "check", check->name);
    if (check->not_validated && planner->version < 18) {
        pg_plan_remark(planner, REMARK_CHANGED, subject, check->expression,
                       "it is not enforced on the source, and PostgreSQL keeps such a CHECK only from 18 on");
        return;
    }
    g_autoptr(GError) reason = NULL;
    g_autofree char *condition =
        translate_condition(&conversion->translation, table, check->expression, &reason);
    if (!condition) {
        pg_plan_remark(planner, REMARK_LEFT_BEHIND, subject, check->expression, "%s", reason->message);
        return;
    }
    g_autofree char *name = converted_name(conversion, taken, subject, check->name);
    plan_condition(conversion, table, subject, name, condition, check->not_validated ? " NOT ENFORCED" : "");
}

static void plan_label_checks(Conversion *conversion, const Table *table, GHashTable *taken) {
    EACH (Column, column, table->columns) {
        g_autofree char *condition = converted_label_check(column, table_column(table->target, column_at));
        if (!condition)
            continue;
        g_autofree char *wanted = g_strconcat(column->name, "_labels", NULL);
        g_autofree char *name = name_fit(taken, table->name, wanted, NAME_BYTES, NAME_BYTES, false);
        plan_condition(conversion, table, table_part(table, "check", name), name, condition, "");
    }
}

static bool add_target_names(GPtrArray *names, const Table *table, const GPtrArray *columns) {
    EACH (char, name, columns) {
        int place = table_find_column(table, name);
        if (place < 0)
            return false;
        g_ptr_array_add(names, table_column(table->target, (guint)place)->name);
    }
    return true;
}

/* MySQL lets a foreign key refer to any index, and PostgreSQL only to a unique one on just those columns. */
static bool has_plain_key(const Table *table, const GPtrArray *columns) {
    EACH (Index, index, table->indexes) {
        guint found = 0;
        EACH (IndexPart, part, index->parts)
            found += part->column >= 0 && !part->prefix &&
                     g_ptr_array_find_with_equal_func((GPtrArray *)columns,
                                                      table_column(table, (guint)part->column)->name,
                                                      g_str_equal, NULL);
        if (index->unique && found == columns->len && found == index->parts->len &&
            converted_index_is_plain(table, index))
            return true;
    }
    return false;
}

static void plan_foreign_key(Conversion *conversion, const Table *table, const ForeignKey *key,
                             GHashTable *taken) {
    Subject subject = table_part(table, "foreign key", key->name);
    const Table *parent = converted_find_table(conversion, key->parent_schema, key->parent_table);
    g_autoptr(GPtrArray) columns = g_ptr_array_new();
    g_autoptr(GPtrArray) parent_columns = g_ptr_array_new();
    if (!parent || !has_plain_key(parent, key->parent_columns) ||
        !add_target_names(columns, table, key->columns) ||
        !add_target_names(parent_columns, parent, key->parent_columns)) {
        pg_plan_remark(conversion->planner, REMARK_LEFT_BEHIND, subject, key->definition, "%s",
                       parent ? "the columns it refers to have no plain unique key on the target"
                              : "the table it refers to is not migrated");
        return;
    }
    ForeignKey renamed = *key;
    renamed.columns = columns;
    renamed.parent_schema = parent->target->schema;
    renamed.parent_table = parent->target->name;
    renamed.parent_columns = parent_columns;
    g_autofree char *definition = pg_foreign_key_definition(&renamed, NULL);
    g_autofree char *name = converted_name(conversion, taken, subject, key->name);
    subject.part = name;
    pg_plan_late_constraint(conversion->planner, subject, table->target, definition, NULL,
                            !key->not_validated);
}

static char *list_stored_columns(const Table *target, const char *row) {
    GString *sql = g_string_new(NULL);
    EACH (Column, column, target->columns)
        if (!column->generated)
            APPEND(sql, "%s%s.%I", sql->len ? ", " : "", row, column->name);
    return g_string_free(sql, FALSE);
}

/* The time is noted when an update changes the row and leaves that column as it was. */
static void plan_update_trigger(Conversion *conversion, const Table *table) {
    const Table *target = table->target;
    g_autoptr(GString) assignments = g_string_new(NULL);
    EACH (Column, column, table->columns) {
        const char *name = table_column(target, column_at)->name;
        if (column->on_update_now)
            APPEND(
                assignments,
                "    IF NEW.%I IS NOT DISTINCT FROM OLD.%I THEN NEW.%I := statement_timestamp(); END IF;\n",
                name, name, name);
    }
    if (!assignments->len)
        return;
    g_autofree char *name = converted_helper_name(conversion, table, NULL, "on_update");
    g_autofree char *new_row = list_stored_columns(target, "NEW"),
                    *old_row = list_stored_columns(target, "OLD");
    g_autofree char *body =
        SQL("\nBEGIN\n  IF record_image_ne(ROW(%s), ROW(%s)) THEN\n%s  END IF;\n  RETURN NEW;\nEND\n",
            new_row, old_row, assignments->str);
    Step *step = pg_plan_optional(conversion->planner, STAGE_FINISH, table_part(table, "trigger", name),
                                  "CREATE OR REPLACE FUNCTION %Q() RETURNS trigger LANGUAGE plpgsql AS %L;"
                                  "CREATE TRIGGER %I BEFORE UPDATE ON %Q FOR EACH ROW EXECUTE PROCEDURE %Q()",
                                  target->schema, name, body, name, target->schema, target->name,
                                  target->schema, name);
    step->undo_sql = SQL("DROP FUNCTION IF EXISTS %Q() CASCADE", target->schema, name);
    attribute_set(&pg_step_claims(step, target->schema, name)->attributes, "routine", "true");
}

void converted_plan_rules(Conversion *conversion, const Table *table) {
    g_autoptr(GHashTable) taken = names_new();
    EACH (Index, index, table->target->indexes)
        if (index->unique)
            g_hash_table_add(taken, g_strdup(index->name));
    EACH (Check, check, table->checks)
        plan_check(conversion, table, check, taken);
    EACH (ForeignKey, key, table->foreign_keys)
        plan_foreign_key(conversion, table, key, taken);
    plan_label_checks(conversion, table, taken);
    plan_update_trigger(conversion, table);
}
