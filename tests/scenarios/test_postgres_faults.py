"""Gaps, restores, standbys and failovers of a PostgreSQL source."""

import shutil
import subprocess

import pytest

from tests.support.database import HOST, PASSWORD, USER, Database
from tests.support.postgres import assert_same, slot
from tests.support.waiting import eventually

REFUSAL = "history does not contain"


def copy_files(origin, copy):
    shutil.rmtree(copy, ignore_errors=True)
    subprocess.run(["cp", "-a", origin, copy], check=True)


def start_standby(new_server, source, **settings):
    """The source's database on a new standby of its server."""
    primary, standby = source.server, new_server(source.server.engine)
    standby.stop()
    primary.stop()
    copy_files(primary.data, standby.data)
    (standby.data / "standby.signal").touch()
    primary.start()
    source.execute("SELECT pg_create_physical_replication_slot('standby', true)")
    standby.settings |= {
        "primary_conninfo": f"host={HOST} port={primary.port} user={USER} password={PASSWORD} "
        "dbname=postgres",
        "primary_slot_name": "standby",
        "hot_standby_feedback": "on",
        **settings,
    }
    standby.start()
    return Database(standby, source.name)


def wait_for_replay(source, standby):
    end = source.value("SELECT pg_current_wal_flush_lsn()::text")
    eventually(lambda: standby.value("SELECT pg_last_wal_replay_lsn() >= %s", end))


def wait_for_idle_slots(source):
    eventually(lambda: not source.value("SELECT bool_or(active) FROM pg_replication_slots"))


def test_promise_27_each_kind_of_gap_is_healed(source, target, task):
    source.execute("CREATE TABLE t (n int)")
    task.catch_up()
    for cause, harm in {
        "slot @ is gone": "SELECT pg_drop_replication_slot('@')",
        "has moved past it": "SELECT pg_replication_slot_advance('@', pg_current_wal_lsn())",
        "on the source is gone": "DROP PUBLICATION @",
        "was altered": "ALTER PUBLICATION @ SET (publish = 'delete')",
    }.items():
        name = slot(source)
        source.execute("INSERT INTO t VALUES (1)")
        wait_for_idle_slots(source)
        source.execute(harm.replace("@", name), "INSERT INTO t VALUES (2)")
        assert cause.replace("@", name) in task.catch_up().stderr
        assert_same(source, target, "t")


def test_a_publication_that_is_dropped_under_the_stream_is_made_again(source, target, task):
    source.execute("CREATE TABLE t (n int)")
    task.stream()
    source.execute(f"DROP PUBLICATION {slot(source)}", "INSERT INTO t VALUES (1)")
    task.wait()
    assert_same(source, target, "t")


def test_promise_33_a_limit_protects_the_disk(new_server, target, new_task):
    server = new_server("postgres", settings={"max_slot_wal_keep_size": "16MB"})
    source = server.create_database()
    source.execute("CREATE TABLE t (n int)")
    task = new_task(source, target)
    task.catch_up()
    for _ in range(4):
        source.execute("INSERT INTO t VALUES (1)", "SELECT pg_switch_wal()")
    source.execute("CHECKPOINT")
    assert source.value("SELECT wal_status FROM pg_replication_slots") == "lost"
    assert "was invalidated" in task.catch_up().stderr
    assert_same(source, target, "t")


def test_promise_29_a_source_restored_to_an_earlier_state_is_refused(new_server, target, new_task):
    server = new_server("postgres")
    source = server.create_database()
    source.execute("CREATE TABLE t (n int)")
    task = new_task(source, target)
    task.catch_up()
    server.stop()
    copy_files(server.data, server.folder / "backup")
    server.start()
    source.execute("SELECT pg_switch_wal()", "INSERT INTO t VALUES (1)")
    task.catch_up()
    server.stop()
    copy_files(server.folder / "backup", server.data)
    server.start()
    assert REFUSAL in task.catch_up(expect=3).stderr
    for _ in range(2):  # Its log is now longer than the task's position.
        source.execute("INSERT INTO t VALUES (2)", "SELECT pg_switch_wal()")
    assert REFUSAL in task.catch_up(expect=3).stderr
    assert target.column("SELECT n FROM t") == [1]
    task.catch_up("--new-source")
    assert_same(source, target, "t")


def test_hazard_a_position_is_never_used_on_a_standby_that_parted_before_it(
    new_server, target, new_task
):
    source = new_server("postgres").create_database()
    source.execute("CREATE TABLE t (n int)")
    standby = start_standby(new_server, source)
    new_task(source, target).catch_up()
    wait_for_replay(source, standby)
    standby.execute("SELECT pg_promote()")
    source.execute("INSERT INTO t VALUES (1)")
    new_task(source, target).catch_up()
    standby.execute("SELECT pg_switch_wal()", "INSERT INTO t VALUES (2)")
    assert REFUSAL in new_task(standby, target).catch_up(expect=3).stderr
    assert target.column("SELECT n FROM t") == [1]
    standby.close()


@pytest.mark.slow
def test_promise_29_a_failover_slot_resumes_on_the_promoted_standby(new_server, target, new_task):
    source = new_server("postgres18").create_database()
    source.execute("CREATE TABLE t (n int)")
    standby = start_standby(new_server, source, sync_replication_slots="on")
    task = new_task(source, target)

    def is_synchronised():
        source.execute("INSERT INTO t VALUES (1)", "SELECT pg_log_standby_snapshot()")
        task.wait()
        return standby.query("SELECT FROM pg_replication_slots WHERE synced AND NOT temporary")

    task.stream()
    task.until(is_synchronised)
    task.stop()
    source.execute("INSERT INTO t VALUES (2)")
    source.server.stop()
    standby.execute("SELECT pg_promote()", "INSERT INTO t VALUES (3)")
    target.execute("INSERT INTO t VALUES (0)")  # Reading the table again would remove it.
    new_task(standby, target).catch_up()
    assert target.query("DELETE FROM t WHERE n = 0 RETURNING n")
    assert_same(standby, target, "t")
    standby.close()


@pytest.mark.slow
def test_promise_37_a_standby_is_read_and_cut_over_once_promoted(new_server, target, new_task):
    source = new_server("postgres18").create_database()
    source.execute(
        "CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t VALUES (1)",
        "CREATE PUBLICATION mine FOR ALL TABLES",
    )
    standby = start_standby(new_server, source)
    assert "?publication=" in new_task(standby, target).call("check", expect=1).output
    task = new_task(standby.url_for(publication="mine"), target)

    def holds(table, count):
        """A slot on a standby starts at the primary's next record of its open transactions."""
        source.execute("SELECT pg_log_standby_snapshot()")
        return table in target.tables() and target.value(f"SELECT count(*) FROM {table}") == count

    task.start()
    task.until(lambda: holds("t", 1))
    source.execute("ALTER TABLE t ADD n int DEFAULT 7", "INSERT INTO t VALUES (2)")
    source.execute("CREATE TABLE u (id int PRIMARY KEY)", "INSERT INTO u VALUES (1)")
    task.until(lambda: holds("u", 1))
    source.execute("UPDATE t SET n = 8")
    wait_for_replay(source, standby)
    task.wait()
    assert_same(source, target, "t", "u")
    assert "standby" in task.cutover(expect=1).stderr
    source.server.stop()
    standby.execute("SELECT pg_promote()", "INSERT INTO t VALUES (3)")
    task.cutover()
    assert_same(standby, target, "t", "u")
    standby.close()
