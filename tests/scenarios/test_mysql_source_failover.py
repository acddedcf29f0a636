"""Replicas of MySQL and MariaDB as sources, failovers to them, and restored servers."""

import shutil

import pytest

from tests.support.database import HOST, PASSWORD, USER, Database
from tests.support.items import assert_same_rows, create_items
from tests.support.waiting import eventually

ENGINES = ["mariadb", pytest.param("mysql", marks=pytest.mark.slow)]


def start(new_server, engine):
    gtids = {"gtid-mode": "ON", "enforce-gtid-consistency": "ON"}
    return new_server(engine, settings=gtids if engine == "mysql" else {"log-slave-updates": "ON"})


def follow(replica, primary):
    options = (
        f"HOST = '{HOST}', PORT = {primary.port}, USER = '{USER}', PASSWORD = '{PASSWORD}', SSL = 1"
    )
    if replica.engine == "mariadb":
        verb, prefix, options = "MASTER", "MASTER_", f"{options}, USE_GTID = slave_pos"
    else:
        verb, prefix, options = "REPLICATION SOURCE", "SOURCE_", f"{options}, AUTO_POSITION = 1"
    listed = ", ".join(prefix + option for option in options.split(", "))
    replica.admin.execute(f"CHANGE {verb} TO {listed}", "START REPLICA")


def await_replica(replica, primary):
    gtids = "SELECT @@GLOBAL." + (
        "gtid_executed" if replica.engine == "mysql" else "gtid_binlog_pos"
    )
    eventually(lambda: replica.admin.value(gtids) == primary.admin.value(gtids), "the replica")


@pytest.mark.parametrize("engine", ENGINES)
def test_promise_29_a_task_follows_a_failover_by_gtid(
    engine, new_server, new_database, new_task, target
):
    primary, replica = start(new_server, engine), start(new_server, engine)
    follow(replica, primary)
    old = primary.create_database()
    new = Database(replica, old.name)
    create_items(old, key="")  # Without a key, a change that came twice would show.
    task = new_task(old, target)
    task.stream()
    old.execute("ALTER TABLE items ADD price int DEFAULT 1", "INSERT INTO items (id) VALUES (-1)")
    await_replica(replica, primary)

    # A replica that reads its own log is a source too.
    feed = new_task(new, new_database("postgres", "target"), name="feed")
    feed.catch_up()

    replica.admin.execute("STOP REPLICA", "FLUSH BINARY LOGS", "FLUSH BINARY LOGS")
    old.execute(
        "INSERT INTO items (id) VALUES (-2)", "XA START 'x'", "INSERT INTO items (id) VALUES (-3)"
    )
    old.execute("XA END 'x'", "XA PREPARE 'x'")
    task.wait()
    task.stop()
    moved = new_task(new, target)
    assert "lacks transactions" in moved.catch_up(expect=(1, 3)).stderr

    old.execute(
        "XA COMMIT 'x'", "ALTER TABLE items DROP name", "UPDATE items SET price = 2 LIMIT 5"
    )
    replica.admin.execute("START REPLICA")
    await_replica(replica, primary)
    replica.admin.execute("STOP REPLICA")
    primary.stop(crash=True)
    new.execute("INSERT INTO items (id) VALUES (-4)")
    for follower in (moved, feed):
        assert "read again" not in follower.catch_up().stderr
        assert_same_rows(new, follower.target)

    new.execute("INSERT INTO items (id) VALUES (-5)", "ALTER TABLE items ADD note int")
    assert "read again" not in moved.catch_up().stderr
    assert_same_rows(new, target)
    new.close()


@pytest.mark.parametrize("engine", ENGINES)
def test_promise_29_a_source_restored_to_an_earlier_state_is_refused(
    engine, new_server, new_task, target
):
    server = start(new_server, engine)
    source = server.create_database()
    create_items(source, rows=3)
    server.stop()
    backup = shutil.copytree(server.data, server.folder / "backup")
    server.start()
    source.execute("INSERT INTO items (id) VALUES (4)")
    task = new_task(source, target)
    task.catch_up()

    server.stop(crash=True)
    shutil.rmtree(server.data)
    backup.rename(server.data)
    server.start()
    assert "restored" in task.catch_up(expect=3).stderr
    source.execute(*(f"INSERT INTO items (id) VALUES ({n})" for n in range(10, 20)))
    assert "not the log that the task was reading" in task.catch_up(expect=3).stderr
    assert target.column("SELECT id FROM items ORDER BY id") == [1, 2, 3, 4]
