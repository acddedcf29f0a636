/* Makes tables equal to the source again. */
#pragma once

#include "engine/client/client.h"

/* `tables` is a list of Table from the session's catalog. Returns when they are live again. */
bool resync_tables(Session *session, Client *client, const GPtrArray *tables, GError **error);
