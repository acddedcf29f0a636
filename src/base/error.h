/* Errors: a GError that also carries a hint, and whose code says what the caller can do about it. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef enum {
    ERROR_FAILED,    /* Trying again can't help. */
    ERROR_TRANSIENT, /* A lost connection, a deadlock, a lock time-out: trying again may help. */
    ERROR_USAGE,     /* A wrong command line or task file. */
    ERROR_REFUSED,   /* The answer is no: a failed precheck, a time-out. */
    ERROR_CLASH,     /* The target refused a duplicate in a unique index. */
    ERROR_MISFIT,    /* The target can't hold a value. */
    ERROR_GAP,       /* The source is the task's own, but its log no longer has all that the task needs. */
    ERROR_DEPOSED,   /* Another process owns the task now, or the task is gone. */
} ErrorCode;

/* Sets *error unless it is set already, and returns false: `return fail(error, ...)`. */
bool fail(GError **error, ErrorCode code, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* Says what to do about *error. Returns false. */
bool error_hint(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Puts "WHERE: " before the message of *error. Returns false. */
bool error_context(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* NULL if there is none. */
const char *error_get_hint(const GError *error);

bool error_is(const GError *error, ErrorCode code);
