/* Snapshots, and their places in the log. */
#pragma once

#include "connector/mysql/connection.h"
#include "connector/mysql/source/place.h"
#include "connector/source.h"

/* As `open_readers` in connector/source.h. */
GPtrArray *my_open_readers(MyConnection *control, const ReadersRequest *request, LogPoint *point,
                           GError **error);

/* Sets the file and point of a recent place such that every later read of the tables sees all before it. */
bool my_visible_place(MyConnection *control, const GPtrArray *tables, MyPlace *place, GError **error);
