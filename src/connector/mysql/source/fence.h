/* The write fence of a cutover: triggers that make every insert, update and delete fail. */
#pragma once

#include "connector/mysql/connection.h"
#include "model/schema.h"

/* As `fence` and `unfence` in connector/source.h. */
bool my_fence(MyConnection *connection, const Catalog *catalog, gint64 deadline, GError **error);
bool my_unfence(MyConnection *connection, GError **error);
