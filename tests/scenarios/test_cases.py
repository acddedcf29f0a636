"""Runs cases.json: small inputs of kinds that make migrations lose or change data.

A case has statements for the source before the task starts (`setup`) and once it streams
(`changes`), and queries whose text rows both sides must give (`check`).
"""

import json
from pathlib import Path

import pytest

CASES = json.loads(Path(__file__).with_name("cases.json").read_text())


def engine_pairs(case):
    """Each source engine meets each target family once."""
    for source in {"mysql-any": ["mariadb", "mysql"]}.get(case["source"], [case["source"]]):
        for family in case["targets"]:
            yield source, "mariadb" if family == "mysql" and source != "mysql" else family


def runs():
    for case in CASES:
        for source, target in engine_pairs(case):
            crosses_families = (source == "postgres") != (target == "postgres")
            asan = crosses_families and not (source == "mysql" and case["source"] == "mysql-any")
            name = f"{case['name']}-{source}-{target}"
            slow = (source, target, case["source"]) == ("mysql", "mysql", "mysql-any")
            marks = [pytest.mark.asan] * asan + [pytest.mark.slow] * slow
            yield pytest.param(case, source, target, id=name, marks=marks)


def assert_checks_hold(case, database, query):
    database.close()
    for check in case["check"]:
        assert database.text(check[query]) == [tuple(row) for row in check["expect"]]


@pytest.mark.parametrize(("case", "engine", "target"), list(runs()), indirect=["target"])
def test_case(case, engine, target, new_database, new_server, new_task):
    changes_server = any("set global" in sql for sql in case["setup"] + case["changes"])
    source = new_server(engine).create_database() if changes_server else new_database(engine)
    source.execute(*case["setup"])
    task = new_task(source, target)
    task.stream()
    source.execute(*case["changes"])
    assert_checks_hold(case, source, "source")

    task.wait()
    assert task.verify()["equal"]
    if case.get("after_cutover"):
        task.cutover()
    assert_checks_hold(case, target, target.family)
