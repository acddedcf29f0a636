#include "connector/mysql/schema/inventory.h"

#include "connector/mysql/schema/text.h"

/* Columns of a view in information_schema, or expressions on them. */
struct Listing {
    const char *view, *condition;
    const char *schema, *table, *name; /* `table` is NULL for what belongs to none. */
    const char *space, *word;          /* `word` follows DROP. */
    bool is_clause;                    /* It is dropped by ALTER TABLE. */
    bool is_local;                     /* Its name is unique only in its table. */
};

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
    g_free(occupant->word);
    g_free(occupant->table);
    g_free(occupant);
}

static char *from_where(const Listing *listing, const char *schema, const char *table) {
    return ddl_format(table ? "FROM information_schema.%s WHERE %s AND %s = %L AND %s = %L"
                            : "FROM information_schema.%s WHERE %s AND %s = %L",
                      listing->view, listing->condition, listing->schema, schema, listing->table, table);
}

char *occupant_query(const Occupant *occupant, const char *schema, const char *table) {
    const Listing *listing = occupant->listing;
    g_autofree char *from = from_where(listing, schema, table);
    return ddl_format("SELECT 1 %s AND %s = %L AND %s = %L", from, listing->space, occupant->space,
                      listing->name, occupant->name);
}

char *occupant_removal(const Occupant *occupant, const char *schema, const char *table) {
    return occupant->listing->is_clause
               ? ddl_format("ALTER TABLE %Q DROP %s %I", schema, table, occupant->word, occupant->name)
               : ddl_format("DROP %s %Q", occupant->word, schema, occupant->name);
}

static bool list_occupants(MyConnection *connection, const Listing *listing, const char *schema,
                           const char *table, GPtrArray *occupants, GError **error) {
    g_autofree char *from = from_where(listing, schema, table);
    g_autoptr(MyResult) rows =
        my_query(connection, error, "SELECT %s, %s, %s, %s %s", listing->space, listing->name, listing->word,
                 listing->table ? listing->table : "NULL", from);
    for (MYSQL_ROW row; rows && (row = mysql_fetch_row(rows));) {
        Occupant occupant = {listing, g_strdup(row[0]), g_strdup(row[1]), g_strdup(row[2]), g_strdup(row[3])};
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
