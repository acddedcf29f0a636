/* Reads tables with COPY, on a source or on a target. */
#pragma once

#include "connector/postgres/connection.h"
#include "connector/reader.h"

/* A list of Reader. Unless the moment is MOMENT_EACH_READ they share a snapshot: the exported one with the
 * name `snapshot`, or if that is NULL a new one. */
GPtrArray *pg_readers_open(const Access *access, const ReadersRequest *request, const char *snapshot,
                           GError **error);
