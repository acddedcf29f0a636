CREATE TABLE IF NOT EXISTS _rowlift.tasks (
    task binary(32) NOT NULL PRIMARY KEY,
    target_database varchar(64) NOT NULL,
    name varchar(40) NOT NULL,
    epoch bigint NOT NULL
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin
