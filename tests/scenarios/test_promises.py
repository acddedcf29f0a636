"""The promises and hazards that no test of a single part covers. See docs/promises.md."""

import pytest

from tests.support.database import PASSWORD
from tests.support.items import assert_same_rows, create_items, row_count
from tests.support.pairs import both_ways, pairs


def follow(task, setup, changes, *tables):
    """Streams the changes, and compares by plain SQL."""
    __tracebackhide__ = True
    task.source.execute(*setup)
    task.stream()
    task.source.execute(*changes)
    task.wait()
    assert_same_rows(task.source, task.target, *tables)


@both_ways
def test_promise_1_keyless_tables_arrive_with_their_duplicates_and_nulls(task):
    rows = "INSERT INTO items VALUES (1, NULL), (1, NULL), (NULL, NULL), (2, 'a'), (2, 'A')"
    changes = [
        rows,
        "UPDATE items SET name = 'b' WHERE id IS NULL",
        "DELETE FROM items WHERE ascii(name) = 65",
    ]
    follow(task, ["CREATE TABLE items (id int, name varchar(5))", rows], changes)


@both_ways
def test_promise_2_rows_shift_and_trade_keys_and_unique_values(task):
    setup = [
        "CREATE TABLE items (id int PRIMARY KEY, code int UNIQUE, name varchar(5))",
        "INSERT INTO items VALUES (2, 2, 'a'), (4, 4, 'b'), (6, 6, 'c')",
    ]
    trades = [
        f"UPDATE items SET {column} = {new} WHERE {column} = {old}"
        for column, a, b in (("id", 3, 5), ("code", 4, 6))
        for old, new in ((a, 0), (b, a), (0, b))
    ]
    follow(task, setup, ["BEGIN", "UPDATE items SET id = id + 1", *trades, "COMMIT"])


@both_ways
def test_promise_3_cascades_arrive(source, task):
    create_items(source)
    actions = "ON DELETE CASCADE ON UPDATE CASCADE"
    setup = [
        f"CREATE TABLE parts (item int UNIQUE, FOREIGN KEY (item) REFERENCES items (id) {actions})",
        "CREATE TABLE bits (n int, FOREIGN KEY (n) REFERENCES parts (item) ON DELETE SET NULL)",
        "INSERT INTO parts SELECT id FROM items",
        "INSERT INTO bits SELECT id FROM items WHERE id <= 20",
    ]
    changes = ["DELETE FROM items WHERE id <= 10", "UPDATE items SET id = -id WHERE id > 90"]
    follow(task, setup, changes, "items", "parts", "bits")


@both_ways
def test_promise_6_a_table_of_large_values_alone_can_be_updated(source, task):
    noise = f"(SELECT string_agg(md5(n::text), '') FROM {source.series(999)})"
    large = noise if source.is_postgres else "repeat('x', 60000)"
    setup = ["CREATE TABLE items (a text, b text)", f"INSERT INTO items VALUES ({large}, {large})"]
    follow(task, setup, ["UPDATE items SET a = concat(a, '!')"])


@pairs("mariadb-postgres")
def test_promise_7_xa_and_imports_without_rows_in_the_log_arrive(source, task):
    create_items(source)
    changes = [
        *("XA START 'x'", "DELETE FROM items WHERE id < 9", "XA END 'x'"),
        *("XA PREPARE 'x'", "XA COMMIT 'x'"),
        "SET binlog_format = STATEMENT",
        "INSERT INTO items SELECT id + 1000, name, quantity FROM items",
    ]
    follow(task, [], changes)


@both_ways
def test_promise_8_moving_a_tables_rows_has_no_effect(source, task):
    create_items(source, key="")
    rewrite = "VACUUM FULL items" if source.is_postgres else "OPTIMIZE TABLE items"
    follow(task, [], ["DELETE FROM items WHERE id % 2 = 0", rewrite, "UPDATE items SET id = 1"])
    assert "is read again" not in task.runner.stderr


@pairs("mariadb-postgres")
def test_promise_9_invisible_and_generated_columns_arrive(source, target, task):
    source.execute(
        "CREATE TABLE items (id int PRIMARY KEY, secret int INVISIBLE, twice int AS (secret * 2))",
        "INSERT INTO items (id, secret) VALUES (1, 10)",
    )
    task.stream()
    source.execute("INSERT INTO items (id, secret) VALUES (2, 20)")
    task.wait()
    assert target.query("SELECT * FROM items ORDER BY id") == [(1, 10, 20), (2, 20, 40)]


def test_promise_10_unlogged_tables_and_materialised_views_arrive_at_cutover(source, target, task):
    source.execute(
        "CREATE UNLOGGED TABLE items AS SELECT 1 AS id",
        "CREATE MATERIALIZED VIEW total AS SELECT sum(id) FROM items",
    )
    task.stream()
    source.execute("INSERT INTO items VALUES (2)", "REFRESH MATERIALIZED VIEW total")
    task.cutover()
    assert_same_rows(source, target, "items", "total")


@pairs("mariadb-postgres")
def test_promise_11_instants_stay_the_same_in_any_zone(source, target, task):
    target.execute(f"ALTER DATABASE {target.name} SET timezone = 'America/Sao_Paulo'")
    source.execute(
        "CREATE TABLE items (id int PRIMARY KEY, seen timestamp NULL)",
        "SET time_zone = '+05:45'",
        "INSERT INTO items VALUES (1, from_unixtime(593492400))",
    )
    task.start(env={"TZ": "Australia/Lord_Howe"})
    task.wait()
    source.execute("INSERT INTO items VALUES (2, from_unixtime(1540090800))")
    task.wait()
    instants = target.column("SELECT extract(epoch FROM seen) FROM items ORDER BY id")
    assert instants == [593492400, 1540090800]


@pairs("mariadb-postgres")
def test_promise_12_text_is_converted_exactly_and_fits(task):
    columns = "a char(3) CHARSET latin1, b char(3) CHARSET gbk, c char(3) CHARSET utf8mb4"
    row = "INSERT INTO items VALUES ('€ÿœ', '数据库', '😀😀😀')"
    follow(task, [f"CREATE TABLE items ({columns})", row], [row])


@both_ways
def test_promise_17_any_name_that_the_source_allows_works(source, target, task):
    names = ["Order lines; --", "größe %s ${x}", "a.b", "it's \"`\\"]
    table, *columns = map(source.quote, names)
    source.execute(f"CREATE TABLE {table} ({', '.join(f'{name} int' for name in columns)})")
    task.stream()
    source.execute(
        f"INSERT INTO {table} VALUES (1, 2, 3)",
        f"ALTER TABLE {table} RENAME COLUMN {columns[1]} TO {source.quote('select')}",
    )
    task.wait()
    table, first, _, last = map(target.quote, names)
    query = f"SELECT {first}, {target.quote('select')}, {last} FROM {table}"
    assert target.query(query) == [(1, 2, 3)]


@both_ways
def test_promise_24_verify_finds_a_sequence_that_is_behind(source, target, task):
    counter = "serial" if source.is_postgres else "int AUTO_INCREMENT"
    source.execute(
        f"CREATE TABLE items (id {counter} PRIMARY KEY, n int)",
        "INSERT INTO items (n) VALUES (1), (2), (3)",
        "DELETE FROM items WHERE id > 1",
    )
    task.copy()
    assert task.verify()["equal"]
    target.execute(
        "SELECT setval(pg_get_serial_sequence('items', 'id'), 1)"
        if target.is_postgres
        else "ALTER TABLE items AUTO_INCREMENT = 2"
    )
    assert [found["kind"] for found in task.verify(expect=1)["differences"]] == ["sequence"]


@pytest.mark.slow
@both_ways
def test_promise_25_ten_thousand_tables(source, target, task):
    for number in range(10_000):
        source.execute(f"CREATE TABLE t{number} (id int PRIMARY KEY)")
    task.spawn("run", "--until", "caught-up").finish(timeout=380)
    source.execute(*(f"INSERT INTO t{number} VALUES ({number})" for number in range(10_000)))
    task.catch_up()
    assert all(target.column(f"SELECT id FROM t{number}") == [number] for number in range(10_000))


@both_ways
def test_promise_26_check_finds_a_target_table_with_a_column_of_its_own(source, target, task):
    create_items(source)
    target.execute("CREATE TABLE items (id int, name text, quantity int, extra int NOT NULL)")
    assert "items" in task.call("check", expect=1).stdout


@both_ways
def test_promise_29_another_user_and_address_resume_the_task(source, target, task):
    create_items(source)
    task.catch_up()
    mover = (
        f"CREATE ROLE mover SUPERUSER LOGIN PASSWORD '{PASSWORD}2'"
        if source.is_postgres
        else f"GRANT ALL ON *.* TO mover IDENTIFIED BY '{PASSWORD}2'"
    )
    source.execute(mover, "DELETE FROM items WHERE id > 5")
    task.source = source.url_for("mover", f"{PASSWORD}2").replace("127.0.0.1", "localhost")
    task.catch_up()
    assert row_count(target) == 5


def test_hazard_a_load_whose_rows_are_all_rejected_fails(source, target, new_task):
    create_items(source)
    task = new_task(source, target, tables=[{"match": "items", "types": {"name": "uuid"}}])
    assert "name" in task.copy(expect=3).stderr
    assert task.status()["phase"] != "copied"
