/* Schemas on MySQL and MariaDB: reading a source's, and planning a target's. Each function does the job of
 * its namesake in connector/source.h or connector/target.h, and leaves the session as it found it.
 *
 * A column's `native_type` is in lower case, without its character set: "int(10) unsigned zerofill". Its
 * `charset` is "binary" for byte strings, and NULL for a type that has none. Attributes for other code:
 *
 *   Table    "engine"             "InnoDB", "MyISAM", ...
 *            "system_versioned"   "implicit" if the log has row_start and row_end after the last column;
 *                                 "explicit" if they are among the columns
 *   Column   "system_time"        "start" or "end", for those two
 *            "default_value"      A constant default other than NULL, in the model's form. For TYPE_BYTES it
 *                                 is in hex, as is "default_hex", which serves for text that holds NUL.
 *            "compressed"         MariaDB's COMPRESSED
 *            "old_temporal"       MariaDB's format from before 10.1
 *            "label_bytes"        For an enum or set in the binary character set: each label in hex, with
 *                                 commas between
 *   Index    "long_unique"        MariaDB keeps it in a hidden column, which the log carries.
 *   Step     "sql_mode", "time_zone", "character_set_client", "collation_connection", "database",
 *            "innodb_strict_mode" The session in which it runs
 *            "watched"            The quoted name of a table whose definition shows whether it has run
 *            "instead_of"         The quoted name in its text for which it takes that table
 *            "rebuild_serves"     If the target can't alter the table in this way, it is rebuilt.
 *            "complaint"          It is a query, and fails with these words if it gives a row. */
#pragma once

#include "connector/mysql/connection.h"
#include "connector/source.h"

/* Source */
Catalog *my_read_catalog(MyConnection *connection, TableFilter filter, GError **error);
GPtrArray *my_read_source_sequences(MyConnection *connection, const Catalog *catalog, GError **error);

/* Target */
bool my_plan(MyConnection *connection, Catalog *catalog, GError **error);
bool my_plan_revision(MyConnection *connection, Revision *revision, GError **error);
bool my_check_plan(MyConnection *connection, const Catalog *catalog, GPtrArray *findings, GError **error);
GPtrArray *my_read_target_sequences(MyConnection *connection, const Catalog *catalog, GError **error);
bool my_write_sequences(MyConnection *connection, const Catalog *catalog, const GPtrArray *next_values,
                        GError **error);

/* The name that a target's old table has between its swap and its drop. */
char *my_displaced_name(const Table *table);
