"""Following DDL, within an engine and across engines, and what the user can say about it."""

import pytest

from tests.support.background import repeating
from tests.support.database import SqlError
from tests.support.items import assert_same_rows, create_items, row_count
from tests.support.pairs import (
    BOTH_WAYS,
    FOUR_DIRECTIONS,
    SAME_ENGINE,
    both_ways,
    both_ways_first,
    pairs,
)

READ_AGAIN = "is read again"


def columns(database, table):
    return database.column(
        "SELECT column_name FROM information_schema.columns "
        "WHERE table_schema = %s AND table_name = %s ORDER BY ordinal_position",
        database.schema,
        table,
    )


def indexes(database, table="items"):
    if database.is_postgres:
        return set(database.column("SELECT indexname FROM pg_indexes WHERE tablename = %s", table))
    return {row[2] for row in database.query(f"SHOW INDEX FROM {table}")}


def assert_same_tables(source, target):
    __tracebackhide__ = True
    assert target.tables() == source.tables()
    for table in source.tables():
        assert columns(target, table) == columns(source, table)
        assert_same_rows(source, target, table)


def retype(database, column, type_, table="items"):
    verb = f"ALTER {column} TYPE" if database.is_postgres else f"MODIFY {column}"
    return f"ALTER TABLE {table} {verb} {type_}"


def drop_index(database, name, table="items"):
    return f"DROP INDEX {name}" + ("" if database.is_postgres else f" ON {table}")


def everyday_ddl(source):
    return [
        "ALTER TABLE items ADD price int NOT NULL DEFAULT 7",
        "ALTER TABLE items ADD note varchar(10)",
        "ALTER TABLE items RENAME COLUMN name TO title",
        retype(source, "title", "varchar(80)"),
        "CREATE INDEX by_price ON items (price)",
        "ALTER TABLE items DROP quantity",
        "CREATE INDEX by_title ON items (title)",
        drop_index(source, "by_price"),
    ]


def touch_rows(source, step):
    source.execute(
        f"INSERT INTO items (id) VALUES ({1000 + step})",
        f"UPDATE items SET id = id + 2000 WHERE id = {1 + step}",
        f"DELETE FROM items WHERE id = {50 + step}",
    )


@pytest.mark.parametrize("lag", ["none", "all"])
@pairs(*FOUR_DIRECTIONS, asan=BOTH_WAYS, tsan=BOTH_WAYS[:1])
def test_promise_19_everyday_ddl_is_followed_without_reading_again(source, target, task, lag):
    create_items(source)
    task.stream() if lag == "none" else task.catch_up()
    for step, statement in enumerate(everyday_ddl(source)):
        source.execute(statement)
        touch_rows(source, step)
        if lag == "none":
            task.wait()
    source.execute("ALTER TABLE items RENAME TO goods", "DELETE FROM goods WHERE id = 99")
    run = task.catch_up() if lag == "all" else task.wait() or task.runner

    assert_same_tables(source, target)
    assert {"by_title", "by_price"} & indexes(target, "goods") == {"by_title"}
    assert READ_AGAIN not in run.stderr


@pairs(*FOUR_DIRECTIONS, asan=BOTH_WAYS, slow=SAME_ENGINE)
def test_promise_19_keys_and_types_may_change(source, target, task):
    create_items(source)
    create_items(source, table="keyless", key="")
    task.stream()
    drop_key = "CONSTRAINT items_pkey" if source.is_postgres else "PRIMARY KEY"
    for statements in (
        [f"ALTER TABLE items DROP {drop_key}", "INSERT INTO items SELECT * FROM items"],
        ["DELETE FROM items WHERE id > 90", retype(source, "quantity", "varchar(5)")],
        ["ALTER TABLE keyless ADD PRIMARY KEY (id)", "UPDATE keyless SET id = -id"],
        ["ALTER TABLE keyless DROP quantity", "ALTER TABLE keyless ADD quantity int"],
    ):
        source.execute(*statements)
        task.wait()
        assert_same_tables(source, target)


@both_ways_first
def test_promise_20_a_column_added_with_the_clock_as_default_has_equal_values(source, task):
    create_items(source)
    task.stream()
    type_ = "timestamp" if source.is_postgres else "datetime(6)"
    source.execute(f"ALTER TABLE items ADD seen {type_} DEFAULT CURRENT_TIMESTAMP(6)")
    task.wait()
    query = "SELECT id, seen FROM items ORDER BY id"
    assert task.target.query(query) == source.query(query)


@pairs(*FOUR_DIRECTIONS, asan=BOTH_WAYS, slow=SAME_ENGINE)
def test_promise_21_chained_renames_and_swaps_are_followed(source, target, task):
    for table, rows in (("a", 10), ("b", 20), ("c", 30)):
        create_items(source, rows, table)
    task.catch_up()
    for old, new in (("a", "spare"), ("b", "a"), ("c", "b"), ("spare", "c")):
        source.execute(f"ALTER TABLE {old} RENAME TO {new}", f"UPDATE {new} SET id = id + 100")
    assert READ_AGAIN not in task.catch_up().stderr
    assert_same_tables(source, target)

    create_items(source, 5, "ghost")
    source.execute("DROP TABLE a", "ALTER TABLE ghost RENAME TO a")
    task.catch_up()
    assert_same_tables(source, target)


@pairs(*BOTH_WAYS, tsan=BOTH_WAYS[1:])
def test_promise_23_new_tables_are_picked_up_if_the_rules_match(source, target, new_task):
    create_items(source)
    task = new_task(source, target, tables=[{"exclude": "tmp_*"}])
    task.stream()
    for table in ("later", "tmp_later"):
        create_items(source, table=table, key="")
    source.execute("UPDATE later SET quantity = 0")
    task.wait()
    source.execute("DELETE FROM later WHERE id > 9", "DROP TABLE items")
    task.wait()
    assert target.tables() == ["later"]
    assert_same_rows(source, target, "later")


@pairs(*FOUR_DIRECTIONS, tsan=BOTH_WAYS, slow=SAME_ENGINE)
def test_promise_18_ddl_is_allowed_while_the_first_copy_runs(source, target, new_task):
    create_items(source, rows=20_000)
    create_items(source, rows=5_000, table="doomed")
    create_items(source, rows=5_000, table="steady")
    task = new_task(source, target, chunk_rows=100)
    task.start()
    task.until(lambda: row_count(target), "the load to start")
    source.execute(
        "ALTER TABLE items DROP name",
        "ALTER TABLE items ADD price int DEFAULT 3",
        "DROP TABLE doomed",
        "UPDATE steady SET quantity = 0 WHERE id % 50 = 0",
    )
    create_items(source, table="later")
    task.wait()
    assert_same_tables(source, target)


@both_ways
def test_a_rule_that_rows_meet_only_later_in_the_log_is_no_error(source, target, task):
    create_items(source)
    task.catch_up()
    source.execute("UPDATE items SET quantity = id", "CREATE UNIQUE INDEX once ON items (quantity)")
    task.catch_up()
    assert_same_tables(source, target)
    assert "once" in indexes(target)


@both_ways
def test_readers_keep_the_old_table_while_it_is_built_again(source, target, new_task):
    create_items(source, rows=10_000)
    task = new_task(source, target, chunk_rows=200)
    task.stream()
    counts = set()
    with repeating(target, lambda reader: counts.add(row_count(reader))):
        source.execute(retype(source, "quantity", "varchar(5)"))
        task.wait()
    assert READ_AGAIN in task.runner.stderr
    assert counts == {10_000}
    assert_same_tables(source, target)


@both_ways_first
def test_objects_made_while_streaming_are_there_by_cutover(source, target, task):
    create_items(source)
    source.execute("CREATE VIEW gone AS SELECT id FROM items")
    task.stream()
    source.execute(
        "CREATE VIEW scarce AS SELECT id FROM items WHERE quantity = 0",
        "DROP VIEW gone",
        "CREATE SEQUENCE tickets START WITH 70",
        "CREATE TABLE parts (item int, FOREIGN KEY (item) REFERENCES items (id))",
    )
    task.cutover()
    assert_same_rows(source, target, "scarce")
    assert row_count(target, "gone") == 0
    ticket = "nextval('tickets')" if target.is_postgres else "nextval(tickets)"
    assert target.value(f"SELECT {ticket}") == 70
    with pytest.raises(SqlError, match="foreign key"):
        target.execute("INSERT INTO parts VALUES (-1)")


@pairs(*BOTH_WAYS, asan=BOTH_WAYS)
def test_promise_22_a_statement_that_fails_can_be_skipped_or_replaced(source, target, task):
    create_items(source)
    runner = task.stream()
    assert "not stopped" in task.call("skip", expect=1).stderr

    target.execute("ALTER TABLE items ADD price int")
    source.execute("ALTER TABLE items ADD price int", "UPDATE items SET price = id")
    assert "price" in runner.finish(3).stderr
    assert "rowlift skip" in task.catch_up(expect=3).stderr
    assert "price" in task.call("skip").stdout
    task.catch_up()
    assert_same_tables(source, target)

    target.execute("ALTER TABLE items ADD note int")
    source.execute("ALTER TABLE items ADD note varchar(5)", "UPDATE items SET note = 'new'")
    task.catch_up(expect=3)
    task.call("replace", "ALTER TABLE items DROP nonsense, ADD")
    assert "replacement" in task.catch_up(expect=3).stderr
    task.call("replace", retype(target, "note", "varchar(5)"))
    task.catch_up()
    assert_same_tables(source, target)


@both_ways
def test_a_new_table_never_takes_over_one_of_the_targets_own(source, target, task):
    create_items(source)
    task.catch_up()
    create_items(target, rows=3, table="mine")
    create_items(source, table="mine")
    assert "mine" in task.catch_up(expect=3).stderr
    task.call("replace", "DELETE FROM mine WHERE id = 0")
    assert "rows of its own" in task.catch_up(expect=3).stderr
    task.call("skip")
    source.execute("DELETE FROM items WHERE id > 5", "DELETE FROM mine")
    task.catch_up()
    assert_same_rows(source, target)
    assert row_count(target, "mine") == 3


@both_ways
def test_a_rename_never_leads_rows_into_one_of_the_targets_own_tables(source, target, task):
    create_items(source)
    task.catch_up()
    create_items(target, rows=3, table="mine", key="")
    source.execute("ALTER TABLE items RENAME TO mine", "INSERT INTO mine (id) VALUES (101)")
    assert "mine" in task.catch_up(expect=3).stderr
    task.call("skip", expect=1)
    target.execute("ALTER TABLE mine RENAME TO spared")
    task.catch_up()
    assert (row_count(target, "mine"), row_count(target, "spared")) == (101, 3)


@both_ways
def test_the_task_file_says_which_ddl_to_follow(source, target, new_task):
    for table in ("items", "kept"):
        create_items(source, table=table)
    changes = {"drop_table": "ignore", "create_table": "ignore", "index": "ignore"}
    task = new_task(source, target, changes=changes | {"alter_table": "stop"})
    task.catch_up()
    source.execute("DROP TABLE kept", "CREATE INDEX by_name ON items (name)")
    create_items(source, table="later")
    task.catch_up()
    assert target.tables() == ["items", "kept"]
    assert "by_name" not in indexes(target)

    source.execute("ALTER TABLE items ADD price int DEFAULT 1")
    assert "says to stop" in task.catch_up(expect=3).stderr
    assert "price" not in columns(target, "items")
    task.settings["changes"] = changes
    task.catch_up()
    assert_same_rows(source, target)
    assert target.tables() == ["items", "kept"]


@both_ways
def test_the_task_file_says_which_rows_to_follow(source, target, new_task):
    create_items(source, rows=3)
    task = new_task(source, target, changes={"delete": "ignore", "truncate": "stop"})
    task.catch_up()
    source.execute(
        "UPDATE items SET quantity = 9",
        "DELETE FROM items WHERE id < 3",
        "INSERT INTO items VALUES (2, 'again', 0)",
        "TRUNCATE items",
    )
    assert "truncate: follow" in task.catch_up(expect=3).stderr
    task.settings["changes"]["truncate"] = "ignore"
    task.catch_up()
    rows = [(1, "item 1", 9), (2, "again", 0), (3, "item 3", 9)]
    assert target.query("SELECT * FROM items ORDER BY id") == rows

    # Copying it again would lose the rows that were kept.
    source.execute(retype(source, "quantity", "varchar(5)"))
    assert "reread" in task.catch_up(expect=3).stderr
    assert row_count(target) == 3


@both_ways
def test_a_one_off_copy_notices_ddl_between_its_runs(source, target, new_task):
    create_items(source, rows=20_000)
    task = new_task(source, target, chunk_rows=100)
    task.start("--phases", "schema,load")
    task.until(lambda: row_count(target), "the load to start")
    task.kill()
    source.execute("ALTER TABLE items ADD price int DEFAULT 3")
    create_items(source, table="later")
    task.copy()
    assert_same_tables(source, target)
