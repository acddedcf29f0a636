/* Rows are compared by their image, the text of the whole row: it exists for every type, tells NULL from an
 * empty string, and knows no collation. Sets are tested with `(x IN (...)) IS TRUE`, which stays a hash
 * look-up, where the planner would make a bare IN into a join of its own choice. */
#include "connector/postgres/target/search.h"

#include "connector/postgres/target/best_index.sql.h"

static GArray *indexed_columns(const PgBatch *batch, GError **error) {
    const PgField *fields = batch->layout->fields;
    const GArray *key = batch->table->key;
    g_autoptr(GArray) indexed = g_array_new(FALSE, FALSE, sizeof(int));
    g_autoptr(GString) numbers = g_string_new("{");
    for (guint i = 0; i < batch->complete->len; i++) {
        guint place = g_array_index(batch->complete, guint, i);
        g_string_append_printf(numbers, "%s%d", i ? "," : "", fields[place].number);
        if (pg_columns_have(key, place))
            g_array_append_val(indexed, place);
    }
    if (key->len && indexed->len == key->len)
        return g_steal_pointer(&indexed);
    g_array_set_size(indexed, 0);
    g_string_append_c(numbers, '}');
    if (!pg_writer_flush(batch->writer, error))
        return NULL;
    g_autoptr(PGresult) result = pg_query_with(batch->writer->connection, best_index_sql, 2,
                                               (const char *[]){batch->layout->name, numbers->str}, error);
    if (!result)
        return NULL;
    for (int row = 0; row < PQntuples(result); row++)
        for (guint place = 0; place < batch->table->columns->len; place++)
            if (fields[place].number == pg_integer(result, row, 0))
                g_array_append_val(indexed, place);
    return g_steal_pointer(&indexed);
}

/* The batch's values are first padded and scaled, as storing them would. */
static void append_image(const PgBatch *batch, GString *sql, bool of_table) {
    g_string_append(sql, "ROW(");
    for (guint i = 0; i < batch->columns->len; i++) {
        guint place = g_array_index(batch->columns, guint, i);
        g_string_append(sql, i ? ", " : "");
        if (of_table)
            sql_append(sql, DIALECT_POSTGRES, "t.%I", table_column(batch->table, place)->name);
        else
            sql_append(sql, DIALECT_POSTGRES, "c%d::%s", (int)place, batch->layout->fields[place].sized_type);
    }
    g_string_append(sql, ")::text COLLATE \"C\"");
}

/* Images are dear, so a pass over the table first tests a few columns that are cheap to hash. */
static void append_sieve(const PgBatch *batch, GString *sql) {
    g_string_append(sql, "true");
    for (guint i = 0, used = 0; i < batch->complete->len && used < 4; i++) {
        guint place = g_array_index(batch->complete, guint, i);
        const PgField *field = &batch->layout->fields[place];
        if (!field->array_type || field->type == PG_JSON || field->type == PG_JSONB)
            continue;
        sql_append(sql, DIALECT_POSTGRES, " AND (t.%I::%s%s IN (SELECT c%d::%s%s FROM given)) IS TRUE",
                   table_column(batch->table, place)->name, field->bare_type, field->collate, (int)place,
                   field->sized_type, field->collate);
        used++;
    }
}

/* Defines `given`, the batch, and `near`: `outputs` for some rows of the table, among them all that match.
 * If *exact is false, `near` has an `image` too, which says whether they do. */
static GString *start_search(const PgBatch *batch, const char *outputs, bool *exact, GError **error) {
    g_autoptr(GArray) indexed = indexed_columns(batch, error);
    if (!indexed)
        return NULL;
    pg_writer_allow_scans(batch->writer, indexed->len == 0);
    *exact &= indexed->len == batch->columns->len;
    GString *sql = g_string_new("WITH given AS (");
    pg_batch_append_rows(batch, sql);
    g_string_append(sql, "), wanted AS (SELECT ");
    append_image(batch, sql, false);
    sql_append(sql, DIALECT_POSTGRES, " AS image FROM given), near AS (SELECT %s, ", outputs);
    append_image(batch, sql, true);
    sql_append(sql, DIALECT_POSTGRES, " AS image FROM %s AS t", batch->layout->relation);
    for (guint i = 0; i < indexed->len; i++)
        sql_append(sql, DIALECT_POSTGRES, "%s c%d", i ? "," : ", (SELECT DISTINCT",
                   g_array_index(indexed, int, i));
    g_string_append(sql, indexed->len ? " FROM given) AS u WHERE " : " WHERE ");
    if (indexed->len)
        pg_batch_append_probe(batch, sql, indexed);
    else
        append_sieve(batch, sql);
    g_string_append(sql, " OFFSET 0) ");
    return sql;
}

char *pg_search_delete_sql(const PgBatch *batch, GError **error) {
    bool exact = false;
    GString *sql = start_search(batch, "t.tableoid AS part, t.ctid AS place", &exact, error);
    if (!sql)
        return NULL;
    sql_append(
        sql, DIALECT_POSTGRES,
        ", ranked AS (SELECT part, place, count(place) OVER (alike ROWS UNBOUNDED PRECEDING) AS rank, "
        "count(*) FILTER (WHERE place IS NULL) OVER alike AS quota "
        "FROM (SELECT * FROM near WHERE (image IN (SELECT image FROM wanted)) IS TRUE "
        "UNION ALL SELECT NULL, NULL, image FROM wanted) AS images WINDOW alike AS (PARTITION BY image)), "
        "doomed AS (SELECT part, place FROM ranked WHERE place IS NOT NULL AND rank <= quota) "
        "DELETE FROM %s WHERE ctid = ANY (ARRAY(SELECT place FROM doomed))%s",
        batch->layout->relation,
        batch->layout->partitioned
            ? " AND (tableoid || ctid::text IN (SELECT part || place::text FROM doomed)) IS TRUE"
            : "");
    return g_string_free(sql, FALSE);
}

char *pg_search_select_sql(const PgBatch *batch, GError **error) {
    g_autoptr(GString) outputs = g_string_new(NULL);
    g_autoptr(GString) names = g_string_new(NULL);
    EACH (Column, column, batch->table->columns) {
        sql_append(outputs, DIALECT_POSTGRES, "%st.%I AS c%d", column_at ? ", " : "", column->name,
                   (int)column_at);
        sql_append(names, DIALECT_POSTGRES, "%sc%d", column_at ? ", " : "", (int)column_at);
    }
    if (!batch->columns->len) {
        pg_writer_allow_scans(batch->writer, true);
        return g_strdup_printf("SELECT %s FROM %s AS t", outputs->str, batch->layout->relation);
    }
    bool exact = true;
    GString *sql = start_search(batch, outputs->str, &exact, error);
    if (!sql)
        return NULL;
    sql_append(sql, DIALECT_POSTGRES, "SELECT %s FROM near%s", names->str,
               exact ? "" : " WHERE (image IN (SELECT image FROM wanted)) IS TRUE");
    return g_string_free(sql, FALSE);
}
