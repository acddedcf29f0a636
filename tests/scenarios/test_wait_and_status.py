"""`wait` and `status`, from another process than the one that runs the task."""

from tests.support.items import assert_same_rows, create_items, lock_against_writes
from tests.support.pairs import BOTH_WAYS, both_ways, four_directions, pairs


@both_ways
def test_wait_waits_for_a_task_that_has_not_started(source, target, task):
    create_items(source)
    waiter = task.spawn("wait")
    task.call("wait", "--timeout", 1, expect=1)
    assert waiter.running
    task.start()
    waiter.finish()
    assert_same_rows(source, target)


@four_directions
def test_wait_returns_only_when_the_last_commit_has_arrived(source, target, task):
    create_items(source)
    if source.is_postgres:
        source.execute("SET synchronous_commit = off")
    task.stream()
    for quantity in range(100, 105):
        source.execute(f"UPDATE items SET quantity = {quantity}")
        task.wait()
        assert target.column("SELECT DISTINCT quantity FROM items") == [quantity]


@both_ways
def test_wait_returns_only_when_the_indexes_exist(source, target, task):
    create_items(source, rows=20_000)
    source.execute(
        "CREATE UNIQUE INDEX one_name ON items (name)", "CREATE INDEX q ON items (quantity)"
    )
    task.stream()
    count_indexes = (
        "SELECT count(*) FROM pg_indexes WHERE schemaname = %s"
        if target.is_postgres
        else "SELECT count(*) FROM information_schema.statistics WHERE table_schema = %s"
    )
    assert target.value(count_indexes, target.schema) == 3


@both_ways
def test_an_open_transaction_neither_holds_wait_up_nor_shows(source, target, task):
    create_items(source)
    task.stream()
    with source.connect() as session:
        session.execute("BEGIN", "DELETE FROM items WHERE id = 1")
        source.execute("DELETE FROM items WHERE id = 2")
        task.wait()
        assert target.column("SELECT id FROM items WHERE id <= 2") == [1]
        session.execute("COMMIT")
    task.wait()
    assert_same_rows(source, target)


@both_ways
def test_promise_31_lag_shows_a_hold_up_and_goes_on_an_idle_source(source, target, task):
    create_items(source)
    task.stream()
    with target.connect() as session:
        lock_against_writes(session, target)
        source.execute("DELETE FROM items WHERE id = 1")
        task.call("wait", "--timeout", 1, expect=1)
        task.until(lambda: task.status()["lag_seconds"] >= 1, "lag to show", timeout=20)
    task.wait()
    task.until(lambda: task.status()["lag_seconds"] < 1, "lag to go", timeout=20)


@both_ways
def test_wait_times_out_for_a_stopped_task_with_a_backlog(source, task):
    create_items(source)
    task.catch_up()
    source.execute("DELETE FROM items WHERE id = 1")
    task.call("wait", "--timeout", 1, expect=1)


@pairs(*BOTH_WAYS, asan=BOTH_WAYS)
def test_status(source, target, new_task):
    create_items(source, rows=250)
    task = new_task(source, target, name="shop")
    assert "shop" in task.call("status", expect=1).stderr
    task.stream()
    source.execute("UPDATE items SET quantity = 100 WHERE id <= 10")
    task.wait()
    task.until(lambda: task.status()["changes_applied"] == 10, "changes to be counted", timeout=10)

    status = task.status()
    measured = (
        "rows_per_second",
        "seconds_left",
        "changes_per_second",
        "lag_seconds",
        "log_held_bytes",
    )
    assert all((status.pop(name) or 0) >= 0 for name in measured)
    assert status == status | {
        "task": "shop",
        "phase": "streaming",
        "running": True,
        "tables": [{"name": f"{source.schema}.items", "state": "live", "rows": 250}],
        "rows_copied": 250,
        "changes_applied": 10,
        "substitutions": 0,
        "left_behind": [],
        "last_error": None,
    }
    text = task.call("status").stdout
    assert all(word in text for word in ("shop", "streaming", "250"))

    task.kill()
    task.until(lambda: not task.status()["running"], "the task to show as stopped", timeout=20)


@pairs("mariadb-postgres", asan=["mariadb-postgres"])
def test_promise_13_substitutions_are_counted_and_their_originals_kept(source, target, task):
    source.execute(
        "CREATE TABLE items (id int PRIMARY KEY, shipped date, note text)",
        r"INSERT INTO items VALUES (1, '0000-00-00', 'plain'), (2, '2020-01-01', 'a\0b')",
    )
    task.stream()
    source.execute(r"INSERT INTO items VALUES (3, '0000-00-00', '\0')")
    task.wait()
    assert target.text("SELECT shipped, note FROM items ORDER BY id") == [
        ("-infinity", "plain"),
        ("2020-01-01", "a\u2400b"),
        ("-infinity", "\u2400"),
    ]
    assert target.value("SELECT count(*) FROM _rowlift.substitutions") == 4
    assert task.status()["substitutions"] == 4
    assert task.verify()["equal"]
    assert "substitut" in task.cutover().output.lower()


def test_promise_33_hazard_an_idle_task_holds_no_log_back(source, task, new_database):
    create_items(source)
    task.stream()
    create_items(new_database("postgres"), rows=20_000)
    written = source.value("SELECT pg_current_wal_flush_lsn()")
    confirmed = "SELECT confirmed_flush_lsn >= %s::pg_lsn FROM pg_replication_slots"
    task.until(lambda: source.value(confirmed, written), "the slot to advance")
