/* Schemas on PostgreSQL: reading one into the model, and planning how one arrives. Each function does what
 * source.h or target.h says of the entry with its name. */
#pragma once

#include "connector/postgres/connection.h"
#include "connector/source.h"

/* Each table has the attribute "oid", and no `key` yet. */
Catalog *postgres_read_catalog(PgConnection *connection, TableFilter filter, GError **error);

/* A step's SQL may hold several statements. It is safe to repeat if it is atomic, and if the SQLSTATEs for
 * "already exists" count as success. A target table lists the indexes that will be built. */
bool postgres_plan(PgConnection *connection, Catalog *catalog, GError **error);

/* Its steps, like some of the plan's, call the routines that the target keeps in _rowlift. */
bool postgres_plan_revision(PgConnection *connection, Revision *revision, GError **error);

/* The rights to create, the extensions, and the names that are taken. */
bool postgres_check_plan(PgConnection *connection, const Catalog *catalog, GPtrArray *findings,
                         GError **error);

GPtrArray *postgres_read_source_sequences(PgConnection *connection, const Catalog *catalog, GError **error);
GPtrArray *postgres_read_target_sequences(PgConnection *connection, const Catalog *catalog, GError **error);
bool postgres_write_sequences(PgConnection *connection, const Catalog *catalog, const GPtrArray *next_values,
                              GError **error);
