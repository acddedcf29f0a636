"""Servers that are too old."""

from tests.support.pairs import pairs


@pairs("postgres9-postgres", "postgres-postgres9")
def test_postgres_before_10_is_refused(source, target, task):
    source.execute("CREATE TABLE items (id int PRIMARY KEY)")
    assert "needs 10 or later" in task.catch_up(expect=1).output
    assert target.tables() == []
