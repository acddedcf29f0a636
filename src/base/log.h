/* Messages for the operator, on standard error. Any thread may call these. */
#pragma once

#include <glib.h>

void log_info(const char *format, ...) G_GNUC_PRINTF(1, 2);
void log_warning(const char *format, ...) G_GNUC_PRINTF(1, 2);
void log_error(const GError *error);

/* Shows lines on a terminal, until the next message or panel takes their place. */
void log_panel(const char *lines);

/* A copy of text from a database that can't steer a terminal: controls and bad bytes become \xNN. */
char *printable(const char *text, gssize size);
