"""`check` changes nothing, and gives the fix for each failure."""

import re

import pytest

from tests.support.database import PASSWORD
from tests.support.items import assert_same_rows, create_items, objects
from tests.support.pairs import BOTH_WAYS, EVERY_ENGINE, both_ways, four_directions, pairs


def create_account(database, name="app"):
    """An account that may connect and little else. Returns its URL."""
    if database.is_postgres:
        database.execute(f"CREATE ROLE {name} LOGIN PASSWORD '{PASSWORD}'")
    else:
        database.execute(
            f"CREATE USER {name} IDENTIFIED BY '{PASSWORD}'",
            f"GRANT SELECT ON {database.name}.* TO {name}",
        )
    return database.url_for(name)


@pairs(*EVERY_ENGINE, asan=BOTH_WAYS)
def test_passes_with_default_settings_and_changes_nothing(source, target, task):
    create_items(source)
    before = objects(source), objects(target)
    assert task.call("check").stdout
    assert task.call("check", "--json").json
    assert (objects(source), objects(target)) == before


@pytest.mark.parametrize(("engine", "fix"), [("postgres", "wal_level = "), ("mariadb", "log-bin")])
def test_gives_the_setting_that_switches_the_log_on(engine, fix, new_database, new_task):
    source, target = new_database(engine, "target"), new_database("postgres", "source")
    create_items(source)
    task = new_task(source, target)
    before = objects(source), objects(target)
    for verb in ("check", "run"):
        assert fix in task.call(verb, expect=1).output
    assert (objects(source), objects(target)) == before


def test_gives_the_statement_that_switches_to_row_format(new_server, target, new_task):
    source = new_server("mariadb", settings={"binlog-format": "MIXED"}).create_database()
    create_items(source)
    task = new_task(source, target)
    assert "SET GLOBAL binlog_format" in task.call("check", expect=1).stdout
    source.execute("SET GLOBAL binlog_format = 'ROW'")
    task.call("check")


def run_printed_fixes(database, task, expect=1):
    findings = task.call("check", "--json", expect=expect).json["findings"]
    fixes = "\n".join(finding["fix"] or "" for finding in findings)
    assert "GRANT" in fixes
    database.execute(*re.findall(r"\b(?:GRANT|ALTER|SET GLOBAL) [^;\n]+", fixes))


@pytest.fixture
def restored_trust(source):
    yield
    if not source.is_postgres:
        source.execute("SET GLOBAL log_bin_trust_function_creators = OFF")


@pytest.mark.usefixtures("restored_trust")
@pytest.mark.parametrize("side", ["source", "target"])
@pairs(*BOTH_WAYS, "mariadb-mariadb", "mysql-mysql", asan=["mysql-mysql"])
def test_the_statements_that_it_prints_give_enough_rights(source, target, task, side):
    create_items(source)
    source.execute(
        "CREATE TABLE parts (id int PRIMARY KEY, n int, FOREIGN KEY (n) REFERENCES items (id))",
        "CREATE INDEX by_name ON items (name)",
        "CREATE VIEW names AS SELECT name FROM items",
    )
    if source.engine == target.engine:
        source.execute("CREATE PROCEDURE p() SELECT 1")
        create_account(source, "reporter")
    limited = getattr(task, side)
    setattr(task, side, create_account(limited))
    before = objects(source), objects(target)
    assert "GRANT" in task.call("run", expect=1).output
    assert (objects(source), objects(target)) == before

    run_printed_fixes(limited, task)
    if source.engine == target.engine and side == "target":
        # Only with the state in sight is there a plan, which shows that accounts are to be carried.
        run_printed_fixes(limited, task, expect=0)
    assert "GRANT" not in task.call("check").stdout
    task.stream()
    source.execute("DELETE FROM items WHERE id > 50")
    assert task.verify()["equal"]
    task.cutover()
    task.call("release")
    assert_same_rows(source, target, "items", "names")


@pairs("mariadb-postgres", "mysql-postgres")
def test_gives_the_grant_that_lets_a_user_in(source, task):
    create_items(source)
    source.execute(f"CREATE USER app IDENTIFIED BY '{PASSWORD}'")
    task.source = source.url_for("app")
    run_printed_fixes(source, task)
    assert "connected to" in task.call("check", expect=1).stdout


@four_directions
def test_refuses_an_occupied_target_table(source, target, task):
    create_items(source)
    create_items(target, rows=3)
    before = objects(source), objects(target), target.query("SELECT * FROM items")
    for command in (["check"], ["run"], ["run", "--phases", "schema,load"]):
        assert "items" in task.call(*command, expect=1).output
    assert (objects(source), objects(target), target.query("SELECT * FROM items")) == before


@both_ways
def test_ignores_other_tables_on_the_target(source, target, task):
    create_items(source)
    create_items(target, rows=3, table="bystander")
    task.catch_up()
    task.call("release")
    assert target.value("SELECT count(*) FROM bystander") == 3


UNFIT_VALUES = [
    ("postgres", "mariadb", "double precision", "NaN"),
    ("postgres", "mariadb", "numeric(5,2)", "NaN"),
    ("postgres", "mariadb", "timestamp", "infinity"),
    ("postgres", "mariadb", "date", "0044-03-15 BC"),
    ("mariadb", "postgres", "date", "2020-00-15"),
]
unfit_values = pytest.mark.parametrize(
    ("source", "target", "type_", "value"), UNFIT_VALUES, indirect=["source", "target"]
)


def create_readings(source, type_):
    source.execute(
        f"CREATE TABLE readings (id int PRIMARY KEY, measured {type_})",
        "INSERT INTO readings VALUES (1, NULL)",
    )


def assert_names_the_value(process):
    for name in ("readings", "id=41", "measured"):
        assert name in process.output


@unfit_values
def test_finds_a_value_that_the_target_cannot_hold(source, target, task, type_, value):
    create_readings(source, type_)
    source.execute(f"INSERT INTO readings VALUES (41, '{value}')")
    assert_names_the_value(task.call("check", expect=1))
    assert_names_the_value(task.copy(expect=(1, 3)))


@pytest.mark.asan
@unfit_values
def test_such_a_value_stops_the_stream(source, target, task, type_, value):
    create_readings(source, type_)
    runner = task.stream()
    source.execute(f"INSERT INTO readings VALUES (2, NULL), (41, '{value}')")
    assert_names_the_value(runner.finish(3))
    assert target.query("SELECT id FROM readings") == [(1,)]


@unfit_values
def test_types_rule_carries_such_a_value_as_text(source, target, new_task, type_, value):
    create_readings(source, type_)
    source.execute(f"INSERT INTO readings VALUES (41, '{value}')")
    task = new_task(source, target, tables=[{"match": "readings", "types": {"measured": "text"}}])
    task.stream()
    source.execute(f"INSERT INTO readings VALUES (42, '{value}')")
    task.wait()
    assert target.column("SELECT measured FROM readings WHERE id > 1") == [value, value]
    assert task.verify()["equal"]


@pairs("postgres-mariadb")
def test_gives_the_limit_that_a_value_is_over(source, target, task):
    source.execute(
        "CREATE TABLE pages (path text PRIMARY KEY)", "INSERT INTO pages VALUES (repeat('é', 769))"
    )
    assert (
        "too long for the target's column of 768 characters" in task.call("check", expect=1).stdout
    )
