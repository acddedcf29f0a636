#include "connector/mysql/filter.h"

#include "connector/mysql/schema/reading.h"

bool my_filter_takes(TableFilter filter, const char *schema, const char *table) {
    return !g_str_has_prefix(table, "_rowlift_") && filter.takes(filter.context, schema, table);
}

bool my_filter_adds_schema(TableFilter filter, const char *schema) {
    return !word_listed(SYSTEM_SCHEMAS, schema) && filter.names_schema &&
           filter.names_schema(filter.context, schema);
}
