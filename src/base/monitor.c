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

pthread_t thread_start(void *(*function)(void *), void *argument) {
    pthread_t thread;
    int status = pthread_create(&thread, NULL, function, argument);
    if (status != 0)
        g_error("can't start a thread: %s", g_strerror(status));
    return thread;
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

char *describe_seconds(double seconds) {
    long whole = (long)MIN(seconds, 1e12);
    if (whole >= 3600)
        return g_strdup_printf("%ld h %ld min", whole / 3600, whole / 60 % 60);
    if (whole >= 60)
        return g_strdup_printf("%ld min %ld s", whole / 60, whole % 60);
    return g_strdup_printf("%.*f s", whole >= 10 ? 0 : 2, seconds);
}
