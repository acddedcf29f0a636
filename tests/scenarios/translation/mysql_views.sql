-- One view on each line: a query, or else an expression over the table t.
n + 1
n * n
-n - u * 0.0
u DIV 2 + u % 10
n / 3
n / 3 * 3
n / 3 = 2.3333
p / n
p / 0.7 / 3
concat(p / 3, '|', p * p, '|', coalesce(p, 0), '|', n / 2)
n DIV 2
p DIV 0.3
5 DIV n
n % 4 + 5 % n
p % 0.7
f / n + r * r
r = 0.1
round(p) + round(p, 1) + round(p, -1)
concat(round(p, 4), truncate(p, 1), round(n / 3, 6))
round(f) + round(f, 2) + truncate(f, 1)
round(n, -1)
floor(p) + ceil(p) + floor(f) + floor(n / 2)
abs(n) + sign(p)
pow(n, 2) + sqrt(abs(p))
sqrt(n) + ln(n)
n & 6
n | 1
(n > 0) + (p > 0)
n AND p
NOT ok
ok XOR flag
ok IS TRUE
flag = 1
flag + 1
n <=> NULL
n BETWEEN 0 AND 7
n NOT IN (7, 2)
n IN (7, NULL)
(n, ok) IN ((7, 1), (2, 0))
greatest(n, p, 1)
least(s, 'B')
if(n, 'yes', 'no')
if(ok, p, n)
ifnull(n, 'none')
nullif(s, 'APPLE')
CASE s WHEN 'APPLE' THEN 1 WHEN '' THEN 2.5 END
CASE WHEN n > 5 THEN e ELSE 'other' END
cast(p AS signed) + cast(f AS signed)
cast(n AS unsigned)
cast(s AS signed)
cast(f AS decimal(20,1))
cast(n AS char)
s + 1
n = '7'
s = 'APPLE'
s <> ''
s IN ('apple', 'BANANA ')
s = x
x = 'apple'
x < 'a'
s < 'B'
BINARY s = 'apple'
s COLLATE utf8mb4_bin = 'Apple'
'a' = 'A'
c = 'AB'
s LIKE 'app%'
s LIKE '_pple'
x LIKE 'A%'
s LIKE '%!%b!_c' ESCAPE '!'
s NOT LIKE concat(c, '%')
n LIKE '2%'
s REGEXP '^a.*e$'
x REGEXP '^[a-z]+@[a-z]\\.[[:alpha:]]$'
concat(s, '-', n, '-', c, '|')
concat_ws(', ', s, n, e)
concat(d, ' ', dt, ' ', ts)
concat(n > 0, '\\''')
upper(s)
length(s) + 100 * char_length(s)
length(l)
length(b)
hex(b)
b = 'abc'
md5(s)
substring(s, 2, 3)
substring(s, n)
substring(s, -3, n)
concat(left(s, n), right(s, 2))
substring_index(x, '@', 1)
substring_index(x, 'p', -1)
substring_index(x, 'p', 2)
concat(trim(s), '|', trim(LEADING 'a' FROM s), '|', rtrim(s))
lpad(id, 3, '0')
rpad(s, 6, '*')
replace(s, 'p', 'PP')
concat(reverse(s), repeat('ab', ok))
locate('P', s)
instr(x, 'P')
find_in_set('B', tags)
find_in_set('B', concat(tags, ',b'))
field(s, 'banana', 'APPLE')
e
e = 'large'
e = 'Large'
e IN ('small', 'medium')
e > 'm'
e + 0
tags
d
d = '2021-01-03'
d < '2021-01-03 00:00:01'
d = dt
d <> '0000-00-00'
ts > '2021-01-03'
ts < dt
date(dt)
cast(dt AS datetime)
time(ts)
year(d) * 10000 + month(d) * 100 + day(d)
quarter(d) + hour(dt) + minute(dt) + second(dt)
extract(YEAR_MONTH FROM dt)
dayofweek(d) * 10 + weekday(d)
dayofyear(d)
week(d, 3)
yearweek(d, 3)
concat(monthname(d), dayname(d))
last_day(d)
d + INTERVAL 1 DAY
d - INTERVAL id MONTH
d + INTERVAL 90 MINUTE
dt - INTERVAL 1 QUARTER
ts + INTERVAL p SECOND
datediff(d, dt)
timestampdiff(YEAR, born, d)
timestampdiff(MONTH, d, dt)
timestampdiff(HOUR, dt, ts)
date_format(dt, '%Y-%m-%dT%H:%i:%s')
date_format(d, 'on %W the %D of %M, "%y"')
date_format(dt, '%c/%e %l%p %d%m')
unix_timestamp(ts)
from_unixtime(n)
tm
tm > '10:00:00'
hour(tm) + minute(tm) + time_to_sec(tm)
d < curdate() AND dt < now() - INTERVAL 1 DAY
json_unquote(json_extract(j, '$.a'))
json_unquote(json_extract(j, '$.a')) = 'x'
json_unquote(json_extract(j, '$.z'))
json_unquote(json_extract(j, '$.l[0]'))
json_extract(j, '$.a') = 'X'
json_extract(j, '$.n') > 2
json_value(j, '$.a')
json_length(j) + json_length(j, '$.l')
SELECT id FROM t WHERE born IS NULL
SELECT id FROM t WHERE ok AND flag
SELECT id, n FROM t ORDER BY n, id
SELECT id, n FROM t ORDER BY n DESC, id LIMIT 2, 4
SELECT id FROM t ORDER BY s, id
SELECT id FROM t ORDER BY x DESC, id
SELECT id, e FROM t ORDER BY e, 1
SELECT id, n + 1 AS n FROM t ORDER BY n, t.id DESC LIMIT 3
SELECT id FROM t ORDER BY field(e, 'medium', 'small'), id
SELECT count(*), count(n), count(DISTINCT s), sum(n), sum(n > 0), avg(n), avg(p), avg(DISTINCT ok), sum(f) FROM t
SELECT upper(min(s)), max(s), max(x), min(e), max(d), min(n > 0), round(std(p)) FROM t WHERE id <> 3
SELECT upper(name), count(*), sum(qty * price) FROM item GROUP BY name
SELECT count(*) AS c, year(d) AS y FROM t GROUP BY y HAVING c > 1 OR y = 0 ORDER BY y
SELECT t.id, t.s, t.e, count(i.id) FROM t LEFT JOIN item i ON i.t_id = t.id GROUP BY t.id ORDER BY t.s, t.id
SELECT i.id, t.s, sum(i.qty) FROM item i JOIN t ON t.id = i.t_id GROUP BY i.id
SELECT e, ok, count(*) FROM t WHERE id <> 4 GROUP BY e, ok WITH ROLLUP
SELECT c, count(*) FROM t WHERE id IN (1, 3, 7) GROUP BY c WITH ROLLUP
SELECT t_id, group_concat(name ORDER BY id DESC SEPARATOR '; '), group_concat(id, ':', qty ORDER BY id) FROM item GROUP BY t_id
SELECT upper(group_concat(DISTINCT name ORDER BY name DESC)), group_concat(DISTINCT qty ORDER BY qty) FROM item
SELECT t.id, group_concat(DISTINCT concat(t.id, ': ', (SELECT group_concat(k.id ORDER BY k.id) FROM item k WHERE k.t_id = t.id)) ORDER BY t.s) FROM t GROUP BY t.id
SELECT count(*) FROM (SELECT DISTINCT name, price FROM item) AS d
SELECT DISTINCT n, e FROM t ORDER BY e DESC, n
SELECT DISTINCT lower(name) AS name FROM item ORDER BY name LIMIT 3
SELECT t.id, i.id AS item FROM t JOIN item i ON i.name = t.s
SELECT t.id, i.id AS item FROM t RIGHT JOIN item i ON i.t_id = t.id ORDER BY t.id, i.id
SELECT id, qty FROM t JOIN item USING (id), (SELECT 1 AS one) o WHERE one
SELECT a.id, b.id AS b, c.id AS c FROM t a LEFT JOIN (t b JOIN item c ON c.t_id = b.id) ON b.id = a.parent
SELECT id, (SELECT max(price) FROM item WHERE t_id = t.id) AS top FROM t
SELECT id FROM t WHERE s IN (SELECT name FROM item) AND NOT EXISTS (SELECT * FROM item WHERE t_id = t.id)
SELECT id FROM t WHERE id NOT IN (SELECT t_id FROM item) OR n > ALL (SELECT id FROM item)
SELECT id, n AS v FROM t UNION ALL SELECT id, price FROM item UNION ALL SELECT 0, NULL ORDER BY v, id
SELECT NULL AS v UNION ALL SELECT NULL UNION ALL SELECT n > 0 FROM t
SELECT id AS v FROM t UNION SELECT name FROM item WHERE id <> 3
SELECT count(*) FROM (SELECT s FROM t UNION SELECT name FROM item) AS u
(SELECT id FROM t ORDER BY id DESC LIMIT 2) UNION (SELECT t_id FROM item) EXCEPT SELECT 1
WITH totals AS (SELECT t_id, sum(price) AS total FROM item GROUP BY t_id) SELECT id, total FROM t LEFT JOIN totals ON t_id = id
WITH RECURSIVE tree AS (SELECT id, 1 AS depth, cast(id AS char(50)) AS path FROM t WHERE parent IS NULL UNION ALL SELECT t.id, depth + 1, concat(path, '/', t.id) FROM t JOIN tree ON t.parent = tree.id) SELECT * FROM tree
SELECT id, row_number() OVER (ORDER BY n, id) AS a, rank() OVER (PARTITION BY c ORDER BY d DESC) AS b FROM t
SELECT id, sum(p) OVER w AS a, avg(n) OVER w AS b, lag(s) OVER w AS c FROM t WINDOW w AS (ORDER BY id)
SELECT id, count(*) OVER (ORDER BY id ROWS BETWEEN 1 PRECEDING AND 2 FOLLOWING) AS a FROM t
SELECT id, positive + 1, third, year(d) FROM base WHERE positive OR s = 'APPLE' ORDER BY e, id
