CREATE TABLE IF NOT EXISTS _rowlift.state (
    task binary(32) NOT NULL,
    name varbinary(100) NOT NULL,
    part int NOT NULL,
    parts int NOT NULL,
    size bigint NOT NULL,
    value mediumblob NOT NULL,
    PRIMARY KEY (task, name, part)
) ENGINE=InnoDB
