/* The Stream of a MySQL or MariaDB source. */
#pragma once

#include "connector/mysql/connection.h"
#include "connector/mysql/source/judge.h"

Stream *my_stream_open(const Access *access, const char *capture, const Catalog *catalog, TableFilter filter,
                       const char *checkpoint, GError **error);

/* A stream that only tells a witness what is in the log, and leaves the capture's own stream alone. */
Stream *my_skim_open(const Access *access, const Catalog *catalog, const char *checkpoint,
                     const MyWitness *witness, GError **error);
bool my_skim_to(Stream *skim, LogPoint goal, GError **error);

/* Moves a place to the start of the first file with a transaction that its GTIDs lack. */
bool my_stream_seek_gtids(const Access *access, MyPlace *place, GError **error);

/* Sets the fingerprint of the place's file, and ends any stream of this capture. */
bool my_stream_probe_file(const Access *access, const char *capture, MyPlace *place, GError **error);
