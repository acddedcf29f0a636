-- The events of each line are a seed.
INSERT INTO numbers (a, b, c, d, e, f, g, h, i) VALUES (-1, -2, 3, -4, -123456789012.5, 0.1, 1e300, 5, 2024), (1, 2, 3, 4, 0, 0, 0, 0, 0);
UPDATE numbers SET a = NULL, e = 7 WHERE id = 1;
INSERT INTO times VALUES (1, '2024-02-29', '-838:59:58.5', '9999-12-31 23:59:59.999999', '1:2:3', '2020-01-01 00:00:00.25');
INSERT INTO texts VALUES ('é', REPEAT('ab', 140), 'a', 0x00ff, 'text', 'it''s', 'x,z', '🙂', 'é', 'é', POINT(1, 2), 1);
UPDATE texts SET a = NULL, f = 'one';
INSERT INTO plain VALUES (1, 'no');
-- mysql:
INSERT INTO documents VALUES (1, '{"a": [1, -70000, 5000000000, 2.5, true, null, "b"], "c": {"d": "long enough to patch"}}', JSON_ARRAY(1.5, CAST('2020-01-01' AS DATE), NOW(6), CURTIME(), CAST('a' AS BINARY), 18446744073709551615));
-- mysql:
SET binlog_row_value_options = PARTIAL_JSON; UPDATE documents SET body = JSON_REMOVE(JSON_SET(body, '$.c.d', 'x'), '$.a[1]');
-- mysql:
UPDATE documents SET body = JSON_REPLACE(body, '$."a"[0]', 2), other = JSON_REMOVE(other, '$[0]');
-- mysql:
SET binlog_transaction_compression = ON; UPDATE texts SET e = REPEAT('a', 99); SET binlog_transaction_compression = OFF;
-- mariadb:
INSERT INTO own VALUES (1, UUID(), '::1', '10.0.0.1', REPEAT('ab', 200), 'short', 'a', '2020-01-01', '2021-01-01');
-- mariadb:
INSERT INTO versioned VALUES (1, 1, 1); UPDATE versioned SET b = 2; DELETE FROM versioned;
-- mariadb:
SET GLOBAL log_bin_compress = ON, GLOBAL log_bin_compress_min_len = 10; UPDATE texts SET e = 'a'; ALTER TABLE plain COMMENT 'packed'; SET GLOBAL log_bin_compress = OFF;
BEGIN; DELETE FROM times; SAVEPOINT `a``b`; INSERT INTO plain VALUES (2, ''); DELETE FROM texts; ROLLBACK TO `a``b`; COMMIT;
XA START 'a', 'b', 3; INSERT INTO regions VALUES ('no'); XA END 'a', 'b', 3; XA PREPARE 'a', 'b', 3; XA COMMIT 'a', 'b', 3;
SET binlog_row_image = MINIMAL; UPDATE numbers SET b = 9; DELETE FROM numbers WHERE id = 1; SET binlog_row_image = FULL;
SET binlog_format = STATEMENT; SET @v = 1; INSERT INTO numbers (a) VALUES (@v), (RAND()); UPDATE plain p JOIN app.numbers USING (id) SET p.id = 3; SET binlog_format = ROW;
TRUNCATE TABLE plain;
ALTER TABLE numbers ADD m varchar(3) NOT NULL DEFAULT 'a' AFTER id, DROP COLUMN i, CHANGE f n double FIRST, ALTER g SET DEFAULT -1, ADD UNIQUE (c);
ALTER TABLE plain RENAME COLUMN id TO code, MODIFY region char(3), CONVERT TO CHARACTER SET latin1, ALGORITHM = COPY;
ALTER TABLE times TRUNCATE PARTITION low;
CREATE INDEX by_region ON plain (region); DROP INDEX by_region ON plain;
SET sql_mode = 'ANSI_QUOTES,NO_BACKSLASH_ESCAPES', NAMES gbk; ALTER /* a */ TABLE "app"."plain" /*!50100 COMMENT '\' */; SET sql_mode = DEFAULT, NAMES utf8mb4;
CREATE TABLE copy AS SELECT * FROM plain;
RENAME TABLE plain TO spare, copy TO plain;
CREATE VIEW seen AS SELECT * FROM plain; CREATE TRIGGER tick BEFORE INSERT ON plain FOR EACH ROW SET @n = 1; GRANT SELECT ON seen TO CURRENT_USER;
OPTIMIZE TABLE texts; DROP TABLE IF EXISTS spare, regions; FLUSH BINARY LOGS;
DROP DATABASE app;
