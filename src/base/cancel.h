/* Stops threads that wait on a server, by shutting their sockets down. Any thread may call these. */
#pragma once

#include "base/error.h"

typedef struct Cancel Cancel;

/* It also fires when its parent does. The parent may be NULL, and outlives it. */
Cancel *cancel_new(Cancel *parent);
void cancel_free(Cancel *cancel);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Cancel, cancel_free)

/* Shuts down every watched socket, now and from now on. */
void cancel_fire(Cancel *cancel);

bool cancel_has_fired(Cancel *cancel);

/* The functions below take NULL for a Cancel that never fires. */

/* Watches a socket. Returns a ticket, which goes to cancel_unwatch when the connection ends. */
int cancel_watch(Cancel *cancel, int socket);
void cancel_unwatch(Cancel *cancel, int ticket);

/* Sleeps. Fails, at once, when it has fired. */
bool cancel_sleep(Cancel *cancel, int milliseconds, GError **error);
