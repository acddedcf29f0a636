"""A MySQL or MariaDB target's settings, rights and locks."""

import contextlib
import signal

import pytest

from tests.support.database import PASSWORD
from tests.support.pairs import pairs
from tests.support.waiting import eventually

both_servers = pairs("mariadb-mariadb", "mariadb-mysql")

HOSTILE = {
    "sql_mode": "'ANSI,TRADITIONAL,NO_BACKSLASH_ESCAPES,PAD_CHAR_TO_FULL_LENGTH'",
    "time_zone": "'+05:45'",
    "autocommit": 0,
    "completion_type": 1,
    "sql_safe_updates": 1,
    "sql_select_limit": 1,
    "max_join_size": 1,
    "sql_notes": 0,
    "unique_checks": 0,
    "auto_increment_increment": 7,
    "default_storage_engine": "MyISAM",
    "default_tmp_storage_engine": "MEMORY",
    "max_error_count": 0,
    "lc_messages": "'de_DE'",
    "max_sort_length": 64,
    "max_allowed_packet": 16384,
}


@contextlib.contextmanager
def global_settings(database, settings):
    """The database's own session is older than they are."""
    names = ", ".join(f"@@global.{name}" for name in settings)
    (before,) = database.query(f"SELECT {names}")
    database.execute(*(f"SET GLOBAL {name} = {value}" for name, value in settings.items()))
    try:
        yield
    finally:
        for name, value in zip(settings, before, strict=True):
            database.query(f"SET GLOBAL {name} = %s", value)


def migrate_a_little_of_everything(source, target, task):
    tables = ("plain", "coded", "journal")
    columns = r"word char(9), at timestamp NULL, day date"
    source.execute(
        "SET sql_mode = 'NO_AUTO_VALUE_ON_ZERO'",
        f"CREATE TABLE plain (id int AUTO_INCREMENT PRIMARY KEY, {columns})",
        f"CREATE TABLE coded (id int PRIMARY KEY, {columns}, UNIQUE (word, id))",
        f"CREATE TABLE journal (id int, {columns})",
    )
    for table in tables:
        source.execute(
            rf"INSERT INTO {table} SELECT n - 1, 'a\\''b', '2020-01-01', '0000-00-00' "
            f"FROM {source.series(2000)}"
        )
    task.catch_up()
    for table in tables:
        source.execute(
            f"UPDATE {table} SET at = '2021-06-01' WHERE id < 500",
            f"DELETE FROM {table} WHERE id > 1500",
        )
    task.stream()
    task.verify()
    for table in tables:
        rows = f"SELECT * FROM {table} ORDER BY id"
        assert target.text(rows) == source.text(rows)
    task.cutover()
    task.call("release")
    assert "_rowlift" not in target.column("SHOW DATABASES")


@both_servers
def test_the_servers_defaults_do_not_matter(source, target, new_task):
    isolation = "tx_isolation" if target.engine == "mariadb" else "transaction_isolation"
    with global_settings(target, HOSTILE | {isolation: "'SERIALIZABLE'"}):
        migrate_a_little_of_everything(source, target, new_task(source, target, chunk_rows=300))


def plain_user(target):
    target.execute(
        f"CREATE USER mover IDENTIFIED BY '{PASSWORD}' REQUIRE SSL",
        f"GRANT ALL ON {target.name}.* TO mover",
    )
    return target.url_for("mover", sslmode="verify-full", sslrootcert=target.server.ca_file)


def grant_what_check_asks(target, task):
    (finding,) = task.call("check", "--json", expect=1).json["findings"]
    assert "_rowlift" in finding["message"]
    target.execute(finding["fix"])


@both_servers
def test_a_user_with_only_the_rights_that_check_asks_for_over_tls(source, target, new_task):
    task = new_task(source, plain_user(target))
    grant_what_check_asks(target, task)
    migrate_a_little_of_everything(source, target, task)


@pytest.mark.parametrize("privileged", [True, False])
def test_a_target_that_logs_statements(new_database, new_server, new_task, privileged):
    source = new_database("mariadb")
    target = new_server("mariadb", settings={"binlog-format": "STATEMENT"}).create_database()
    task = new_task(source, target if privileged else plain_user(target), chunk_rows=100)
    if not privileged:
        grant_what_check_asks(target, task)
    migrate_a_little_of_everything(source, target, task)


@both_servers
def test_check_refuses_a_read_only_target(target, task):
    target.execute("SET GLOBAL read_only = ON")
    assert "SET GLOBAL read_only = OFF" in task.call("check", expect=1).output


@both_servers
def test_a_frozen_writer_is_ended_by_the_next_owner(source, target, new_task):
    source.execute("CREATE TABLE t (id int PRIMARY KEY, n int)", "INSERT INTO t VALUES (1, 0)")
    first, second = new_task(source, target), new_task(source, target)
    first.stream()
    with target.connect() as blocker:
        blocker.execute("BEGIN", "SELECT * FROM t FOR UPDATE")
        source.execute("UPDATE t SET n = n + 1")
        waiting = "SELECT id FROM information_schema.processlist WHERE info LIKE 'UPDATE%'"
        (writer,) = first.until(lambda: target.column(waiting))
        first.runner.signal(signal.SIGSTOP)

    # The frozen process now holds the row. Its owner's connection goes as a lost machine's would.
    owner = target.value("SELECT IS_USED_LOCK(CONCAT('rowlift.', task)) FROM _rowlift.tasks")
    assert owner != writer
    target.execute(f"KILL {owner}")
    source.execute("UPDATE t SET n = n + 1")
    second.stream()
    assert writer not in target.column("SELECT id FROM information_schema.processlist")

    first.runner.signal(signal.SIGCONT)
    source.execute("INSERT INTO t VALUES (2, 0)")
    second.wait()
    assert target.query("SELECT * FROM t ORDER BY id") == [(1, 2), (2, 0)]


@both_servers
def test_tasks_of_one_name_in_two_databases_keep_apart(source, target, new_task):
    source.execute("CREATE TABLE t (id int PRIMARY KEY)")
    other = target.server.create_database()
    first, second = new_task(source, target), new_task(source, other)
    first.catch_up()
    second.stream()
    first.call("release")
    source.execute("INSERT INTO t VALUES (1)")
    second.wait()
    assert (target.query("SELECT * FROM t"), other.query("SELECT * FROM t")) == ([], [(1,)])
    second.stop()
    second.call("release")
    assert "_rowlift" not in target.column("SHOW DATABASES")


@pairs("mariadb-mariadb")
def test_local_infile_may_be_switched_off_meanwhile(source, target, task):
    source.execute("CREATE TABLE t (id int PRIMARY KEY)")
    task.stream()
    with global_settings(target, {"local_infile": 0}):
        source.execute(f"INSERT INTO t SELECT n FROM {source.series(500)}")
        eventually(lambda: target.value("SELECT COUNT(*) FROM t") == 500)


@pairs("mariadb-mariadb", "mysql-mysql")
def test_a_routine_keeps_the_session_that_made_it(source, target, task):
    source.execute("CREATE TABLE t (id int PRIMARY KEY)")
    with source.connect() as session:
        session.execute("SET NAMES latin1, sql_mode = 'ANSI_QUOTES,NO_BACKSLASH_ESCAPES'")
        session.driver.query("CREATE PROCEDURE p() SELECT 'é\\' AS \"x\"".encode("latin1"))
    task.copy()
    settings = (
        "SELECT sql_mode, collation_connection "
        "FROM information_schema.routines WHERE routine_schema = DATABASE()"
    )
    assert target.query(settings) == source.query(settings)
    assert target.query("CALL p()") == [("é\\",)]


def test_a_full_target_is_waited_for(new_database, new_server, new_task):
    source = new_database("mariadb")
    cramped = {"innodb-file-per-table": 0, "innodb-data-file-path": "ibdata1:12M"}
    target = new_server("mariadb", settings=cramped).create_database()
    source.execute("CREATE TABLE t (id int PRIMARY KEY, body longblob)")
    task = new_task(source, target)
    task.stream()
    source.execute("INSERT INTO t VALUES (1, REPEAT('x', 12000000))")
    task.until(lambda: "the target is out of space" in task.runner.stderr)
    target.close()
    target.server.stop()
    target.server.settings["innodb-data-file-path"] += ":autoextend"
    target.server.start()
    task.wait()
    assert target.column("SELECT LENGTH(body) FROM t") == [12000000]
