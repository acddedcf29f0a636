/* The connection to a walsender: messages come in, and feedback goes out. */
#pragma once

#include "connector/postgres/connection.h"
#include "model/value.h"

typedef struct PgSender PgSender;

/* Starts sending the transactions that commit from `lsn` on. */
PgSender *pg_sender_open(const Access *access, const char *capture, uint64_t lsn, GError **error);
void pg_sender_close(PgSender *sender);

/* Whether it passes on the markers that barriers write. */
bool pg_sender_shows_markers(const PgSender *sender);

/* The next message, valid until the next call. Its size is 0 if none came in time. */
bool pg_sender_receive(PgSender *sender, int timeout_ms, Value *message, GError **error);

/* The server may discard its log before `stored`, unless that is 0. With `ask`, it says how far it has read.
 */
bool pg_sender_report(PgSender *sender, uint64_t received, uint64_t stored, bool ask, GError **error);
