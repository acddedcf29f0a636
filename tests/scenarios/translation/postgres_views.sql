-- One view on each line: a query, or else an expression over the table t.
n * n - 1
n / 2
big / n
n % 4
-n + a
round(p / 3, 12)
round(q / 7, 10)
round(n::numeric / 3, 8)
p * q
f / 3 + n
(r * r)::float8
r::float8 + 1
r = 0.1
r = '0.1'
round(p) + round(p, 1) + round(p, -1) + trunc(p, 1)
round(f) + trunc(f)
floor(p) + ceil(q) + floor(f)
abs(n) + sign(p)
n ^ 2 + sqrt(abs(f))
(n & -2) + (n | 1)
p::int + f::bigint
q::numeric(12,1)
ok::int + 1
n::boolean
ok AND n > 0
NOT ok
ok IS NOT TRUE
ok = (n > 2)
n IS DISTINCT FROM 2
n BETWEEN 0 AND 7
n IN (7, 2)
n NOT IN (7, NULL)
n = ANY ('{7,3}')
n > ALL (ARRAY[1, id])
s IN ('apple', 'it''s')
s <> ALL ('{apple,"apple ",""}')
greatest(n, p, 1)
least(n, big)
greatest(s, x)
greatest(e, 'Large')
coalesce(s, x, 'none')
nullif(s, 'apple')
num_nonnulls(n, ok, g)
CASE s WHEN 'apple' THEN 1 WHEN '' THEN 2.5 END
CASE WHEN ok THEN 'a' ELSE 'A' END = 'a'
s = 'apple'
s <> ''
s < 'a'
words < 'b'
c = 'ab '
c::text || '|'
concat(c, '|', ok, n, NULL, p, d, e)
concat_ws('-', s, n, x)
s || n || '\'
ok::text
'😀' || x
x = 'Ünï 😀'
s LIKE 'app%'
s LIKE '%\\'
s NOT ILIKE 'APP%'
s LIKE '%!%b!_c\' ESCAPE '!'
c LIKE 'ab'
x ~ '^[a-z]+@[a-z]\.[[:alpha:]]$'
x ~ 'c.'
s ~ '^a'
s !~* '^A\w+$'
upper(x) || lower(s)
length(x) * 100 + octet_length(x)
length(c) + length(b)
substring(s FROM 2 FOR 3)
substr(s, n, 10)
substr(s, -1)
left(s, 2) || right(s, -2) || left(s, n)
trim(s) || '|' || trim(LEADING 'a' FROM s) || rtrim(s, 'e')
lpad(id::text, 3, '0') || rpad(s, 6)
replace(s, 'p', 'PP') || reverse(s) || repeat('ab', id - 3)
position('P' IN s) + strpos(s, 'p')
starts_with(s, 'a')
split_part(x, ',', 1) || '|' || split_part(x, ',', 2) || '|' || split_part(x, ',', 4)
md5(x)
s::varchar(3)
s::char(6) = 'apple'
b = '\x00ff'
e
e = 'small'
e > 'Large'
e IN ('small', 'medium')
e::text || '!'
g
g = 'F0000000-0000-1000-8000-000000000001'
list IS NULL
d + 1
id + d
d - '2000-01-01'
d + interval '1 month'
d + interval '90 minutes'
dt - interval '1 day 02:00:00.5'
ts + id * interval '1 day'
dt - d > interval '1 day'
extract(epoch FROM dt - d)
extract(day FROM dt - d)
extract(year FROM age(dt, d))
extract(year FROM d) * 10000 + extract(month FROM d) * 100 + extract(day FROM d)
extract(dow FROM d) + 10 * extract(isodow FROM d) + 100 * extract(doy FROM d)
extract(week FROM dt) + 100 * extract(isoyear FROM dt)
extract(second FROM dt) + extract(hour FROM tm)
round(extract(year FROM ts) / 7, 6)
extract(epoch FROM ts)
date_part('quarter', ts)
date_trunc('year', dt)
date_trunc('quarter', dt)
date_trunc('month', ts)
date_trunc('week', dt)
date_trunc('hour', ts)
date_trunc('second', dt)
date_trunc('month', d)
to_char(dt, 'YYYY-MM-DD HH24:MI:SS')
to_char(ts, 'Dy, FMDD FMMonth YY HH12 AM')
ts::date
date(dt)
dt::timestamp(0)
dt::time
ts AT TIME ZONE 'UTC'
ts > '2021-01-03 07:00:00+02'
d = dt
tm < '12:00'
d < current_date AND ts < now() - interval '1 day' AND dt < now()
j ->> 'a'
j ->> 'a' = 'x'
j ->> 'a' = s
j ->> 'z'
j -> 'l' ->> 0
j #>> '{o,"k\""}'
(j ->> 'n')::numeric(5,1)
j ? 'a'
jsonb_typeof(j -> 'n')
SELECT id FROM t WHERE ok
SELECT id, n FROM t ORDER BY n, id
SELECT id, n FROM t ORDER BY n DESC, id OFFSET 2
SELECT id, n FROM t ORDER BY n DESC NULLS LAST, id LIMIT 3
SELECT id FROM t ORDER BY s, id
SELECT id FROM t ORDER BY words, id
SELECT id FROM t ORDER BY words || left(s, id - 3) DESC, id
SELECT id FROM t ORDER BY e, id
SELECT id FROM t ORDER BY e::text, id
SELECT id FROM t ORDER BY g, id
SELECT id, -n AS n FROM t ORDER BY t.n, id LIMIT 4
SELECT count(*) AS a, count(DISTINCT s) AS b, sum(n) / 4 AS c, round(avg(n), 10) AS d, sum(big) AS e, avg(f) AS f FROM t
SELECT min(s) AS a, max(words) AS b, max(e) AS c, min(ts) AS d, bool_and(ok) AS e, bool_or(ok) AS f FROM t
SELECT count(*) FILTER (WHERE ok) AS a, sum(p) FILTER (WHERE n > 2) AS b FROM t
SELECT "Name", count(*), sum(qty * price) FROM item GROUP BY 1
SELECT n + 1 AS m, (n + 1) * 2 AS twice, count(*) FROM t GROUP BY n + 1 HAVING n + 1 > 0 ORDER BY n + 1 DESC
SELECT date_trunc('year', ts) AS year, count(*) FROM t GROUP BY 1 ORDER BY 1
SELECT t.id, t.s, count(i.id) FROM t LEFT JOIN item i ON i.t_id = t.id GROUP BY t.id ORDER BY t.s
SELECT t_id, string_agg("Name", '; ' ORDER BY qty, id) FROM item GROUP BY t_id
SELECT string_agg(DISTINCT "Name", ',' ORDER BY "Name" DESC) FROM item
SELECT DISTINCT CASE WHEN ok THEN 'a' ELSE 'A' END AS letter FROM t
SELECT DISTINCT n, e FROM t ORDER BY e DESC, n
SELECT DISTINCT ON (t_id) t_id, id FROM item ORDER BY t_id DESC, qty DESC
SELECT t.id, i.id AS item FROM t JOIN item i ON i."Name" = t.s
SELECT t.id, i.id AS item FROM t RIGHT JOIN item i ON i.t_id = t.id ORDER BY t.id, i.id
SELECT id, qty, k FROM t LEFT JOIN item USING (id) CROSS JOIN (VALUES (1, 'a'), (2, 'b')) v (one, k) WHERE one = 1
SELECT id, (SELECT max(price) FROM item WHERE t_id = t.id) AS top, EXISTS (SELECT FROM item WHERE t_id = t.id) FROM t
SELECT id FROM t WHERE id IN (SELECT t_id FROM item ORDER BY id LIMIT 4) OR n > ALL (SELECT id FROM item)
SELECT id FROM t WHERE (id, n) NOT IN (SELECT t_id, id - 4 FROM item)
SELECT id, n AS v FROM t UNION ALL SELECT id, price FROM item UNION ALL SELECT 0, NULL ORDER BY v, id
SELECT 'a' AS v UNION SELECT 'A' UNION SELECT 'a '
(SELECT id FROM t ORDER BY id DESC LIMIT 2) UNION SELECT t_id FROM item INTERSECT SELECT id FROM t EXCEPT SELECT 1
WITH totals (id, total) AS (SELECT t_id, sum(price) FROM item GROUP BY t_id) SELECT id, total FROM t LEFT JOIN totals USING (id)
WITH RECURSIVE tree AS (SELECT id, 1 AS depth, id::text AS path FROM t WHERE parent IS NULL UNION ALL SELECT t.id, depth + 1, path || '/' || t.id FROM t JOIN tree ON t.parent = tree.id) SELECT * FROM tree
SELECT id, row_number() OVER (ORDER BY n, id) AS a, rank() OVER (PARTITION BY c ORDER BY d DESC) AS b FROM t
SELECT id, sum(p) OVER w AS a, lag(n, 1, 0) OVER w AS b, sum(n) OVER (w ROWS 1 PRECEDING) AS c FROM t WINDOW w AS (ORDER BY id)
SELECT id, NOT positive AS a, ts FROM base WHERE positive OR letter = 'a' ORDER BY e, id
SELECT letter, count(*) FROM base GROUP BY letter
