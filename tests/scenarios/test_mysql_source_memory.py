"""The memory that huge rows and huge transactions from a binary log take."""

import re
from pathlib import Path

import pytest

from tests.support.pairs import pairs

pytestmark = pytest.mark.slow

MB = 1 << 20


def peak_bytes(process):
    return (
        int(re.search(r"VmHWM:\s+(\d+)", Path(f"/proc/{process.pid}/status").read_text())[1]) << 10
    )


def test_a_huge_value_takes_little_more_than_three_times_its_size(new_server, target, new_task):
    size = 100 * MB
    source = new_server("mariadb", settings={"max-allowed-packet": "1G"}).create_database()
    source.execute("CREATE TABLE t (id int PRIMARY KEY, n int, body longblob)")
    task = new_task(source, target)
    runner = task.stream()
    for statement in (
        f"INSERT INTO t VALUES (1, 0, REPEAT('a', {size}))",
        "UPDATE t SET n = 1",
        f"UPDATE t SET id = 2, body = REPEAT('b', {size})",
        "DELETE FROM t",
    ):
        source.execute(statement)
        task.wait()
        query = "SELECT id, n, md5(body) FROM t"
        assert target.query(query) == source.query(query)
        assert peak_bytes(runner) < 128 * MB + 3 * size, statement


@pytest.mark.timeout(900)
@pairs("mariadb-postgres")
def test_ten_million_rows_in_one_transaction_take_bounded_memory(source, target, task):
    rows = 10_000_000
    source.execute("CREATE TABLE t (id int PRIMARY KEY)")
    runner = task.stream()
    source.execute(f"INSERT INTO t SELECT seq FROM seq_1_to_{rows}")
    task.until(lambda: target.query("SELECT 1 FROM t WHERE id = 1"), "the commit", timeout=600)
    assert target.query("SELECT count(*), sum(id) FROM t") == [(rows, rows * (rows + 1) // 2)]
    assert peak_bytes(runner) < 128 * MB
