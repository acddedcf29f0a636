#include "base/log.h"

#include "base/error.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define ERASE_BELOW "\r\033[J"

char *printable(const char *text, gssize size) {
    const char *end = text + (size < 0 ? strlen(text) : (size_t)size);
    GString *out = g_string_new(NULL);
    while (text < end) {
        gunichar character = g_utf8_get_char_validated(text, end - text);
        if (character > 0x10FFFF || (g_unichar_iscntrl(character) && character != '\n')) {
            g_string_append_printf(out, "\\x%02x", (unsigned char)*text++);
        } else {
            g_string_append_unichar(out, character);
            text = g_utf8_next_char(text);
        }
    }
    return g_string_free(out, FALSE);
}

static void write_line(const char *label, const char *message) {
    g_autofree char *safe = printable(message, -1);
    fprintf(stderr, "%s%s%s\n", isatty(STDERR_FILENO) ? ERASE_BELOW : "", label, safe);
}

static void write_timed(const char *level, const char *format, va_list arguments) {
    g_autoptr(GDateTime) now = g_date_time_new_now_local();
    g_autofree char *time = g_date_time_format(now, "%F %T");
    g_autofree char *label = g_strconcat(time, " ", level, NULL);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    write_line(label, message);
}

void log_info(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    write_timed("", format, arguments);
    va_end(arguments);
}

void log_warning(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    write_timed("warning: ", format, arguments);
    va_end(arguments);
}

void log_error(const GError *error) {
    write_line("error: ", error->message);
    if (error_get_hint(error))
        write_line("hint: ", error_get_hint(error));
}

void log_panel(const char *lines) {
    /* Wrapping is off while it is drawn, and the cursor goes back to its top, so that it can be erased. */
    g_autoptr(GString) out = g_string_new(ERASE_BELOW "\033[?7l");
    g_autofree char *safe = printable(lines, -1);
    g_string_append(out, safe);
    for (const char *line = strchr(safe, '\n'); line; line = strchr(line + 1, '\n'))
        g_string_append(out, "\033[A");
    fprintf(stderr, "%s\033[?7h\r", out->str);
}
