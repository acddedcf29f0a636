/* What a task puts on the source to keep its log: a publication and a slot, both named by `capture`.
 * A checkpoint is an LSN, a space, and the digest of the publication as it was made. */
#pragma once

#include "connector/postgres/connection.h"
#include "model/schema.h"

char *pg_capture_attach(PgConnection *connection, const char *capture, const Catalog *catalog,
                        GError **error);
bool pg_capture_detach(PgConnection *connection, const char *capture, const Catalog *catalog, GError **error);

/* It changes if the publication is altered, even if that is then undone. "" if there is none. */
char *pg_publication_digest(PgConnection *connection, const char *capture, GError **error);
