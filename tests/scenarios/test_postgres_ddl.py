"""PostgreSQL logs no DDL, so rowlift has to notice it, and to tell it from maintenance."""

import pytest

from tests.support.pairs import pairs
from tests.support.postgres import assert_same, slot

SCHEMA = """
    CREATE TYPE mood AS ENUM ('low', 'high');
    CREATE TABLE subject (id int PRIMARY KEY, moods mood[], n int);
    INSERT INTO subject VALUES (1, '{low}', 1);
    ALTER TABLE subject ADD late int DEFAULT 7;
    CREATE TABLE parted (id int PRIMARY KEY) PARTITION BY LIST (id);
    CREATE TABLE parted_1 PARTITION OF parted FOR VALUES IN (1);
    CREATE TABLE parted_2 PARTITION OF parted FOR VALUES IN (2);
    INSERT INTO parted VALUES (1), (2);
"""

DDL = {
    "drop and add": "ALTER TABLE subject DROP late, ADD late int DEFAULT 7",
    "retype in place": "ALTER TABLE subject ALTER n TYPE int USING n + 1",
    "retype with a default": "ALTER TABLE subject ALTER late TYPE int USING late + 1",
    "rename": "ALTER TABLE subject RENAME TO other",
    "drop": "DROP TABLE subject",
    "identity": "ALTER TABLE subject REPLICA IDENTITY FULL",
    "index": "CREATE INDEX ON subject (n)",
    "constraint": "ALTER TABLE subject ADD CHECK (n > 0)",
    "enum label": "ALTER TYPE mood RENAME VALUE 'low' TO 'deep'",
    "new partition": "CREATE TABLE parted_3 PARTITION OF parted FOR VALUES IN (3)",
    "detach": "ALTER TABLE parted DETACH PARTITION parted_2",
    "truncate a partition": "TRUNCATE parted_1",
}


@pytest.mark.parametrize("kind", DDL)
def test_ddl_while_rowlift_is_down_stops_the_next_run(source, target, task, kind):
    source.execute(SCHEMA)
    task.catch_up()
    source.execute(DDL[kind])
    table = "parted" if "parted" in DDL[kind] else "subject"
    assert f"public.{table}" in task.catch_up(expect=3).stderr
    assert target.column("SELECT id FROM parted ORDER BY 1") == [1, 2]


@pairs("postgres-postgres", "postgres18-postgres")
def test_no_barrier_is_passed_after_ddl(source, task):
    source.execute(SCHEMA)
    runner = task.stream()
    source.execute(DDL["retype in place"])
    task.call("wait", "--timeout", 60, expect=(1, 3))
    assert "public.subject" in runner.finish(expect=3).stderr


def test_no_row_is_applied_after_ddl(source, target, task):
    source.execute(SCHEMA)
    runner = task.stream()
    source.execute(f"{DDL['drop and add']}; INSERT INTO subject (id) VALUES (2)")
    runner.finish(expect=3)
    assert target.column("SELECT id FROM subject") == [1]


def test_ddl_is_noticed_on_a_quiet_source(source, task):
    source.execute(SCHEMA)
    runner = task.stream()
    source.execute(DDL["index"])
    assert "public.subject" in runner.finish(expect=3).stderr


def test_an_identity_that_was_changed_back_is_noticed(source, target, task):
    source.execute(
        "CREATE TABLE t (id int PRIMARY KEY, code int NOT NULL UNIQUE)",
        "INSERT INTO t VALUES (1, 1)",
    )
    task.catch_up()
    source.execute(
        "ALTER TABLE t REPLICA IDENTITY USING INDEX t_code_key",
        "UPDATE t SET id = 2",
        "ALTER TABLE t REPLICA IDENTITY DEFAULT",
    )
    assert "replica identity" in task.catch_up(expect=3).stderr


def test_a_table_that_left_the_publication_for_a_while_is_noticed(source, task):
    source.execute(SCHEMA)
    task.catch_up()
    source.execute(
        f"ALTER PUBLICATION {slot(source)} DROP TABLE subject",
        "DELETE FROM subject",
        f"ALTER PUBLICATION {slot(source)} ADD TABLE subject",
    )
    assert "publication" in task.catch_up(expect=3).stderr


@pytest.mark.asan
@pairs("postgres-postgres", "postgres18-postgres18")
def test_maintenance_is_no_ddl(source, target, task):
    source.execute(SCHEMA)
    task.stream()
    for statement in (
        "VACUUM FULL",
        "CLUSTER subject USING subject_pkey",
        "VACUUM FREEZE ANALYZE",
        "REINDEX TABLE CONCURRENTLY subject",
        "ALTER TABLE subject SET (fillfactor = 50)",
        "TRUNCATE parted",
    ):
        source.execute(statement, "UPDATE subject SET n = n + 1")
    source.execute("INSERT INTO parted VALUES (2)")
    task.wait()
    assert_same(source, target, "subject", "parted")
