"""How rows are cut into chunks on PostgreSQL, and found again on a PostgreSQL target."""

import pytest

from tests.support.pairs import pairs
from tests.support.postgres import assert_same
from tests.support.waiting import eventually

pytestmark = pytest.mark.asan

KEYS = {
    "int8": "n ^ 5",
    'text COLLATE "en-x-icu"': "chr(65 + n % 2 * 32 + n % 26) || n",
    "citext": "chr(65 + n % 2 * 32 + n % 26) || n",
    "ltree": "('a.' || n)::ltree",
    "char(6)": "n",
    "bytea": "int4send(n)",
    "int[]": "ARRAY[n % 7, n]",
    "bit(12)": "n::bit(12)",
    "money": "n",
    "interval": "n * interval '7 hours'",
    "inet": "'10.0.0.0'::inet + n",
    "pair": "(n, 'x')::pair",
    "int4range": "int4range(n, n + 2)",
}


@pairs("postgres-postgres", "postgres18-postgres18")
def test_hazard_chunks_follow_the_servers_order_for_keys_of_every_kind(source, target, new_task):
    source.execute(
        "CREATE EXTENSION citext; CREATE EXTENSION ltree; CREATE TYPE pair AS (a int, b text);"
        "CREATE TYPE side AS ENUM ('z', 'a'); CREATE DOMAIN hand AS side"
    )
    icu = source.value("SELECT count(*) FROM pg_collation WHERE collname = 'en-x-icu'")
    keys = [(type_, value) for type_, value in KEYS.items() if icu or "icu" not in type_]
    tables = [f"t{i}" for i in range(len(keys))]
    for table, (type_, value) in zip(tables, keys, strict=True):
        source.execute(
            f"CREATE TABLE {table} (k {type_}, h hand, n int, PRIMARY KEY (k, h))",
            f"INSERT INTO {table} SELECT {value}, 'z', n FROM {source.series(350)}",
        )
    task = new_task(source, target, chunk_rows=100)
    task.stream()
    for table in tables:
        source.execute(
            f"UPDATE {table} SET n = -n WHERE n % 3 = 0;"
            f"UPDATE {table} SET h = 'a' WHERE n % 5 = 0;"
            f"DELETE FROM {table} WHERE n % 7 = 0"
        )
    task.wait()
    assert_same(source, target, *tables)
    task.verify()


@pytest.mark.parametrize("index", ["", "CREATE INDEX ON t (part, n)"])
def test_keyless_rows_match_exactly(source, target, task, index):
    source.execute(
        "CREATE TABLE t (part int, n numeric, f float8, j json, p point, c char(3), i interval) "
        "PARTITION BY LIST (part)",
        "CREATE TABLE t0 PARTITION OF t FOR VALUES IN (0); CREATE TABLE t1 PARTITION OF t DEFAULT",
        """INSERT INTO t SELECT part, n, f, j, '(1,2)', 'a', i FROM generate_series(1, 2),
           unnest('{0,1,NULL}'::int[]) part, unnest('{1.0,1.00}'::numeric[]) n,
           unnest('{0,-0,NaN}'::float8[]) f, unnest('{"[1]","[ 1]",NULL}'::json[]) j,
           unnest('{1 day,24 hours}'::interval[]) i""",
        "CREATE TABLE nothing (); INSERT INTO nothing SELECT FROM generate_series(1, 3)",
        f"{index};",
    )
    task.stream()
    for change in (
        "DELETE FROM t WHERE part = 0 AND n::text = '1.00' AND f::text = '-0'",
        "DELETE FROM t1 WHERE ctid IN (SELECT ctid FROM t1 ORDER BY md5(ctid::text) LIMIT 60)",
        "UPDATE t SET part = 0 WHERE i::text = '1 day' AND j::text = '[ 1]'",
        "DELETE FROM nothing WHERE ctid = '(0,1)'",
    ):
        source.execute(change)
        task.wait()
        assert_same(source, target, "t", "nothing")


def test_partitions_with_columns_in_another_order(source, target, task):
    source.execute(
        "CREATE TABLE t (id int PRIMARY KEY, a text, b text) PARTITION BY RANGE (id)",
        "CREATE TABLE low (b text, gone int, a text, id int NOT NULL); ALTER TABLE low DROP gone",
        "ALTER TABLE t ATTACH PARTITION low FOR VALUES FROM (0) TO (10)",
        "CREATE TABLE high PARTITION OF t DEFAULT",
    )
    task.stream()
    source.execute(
        "INSERT INTO t VALUES (1, 'a', 'b'), (2, 'c', 'd'), (11, 'e', 'f')",
        "UPDATE t SET id = 12 WHERE id = 2",
        "UPDATE t SET a = 'z'",
    )
    task.wait()
    assert_same(source, target, "t")


@pytest.mark.parametrize("key", ["PRIMARY KEY", "UNIQUE"])
def test_stale_statistics_never_cause_a_scan_for_each_row(source, target, task, key):
    count = 5000
    source.execute(f"CREATE TABLE t (id int {key}, n int)")
    task.stream()
    target.execute("ALTER TABLE t SET (autovacuum_enabled = off)", "VACUUM ANALYZE t")
    source.execute(f"INSERT INTO t SELECT n, 0 FROM {source.series(count)}")
    task.wait()
    for change in ("UPDATE t SET n = 1 WHERE id <= 100", "DELETE FROM t WHERE id <= 100"):
        source.execute(change)
        task.wait()
    task.stop()
    statistics = "SELECT {} FROM pg_stat_user_tables WHERE relname = 't'"
    eventually(lambda: target.value(statistics.format("n_tup_del")) >= 100)
    assert target.value(statistics.format("seq_tup_read + idx_tup_fetch")) < count
    assert_same(source, target, "t")


def test_one_off_copy_in_ranges_of_pages(source, target, new_task):
    source.execute(
        "CREATE TABLE t (n int, pad text) PARTITION BY RANGE (n)",
        "CREATE TABLE small PARTITION OF t FOR VALUES FROM (0) TO (500)",
        "CREATE TABLE large PARTITION OF t DEFAULT",
        f"INSERT INTO t SELECT n, repeat('x', n % 200) FROM {source.series(5000)}",
    )
    new_task(source, target, chunk_rows=300, workers=3).copy()
    assert_same(source, target, "t")


def test_an_identity_that_is_always_generated_takes_the_sources_values(source, target, task):
    source.execute(
        "CREATE TABLE t (code text PRIMARY KEY, n int GENERATED ALWAYS AS IDENTITY, note text)",
        "INSERT INTO t (code) VALUES ('a'), ('b')",
    )
    task.stream()
    target.execute("ALTER TABLE t ALTER n SET GENERATED ALWAYS")
    task.stop()
    source.execute("UPDATE t SET n = DEFAULT, note = code", "INSERT INTO t (code) VALUES ('c')")
    task.catch_up()
    assert_same(source, target, "t")
