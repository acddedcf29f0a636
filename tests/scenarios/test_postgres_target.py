"""What a PostgreSQL target does with large objects, huge values, its disk and its space."""

import re
from pathlib import Path

import pytest

from tests.support.pairs import pairs

LARGE_OBJECTS = """
    SELECT oid, md5(lo_get(oid)), lomowner::regrole::text, lomacl::text,
           obj_description(oid, 'pg_largeobject')
    FROM pg_largeobject_metadata WHERE oid <> 9 ORDER BY oid"""


@pytest.mark.asan
def test_large_objects_arrive_and_only_changes_move_at_cutover(source, target, task):
    source.execute(
        "CREATE ROLE filer; CREATE TABLE t (id int PRIMARY KEY); GRANT SELECT ON t TO filer",
        "SELECT lo_from_bytea(100 + n, int4send(n)) FROM generate_series(1, 450) n",
        "SELECT lo_create(1), lo_create(4294967295), "
        "lo_from_bytea(2, repeat('ab', 1 << 20)::bytea)",
        "ALTER LARGE OBJECT 2 OWNER TO filer; COMMENT ON LARGE OBJECT 2 IS 'it''s big'",
    )
    target.execute("SELECT lo_from_bytea(9, 'mine')")
    task.stream()
    task.until(lambda: target.query(LARGE_OBJECTS) == source.query(LARGE_OBJECTS))
    untouched = "SELECT xmin::text FROM pg_largeobject_metadata WHERE oid = 101"
    version = target.value(untouched)
    source.execute(
        "SELECT lo_put(2, 2000000, 'x'), lo_from_bytea(3, 'new'), lo_unlink(4294967295)",
        "SELECT lo_unlink(n) FROM generate_series(200, 449) n",
        "GRANT SELECT ON LARGE OBJECT 102 TO filer WITH GRANT OPTION",
    )
    task.cutover()
    assert target.query(LARGE_OBJECTS) == source.query(LARGE_OBJECTS)
    assert target.value(untouched) == version
    assert target.value("SELECT encode(lo_get(9), 'escape')") == "mine"


def test_a_large_object_of_the_users_own_is_never_replaced(source, target, task):
    source.execute("CREATE TABLE t (id int PRIMARY KEY); SELECT lo_from_bytea(7, 'theirs')")
    target.execute("SELECT lo_from_bytea(7, 'mine')")
    assert "lo_unlink(7)" in task.copy(expect=3).stderr
    assert target.value("SELECT encode(lo_get(7), 'escape')") == "mine"


def test_a_full_disk_is_waited_out(source, target, task):
    source.execute("CREATE TABLE t (id int PRIMARY KEY)")
    task.stream()
    target.execute(
        "CREATE FUNCTION no_room() RETURNS trigger LANGUAGE plpgsql AS "
        "$$BEGIN RAISE disk_full USING MESSAGE = 'No space left on device'; END$$",
        "CREATE TRIGGER no_room BEFORE INSERT ON t EXECUTE FUNCTION no_room()",
        "ALTER TABLE t ENABLE ALWAYS TRIGGER no_room",
    )
    source.execute("INSERT INTO t VALUES (1)")
    task.until(
        lambda: "target says: No space" in task.runner.stderr, "the full disk to be reported"
    )
    target.execute("DROP FUNCTION no_room CASCADE")
    task.wait()
    assert target.column("TABLE t") == [1]


@pairs("postgres-postgres", "mariadb-postgres")
def test_promise_34_a_parallel_load_leaves_no_bloat(source, target, new_task):
    source.execute(
        "CREATE TABLE t (id int PRIMARY KEY, body varchar(200))",
        f"INSERT INTO t SELECT n, repeat('x', n % 200) FROM {source.series(40000)}",
    )
    task = new_task(source, target, workers=4, chunk_rows=1000)
    task.catch_up()
    target.execute(
        "CREATE TABLE restored AS TABLE t ORDER BY id", "ALTER TABLE restored ADD PRIMARY KEY (id)"
    )
    assert target.value("SELECT count(*) FROM t") == 40000
    size = "SELECT pg_total_relation_size('{}')"
    assert target.value(size.format("t")) <= 1.1 * target.value(size.format("restored"))


def peak_megabytes(process):
    return (
        int(re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())[0]) >> 10
    )


@pairs("postgres-postgres", "mariadb-postgres", asan=["mariadb-postgres"])
def test_values_that_are_sent_in_pieces_arrive_whole(source, target, task):
    """The second table has a type that makes its COPY one of text."""
    text, data, odd = (
        ("text", "bytea", "point") if source.is_postgres else ("longtext", "longblob", "bit")
    )
    columns = (
        f"id int PRIMARY KEY, a {text}, b {data}, c {'jsonb' if source.is_postgres else 'json'}"
    )
    source.execute(f"CREATE TABLE t ({columns})", f"CREATE TABLE u ({columns}, odd {odd})")
    task.stream()
    for seed in ("é\t", "xyz"):
        a = f"repeat('{seed}', 1400000)"
        b = f"convert_to({a}, 'UTF8')" if source.is_postgres else a
        c = f"to_jsonb({a})" if source.is_postgres else f"json_quote({a})"
        for table in "tu":
            source.execute(
                f"UPDATE {table} SET a = {a}, b = {b}, c = {c}"
                if seed == "xyz"
                else f"INSERT INTO {table} (id, a, b, c) VALUES (1, 'a', 'b', '1'), "
                f"(2, {a}, {b}, {c})"
            )
        task.wait()
        for table in "tu":
            digests = f"SELECT id, md5(a), md5(b), md5(concat(c)) FROM {table} ORDER BY id"
            assert target.query(digests) == source.query(digests)


@pytest.mark.slow
@pytest.mark.parametrize("key", ["PRIMARY KEY", ""], ids=["keyed", "keyless"])
def test_a_huge_value_takes_three_times_its_size(source, target, task, key):
    source.execute(
        f"CREATE TABLE t (id int {key}, body text)",
        "INSERT INTO t VALUES (1, repeat('a', 100 << 20))",
    )
    task.stream()
    for change in (
        "INSERT INTO t VALUES (2, repeat('b', 100 << 20))",
        "UPDATE t SET body = repeat('c', 100 << 20) WHERE id = 1"
        if key
        else "DELETE FROM t WHERE id = 1",
    ):
        source.execute(change)
        task.wait()
    digests = "SELECT id, md5(body) FROM t ORDER BY id"
    assert target.query(digests) == source.query(digests)
    assert peak_megabytes(task.runner) < 50 + 3 * 100


@pairs("postgres-postgres", "mariadb-postgres18")
def test_creating_the_schema_is_safe_to_repeat(source, target, task):
    counter = "GENERATED ALWAYS AS IDENTITY" if source.is_postgres else "AUTO_INCREMENT"
    source.execute(
        *(
            f"CREATE TABLE t{n} (id int {counter} PRIMARY KEY, n int DEFAULT 1)"
            for n in range(10, 50)
        ),
    )
    target.execute(
        "CREATE FUNCTION refuse() RETURNS event_trigger LANGUAGE plpgsql AS "
        "$$BEGIN IF to_regclass('public.t49_id_seq') IS NOT NULL THEN RAISE 'not now'; END IF; "
        "END$$",
        "CREATE EVENT TRIGGER refuse ON ddl_command_end EXECUTE FUNCTION refuse()",
        "ALTER EVENT TRIGGER refuse ENABLE ALWAYS",
    )
    assert "not now" in task.copy(expect=3).stderr
    assert target.value("SELECT to_regclass('t10_id_seq') IS NOT NULL")
    target.execute("DROP FUNCTION refuse CASCADE")
    task.copy()
    assert target.query("INSERT INTO t10 DEFAULT VALUES RETURNING *") == [(1, 1)]
