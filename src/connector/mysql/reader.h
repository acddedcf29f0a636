/* The Reader of MySQL and MariaDB, for sources and targets alike. */
#pragma once

#include "connector/mysql/connection.h"
#include "connector/reader.h"

/* Takes the connection over, and closes it with the reader. If `in_snapshot`, the caller has started the
 * transaction that all reads will use; otherwise none is open, and each read sees a moment of its own. */
Reader *my_reader_new(MyConnection *connection, bool in_snapshot);
