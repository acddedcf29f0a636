CREATE TYPE size AS ENUM ('small', 'Large', 'medium');
CREATE DOMAIN amount AS integer;
CREATE TABLE t (
    id int PRIMARY KEY, n int, big bigint, p numeric(10,2), q numeric, f float8, r real,
    s varchar(20), c char(5), x text, words text COLLATE "und-x-icu", b bytea, d date, dt timestamp(3),
    ts timestamptz, tm time, e size, j jsonb, ok boolean, g uuid, a amount, list int[], parent int
);
INSERT INTO t VALUES
(1, 7, 9223372036854775807, 2.50, 1.5, 2.5, 0.1, 'Apple', 'ab', 'a,b,,c', 'b', '\x00ff', '2020-01-31',
 '2020-02-29 23:59:59.7', '2021-03-28 01:30:00+02', '23:59:59.5', 'Large',
 '{"a": "X", "n": 5, "l": [1, 2], "z": null, "o": {"k\"": 1}}', true, 'f0000000-0000-1000-8000-000000000001', 1, '{1}', NULL),
(2, -7, -1, -2.50, -0.000001, -3.5, 16777216, 'apple', 'AB', 'a@b.c', 'A', '', '0001-01-01',
 '1969-12-31 23:59:59', '1969-07-20 20:17:00Z', '10:11:12', 'small', '{"a": true, "n": -1, "l": {"0": 1}}', false,
 '00000000-0000-1000-8000-f00000000002', 2, '{}', 1),
(3, 3, 3, 0, 0, 0, 0, 'apple ', '', E'a@b.c\n', 'a', 'abc', '2024-12-30', '1999-12-31', '2000-01-01Z', '00:00', 'medium',
 '["a"]', true, '10000000-0000-4000-8000-000000000003', 3, NULL, 1),
(4, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL,
 NULL, NULL, 2),
(5, 40000, 12, 99999999.99, 123456789.123456789, 1e15, -1.5, '12 a%b_c\', 'x y', 'Ünï 😀', 'Z', 'A', '9998-12-01',
 '2038-01-01 12:00:00.001', '2100-01-19 03:14:07.000001Z', '12:00', 'small', '{"a": "x", "n": 2.5}', false, NULL, 0, NULL, 4),
(6, 2, 1, 0.05, 2, 0.125, 3, '', 'é', '', 'é', 'a', '2021-01-03', '2021-01-03 05:06:07.5', '2021-01-03 05:06:07Z',
 '01:00', 'Large', '{}', true, NULL, 0, NULL, NULL),
(7, 2, 2, 1.00, 3, 1, 1, 'banana', 'ab', '42', 'f', 'b', '2021-01-03', '2021-01-03', '2021-01-03Z', '01:00', 'medium',
 '{"a": "it''s"}', NULL, NULL, 0, NULL, 6);
CREATE TABLE item (id int PRIMARY KEY, t_id int NOT NULL, "Name" text, qty smallint, price numeric(6,2));
INSERT INTO item VALUES (1, 1, 'APPLE', 1, 0.10), (2, 1, 'pear', 3, 2.00), (3, 1, 'Pear', NULL, 2.00),
    (4, 3, 'banana', 2, NULL), (5, 6, NULL, 32767, 9999.99), (6, 9, 'pear', 1, 1.00);
CREATE VIEW base AS SELECT id, n > 0 AS positive, CASE WHEN ok THEN 'a' ELSE 'A' END AS letter, e, ts FROM t;
