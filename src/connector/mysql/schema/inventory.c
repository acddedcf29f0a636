#include "connector/mysql/schema/inventory.h"

#include "connector/mysql/schema/text.h"

/* Columns of a view in information_schema, or expressions on them. */
typedef struct {
    const char *view, *condition;
    const char *schema, *table, *name; /* `table` is NULL for what belongs to none. */
    const char *space, *word;          /* `word` follows DROP. */
    bool is_clause;                    /* It is dropped by ALTER TABLE. */
    bool is_local;                     /* Its name is unique only in its table. */
} Listing;

static const Listing listings[] = {
    {"TABLES", "TRUE", "TABLE_SCHEMA", NULL, "TABLE_NAME", "'table'",
     "IF(TABLE_TYPE IN ('VIEW', 'SEQUENCE'), TABLE_TYPE, 'TABLE')"},
    {"ROUTINES", "TRUE", "ROUTINE_SCHEMA", NULL, "ROUTINE_NAME", "LOWER(ROUTINE_TYPE)", "ROUTINE_TYPE"},
    {"EVENTS", "TRUE", "EVENT_SCHEMA", NULL, "EVENT_NAME", "'event'", "'EVENT'"},
    {"TRIGGERS", "TRUE", "EVENT_OBJECT_SCHEMA", "EVENT_OBJECT_TABLE", "TRIGGER_NAME", "'trigger'",
     "'TRIGGER'"},
    {"TABLE_CONSTRAINTS", "CONSTRAINT_TYPE IN ('FOREIGN KEY', 'CHECK')", "TABLE_SCHEMA", "TABLE_NAME",
     "CONSTRAINT_NAME", "LOWER(CONSTRAINT_TYPE)",
     "IF(CONSTRAINT_TYPE = 'CHECK', 'CONSTRAINT', 'FOREIGN KEY')", true},
    {"COLUMNS", "TRUE", "TABLE_SCHEMA", "TABLE_NAME", "COLUMN_NAME", "'column'", "'COLUMN'", true, true},
    {"STATISTICS", "SEQ_IN_INDEX = 1", "TABLE_SCHEMA", "TABLE_NAME", "INDEX_NAME", "'index'", "'INDEX'", true,
     true},
};

static void occupant_free(Occupant *occupant) {
    g_free(occupant->space);
    g_free(occupant->name);
    g_free(occupant->query);
    g_free(occupant->removal);
    g_free(occupant);
}

static bool list_occupants(MyConnection *connection, const Listing *listing, const char *schema,
                           const char *table, GPtrArray *occupants, GError **error) {
    g_autoptr(GString) from = g_string_new(NULL);
    ddl_append(from, "FROM information_schema.%s WHERE %s AND %s = %L", listing->view, listing->condition,
               listing->schema, schema);
    if (table)
        ddl_append(from, " AND %s = %L", listing->table, table);
    g_autoptr(MyResult) rows =
        my_query(connection, error, "SELECT %s, %s, %s, %s %s", listing->space, listing->name, listing->word,
                 listing->is_clause ? listing->table : "NULL", from->str);
    for (MYSQL_ROW row; rows && (row = mysql_fetch_row(rows));) {
        Occupant occupant = {g_strdup(row[0]), g_strdup(row[1]),
                             ddl_format("SELECT 1 %s AND %s = %L AND %s = %L", from->str, listing->space,
                                        row[0], listing->name, row[1]),
                             row[3] ? ddl_format("ALTER TABLE %Q DROP %s %I", schema, row[3], row[2], row[1])
                                    : ddl_format("DROP %s %Q", row[2], schema, row[1])};
        g_ptr_array_add(occupants, g_memdup2(&occupant, sizeof occupant));
    }
    return rows != NULL;
}

GPtrArray *inventory_of_table(MyConnection *connection, const char *schema, const char *table,
                              GError **error) {
    g_autoptr(GPtrArray) occupants = list_new(occupant_free);
    for (const Listing *listing = listings; listing < listings + G_N_ELEMENTS(listings); listing++)
        if ((table ? listing->table != NULL : !listing->is_local) &&
            !list_occupants(connection, listing, schema, table, occupants, error))
            return NULL;
    return g_steal_pointer(&occupants);
}

GPtrArray *inventory_of_schema(MyConnection *connection, const char *schema, GError **error) {
    return inventory_of_table(connection, schema, NULL, error);
}

char *occupant_key(const char *space, const char *schema, const char *name, bool folds_table_names) {
    bool folds = folds_table_names || !word_listed("table trigger", space);
    g_autofree char *folded = folds ? g_utf8_casefold(name, -1) : g_strdup(name);
    return ddl_format("%s %Q", space, schema, folded);
}
