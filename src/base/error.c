#include "base/error.h"

typedef struct {
    char *hint;
} RowliftErrorPrivate;

static void rowlift_error_private_init(RowliftErrorPrivate *extra) {
    extra->hint = NULL;
}

static void rowlift_error_private_copy(const RowliftErrorPrivate *from, RowliftErrorPrivate *to) {
    to->hint = g_strdup(from->hint);
}

static void rowlift_error_private_clear(RowliftErrorPrivate *extra) {
    g_free(extra->hint);
}

GQuark rowlift_error_quark(void);
G_DEFINE_EXTENDED_ERROR(RowliftError, rowlift_error)

/* GLib would register it on first use, which may be in two threads at once. */
__attribute__((constructor)) static void register_domain(void) {
    rowlift_error_quark();
}

bool fail(GError **error, ErrorCode code, const char *format, ...) {
    if (!error || *error)
        return false;
    va_list arguments;
    va_start(arguments, format);
    *error = g_error_new_valist(rowlift_error_quark(), (int)code, format, arguments);
    va_end(arguments);
    return false;
}

bool error_hint(GError **error, const char *format, ...) {
    if (!error || !*error || (*error)->domain != rowlift_error_quark())
        return false;
    RowliftErrorPrivate *extra = rowlift_error_get_private(*error);
    va_list arguments;
    va_start(arguments, format);
    char *hint = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_free(extra->hint);
    extra->hint = hint;
    return false;
}

bool error_context(GError **error, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *where = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_prefix_error(error, "%s: ", where);
    return false;
}

const char *error_get_hint(const GError *error) {
    return error->domain == rowlift_error_quark() ? rowlift_error_get_private(error)->hint : NULL;
}

bool error_is(const GError *error, ErrorCode code) {
    return g_error_matches(error, rowlift_error_quark(), (int)code);
}
