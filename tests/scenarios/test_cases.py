"""Runs cases.json: small inputs of kinds that make migrations lose or change data.

A case has statements for the source before the task starts (`setup`) and once it streams
(`changes`), and queries whose text rows both sides must give (`check`).
"""

import json
import re
from pathlib import Path

import pytest

CASES = json.loads(Path(__file__).with_name("cases.json").read_text())

# rowlift does not follow these changes yet. It must stop, and name the object.
STOPS_AT = {
    "pg-partition-attach-detach-truncate": "part_ops",
    "pg-add-column-default": "add_def",
    "pg-table-rewrite": "rewritten",
    "pg-enum-changed-while-streaming": "enum_live|phase",
    "my-statement-format-session": "stmt_rows",
    "my-enum-and-set-labels": "enum_lab",
    "my-column-order-history": "col_hist",
    "my-online-schema-change-swap": "osc",
    "my-ddl-comments-and-unrelated-statements": "noisy_ddl",
    "my-partition-drop-truncate-exchange": "my_part",
    "maria-compressed-events": "ma_zlog",
}
# It does not carry these over yet. Cutover must refuse, and say why.
CUTOVER_REFUSES = {"pg-large-objects": "large object"}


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
            yield pytest.param(case, source, target, id=name, marks=[pytest.mark.asan] * asan)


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

    if names := STOPS_AT.get(case["name"]):
        task.call("wait", "--timeout", 60, expect=3)
        assert re.search(f"error: .*({names})", task.runner.finish(3).stderr)
        task.cutover(expect=(1, 3))
    elif reason := CUTOVER_REFUSES.get(case["name"]):
        task.wait()
        assert reason in task.cutover(expect=1).output.lower()
    else:
        task.wait()
        assert task.verify()["equal"]
        if case.get("after_cutover"):
            task.cutover()
        assert_checks_hold(case, target, target.family)
