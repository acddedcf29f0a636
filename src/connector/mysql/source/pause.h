/* Holds back the application's commits for a moment, and gives up rather than queue it for long. */
#pragma once

#include "connector/mysql/connection.h"
#include "model/schema.h"

typedef struct MyPause MyPause;

/* Both fail with ERROR_TRANSIENT if the locks don't come at once, and with ERROR_REFUSED if the user lacks
 * the right. `control` is a connection with nothing else to do. */

/* Once it returns, no transaction has uncommitted changes in these tables. */
MyPause *my_pause_tables(MyConnection *control, const GPtrArray *tables, GError **error);

/* Stops every commit on the server. It does not wait for open transactions. */
MyPause *my_pause_server(MyConnection *control, GError **error);

/* Lets the application go on. Fails if the locks were lost before. */
bool my_pause_end(MyPause *pause, GError **error);

void my_pause_free(MyPause *pause);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MyPause, my_pause_free)

/* Names the oldest transaction of another session, as well as the user's rights allow. */
char *my_oldest_transaction(MyConnection *connection);
