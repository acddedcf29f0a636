/* As `revise` in connector/source.h. */
#pragma once

#include "connector/mysql/connection.h"
#include "connector/source.h"

bool my_revise(MyConnection *connection, TableFilter filter, const char *checkpoint, Revision *revision,
               GError **error);
