"""Faults that are the engine's to handle. Those of one kind of server are with its connector."""

import pytest

from tests.support.database import PASSWORD
from tests.support.items import assert_same_rows, create_items, row_count
from tests.support.pairs import both_ways, pairs
from tests.support.waiting import eventually

ENGINES = pytest.mark.parametrize("engine", ["postgres", "mariadb"])


def lose_log(source):
    if source.is_postgres:
        slots = "SELECT slot_name FROM pg_replication_slots WHERE database = current_database()"
        source.execute(f"SELECT pg_drop_replication_slot(slot_name) FROM ({slots}) AS slots")
    else:
        source.execute("FLUSH BINARY LOGS")
        newest = source.query("SHOW MASTER STATUS")[0][0]

        def purged():  # The server keeps a file until its transactions are on disk.
            source.execute(f"PURGE BINARY LOGS TO '{newest}'")
            return len(source.query("SHOW BINARY LOGS")) == 1

        eventually(purged, "the old log to go")


@ENGINES
def test_promise_27_after_a_gap_it_says_so_and_reads_again(engine, new_server, target, new_task):
    source = new_server(engine).create_database()
    for table in ("items", "doomed"):
        create_items(source, table=table)
    task = new_task(source, target, changes={"reread": "stop"})
    task.catch_up()
    source.execute("DELETE FROM items WHERE id > 5", "DROP TABLE doomed")
    create_items(source, table="later", key="")
    lose_log(source)
    assert "reread" in task.catch_up(expect=3).stderr

    task.settings["changes"] = {"reread": "follow"}
    assert "doesn't say why" in task.catch_up(expect=3).stderr
    task.call("skip")
    source.execute("UPDATE items SET quantity = -1")
    task.stream()
    source.execute("DELETE FROM later WHERE id = 1")
    task.wait()
    assert_same_rows(source, target, "items", "later")
    assert row_count(target, "doomed") == 100


@both_ways
def test_a_replaced_source_is_accepted_only_when_asked(source, target, task, new_database):
    create_items(source)
    task.catch_up()
    task.source = restored = new_database(source.engine)
    create_items(restored, rows=90)
    assert "--new-source" in task.catch_up(expect=1).stderr
    assert row_count(target) == 100
    if source.is_postgres:  # Both databases are on one server here, whose slots have one namespace.
        lose_log(source)

    task.catch_up("--new-source")
    restored.execute("DELETE FROM items WHERE id = 1")
    task.catch_up()
    assert_same_rows(restored, target)


@ENGINES
def test_a_server_that_stays_down_is_given_up_in_the_end(engine, new_server, target, new_task):
    source = new_server(engine).create_database()
    create_items(source)
    runner = new_task(source, target, retry_connection=0.5).stream()
    source.server.stop(crash=True)
    assert "trying again" in runner.finish(3).stderr


def test_no_room_for_temporary_files_is_retried(source, target, task, tmp_path):
    source.execute(
        "CREATE TABLE items (id int PRIMARY KEY, name text)",
        f"INSERT INTO items SELECT n, repeat('x', 1000) FROM {source.series(10_000)}",
    )
    room = tmp_path / "room"
    runner = task.start(env={"TMPDIR": str(room)})
    task.wait()
    target.execute("DELETE FROM items")
    resync = task.spawn("resync", "items")
    task.until(lambda: "temporary file" in runner.stderr, "the lack of room to be met")
    room.mkdir()
    resync.finish()
    assert_same_rows(source, target)


@pairs("mariadb-postgres")
def test_a_table_that_the_source_hides_is_never_dropped(source, target, task):
    for table in ("items", "hidden"):
        create_items(source, table=table)
    task.catch_up()
    source.execute(
        f"GRANT REPLICATION SLAVE, REPLICATION CLIENT ON *.* TO mover IDENTIFIED BY '{PASSWORD}'",
        "GRANT ALL ON items TO mover",
        "ALTER TABLE items ADD price int",
    )
    task.source = source.url_for("mover")
    assert "doesn't say why" in task.catch_up(expect=3).stderr
    assert row_count(target, "hidden") == 100
