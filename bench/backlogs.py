"""Catching up: every tool is stopped, the source takes writes, and each tool applies the same log.

Each tool has a target server of its own.
"""

import contextlib
from collections.abc import Callable, Iterator

from bench.data import SYSBENCH_TABLES, check_result, create_mixed, fingerprint, sysbench
from bench.loads import until_caught_up
from bench.measure import Measurement, Plan, measure_command, measuring, server, shell
from tests.support.database import HOST, PASSWORD, USER, Database
from tests.support.waiting import eventually


class Follower:
    """Makes a first copy of the source when it is created, and then stays stopped."""

    def __init__(self, name: str, source: Database, target: Database) -> None:
        self.name, self.source, self.target = name, source, target

    def catch_up(self) -> Measurement:
        raise NotImplementedError


class Rowlift(Follower):
    def __init__(self, source: Database, target: Database) -> None:
        super().__init__("rowlift", source, target)
        shell(until_caught_up(source, target))

    def catch_up(self) -> Measurement:
        command = until_caught_up(self.source, self.target)
        return measure_command(self.name, command, self.source, self.target)


class Subscription(Follower):
    """PostgreSQL's logical replication. By default it sends text, and commits asynchronously."""

    def __init__(self, source: Database, target: Database, binary: bool) -> None:
        super().__init__("native subscription" + ", binary" * binary, source, target)
        slot = "native_binary" if binary else "native_text"
        shell(f"pg_dump --schema-only {source.url} | psql --quiet --no-psqlrc {target.url}")
        source.execute(f"CREATE PUBLICATION {slot} FOR TABLE {', '.join(source.tables())}")
        target.execute(
            # Otherwise a worker may wait five seconds before it starts.
            "ALTER SYSTEM SET wal_retrieve_retry_interval = '10ms'",
            "SELECT pg_reload_conf()",
            f"CREATE SUBSCRIPTION native CONNECTION '{source.url}' PUBLICATION {slot} "
            f"WITH (binary = {binary}, slot_name = '{slot}')",
        )
        ready = "SELECT bool_and(srsubstate = 'r') FROM pg_subscription_rel"
        eventually(lambda: target.value(ready), "the first copy", timeout=600)
        target.execute("ALTER SUBSCRIPTION native DISABLE", "ANALYZE")
        active = f"SELECT active FROM pg_replication_slots WHERE slot_name = '{slot}'"
        eventually(lambda: not source.value(active), "the subscription to stop")

    def catch_up(self) -> Measurement:
        with measuring(self.name, self.source, self.target) as result:
            self.target.execute("ALTER SUBSCRIPTION native ENABLE")
            eventually(lambda: self.target.query("SELECT * FROM last_commit"), timeout=600)
        self.target.execute("ALTER SUBSCRIPTION native DISABLE")
        return result


class Replica(Follower):
    """MariaDB's own replication."""

    def __init__(self, source: Database, target: Database, threads: int) -> None:
        name = f"native replica, {threads} threads" if threads else "native replica"
        super().__init__(name, source, target)
        target.execute(
            f"DROP DATABASE {target.name}",  # The log creates it.
            f"SET GLOBAL slave_parallel_threads = {threads}",
            f"CHANGE MASTER TO MASTER_HOST = '{HOST}', MASTER_PORT = {source.server.port}, "
            f"MASTER_USER = '{USER}', MASTER_PASSWORD = '{PASSWORD}'",
        )
        self.catch_up()

    def catch_up(self) -> Measurement:
        file, offset, *_ = self.source.query("SHOW MASTER STATUS")[0]
        admin = self.target.server.admin
        with measuring(self.name, self.source, self.target) as result:
            admin.execute("START SLAVE", f"SELECT MASTER_POS_WAIT('{file}', {offset}, 600)")
        admin.execute("STOP SLAVE")
        return result


def new_target(stack: contextlib.ExitStack, source: Database) -> Database:
    return stack.enter_context(server(source.engine, log=False)).create_database(source.name)


def race(followers: list[Follower], tables: list[str]) -> Iterator[Measurement]:
    expected = fingerprint(followers[0].source, tables)
    for follower in followers:
        result = follower.catch_up()
        check_result(follower.name, follower.target, tables, expected)
        yield result


def on_postgres(
    plan: Plan, create: Callable[[Database], object], write: Callable[[Database], object]
) -> Iterator[Measurement]:
    # Each round has new slots, because a used one may read old log again when it resumes.
    for _ in range(plan.repeat):
        with contextlib.ExitStack() as stack:
            source = stack.enter_context(server("postgres", log=True)).create_database("shop")
            create(source)
            source.execute("CREATE TABLE last_commit (id int PRIMARY KEY)")
            followers: list[Follower] = [
                Subscription(source, new_target(stack, source), binary)
                for binary in ((True, False) if plan.peers else ())
            ]
            followers.append(Rowlift(source, new_target(stack, source)))
            write(source)
            source.execute("SET synchronous_commit = on", "INSERT INTO last_commit VALUES (1)")
            yield from race(followers[::-1], source.tables())


def pgbench(plan: Plan) -> Iterator[Measurement]:
    """Backlog, PostgreSQL, 100k pgbench transactions"""

    def create(source: Database) -> None:
        shell(f"pgbench --initialize --scale {max(1, round(10 * plan.scale))} {source.url}")

    def write(source: Database) -> None:
        shell(
            "PGOPTIONS='-c synchronous_commit=off' pgbench --no-vacuum --protocol prepared "
            f"--client 4 --jobs 2 --transactions {plan.scaled(100_000) // 4} {source.url}"
        )

    return on_postgres(plan, create, write)


def uniform_keys(plan: Plan) -> Iterator[Measurement]:
    """Backlog, PostgreSQL, 300k changes on uniform keys"""
    rows, changes = plan.scaled(1_000_000), plan.scaled(300_000)

    # Of each ten changes, which make a transaction, six update, two delete and two insert.
    # Stepping by a prime visits no row twice, so there is nothing for rowlift to fold.
    def write(source: Database) -> None:
        source.execute(
            "SET synchronous_commit = off",
            f"""DO $$ DECLARE key bigint; BEGIN
                FOR change IN 1..{changes} LOOP
                    key = 1 + change * 2654435761 % {rows};
                    IF change % 10 < 6 THEN
                        UPDATE mixed SET total = total + 1, paid = NOT paid WHERE id = key;
                    ELSIF change % 10 < 8 THEN
                        DELETE FROM mixed WHERE id = key;
                    ELSE
                        INSERT INTO mixed SELECT {rows} + change, customer, clock_timestamp(),
                            total, paid, token, note, details FROM mixed WHERE id = key;
                    END IF;
                    IF change % 10 = 0 THEN COMMIT; END IF;
                END LOOP; END $$""",
        )

    return on_postgres(plan, lambda source: create_mixed(source, rows), write)


def mariadb(plan: Plan) -> Iterator[Measurement]:
    """Backlog, MariaDB, 40k sysbench transactions"""
    rows = plan.scaled(400_000)
    with contextlib.ExitStack() as stack:
        source = stack.enter_context(server("mariadb", log=True)).create_database("sbtest")
        sysbench(source, rows, "prepare")
        followers: list[Follower] = [Rowlift(source, new_target(stack, source))]
        if plan.peers:
            followers += [Replica(source, new_target(stack, source), n) for n in (0, 4)]
        for _ in range(plan.repeat):
            sysbench(source, rows, f"--events={plan.scaled(40_000)} run")
            yield from race(followers, SYSBENCH_TABLES)
