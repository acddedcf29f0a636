#include "base/monitor.h"

#include <time.h>

void monitor_init(Monitor *monitor) {
    pthread_mutex_init(&monitor->mutex, NULL);
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(&monitor->changed, &attributes);
    pthread_condattr_destroy(&attributes);
}

void monitor_clear(Monitor *monitor) {
    pthread_mutex_destroy(&monitor->mutex);
    pthread_cond_destroy(&monitor->changed);
}

Monitor *monitor_enter(Monitor *monitor) {
    pthread_mutex_lock(&monitor->mutex);
    return monitor;
}

void monitor_leave(Monitor **monitor) {
    pthread_mutex_unlock(&(*monitor)->mutex);
}

void monitor_wake(Monitor *monitor) {
    pthread_cond_broadcast(&monitor->changed);
}

void monitor_wait(Monitor *monitor) {
    pthread_cond_wait(&monitor->changed, &monitor->mutex);
}

bool monitor_wait_until(Monitor *monitor, gint64 deadline) {
    struct timespec until = {deadline / G_USEC_PER_SEC, deadline % G_USEC_PER_SEC * 1000};
    return pthread_cond_timedwait(&monitor->changed, &monitor->mutex, &until) == 0;
}

gint64 deadline_after(double seconds) {
    return g_get_monotonic_time() + (gint64)(MIN(seconds, 1e12) * G_USEC_PER_SEC);
}

bool deadline_passed(gint64 deadline) {
    return g_get_monotonic_time() >= deadline;
}

double seconds_since(gint64 start) {
    return (double)(g_get_monotonic_time() - start) / G_USEC_PER_SEC;
}
