CREATE TABLE _rowlift.tasks (
    name text PRIMARY KEY,
    epoch bigint NOT NULL
);
CREATE TABLE _rowlift.state (
    task text COLLATE "C",
    key text COLLATE "C",
    value bytea NOT NULL,
    PRIMARY KEY (task, key)
);
-- What is large is compressed already.
ALTER TABLE _rowlift.state ALTER value SET STORAGE EXTERNAL;
CREATE TABLE _rowlift.substitutions (
    task text NOT NULL,
    table_name text NOT NULL,
    row_key text NOT NULL,
    column_name text NOT NULL,
    original bytea NOT NULL
);
CREATE TABLE _rowlift.large_objects (
    task text,
    object oid,
    PRIMARY KEY (task, object)
);
