"""Slots, replica identities, locks and the fence on a PostgreSQL source."""

import pytest

from tests.support.database import PASSWORD, SqlError
from tests.support.pairs import pairs
from tests.support.postgres import assert_same

IDENTITIES = """
    SELECT relname, relreplident FROM pg_class
    WHERE relnamespace = 'public'::regnamespace AND (relkind = 'r' OR EXISTS
        (SELECT FROM pg_index WHERE indexrelid = pg_class.oid AND indisreplident)) ORDER BY 1
"""


@pytest.mark.asan
@pairs("postgres-postgres", "postgres18-postgres18")
def test_hazard_publishing_never_fails_the_applications_updates(source, target, task):
    tables = {
        "keyless": "(id int, n int)",
        "deferred": "(id int PRIMARY KEY DEFERRABLE, n int)",
        "nothing": "(id int PRIMARY KEY, n int); ALTER TABLE nothing REPLICA IDENTITY NOTHING",
        "only_unique": "(id int NOT NULL UNIQUE, n int)",
        "indexed": "(id int PRIMARY KEY, n int NOT NULL UNIQUE);"
        "ALTER TABLE indexed REPLICA IDENTITY USING INDEX indexed_n_key",
        "computed": "(id int, n int, twice int GENERATED ALWAYS AS (id * 2) STORED)",
        "computed_key": "(id int, n int, k int GENERATED ALWAYS AS (id * 2) STORED "
        "UNIQUE NOT NULL);"
        "ALTER TABLE computed_key REPLICA IDENTITY USING INDEX computed_key_k_key",
    }
    for name, definition in tables.items():
        source.execute(
            f"CREATE TABLE {name} {definition}; INSERT INTO {name} VALUES (1, 1), (2, 2)"
        )
    identities = source.query(IDENTITIES)
    task.stream()
    for name in tables:
        source.execute(
            f"UPDATE {name} SET id = id + 10",
            f"UPDATE {name} SET n = n + 10",
            f"DELETE FROM {name} WHERE id = 11",
        )
    source.execute("CREATE TABLE later (n int)", "UPDATE later SET n = 1", "DROP TABLE later")
    task.wait()
    assert_same(source, target, *tables)
    task.stop()
    task.call("release")
    assert source.query(IDENTITIES) == identities


HARMS = {
    "dropped_key": "ALTER TABLE @ DROP CONSTRAINT @_pkey",
    "dropped_column": "ALTER TABLE @ DROP id",
    "dropped_type": "DROP DOMAIN @_id CASCADE",
    "deferred": "ALTER TABLE @ DROP CONSTRAINT @_pkey, ADD PRIMARY KEY (id) DEFERRABLE",
    "parted": "ALTER TABLE @ DROP CONSTRAINT @_pkey",
}
# Only the event trigger can make up for these.
IDENTITY_HARMS = {
    "nothing": "ALTER TABLE @ REPLICA IDENTITY NOTHING",
    "dropped_index": "CREATE UNIQUE INDEX i ON @ (id);"
    "ALTER TABLE @ REPLICA IDENTITY USING INDEX i; DROP INDEX i",
}


@pytest.mark.parametrize("user", ["admin", "mover"])
def test_hazard_ddl_never_fails_the_applications_updates(source, target, new_task, user):
    harms = HARMS | (IDENTITY_HARMS if user == "admin" else {})
    source.execute(
        f"CREATE ROLE mover LOGIN REPLICATION PASSWORD '{PASSWORD}'",
        f"ALTER DATABASE {source.name} OWNER TO mover",
        "GRANT CREATE ON SCHEMA public TO mover",
        "SET ROLE mover",
    )
    target.execute("CREATE ROLE mover")
    for name in harms:
        table = "CREATE TABLE @ (id @_id PRIMARY KEY, n int)"
        if name == "parted":
            table += " PARTITION BY LIST (id); CREATE TABLE part PARTITION OF @ DEFAULT"
        script = f"CREATE DOMAIN @_id int; {table}; INSERT INTO @ VALUES (1, 1)"
        source.execute(script.replace("@", name))
    task = new_task(source.url_for(user), target)
    task.catch_up()
    for name, harm in harms.items():
        source.execute(f"{harm}; UPDATE @ SET n = 2".replace("@", name))
    task.catch_up()
    assert_same(source, target, *harms)
    task.call("release")
    source.execute("RESET ROLE")
    assert not source.query("SELECT relname FROM pg_class WHERE relreplident = 'f'")
    assert not source.query("SELECT nspname FROM pg_namespace WHERE nspname ~ 'rowlift'")
    assert not source.query("SELECT evtname FROM pg_event_trigger")


@pairs("postgres18-postgres18")
def test_hazard_a_new_virtual_column_never_fails_the_applications_updates(source, target, task):
    source.execute(
        "CREATE TABLE t (n int); INSERT INTO t VALUES (1)",
        "CREATE TABLE keyed (n int PRIMARY KEY, twice int GENERATED ALWAYS AS (n * 2) VIRTUAL)",
        "INSERT INTO keyed VALUES (1)",
    )
    task.stream()
    source.execute(
        "ALTER TABLE t ADD twice int GENERATED ALWAYS AS (n * 2) VIRTUAL; UPDATE t SET n = 2",
        "ALTER TABLE keyed DROP CONSTRAINT keyed_pkey; UPDATE keyed SET n = 2",
    )
    task.cutover()
    assert_same(source, target, "t", "keyed")


@pairs("postgres-postgres", "postgres18-postgres18")
def test_a_publication_that_the_dba_made(source, target, new_task):
    source.execute(
        "CREATE TABLE t (id int PRIMARY KEY, twice int GENERATED ALWAYS AS (id * 2) STORED)",
        "CREATE TABLE parted (id int PRIMARY KEY) PARTITION BY LIST (id)",
        "CREATE TABLE part PARTITION OF parted DEFAULT",
        "CREATE TABLE filtered (id int PRIMARY KEY); CREATE TABLE keyless (id int)",
        "CREATE TABLE other (id int PRIMARY KEY)",
        'CREATE PUBLICATION "Mine" FOR TABLE t, parted, other, filtered WHERE (id > 1)',
        "CREATE PUBLICATION partial WITH (publish = 'insert')",
    )
    for name, problem in (("partial", "every change"), ("none", "no publication")):
        refused = new_task(source.url_for(publication=name), target).call("check", expect=1)
        assert problem in refused.output
    source.execute("DROP PUBLICATION partial")
    identities = source.query(IDENTITIES)
    task = new_task(
        source.url_for(publication="Mine"), target, tables=[{"match": "*"}, {"exclude": "other"}]
    )
    task.stream()
    tables = ("t", "parted", "filtered", "keyless")
    source.execute(*(f"INSERT INTO {name} VALUES (1), (2)" for name in (*tables, "other")))
    task.wait()
    assert_same(source, target, "t", "parted")
    assert source.query(IDENTITIES) == identities
    task.cutover()
    assert_same(source, target, *tables)
    task.call("release")
    assert source.column("SELECT pubname FROM pg_publication") == ["Mine"]


@pairs("postgres18-postgres18")
def test_a_keyless_table_with_a_virtual_column_arrives_at_cutover(source, target, task):
    source.execute(
        "CREATE TABLE t (n int, twice int GENERATED ALWAYS AS (n * 2) VIRTUAL)",
        "CREATE TABLE keyed (n int PRIMARY KEY, twice int GENERATED ALWAYS AS (n * 2) VIRTUAL)",
        "INSERT INTO t VALUES (1); INSERT INTO keyed VALUES (1)",
    )
    task.stream()
    source.execute("UPDATE t SET n = 2; UPDATE keyed SET n = 2")
    task.cutover()
    assert_same(source, target, "t", "keyed")


def test_releasing_one_task_leaves_another_its_identity(source, target, new_database, new_task):
    source.execute("CREATE TABLE t (n int)", "INSERT INTO t VALUES (1)")
    first, second = new_task(source, new_database("postgres", "target")), new_task(source, target)
    first.catch_up()
    second.catch_up()
    first.call("release")
    source.execute("UPDATE t SET n = 2")
    second.catch_up()
    assert_same(source, target, "t")
    second.call("release")
    assert source.query(IDENTITIES) == target.query(IDENTITIES) == [("t", "d")]


def test_the_application_never_queues_behind_rowlift(source, target, task):
    source.execute("CREATE TABLE t (n int)", "SET lock_timeout = '2s'")
    with source.connect() as holder:
        holder.execute("BEGIN", "SELECT FROM t")
        process = f"process {holder.value('SELECT pg_backend_pid()')}"
        runner = task.start()
        task.until(lambda: source.execute("INSERT INTO t VALUES (1)") or process in runner.stderr)
    task.wait()
    assert_same(source, target, "t")


def test_promise_32_names_the_transaction_that_delays_the_start(source, target, task):
    source.execute("CREATE TABLE t (id int PRIMARY KEY)")
    with source.connect() as writer:
        writer.execute("BEGIN", "INSERT INTO t VALUES (1)")
        process = f"process {writer.value('SELECT pg_backend_pid()')}"
        runner = task.start()
        task.until(lambda: process in runner.stderr)
        writer.execute("COMMIT")
    task.wait()
    assert target.column("SELECT id FROM t") == [1]


def test_hazard_changes_that_share_an_lsn_survive_restarts(source, target, task):
    source.execute("CREATE TABLE t (n int)")
    for _ in range(3):
        task.catch_up()
        source.execute("COPY t FROM PROGRAM 'seq 500'", "INSERT INTO t VALUES (0)")
    task.catch_up()
    assert_same(source, target, "t")


def test_hazard_an_idle_slot_steps_over_no_asynchronous_commit(source, target, task):
    source.execute("CREATE TABLE t (id int PRIMARY KEY)", "SET synchronous_commit = off")
    task.stream()
    for n in range(1, 6):
        source.execute(f"INSERT INTO t VALUES ({n})")
        task.wait()
        assert target.value("SELECT max(id) FROM t") == n


def test_hazard_a_slow_apply_sends_feedback_but_confirms_only_what_is_stored(source, target, task):
    source.execute("CREATE TABLE t (id int PRIMARY KEY)")
    task.stream()
    sender = "SELECT {} FROM pg_stat_replication"
    with target.connect() as holder:
        holder.execute("BEGIN", "LOCK t")
        source.execute("INSERT INTO t VALUES (1)")
        end = source.value("SELECT pg_current_wal_flush_lsn()::text")
        task.until(lambda: source.value(sender.format("write_lsn >= %s"), end))
        replied = source.value(sender.format("reply_time"))
        task.until(lambda: source.value(sender.format("reply_time > %s + '1 s'"), replied))
        assert source.value("SELECT confirmed_flush_lsn < %s FROM pg_replication_slots", end)
        task.kill()
    task.catch_up()
    assert_same(source, target, "t")


def test_the_applications_own_messages_are_passed_over(source, target, task):
    source.execute("CREATE TABLE t (id int PRIMARY KEY)")
    task.stream()
    source.execute(
        "INSERT INTO t VALUES (1);"
        "SELECT pg_logical_emit_message(true, 'outbox', 'x'), "
        "pg_logical_emit_message(false, '', '');"
        "INSERT INTO t VALUES (2)"
    )
    task.wait()
    assert_same(source, target, "t")


def test_the_fence_waits_for_a_prepared_transaction(new_server, target, new_task):
    source = new_server("postgres", settings={"max_prepared_transactions": 2}).create_database()
    source.execute(
        "CREATE TABLE t (id int) PARTITION BY LIST (id)", "CREATE TABLE t1 PARTITION OF t DEFAULT"
    )
    task = new_task(source, target)
    task.stream()
    source.execute("BEGIN", "INSERT INTO t1 VALUES (1)", "PREPARE TRANSACTION 'slow'")
    assert "'slow'" in task.cutover("--timeout", 2, expect=1).stderr
    source.execute("COMMIT PREPARED 'slow'", "INSERT INTO t VALUES (2)")
    task.cutover()
    assert_same(source, target, "t")
    source.execute("SET session_replication_role = replica")
    for write in ("INSERT INTO t1 VALUES (3)", "TRUNCATE t1", "DELETE FROM t"):
        with pytest.raises(SqlError, match="no more writes"):
            source.execute(write)


@pytest.mark.asan
@pairs("postgres-postgres", "postgres18-postgres")
def test_a_long_backlog_arrives_exactly_once(source, target, task):
    source.execute("CREATE TABLE t (n int)")
    task.catch_up()
    with source.connect() as slow:
        slow.execute("BEGIN", "INSERT INTO t VALUES (0)")
        for n in range(1, 21):
            source.execute(f"INSERT INTO t SELECT {n} FROM {source.series(500)}")
            source.execute("SELECT pg_switch_wal()")
        slow.execute("COMMIT")
    task.stream()
    source.execute("INSERT INTO t VALUES (-1)")
    task.wait()
    task.kill()
    source.execute("SELECT pg_switch_wal()", "DELETE FROM t WHERE n = 3")
    task.catch_up()
    assert_same(source, target, "t")
