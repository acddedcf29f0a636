"""Comparing two equal databases."""

from collections.abc import Iterator

from bench.data import SYSBENCH_TABLES, check_result, fingerprint, sysbench
from bench.loads import ROWS, one_off
from bench.measure import Measurement, Plan, measure_command, rowlift, server, shell
from tests.support.database import HOST, PASSWORD, USER, Database


def pt_table_sync(source: Database, target: Database) -> str:
    sides = [f"h={HOST},P={side.server.port},u={USER},p={PASSWORD}" for side in (source, target)]
    # Large chunks save it queries on tables that are equal. Its default is 1,000 rows.
    return (
        f"pt-table-sync --print --no-version-check --chunk-size 50000 --databases {source.name} "
        + " ".join(sides)
    )


def mariadb(plan: Plan) -> Iterator[Measurement]:
    """Verify, MariaDB, 2M sysbench rows"""
    with server("mariadb", log=True) as first, server("mariadb", log=False) as second:
        source, target = first.create_database("sbtest"), second.create_database("sbtest")
        sysbench(source, plan.scaled(ROWS), "prepare")
        shell(one_off(source, target))
        check_result("rowlift", target, SYSBENCH_TABLES, fingerprint(source, SYSBENCH_TABLES))

        # Each tool's command, and its exit status when it finds a difference.
        tools = {"rowlift": (rowlift("verify", source, target), 1)}
        if plan.peers:
            tools["pt-table-sync"] = (pt_table_sync(source, target), 2)
        for _ in range(plan.repeat):
            for name, (command, _status) in tools.items():
                yield measure_command(name, command, source, target)

        target.execute("UPDATE sbtest3 SET k = k + 1 WHERE id = 17")
        for name, (command, status) in tools.items():
            if "sbtest3" not in shell(command, expect=status):
                raise RuntimeError(f"{name} missed a changed row")
