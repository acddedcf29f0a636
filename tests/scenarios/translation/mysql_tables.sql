SET sql_mode = '';
CREATE TABLE t (
    id int PRIMARY KEY, n int, u bigint unsigned, p decimal(10,2), f double, r float,
    s varchar(20), c char(5), x varchar(20) COLLATE utf8mb4_bin, l varchar(9) CHARACTER SET latin1,
    b varbinary(8), d date, born date NOT NULL, dt datetime(3), ts timestamp NULL, tm time,
    e enum('small','Large','medium'), tags set('a','b','c'), j json, flag bit(1), ok tinyint(1), parent int
);
INSERT INTO t VALUES
(1, 7, 18446744073709551615, 2.50, 2.5, 0.1, 'Apple', 'ab', 'Apple', 'é', 0x00ff, '2020-01-31', '1990-02-28',
 '2020-02-29 23:59:59.700', '2021-03-28 01:30:00', '-838:59:59', 'Large', 'a,c',
 '{"a": "X", "n": 5, "l": [1, 2], "z": null}', 1, 1, NULL),
(2, -7, 0, -2.50, -3.5, 16777216, 'apple', 'AB', 'apple', 'a', '', '0000-00-00', '0000-00-00',
 '0000-00-00 00:00:00', '0000-00-00 00:00:00', '10:11:12', 'small', '', '{"a": true, "n": -1, "l": 3}', 0, 2, 1),
(3, 0, 3, 0, 0, 0, 'Äpple ', '', 'apple ', '', 'abc', '2024-12-30', '2000-02-29',
 '1999-12-31 00:00:00', '1970-01-01 00:00:01', '00:00:00', 'medium', 'b', '[]', 1, 0, 1),
(4, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '2001-01-01',
 NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 2),
(5, 2147483647, 12, 99999999.99, 1e15, -1.5, '12.5 a%b_c', 'x y', 'a@b.c\n', 'Zz', 0x41, '9999-12-01', '1000-01-01',
 '2038-01-01 12:00:00.001', '2038-01-19 03:14:07', '100:00:01', 'small', 'a,b,c', '{"a": "x", "n": 2.5}', 0, -1, 4),
(6, 2, 1, 0.05, 0.125, 3, '', 'é', '', 'zZ', 0x61, '2021-01-03', '2010-06-15',
 '2021-01-03 05:06:07.500', '2021-01-03 05:06:07', '23:59:59', 'Large', 'c', '{}', 1, 1, NULL),
(7, 2, 2, 1.00, 1, 1, 'banana', 'ab', 'Banana', 'b', 0x62, '2021-01-03', '2010-06-15',
 '2021-01-03 00:00:00', '2021-01-03 00:00:00', '01:00:00', 'medium', 'a', '{"a": "it''s"}', 0, 0, 6);
CREATE TABLE item (id int PRIMARY KEY, t_id int NOT NULL, Name varchar(20), qty smallint, price decimal(6,2));
INSERT INTO item VALUES (1, 1, 'APPLE', 1, 0.10), (2, 1, 'pear', 3, 2.00), (3, 1, 'Pear', NULL, 2.00),
    (4, 3, 'Banana', 2, NULL), (5, 6, NULL, 32767, 9999.99), (6, 9, 'cherry', 1, 1.00);
CREATE VIEW base AS SELECT id, n > 0 AS positive, n / 3 AS third, s, e, d FROM t;
