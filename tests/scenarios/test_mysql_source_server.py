"""Logging in to MySQL and MariaDB sources, their settings and rights, and resuming their logs."""

import re
import signal
import threading

import pytest

from tests.support.certificates import write_certificates
from tests.support.database import PASSWORD, SqlError
from tests.support.pairs import pairs
from tests.support.waiting import eventually

both_flavors = pairs("mariadb-postgres", "mysql-postgres")

TABLE = "CREATE TABLE t (id int PRIMARY KEY)"


def ids(database):
    return database.column("SELECT id FROM t ORDER BY id")


def purge_log(database):
    """Starts a new file and removes all the others, once the server lets go of them."""
    database.execute("FLUSH BINARY LOGS")
    newest = database.query("SHOW BINARY LOGS")[-1][0]

    def purged():
        database.execute(f"PURGE BINARY LOGS TO '{newest}'")
        return len(database.query("SHOW BINARY LOGS")) == 1

    eventually(purged, "the log to be purged")


@both_flavors
def test_promise_36_certificates_are_checked(source, target, new_task, tmp_path):
    def check(expect, host="127.0.0.1", **options):
        url = source.url_for(**options).replace("127.0.0.1", host)
        return new_task(url, target).call("check", expect=expect).output

    source.execute(TABLE)
    write_certificates(tmp_path)
    refused = (1, 3)
    for mode in ("verify-ca", "verify-full"):
        assert "certificate" in check(refused, sslmode=mode, sslrootcert=tmp_path / "ca.crt")
    assert "certificate" in check(refused, sslmode="verify-full")
    # The same loopback address, under a name that the certificate lacks
    check(0, "127.1", sslmode="verify-ca", sslrootcert=source.server.ca_file)
    assert "certificate" in check(
        refused, "127.1", sslmode="verify-full", sslrootcert=source.server.ca_file
    )
    assert "verify-full" in check(2, sslmode="always")

    url = source.url_for(sslmode="verify-full", sslrootcert=source.server.ca_file)
    task = new_task(url, target)
    task.stream()
    source.execute("INSERT INTO t VALUES (1)")
    task.wait()
    assert ids(target) == [1]


@pairs("mysql-postgres")
def test_a_first_sha2_login_works_with_and_without_tls(source, target, new_task):
    source.execute(TABLE)
    for mode in ("disable", "require"):
        source.execute("FLUSH PRIVILEGES")  # Empties the server's cache of logins.
        new_task(source.url_for(sslmode=mode), target).call("check")


@both_flavors
def test_the_grants_that_check_prints_are_enough(source, target, new_task):
    source.execute(TABLE, "CREATE TABLE journal (n int)", "INSERT INTO journal VALUES (1), (1)")
    source.execute(
        f"CREATE USER mover IDENTIFIED BY '{PASSWORD}'", f"GRANT SELECT ON {source.name}.* TO mover"
    )
    task = new_task(source.url_for("mover"), target)
    fixes = re.findall(r"(?:GRANT|SET GLOBAL) .*?;", task.call("check", expect=1).output)
    assert "GRANT REPLICATION SLAVE, REPLICATION CLIENT ON *.* TO 'mover'@'%';" in "".join(
        fixes
    ).replace("`", "'")
    try:
        source.execute(*fixes)
        task.stream()
        source.execute("INSERT INTO t VALUES (1)")
        task.cutover()
    finally:
        source.execute("SET GLOBAL log_bin_trust_function_creators = OFF")
    assert (ids(target), target.column("SELECT n FROM journal")) == ([1], [1, 1])
    with pytest.raises(SqlError, match="closed to writes"):
        source.execute("DELETE FROM t")


def test_check_names_what_a_default_mariadb_lacks(new_server, target, new_task):
    server = new_server("mariadb", log=False, settings={"ssl": "OFF"})
    for name in ("ssl-ca", "ssl-cert", "ssl-key"):
        del server.settings[name]
    source = server.create_database()
    source.execute(TABLE)
    task = new_task(source, target)
    assert "log-bin" in task.call("check", expect=1).output
    server.stop()
    server.settings |= {"log-bin": "binlog", "binlog-ignore-db": source.name}
    server.start()
    output = task.call("check", expect=1).output
    assert "SET GLOBAL binlog_format = 'ROW';" in output
    assert "binlog-ignore-db" in output
    insists = new_task(source.url_for(sslmode="require"), target)
    assert "does not offer TLS" in insists.call("check", expect=(1, 3)).output


@pairs("mariadb-postgres")
def test_check_asks_for_rights_in_each_database_of_the_task(source, target, new_task):
    other = source.server.create_database()
    source.execute(
        TABLE,
        f"CREATE USER mover IDENTIFIED BY '{PASSWORD}'",
        f"GRANT ALL ON {source.name}.* TO mover",
    )
    other.execute(TABLE, f"GRANT INSERT ON {other.name}.* TO mover")
    rules = [{"match": "t"}, {"match": f"{other.name}.t"}]
    output = new_task(source.url_for("mover"), target, tables=rules).call("check", expect=1).output
    for right in ("SELECT", "TRIGGER"):
        assert f"GRANT {right} ON `{other.name}`.* TO" in output
    assert f"ON `{source.name}`" not in output


@pairs("mariadb-postgres")
def test_a_cascade_needs_its_parent(source, target, new_task):
    source.execute(TABLE, "CREATE TABLE child (id int REFERENCES t (id) ON DELETE CASCADE)")
    task = new_task(source, target, tables=[{"match": "child"}])
    assert f"without its parent, {source.name}.t" in task.call("check", expect=1).output


@pytest.mark.parametrize("engine", ["mariadb", "mysql"])
def test_gtids_carry_a_task_past_a_purged_file(engine, new_server, target, new_task):
    settings = {"gtid-mode": "ON", "enforce-gtid-consistency": "ON"} if engine == "mysql" else {}
    source = new_server(engine, settings=settings).create_database()
    source.execute(TABLE)
    task = new_task(source, target)
    task.stream()
    source.execute("INSERT INTO t VALUES (1)", "SET GLOBAL binlog_checksum = NONE")
    source.execute("INSERT INTO t VALUES (2)", "SET GLOBAL binlog_checksum = CRC32")
    source.execute("INSERT INTO t VALUES (3)")
    task.wait()
    task.stop()
    purge_log(source)
    source.execute("INSERT INTO t VALUES (4)")
    assert "read again" not in task.catch_up().stderr
    assert ids(target) == [1, 2, 3, 4]

    source.execute("INSERT INTO t VALUES (5)")
    purge_log(source)
    assert "purged" in task.catch_up().stderr
    assert ids(target) == [1, 2, 3, 4, 5]

    with source.connect() as session:
        session.execute("XA START 'x'", "INSERT INTO t VALUES (6)", "XA END 'x'", "XA PREPARE 'x'")
        task.catch_up()
        purge_log(source)
        session.execute("XA COMMIT 'x'")
    assert "XA transaction" in task.catch_up().stderr
    assert ids(target) == [1, 2, 3, 4, 5, 6]


@pairs("mysql-postgres")
def test_promise_27_without_gtids_a_purged_file_has_all_read_again(source, target, task):
    source.execute(TABLE)
    task.catch_up()
    for row in range(3):
        source.execute(f"INSERT INTO t VALUES ({row})", "FLUSH BINARY LOGS")
    task.catch_up()
    source.execute("INSERT INTO t VALUES (3)")
    purge_log(source)
    assert "has been purged" in task.catch_up().stderr
    assert ids(target) == [0, 1, 2, 3]


def test_hazard_a_saved_offset_is_never_used_on_another_server(new_server, target, new_task):
    def create():
        database = new_server("mariadb", settings={"server-id": 1}).create_database()
        database.execute(TABLE, "INSERT INTO t VALUES (1)")
        return database

    source = create()
    task = new_task(source, target)
    task.stream()
    source.server.stop(crash=True)
    source.server.start()
    source.execute("INSERT INTO t VALUES (2)")
    task.wait()
    task.stop()

    twin = create()
    twin.execute("FLUSH BINARY LOGS", *(f"INSERT INTO t VALUES ({n})" for n in range(10, 20)))
    assert "another server" in new_task(twin, target).catch_up(expect=3).stderr
    assert ids(target) == [1, 2]


@both_flavors
def test_hazard_the_sources_time_outs_do_not_end_the_stream(source, target, task):
    source.execute("CREATE TABLE t (id int PRIMARY KEY, v mediumtext)")
    limits = ("net_write_timeout", "net_read_timeout", "wait_timeout")
    dumps = "SELECT id FROM information_schema.processlist WHERE command LIKE 'Binlog Dump%'"
    source.execute(*(f"SET GLOBAL {limit} = 1" for limit in limits))
    try:
        runner = task.stream()
        before = max(source.column(dumps))
        runner.signal(signal.SIGSTOP)
        source.execute(f"INSERT INTO t SELECT n, REPEAT('v', 1000000) FROM {source.series(15)}")
        for _ in range(2):  # Sessions that keep the server's limits end, one after the other.
            with source.connect() as idle:
                connection = idle.value("SELECT CONNECTION_ID()")
                listed = f"SELECT 1 FROM information_schema.processlist WHERE id = {connection}"
                eventually(lambda listed=listed: not source.query(listed), "an idle session to end")
        runner.signal(signal.SIGCONT)
    finally:
        source.execute(*(f"SET GLOBAL {limit} = DEFAULT" for limit in limits))
    task.wait()
    assert max(source.column(dumps)) == before
    assert len(ids(target)) == 15


@both_flavors
def test_a_one_off_copy_is_one_moment_also_for_myisam(source, target, new_task):
    source.execute(TABLE, "CREATE TABLE echo (id int PRIMARY KEY) ENGINE = MyISAM")
    source.execute(f"CREATE TABLE ballast SELECT n FROM {source.series(5000)}")
    done = threading.Event()

    def write():
        with source.connect() as session:
            for row in iter(lambda: session.value("SELECT COUNT(*) FROM echo"), None):
                session.execute(f"INSERT INTO t VALUES ({row})", f"INSERT INTO echo VALUES ({row})")
                if done.wait(0.002):
                    return

    writer = threading.Thread(target=write)
    writer.start()
    try:
        eventually(lambda: len(ids(source)) > 20, "the first writes")
        new_task(source, target, workers=2, chunk_rows=10).copy()
    finally:
        done.set()
        writer.join()
    rows, echoes = ids(target), target.column("SELECT id FROM echo ORDER BY id")
    assert rows == list(range(len(rows)))
    assert echoes in (rows, rows[:-1])


@both_flavors
def test_the_fence_waits_for_a_prepared_transaction(source, target, task):
    source.execute(TABLE)
    task.stream()
    with source.connect() as session:
        session.execute("XA START 'x'", "INSERT INTO t VALUES (1)", "XA END 'x'", "XA PREPARE 'x'")
    try:
        assert "prepared XA transaction" in task.cutover("--timeout", "2", expect=1).output
    finally:
        source.execute("XA COMMIT 'x'")
    source.execute("INSERT INTO t VALUES (2)")
    task.cutover()
    assert ids(target) == [1, 2]
