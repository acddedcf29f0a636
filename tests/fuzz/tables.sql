-- The tables of the fuzz targets' seeds.
CREATE TABLE numbers (
    id int unsigned AUTO_INCREMENT PRIMARY KEY, a tinyint, b smallint, c mediumint unsigned, d bigint,
    e decimal(30,12) DEFAULT 1.5, f float, g double, h bit(11) DEFAULT b'101', i year,
    j int AS (a + 1) VIRTUAL, k int AS (b + 1) STORED, l int INVISIBLE,
    UNIQUE KEY by_d (d DESC), CONSTRAINT small CHECK (a < 100)
) COMMENT 'it''s';
CREATE TABLE times (
    id int PRIMARY KEY, a date, b time(4), c datetime(6), d time,
    e timestamp(2) NULL DEFAULT CURRENT_TIMESTAMP(2) ON UPDATE CURRENT_TIMESTAMP(2)
) PARTITION BY RANGE (id) SUBPARTITION BY HASH (id) SUBPARTITIONS 2
  (PARTITION low VALUES LESS THAN (10), PARTITION high VALUES LESS THAN MAXVALUE);
CREATE TABLE texts (
    a char(3) DEFAULT 'é', b varchar(300) COLLATE utf8mb4_bin, c binary(4) DEFAULT 0xff, d blob, e mediumtext,
    f enum('one','it''s'), g set('x','y','z'), h varchar(9) CHARACTER SET utf16, i char(2) CHARACTER SET utf32,
    j varchar(9) CHARACTER SET ucs2, k point, parent int unsigned, KEY (b(10)), FULLTEXT (e),
    FOREIGN KEY (parent) REFERENCES numbers (id) ON DELETE CASCADE
);
CREATE TABLE plain (id int, region char(2)) ENGINE = MyISAM;
CREATE TABLE regions (region char(2))
    PARTITION BY LIST COLUMNS (region) (PARTITION north VALUES IN ('no', NULL));
-- mysql:
CREATE TABLE documents (id int PRIMARY KEY, body json, other json DEFAULT ('[]'), KEY ((id + 1)));
-- mariadb:
CREATE TABLE own (
    id int PRIMARY KEY, a uuid, b inet6, c inet4, d text COMPRESSED, e varchar(99) COMPRESSED, f blob,
    since date, until date, PERIOD FOR stay (since, until), UNIQUE (f)
);
-- mariadb:
CREATE TABLE versioned (id int PRIMARY KEY, a int WITHOUT SYSTEM VERSIONING, b int) WITH SYSTEM VERSIONING;
