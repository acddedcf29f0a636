"""What the binary log of MySQL and MariaDB can hold, and what the stream makes of it."""

import json
import struct

import pytest

from tests.support.pairs import pairs

pytestmark = pytest.mark.asan
both_flavors = pairs("mariadb-postgres", "mysql-postgres")

TABLE = "CREATE TABLE t (id int PRIMARY KEY, v int)"


def ids(database, table="t"):
    return database.column(f"SELECT id FROM {table} ORDER BY id")


def prepare(database, xid, statement):
    """Leaves a prepared XA transaction that no session owns."""
    with database.connect() as session:
        session.execute(f"XA START {xid}", statement, f"XA END {xid}", f"XA PREPARE {xid}")
        connection = session.value("SELECT CONNECTION_ID()")
    while database.query("SELECT 1 FROM information_schema.processlist WHERE id = %s", connection):
        pass


@both_flavors
def test_undone_work_in_the_log_never_shows(source, target, task):
    # A table without transactions makes the server log work that it then rolls back.
    source.execute(TABLE, "CREATE TABLE notes (id int PRIMARY KEY) ENGINE = MyISAM")
    task.stream()
    source.execute(
        "BEGIN",
        "INSERT INTO t VALUES (1, 0)",
        "SAVEPOINT `Step é`",
        f"INSERT INTO t SELECT n + 100, n FROM {source.series(3000)}",
        "INSERT INTO notes VALUES (1)",
        "ROLLBACK TO `step E`",
        "INSERT INTO t VALUES (2, 0)",
        "COMMIT",
        "BEGIN",
        "INSERT INTO t VALUES (3, 0)",
        "INSERT INTO notes VALUES (2)",
        "ROLLBACK",
    )
    task.wait()
    assert (ids(target), ids(target, "notes")) == ([1, 2], [1, 2])


@both_flavors
def test_prepared_transactions_outlast_the_start_and_a_restart(source, target, task):
    source.execute(TABLE)
    prepare(source, "'early', 'branch', 7", "INSERT INTO t VALUES (1, 0)")
    source.execute("FLUSH BINARY LOGS")
    task.stream()
    prepare(source, "'kept'", "INSERT INTO t VALUES (2, 0)")
    prepare(source, "'undone'", "INSERT INTO t VALUES (3, 0)")
    source.execute("INSERT INTO t VALUES (4, 0)")
    task.wait()
    before = ids(target)
    task.kill()
    source.execute("XA COMMIT 'kept'", "XA ROLLBACK 'undone'", "XA COMMIT 'early', 'branch', 7")
    task.catch_up()
    assert (before, ids(target)) == ([4], [1, 2, 4])


@pairs("mariadb-postgres", "mysql-postgres", "mariadb-mariadb")
def test_minimal_images_are_completed_with_defaults(source, target, task):
    source.execute(
        "CREATE TABLE t (id int PRIMARY KEY, a int DEFAULT 5, f float DEFAULT 1.2345678,"
        " s varchar(5) CHARACTER SET latin1 DEFAULT 'é€', b binary(3) DEFAULT 'a', body text,"
        " n decimal(5,2) NOT NULL, e enum('p','q') NOT NULL, sum int DEFAULT (a + 7),"
        " bits bit(3) DEFAULT 1)"
    )
    task.stream()
    for row, image in enumerate(("MINIMAL", "NOBLOB")):
        source.execute(
            f"SET sql_mode = '', binlog_row_image = {image}",
            f"INSERT INTO t (id) VALUES ({row})",
            f"INSERT INTO t (id, body) VALUES ({row} + 10, 'kept')",
        )
        task.wait()
        source.execute(f"UPDATE t SET id = id + 10, a = 6 WHERE id = {row} + 10")
    task.wait()
    columns = "SELECT id, a, s, b, body, n, e, sum FROM t ORDER BY id"
    assert target.query(columns) == source.query(columns)
    task.verify()


@both_flavors
def test_hidden_columns_of_indexes_are_passed_over(source, target, task):
    index = "UNIQUE (body)" if source.engine == "mariadb" else "KEY ((id + 1))"
    source.execute(f"CREATE TABLE t (id int PRIMARY KEY, body text, {index})")
    source.execute("ALTER TABLE t ADD later int")
    task.stream()
    source.execute("INSERT INTO t VALUES (1, 'a', 2)", "UPDATE t SET body = 'b'")
    task.wait()
    assert target.query("SELECT * FROM t") == [(1, "b", 2)]


@both_flavors
def test_each_character_set_is_converted_as_the_server_does(source, target, task):
    codes = (*range(1, 0x2700), *range(0x3000, 0xA000, 3), *range(0xFF00, 0xFFFD), 0x1F600)
    text = "".join(map(chr, codes)).encode().hex()
    names = ("latin1", "swe7", "tis620", "big5", "cp932", "eucjpms", "euckr", "utf16le")
    names += ("gb18030",) * (source.engine == "mysql")
    columns = ", ".join(f"in_{name} mediumtext CHARACTER SET {name}" for name in names)
    source.execute(f"CREATE TABLE t (id int PRIMARY KEY, {columns})")
    task.stream()
    values = (f"CONVERT(_utf8mb4 x'{text}' USING {name})" for name in names)
    source.execute("SET sql_mode = ''", f"INSERT INTO t VALUES (1, {', '.join(values)})")
    task.wait()
    assert target.query("SELECT * FROM t") == source.query("SELECT * FROM t")


@both_flavors
def test_a_character_without_unicode_form_stops_the_task(source, target, task):
    source.execute("CREATE TABLE t (id int PRIMARY KEY, s varchar(5) CHARACTER SET cp1251)")
    runner = task.stream()
    source.execute("SET sql_mode = ''", "INSERT INTO t VALUES (41, _cp1251 x'6198')")
    assert 'id=41, column "s"' in runner.finish(expect=3).stderr
    assert ids(target) == []


@pairs("mysql-postgres")
def test_json_is_printed_as_the_server_prints_it(source, target, new_task):
    source.execute("CREATE TABLE t (id int PRIMARY KEY, j json)")
    task = new_task(source, target, tables=[{"match": "t", "types": {"j": "text"}}])
    task.stream()
    numbers = [2.0**power for power in range(-1074, 1024, 3)] + [0.0, -0.0]
    numbers += [lead * 10.0**power for power in range(-20, 20) for lead in (1, -1.2345678901234567)]
    numbers += struct.unpack("20d", bytes(range(40, 200)))
    for row, document in enumerate((numbers, {chr(code): code**4 for code in range(130)})):
        source.query("INSERT INTO t VALUES (%s, %s)", row, json.dumps(document))
    source.execute(
        "INSERT INTO t VALUES (2, JSON_ARRAY(DATE '2020-01-02', TIME '-10:02:03.5', -1.50,"
        " TIMESTAMP '2020-01-02 03:04:05.6', CAST(REPEAT('z', 200) AS BINARY), b'101'))",
        "INSERT INTO t VALUES (3, JSON_OBJECT('pad', REPEAT('p', 70000),"
        " 'a b', JSON_ARRAY(1, 2, 3), 'é', JSON_OBJECT('x', 70000), 'z', 5))",
        "SET binlog_row_value_options = PARTIAL_JSON",
        """UPDATE t SET j = JSON_REMOVE(JSON_SET(j, '$."a b"[last]', 7, '$.z[0]', 6), '$.é.x',"""
        """ '$."a b"[last-2]') WHERE id = 3""",
    )
    task.wait()
    arrived = target.text(
        r"SELECT id, replace(j, '␀', '\u0000') FROM t ORDER BY id"
    )  # NUL's stand-in
    assert arrived == source.text("SELECT * FROM t ORDER BY id")


@both_flavors
def test_statements_that_change_no_captured_table_pass(source, target, new_task, new_database):
    other = new_database(source.engine)
    other.execute(TABLE)
    source.execute(TABLE, "CREATE TABLE é (id int)", "CREATE TABLE skipped (id int)")
    source.execute("INSERT INTO t VALUES (1, 0)", "INSERT INTO é VALUES (1)")
    task = new_task(source, target, tables=[{"match": "*"}, {"exclude": "skipped*"}])
    task.stream()
    other.execute("INSERT INTO t VALUES (9, 9)", "TRUNCATE t", "ALTER TABLE t ADD w int")
    source.execute(
        "ANALYZE TABLE t",
        "OPTIMIZE TABLE t",
        "CREATE TABLE skipped_2 LIKE t",
        "CREATE PROCEDURE p() DROP TABLE t",
        "CREATE USER reader",
        "GRANT SELECT ON t TO reader",
        f"DROP TABLE {other.name}.t /* , t */",
        "SET binlog_format = STATEMENT",
        "INSERT INTO skipped SELECT id FROM t",
        "SET binlog_format = ROW",
        "SET NAMES latin1",
        "TRUNCATE `é`".encode("latin1"),
        "INSERT INTO t VALUES (2, 0)",
    )
    task.wait()
    assert (ids(target), ids(target, "é")) == ([1, 2], [])


@pairs("mariadb-postgres")
def test_a_write_logged_as_a_statement_has_its_table_read_again(source, target, new_task):
    source.execute(
        TABLE,
        "INSERT INTO t VALUES (1, 0)",
        "CREATE VIEW through AS SELECT * FROM t",
        "CREATE TABLE skipped (id int)",
        "CREATE TRIGGER writes AFTER INSERT ON skipped FOR EACH ROW UPDATE t SET v = 3",
    )
    task = new_task(source, target, tables=[{"match": "*"}, {"exclude": "skipped"}])
    task.stream()
    source.execute("SET binlog_format = STATEMENT")
    statements = (
        "UPDATE t SET v = 1",
        "UPDATE through SET v = 2",
        "INSERT INTO skipped VALUES (1)",
    )
    for value, statement in enumerate(statements, 1):
        source.execute(statement)
        task.wait()
        assert target.query("SELECT * FROM t") == [(1, value)]


@both_flavors
def test_a_transaction_prepared_before_its_table_is_read_again_arrives(source, target, task):
    source.execute(TABLE)
    task.catch_up()
    source.execute("ALTER TABLE t MODIFY v varchar(5)")
    prepare(source, "'late'", "INSERT INTO t VALUES (1, 'a')")
    try:
        assert "read again" in task.catch_up().stderr
    finally:
        source.execute("XA COMMIT 'late'")
    task.catch_up()
    assert ids(target) == [1]


@pairs("mariadb-postgres")
def test_hazard_a_restart_in_mid_transaction_keeps_its_table_map(source, target, task):
    source.execute("CREATE TABLE t (id int, v text)")
    task.stream()
    with target.connect() as blocker:
        blocker.execute("BEGIN", "LOCK TABLE t IN SHARE MODE")
        source.execute(f"INSERT INTO t SELECT n, REPEAT('v', 4000) FROM {source.series(12_000)}")
        task.until(
            lambda: target.query("SELECT 1 FROM pg_locks WHERE NOT granted"), "its first part"
        )
        task.kill()
    task.catch_up()
    assert ids(target) == list(range(1, 12_001))
