/* Makes a source's readers give way to the application's DDL. */
#pragma once

#include "connector/mysql/connection.h"
#include "connector/reader.h"

/* Turns the connections into a list of Reader, and leaves `connections` empty. A reader that gives way loses
 * its connection. Without the right PROCESS, only the DDL of the source's own user is seen. */
GPtrArray *my_watched_readers(GPtrArray *connections, bool in_snapshot);
