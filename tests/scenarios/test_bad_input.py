"""Bad input gets a message that names the cause, before anything is changed.

Every run of rowlift in these tests also fails if it prints the password.
"""

import pytest

from tests.support.database import HOST, PASSWORD, USER
from tests.support.items import assert_same_rows, create_items, objects
from tests.support.pairs import both_ways
from tests.support.servers import free_port
from tests.support.task import rowlift

pytestmark = pytest.mark.asan

either_side = pytest.mark.parametrize("side", ["source", "target"])


def nobody_home(scheme="postgres"):
    return f"{scheme}://{USER}:{PASSWORD}@{HOST}:{free_port()}/shop"


def assert_refused(task, side, url, *causes):
    databases = task.source, task.target
    create_items(task.source)
    before = list(map(objects, databases))
    setattr(task, side, url)
    outputs = [task.call(verb, expect=1).output for verb in ("check", "run")]
    for output in outputs:
        for cause in (side, *causes):
            assert cause in output.lower()
    assert list(map(objects, databases)) == before
    return "".join(outputs)


@either_side
@both_ways
def test_wrong_password(task, side):
    url = getattr(task, side).url_for(password="wr0ng-s3cret")
    assert "wr0ng-s3cret" not in assert_refused(task, side, url, "password")


@either_side
@both_ways
def test_unknown_database(task, side):
    assert_refused(task, side, getattr(task, side).url + "_typo", "_typo")


@either_side
@both_ways
def test_unreachable_server(task, side):
    assert_refused(task, side, nobody_home(getattr(task, side).family), HOST, "connect")


@both_ways
def test_source_and_target_are_the_same_database(source, target, new_task):
    create_items(source)
    before = objects(source)
    new_task(source, source).call("run", expect=1)
    assert objects(source) == before


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        (f"postgress://app:{PASSWORD}@{HOST}:1/shop", "postgress"),
        (f"app:{PASSWORD}@{HOST}:1/shop", "URL"),
        (f"postgres://app:{PASSWORD}@{HOST}:port/shop", "URL"),
        (f"postgres://app:{PASSWORD}%zz@{HOST}:1/shop", "URL"),
        (f"mysql://app:{PASSWORD}@{HOST}:1", "database"),
    ],
    ids=["scheme", "no-scheme", "port", "escape", "no-database"],
)
def test_wrong_url(url, cause):
    assert cause in rowlift("check", "--source", url, "--target", nobody_home(), expect=2).stderr


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["chekc"], "chekc"),
        (["run", "--sorce", "x"], "--sorce"),
        (["run", "--workers", "many"], "workers"),
        (["run", "--workers", "0"], "workers"),
        (["run", "--chunk-rows", "-5"], "chunk"),
        (["run", "--phases", "schema,lode"], "schema,load"),
        (["run", "--until", "tomorrow"], "caught-up"),
        (["run", "no-such-task.yaml"], "no-such-task.yaml"),
        (["wait", "--timeout", "soon"], "timeout"),
        (["resync"], "table"),
    ],
    ids=lambda value: " ".join(value) if isinstance(value, list) else "",
)
def test_wrong_command_line(arguments, cause):
    process = rowlift(*arguments, "--source", nobody_home(), "--target", nobody_home(), expect=2)
    assert cause in process.stderr.lower()
    assert process.stdout == ""


def test_missing_target():
    assert "target" in rowlift("run", "--source", nobody_home(), expect=2).stderr


def test_help_lists_the_verbs():
    text = rowlift("--help").stdout
    for verb in ("check", "run", "wait", "status", "verify", "resync", "cutover", "release"):
        assert verb in text
        assert "--target" in rowlift(verb, "--help").stdout


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("wokers: 2", "wokers"),
        ("workers: many", "workers"),
        ("tables: everything", "tables"),
        ("tables:\n  - mach: '*'", "mach"),
        ("name: ${ROWLIFT_TEST_UNSET}", "ROWLIFT_TEST_UNSET"),
        ("name: a\nname: b", "name"),
        ("tables: [", "task.yaml"),
    ],
)
def test_wrong_task_file(text, cause, tmp_path):
    file = tmp_path / "task.yaml"
    file.write_text(f"source: {nobody_home()}\ntarget: {nobody_home()}\n{text}\n")
    assert cause in rowlift("run", file, expect=2).stderr


@both_ways
def test_task_file_reads_the_environment_and_flags_win(source, target, tmp_path):
    create_items(source)
    file = tmp_path / "task.yaml"
    url = source.url.replace(PASSWORD, "${SOURCE_PASSWORD}")
    file.write_text(f"name: shop\nsource: {url}\ntarget: {nobody_home()}\n")
    arguments, env = [file, "--target", target.url], {"SOURCE_PASSWORD": PASSWORD}
    rowlift("run", *arguments, "--until", "caught-up", env=env)
    assert rowlift("status", *arguments, "--json", env=env).json["task"] == "shop"
    assert_same_rows(source, target)


@both_ways
def test_passwords_from_the_environment(source, target, new_task):
    create_items(source)
    task = new_task(source.url_for(password=None), target.url_for(password=None))
    env = {"ROWLIFT_SOURCE_PASSWORD": PASSWORD, "ROWLIFT_TARGET_PASSWORD": PASSWORD}
    task.call("run", "--until", "caught-up", env=env)
    assert_same_rows(source, target)


@both_ways
def test_passwords_from_a_file(source, target, new_task, tmp_path):
    create_items(source)
    file = tmp_path / "password"
    file.write_text(PASSWORD + "\n")
    new_task(*(db.url_for(password=None, password_file=file) for db in (source, target))).catch_up()
    assert_same_rows(source, target)


@both_ways
def test_password_is_not_stored_in_the_target(source, target, task):
    create_items(source)
    task.catch_up()
    tables = target.column(
        "SELECT table_name FROM information_schema.tables WHERE table_schema = '_rowlift'"
    )
    assert tables
    for table in tables:
        assert PASSWORD not in repr(target.query(f"SELECT * FROM _rowlift.{target.quote(table)}"))


@pytest.mark.parametrize(
    "word",
    [f"app:{PASSWORD}@tcp({HOST})/shop", f"host={HOST} password={PASSWORD}"],
    ids=["dsn", "keywords"],
)
def test_a_connection_string_in_place_of_the_task_file(word):
    assert "connection string" in rowlift("check", word, expect=2).stderr
