"""The data that the cases share, and the plain SQL that checks each tool's result."""

from bench.measure import login, shell
from tests.support.database import Database

SYSBENCH_TABLES = [f"sbtest{number}" for number in range(1, 5)]


def sysbench(database: Database, rows: int, command: str) -> None:
    """Runs sysbench without waiting for the disk. `rows` is the total of all tables."""
    database.execute("SET GLOBAL innodb_flush_log_at_trx_commit = 2")
    shell(
        f"sysbench oltp_write_only {login(database, 'mysql-')} --mysql-db={database.name} "
        f"--tables={len(SYSBENCH_TABLES)} --table-size={rows // len(SYSBENCH_TABLES)} "
        f"--threads=2 --time=0 {command}"
    )
    database.execute("SET GLOBAL innodb_flush_log_at_trx_commit = DEFAULT")


def create_mixed(database: Database, rows: int) -> None:
    """One PostgreSQL table of everyday types, with three indexes, its primary key included."""
    database.execute(
        """CREATE TABLE mixed (
               id bigint NOT NULL, customer integer NOT NULL, placed timestamptz NOT NULL,
               total numeric(12, 2), paid boolean, token uuid, note text, details jsonb)""",
        f"""INSERT INTO mixed
            SELECT n, abs(hashint4(n) % 100000),
                   timestamptz '2024-01-01' + n * interval '7.001 s',
                   abs(hashint4(-n) % 1000000) / 100.0, n % 3 = 0, md5(n::text)::uuid,
                   CASE WHEN n % 10 > 0 THEN repeat(md5((-n)::text), 1 + n % 3) END,
                   jsonb_build_object('source', 'web', 'items', n % 9)
            FROM {database.series(rows)}""",
        "ALTER TABLE mixed ADD PRIMARY KEY (id)",
        "CREATE INDEX ON mixed (customer)",
        "CREATE INDEX ON mixed (placed)",
        "VACUUM ANALYZE mixed",
    )


def hash_sum(database: Database, text: str) -> str:
    """An aggregate over a text expression, which every engine computes alike."""
    digits = f"LEFT(MD5({text}), 15)"
    if database.is_postgres:
        return f"sum(('x' || {digits})::bit(60)::bigint)"
    return f"sum(CAST(CONV({digits}, 16, 10) AS UNSIGNED))"


def fingerprint(database: Database, tables: list[str]) -> list[object]:
    """For each table, its count of rows, a sum of their hashes, and its count of indexes."""
    database.close()  # pgloader changes the database's search path.
    result: list[object] = []
    for table in tables:
        # Only the sysbench tables are ever on MariaDB, so only they need a portable form.
        portable = "CONCAT_WS('|', id, k, RTRIM(c), RTRIM(pad))"
        hashes = hash_sum(database, portable if table in SYSBENCH_TABLES else "t::text")
        if database.is_postgres:
            indexes = f"SELECT count(*) FROM pg_index WHERE indrelid = '{table}'::regclass"
        else:
            indexes = (
                "SELECT count(DISTINCT index_name) FROM information_schema.statistics "
                f"WHERE table_schema = DATABASE() AND table_name = '{table}'"
            )
        result += database.query(f"SELECT count(*), {hashes}, ({indexes}) FROM {table} AS t")
    return result


def check_result(tool: str, target: Database, tables: list[str], expected: list[object]) -> None:
    if (actual := fingerprint(target, tables)) != expected:
        raise RuntimeError(f"{tool} gave a wrong result: {actual} instead of {expected}")
