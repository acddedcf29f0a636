"""TLS, settings and rights on PostgreSQL."""

import pytest

from tests.support.certificates import write_certificates
from tests.support.database import PASSWORD, SqlError
from tests.support.pairs import pairs
from tests.support.postgres import assert_same

HOSTILE_SETTINGS = {
    "array_nulls": "off",
    "bytea_output": "escape",
    "client_encoding": "LATIN1",
    "DateStyle": "SQL, DMY",
    "default_transaction_isolation": "serializable",
    "default_transaction_read_only": "on",
    "extra_float_digits": "-10",
    "idle_in_transaction_session_timeout": "100ms",
    "idle_session_timeout": "300ms",
    "IntervalStyle": "sql_standard",
    "lock_timeout": "1ms",
    "search_path": "trap",
    "standard_conforming_strings": "off",
    "statement_timeout": "300ms",
    "synchronous_commit": "off",
    "TimeZone": "Asia/Kathmandu",
    "wal_sender_timeout": "100ms",
    "xmloption": "document",
}


def test_promise_36_tls_with_certificate_checks(source, target, new_task):
    source.execute("CREATE TABLE t (id int PRIMARY KEY)", "INSERT INTO t VALUES (1)")
    urls = [
        side.url_for(sslmode="verify-full", sslrootcert=side.server.ca_file)
        for side in (source, target)
    ]
    task = new_task(*urls)
    task.stream()
    source.execute("INSERT INTO t SELECT generate_series(2, 20000)")
    task.wait()
    assert_same(source, target, "t")
    for side in (source, target):
        assert side.column(
            "SELECT DISTINCT ssl FROM pg_stat_ssl JOIN pg_stat_activity USING (pid) "
            "WHERE application_name LIKE 'rowlift%'"
        ) == [True]


def test_tls_refuses_another_authority(source, target, new_task, tmp_path):
    write_certificates(tmp_path)
    url = source.url_for(sslmode="verify-full", sslrootcert=tmp_path / "ca.crt")
    output = new_task(url, target).call("check", expect=(1, 3)).output
    assert "certificate" in output
    assert "sslrootcert" in output


@pytest.mark.parametrize("option", [{"sslmood": "require"}, {"sslmode": "sometimes"}])
def test_wrong_parameter(source, target, new_task, option):
    output = new_task(source.url_for(**option), target).call("check", expect=2).output
    assert next(iter(option)) in output


@pytest.mark.asan
@pairs("postgres-postgres", "postgres18-postgres18")
def test_hazard_time_outs_and_other_database_settings_change_nothing(source, target, task):
    insert = r"""INSERT INTO t VALUES (%s, '2020-02-03', '2020-02-03 04:05:06+01',
        '-1 day +2 hours',
        0.1::float8 + 0.2, '\x00ff5c', '{NULL,"NULL"}', 'é😀\', 'a<b/>', 12.34)"""
    source.execute(
        "CREATE TABLE t (id int PRIMARY KEY, d date, z timestamptz, i interval, f float8, "
        "b bytea, a text[], s text, x xml, m money)"
    )
    source.query(insert, 1)
    for side in (source, target):
        for name, value in HOSTILE_SETTINGS.items():
            side.execute(f"ALTER DATABASE {side.name} SET {name} = '{value}'")
    task.stream()
    source.execute("SELECT pg_sleep(0.5)")
    source.query(insert, 2)
    source.execute("UPDATE t SET s = s || '!'")
    task.wait()
    assert_same(source, target, "t")
    task.verify()
    task.cutover()


def test_database_in_another_encoding(new_database, target, new_task):
    source = new_database("postgres", options="ENCODING 'WIN1252' LOCALE 'C' TEMPLATE template0")
    source.execute('CREATE TABLE t ("é€" text PRIMARY KEY)', "INSERT INTO t VALUES ('€')")
    task = new_task(source, target)
    task.stream()
    source.execute("INSERT INTO t VALUES ('œ')")
    task.wait()
    assert sorted(target.column('SELECT "é€" FROM t')) == ["œ", "€"]


@pairs("postgres-postgres", "postgres18-postgres18")
def test_owners_who_are_no_superusers(source, target, new_task):
    for side, right in ((source, "REPLICATION"), (target, "")):
        side.execute(
            f"CREATE ROLE mover LOGIN {right} PASSWORD '{PASSWORD}'",
            f"ALTER DATABASE {side.name} OWNER TO mover",
        )
    with source.connect("mover") as session:
        session.execute(
            "CREATE TABLE t (id serial PRIMARY KEY)",
            "CREATE TABLE journal (id int REFERENCES t ON DELETE CASCADE, note text)",
            "INSERT INTO t SELECT FROM generate_series(1, 3)",
            "INSERT INTO journal SELECT id FROM t",
        )
    task = new_task(source.url_for("mover"), target.url_for("mover"))
    task.stream()
    source.execute("DELETE FROM t WHERE id = 2", "UPDATE journal SET note = 'x'")
    task.cutover()
    assert_same(source, target, "t", "journal")
    with pytest.raises(SqlError, match="no more writes"):
        source.execute("DELETE FROM journal")
    task.call("release", "--reopen-source")
    source.execute("DELETE FROM journal")
    assert source.value("SELECT to_regnamespace('_rowlift')") is None


def test_check_names_each_missing_right(source, target, new_task):
    source.execute(
        f"CREATE ROLE mover LOGIN PASSWORD '{PASSWORD}'",
        "CREATE TABLE t (id int PRIMARY KEY)",
        "CREATE SEQUENCE counter",
        "ALTER TABLE t ENABLE ROW LEVEL SECURITY",
    )
    output = new_task(source.url_for("mover"), target).call("check", expect=1).output
    for fix in (
        "ALTER ROLE mover REPLICATION",
        "ALTER ROLE mover BYPASSRLS",
        "GRANT SELECT ON public.t TO mover",
        "GRANT SELECT ON public.counter TO mover",
        "ALTER TABLE public.t OWNER TO mover",
        f"GRANT CREATE ON DATABASE {source.name} TO mover",
    ):
        assert fix in output


def test_check_counts_free_slots(source, task):
    source.execute(
        "SELECT pg_create_physical_replication_slot('taken' || n) "
        "FROM generate_series(2, current_setting('max_replication_slots')::int) n"
    )
    assert "ALTER SYSTEM SET max_replication_slots" in task.call("check", expect=1).output
