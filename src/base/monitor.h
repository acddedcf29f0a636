/* A mutex with its condition. It is built on pthreads because ThreadSanitizer can't see GLib's locks. */
#pragma once

#include <glib.h>
#include <pthread.h>
#include <stdbool.h>

typedef struct {
    pthread_mutex_t mutex;
    pthread_cond_t changed;
} Monitor;

void monitor_init(Monitor *monitor);
void monitor_clear(Monitor *monitor);

Monitor *monitor_enter(Monitor *monitor);
void monitor_leave(Monitor **monitor);

/* Holds the monitor to the end of the enclosing block. */
#define HOLD(monitor) \
    __attribute__((cleanup(monitor_leave), unused)) Monitor *G_PASTE(held_, __LINE__) = monitor_enter(monitor)

void monitor_wake(Monitor *monitor);
void monitor_wait(Monitor *monitor);

/* False once the deadline has passed. */
bool monitor_wait_until(Monitor *monitor, gint64 deadline);

/* Ends the process if the system has no room for another thread, as running out of memory does. */
pthread_t thread_start(void *(*function)(void *), void *argument);

/* Deadlines are on the clock of g_get_monotonic_time. */
gint64 deadline_after(double seconds);
bool deadline_passed(gint64 deadline);
double seconds_since(gint64 start);

/* "0.42 s", "3 min 20 s" or "2 h 5 min". */
char *describe_seconds(double seconds);
