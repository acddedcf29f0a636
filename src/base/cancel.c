#include "base/cancel.h"

#include "base/monitor.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <unistd.h>

struct Cancel {
    Monitor monitor;
    bool fired;
    GPtrArray *sockets;
    Cancel *parent;
    GPtrArray *children;
};

Cancel *cancel_new(Cancel *parent) {
    Cancel *cancel = g_new0(Cancel, 1);
    monitor_init(&cancel->monitor);
    cancel->sockets = g_ptr_array_new();
    cancel->children = g_ptr_array_new();
    cancel->parent = parent;
    if (parent) {
        HOLD(&parent->monitor);
        cancel->fired = parent->fired;
        g_ptr_array_add(parent->children, cancel);
    }
    return cancel;
}

void cancel_free(Cancel *cancel) {
    if (cancel->parent) {
        HOLD(&cancel->parent->monitor);
        g_ptr_array_remove_fast(cancel->parent->children, cancel);
    }
    monitor_clear(&cancel->monitor);
    g_ptr_array_unref(cancel->children);
    g_ptr_array_unref(cancel->sockets);
    g_free(cancel);
}

void cancel_fire(Cancel *cancel) {
    HOLD(&cancel->monitor);
    cancel->fired = true;
    for (guint i = 0; i < cancel->sockets->len; i++)
        shutdown(GPOINTER_TO_INT(cancel->sockets->pdata[i]), SHUT_RDWR);
    for (guint i = 0; i < cancel->children->len; i++)
        cancel_fire(cancel->children->pdata[i]);
    monitor_wake(&cancel->monitor);
}

bool cancel_has_fired(Cancel *cancel) {
    HOLD(&cancel->monitor);
    return cancel->fired;
}

int cancel_watch(Cancel *cancel, int socket) {
    if (!cancel)
        return -1;
    HOLD(&cancel->monitor);
    /* A client library closes its descriptor when it likes, and the number may then be reused. */
    int ticket = fcntl(socket, F_DUPFD_CLOEXEC, 0);
    if (ticket >= 0)
        g_ptr_array_add(cancel->sockets, GINT_TO_POINTER(ticket));
    if (cancel->fired)
        shutdown(socket, SHUT_RDWR);
    return ticket;
}

void cancel_unwatch(Cancel *cancel, int ticket) {
    if (!cancel)
        return;
    HOLD(&cancel->monitor);
    if (g_ptr_array_remove_fast(cancel->sockets, GINT_TO_POINTER(ticket)))
        close(ticket);
}

bool cancel_sleep(Cancel *cancel, int milliseconds, GError **error) {
    if (!cancel) {
        g_usleep((gulong)milliseconds * 1000);
        return true;
    }
    HOLD(&cancel->monitor);
    gint64 deadline = deadline_after(milliseconds / 1000.0);
    while (!cancel->fired && monitor_wait_until(&cancel->monitor, deadline))
        continue;
    return !cancel->fired || fail(error, ERROR_TRANSIENT, "interrupted");
}
