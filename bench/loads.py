"""Copying a database that stands still: schema, rows and indexes."""

import os
from collections.abc import Callable, Iterator

from bench.data import SYSBENCH_TABLES, check_result, create_mixed, fingerprint, sysbench
from bench.measure import Measurement, Plan, login, measure_command, rowlift, server, shell
from tests.support.database import Database

ROWS = 2_000_000
JOBS = max(4, os.cpu_count() or 1)

# A tool gives the shell command that copies a source to a target.
Tool = Callable[[Database, Database], str]


def one_off(source: Database, target: Database) -> str:
    return rowlift("run --phases schema,load", source, target)


def until_caught_up(source: Database, target: Database) -> str:
    return rowlift("run --until caught-up", source, target)


def pgloader(source: Database, target: Database, options: str = "") -> str:
    # Its default heap of 1 GB runs out on this data.
    return f"pgloader --dynamic-space-size 8192 --root-dir $PWD {options} {source.url} {target.url}"


def pgloader_tuned(source: Database, target: Database) -> str:
    return pgloader(source, target, "--with 'prefetch rows = 10000'")


def mydumper(source: Database, target: Database) -> str:
    return (
        f"mydumper {login(source)} -B {source.name} --threads {JOBS} --rows 100000 -o dump && "
        f"myloader {login(target)} -B {target.name} --threads {JOBS} -d dump"
    )


def pgcopydb(source: Database, target: Database) -> str:
    return (
        f"pgcopydb clone --source {source.url} --target {target.url} --dir $PWD/work "
        f"--table-jobs {JOBS} --index-jobs {JOBS} --split-tables-larger-than 64MB"
    )


def pg_dump(source: Database, target: Database) -> str:
    return f"pg_dump {source.url} | psql --quiet --no-psqlrc -v ON_ERROR_STOP=1 {target.url}"


def race(
    plan: Plan, source: Database, tables: list[str], target_engine: str, peers: dict[str, Tool]
) -> Iterator[Measurement]:
    tools: dict[str, Tool] = {"rowlift, one-off": one_off, "rowlift, live": until_caught_up}
    tools |= peers if plan.peers else {}
    expected = fingerprint(source, tables)
    for _ in range(plan.repeat):
        for name, tool in tools.items():
            with server(target_engine, log=False) as target_server:
                target = target_server.create_database(source.name)
                result = measure_command(name, tool(source, target), source, target)
                check_result(name, target, tables, expected)
                if tool is until_caught_up:
                    shell(rowlift("release", source, target))
            yield result


def from_mariadb(plan: Plan, target_engine: str, peers: dict[str, Tool]) -> Iterator[Measurement]:
    with server("mariadb", log=True) as source_server:
        source = source_server.create_database("sbtest")
        sysbench(source, plan.scaled(ROWS), "prepare")
        yield from race(plan, source, SYSBENCH_TABLES, target_engine, peers)


def mariadb_to_postgres(plan: Plan) -> Iterator[Measurement]:
    """Load, MariaDB to PostgreSQL, 2M sysbench rows"""
    peers: dict[str, Tool] = {"pgloader": pgloader, "pgloader, less prefetch": pgloader_tuned}
    return from_mariadb(plan, "postgres", peers)


def mariadb_to_mariadb(plan: Plan) -> Iterator[Measurement]:
    """Load, MariaDB to MariaDB, 2M sysbench rows"""
    return from_mariadb(plan, "mariadb", {"mydumper + myloader": mydumper})


def postgres_to_postgres(plan: Plan) -> Iterator[Measurement]:
    """Load, PostgreSQL to PostgreSQL, 2M mixed rows, 3 indexes"""
    with server("postgres", log=True) as source_server:
        source = source_server.create_database("shop")
        create_mixed(source, plan.scaled(ROWS))
        peers: dict[str, Tool] = {"pgcopydb": pgcopydb, "pg_dump | psql": pg_dump}
        yield from race(plan, source, ["mixed"], "postgres", peers)
