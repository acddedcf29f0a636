/* Finds a task's position on a server that has taken over from its source. */
#pragma once

#include "connector/mysql/connection.h"
#include "model/schema.h"

/* As their namesakes in connector/source.h. */
char *my_identify(MyConnection *connection, GError **error);
char *my_relocate(MyConnection *connection, const char *identity, const Catalog *catalog,
                  const char *checkpoint, GError **error);
