/* The Stream of a MySQL or MariaDB source. */
#pragma once

#include "connector/mysql/connection.h"
#include "connector/source.h"

Stream *my_stream_open(const Access *access, const char *capture, const Catalog *catalog,
                       const char *checkpoint, GError **error);

/* Finds a log file's fingerprint (see MyPlace), and ends any stream of this capture. */
bool my_stream_probe_file(const Access *access, const char *capture, const char *file, uint64_t *fingerprint,
                          GError **error);
