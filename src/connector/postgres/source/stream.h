/* The stream of a PostgreSQL source's changes. */
#pragma once

#include "connector/source.h"

Stream *pg_stream_open(const Access *access, const char *capture, const Catalog *catalog, TableFilter filter,
                       const char *checkpoint, GError **error);
