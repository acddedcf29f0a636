/* Which of a server's databases and tables belong to a task. */
#pragma once

#include "connector/source.h"

/* For a table in one of the task's databases. Never rowlift's own. */
bool my_filter_takes(TableFilter filter, const char *schema, const char *table);

/* Whether a database other than the URL's is among the task's. */
bool my_filter_adds_schema(TableFilter filter, const char *schema);
