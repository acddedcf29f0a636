"""After any DDL, a MySQL or MariaDB target is what a fresh migration would make it."""

import re
import signal

import pytest

from tests.scenarios.test_mysql_schema import definitions
from tests.support.pairs import pairs
from tests.support.waiting import eventually

same_flavor = pairs("mariadb-mariadb", "mysql-mysql")
both_targets = pairs("mariadb-mariadb", "mariadb-mysql")
COUNTER = re.compile(r" AUTO_INCREMENT=\d+")


def shapes(database, name_as=None):
    """Without the counters, which move at cutover."""
    return {name: COUNTER.sub("", text) for name, text in definitions(database, name_as).items()}


def assert_as_fresh(source, target, new_task):
    fresh = target.server.create_database()
    with new_task(source, fresh, name="fresh") as task:
        task.catch_up()
        task.call("release")
    assert shapes(target) == shapes(fresh, target.name)
    for table in target.tables():
        rows = f"SELECT * FROM {target.quote(table)}"
        assert sorted(target.text(rows), key=repr) == sorted(fresh.text(rows), key=repr)


def follow(task, *rounds):
    """Each round is one revision."""
    output = ""
    for statements in rounds:
        task.source.execute(*statements)
        output += task.catch_up().stderr
    return output


def is_waiting(target, statement):
    return target.column(
        "SELECT id FROM information_schema.processlist WHERE info LIKE %s AND state LIKE %s",
        f"{statement}%",
        "%metadata lock",
    )


@pairs("mariadb-mysql", "mysql-mariadb", asan=["mariadb-mysql"])
def test_everyday_ddl_from_mysql_is_done_in_place(source, target, task, new_task):
    follow(
        task,
        [
            """CREATE TABLE t (id int PRIMARY KEY, a varchar(9), b varchar(9), n smallint, gone int,
               mood enum('x', 'y'), at datetime, CHECK (n > 0), KEY ab (a, b), KEY g (gone))""",
            "INSERT INTO t VALUES (1, 'a ', 'b', 7, 0, 'y', '2020-01-01 10:00:00')",
            "CREATE TABLE u (a int, b int)",
            "INSERT INTO u VALUES (1, 2), (1, 2)",
            """CREATE TABLE p (id int PRIMARY KEY) PARTITION BY RANGE (id)
               (PARTITION p0 VALUES LESS THAN (5))""",
            "INSERT INTO p VALUES (1)",
        ],
    )
    output = follow(
        task,
        [
            r"ALTER TABLE t ADD word varchar(20) NOT NULL DEFAULT 'é''\\' AFTER id, ADD z int",
            "ALTER TABLE t ADD zero int NOT NULL FIRST, ADD ratio float DEFAULT 0.5, DROP gone",
            "ALTER TABLE u CHANGE b a int FIRST, CHANGE a b int",
            "ALTER TABLE p ADD PARTITION (PARTITION p1 VALUES LESS THAN (9))",
            "INSERT INTO p VALUES (6)",
        ],
        [
            """ALTER TABLE t MODIFY a varchar(300) COMMENT 'wide', MODIFY n bigint,
               MODIFY mood enum('x', 'y', 'z'), CHANGE b c varchar(9) AFTER at, COMMENT 'new'""",
            "ALTER TABLE t ALTER word SET DEFAULT 'other', ALTER z SET DEFAULT 3",
            "ALTER TABLE t ADD UNIQUE KEY w (word), ADD CONSTRAINT few CHECK (zero < 9)",
            "ALTER TABLE t ADD FULLTEXT KEY f (a), STATS_PERSISTENT = 1",
        ],
        [
            "RENAME TABLE t TO x, u TO t, x TO u",
            "ALTER TABLE u DROP CONSTRAINT few, DROP KEY ab, ADD KEY n (n)",
            "ALTER TABLE u STATS_PERSISTENT = DEFAULT",
        ],
    )
    assert "is read again" not in output
    assert_as_fresh(source, target, new_task)


@pairs("postgres-mariadb", "postgres-mysql", asan=["postgres-mariadb"])
def test_everyday_ddl_from_postgres_is_done_in_place(source, target, task, new_task):
    follow(
        task,
        [
            """CREATE TABLE t (id serial PRIMARY KEY, a varchar(9), b text, n numeric(5, 2),
               gone int, CONSTRAINT positive CHECK (n > 0))""",
            "CREATE INDEX m ON t (a)",
            "CREATE INDEX z ON t (b)",
            "INSERT INTO t (a, b, n) VALUES ('a ', 'b', 1.5)",
            "CREATE TABLE p (id int PRIMARY KEY) PARTITION BY RANGE (id)",
            "CREATE TABLE p0 PARTITION OF p FOR VALUES FROM (0) TO (5)",
            "INSERT INTO p VALUES (1)",
        ],
    )
    output = follow(
        task,
        [
            r"ALTER TABLE t ADD note text NOT NULL DEFAULT 'é😀''\', ADD doc jsonb DEFAULT '[1]'",
            "ALTER TABLE t ADD at timestamptz DEFAULT now(), ADD yes boolean DEFAULT true",
            "ALTER TABLE t ALTER yes DROP DEFAULT, DROP gone",
            "CREATE TABLE p1 PARTITION OF p FOR VALUES FROM (5) TO (9)",
        ],
        [
            "ALTER TABLE t RENAME n TO amount",
            "ALTER TABLE t ALTER a TYPE varchar(300), ALTER b SET NOT NULL",
            "ALTER TABLE t ADD CONSTRAINT few CHECK (amount < 9), ADD UNIQUE (a)",
            "CREATE INDEX b ON t (amount)",
            "COMMENT ON COLUMN t.a IS 'wide'",
        ],
        ["ALTER TABLE t RENAME TO u", "DROP INDEX m", "ALTER TABLE u DROP CONSTRAINT few"],
    )
    assert "is read again" not in output
    assert_as_fresh(source, target, new_task)


@pairs("postgres-mariadb", "postgres-mysql", asan=["postgres-mysql"])
def test_tables_are_rebuilt_renamed_and_dropped_together(source, target, task, new_task):
    tables = [
        f"CREATE TABLE {name} (id int PRIMARY KEY, n int CONSTRAINT {name}_chk_1 CHECK (n > 0));"
        f"INSERT INTO {name} VALUES (1, {n})"
        for n, name in enumerate("abcd", 1)
    ]
    follow(task, [*tables, "CREATE VIEW v AS SELECT id FROM a"])
    output = follow(
        task,
        [
            "ALTER TABLE a ALTER n TYPE bigint USING n * 10",
            "ALTER TABLE a RENAME TO x; ALTER TABLE b RENAME TO a; ALTER TABLE x RENAME TO b",
            "DROP TABLE c; ALTER TABLE d RENAME TO c",
            "CREATE TABLE d (word text CONSTRAINT c_chk_1 CHECK (word <> ''))",
            "INSERT INTO d VALUES ('new')",
        ],
    )
    assert "b is read again" in output
    assert target.tables() == ["a", "b", "c", "d"]
    assert_as_fresh(source, target, new_task)


@both_targets
def test_rows_that_do_not_yet_fit_have_their_table_rebuilt(source, target, task, new_task):
    output = follow(
        task,
        [
            "CREATE TABLE t (id int PRIMARY KEY, n int, CONSTRAINT positive CHECK (id > 0))",
            "CREATE TABLE u (n int)",
            "INSERT INTO t VALUES (1, 5), (2, 5); INSERT INTO u VALUES (NULL)",
        ],
        [
            "ALTER TABLE t ADD m int; ALTER TABLE u ADD m int",
            "UPDATE t SET n = id; ALTER TABLE t ADD UNIQUE (n)",
            "UPDATE u SET n = 1; ALTER TABLE u MODIFY n int NOT NULL",
        ],
    )
    assert "t is read again, since it can't be altered in place" in output
    assert target.tables() == ["t", "u"]
    assert_as_fresh(source, target, new_task)


@pairs("postgres-mariadb")
def test_readers_keep_the_old_table_through_two_rebuilds(source, target, task):
    source.execute("CREATE TABLE t (id int PRIMARY KEY, n int)", "INSERT INTO t VALUES (1, 1)")
    task.stream()
    with target.connect() as reader:
        reader.execute("BEGIN", "SELECT * FROM t")
        source.execute("ALTER TABLE t ALTER n TYPE bigint USING n + 1")
        task.until(lambda: is_waiting(target, "RENAME"))
        task.kill()
        assert reader.query("SELECT * FROM t") == [(1, 1)]
        eventually(lambda: not is_waiting(target, "RENAME"))
    source.execute("ALTER TABLE t ALTER n TYPE text USING n || '!'")
    task.catch_up()
    assert (target.tables(), target.query("SELECT * FROM t")) == (["t"], [(1, "2!")])


@both_targets
@pytest.mark.parametrize(
    ("ddl", "verb"),
    [
        ("ALTER TABLE t CHANGE b a int AFTER id, CHANGE a b int", "ALTER"),
        ("RENAME TABLE t TO x, u TO t, x TO u", "RENAME"),
    ],
    ids=["columns", "tables"],
)
def test_a_swap_is_not_repeated_after_a_crash(source, target, task, ddl, verb):
    for n, table in enumerate("tu"):
        source.execute(
            f"CREATE TABLE {table} (id int PRIMARY KEY, a int, b int)",
            f"INSERT INTO {table} VALUES ({n}, 1, 2)",
        )
    task.stream()
    with target.connect() as reader:
        reader.execute("BEGIN", "SELECT * FROM t, u")
        source.execute(ddl)
        task.until(lambda: is_waiting(target, verb))
        task.runner.signal(signal.SIGSTOP)
    running = "SELECT id FROM information_schema.processlist WHERE info LIKE %s"
    eventually(lambda: not target.column(running, f"{verb}%"))
    task.kill()
    assert "is read again" not in task.catch_up().stderr
    assert target.query("SELECT * FROM t, u") == source.query("SELECT * FROM t, u")


@same_flavor
def test_other_objects_are_made_changed_and_dropped(source, target, task):
    def rights(database, user):
        rows = database.column(f"SHOW GRANTS FOR {user}")
        return sorted(row.replace(database.name, "db") for row in rows if "USAGE" not in row)

    is_mariadb = source.engine == "mariadb"
    follow(
        task,
        [
            "CREATE TABLE t (id int PRIMARY KEY, n int)",
            "CREATE VIEW changed AS SELECT id FROM t; CREATE VIEW gone AS SELECT 1 AS one",
            "CREATE FUNCTION f() RETURNS int DETERMINISTIC RETURN 1",
            "CREATE PROCEDURE p() SELECT 1",
            "CREATE USER stays, leaves; CREATE ROLE clerk",
            "GRANT ALL ON t TO stays; GRANT SELECT ON t TO leaves; GRANT SELECT ON t TO clerk",
            "GRANT EXECUTE ON FUNCTION f TO stays",
            *(["CREATE SEQUENCE s; CREATE SEQUENCE early"] * is_mariadb),
        ],
    )
    target.execute("GRANT SELECT ON mysql.db TO stays")
    source.execute(
        "CREATE OR REPLACE VIEW changed AS SELECT n FROM t",
        "DROP VIEW gone; CREATE TABLE gone (id int PRIMARY KEY); DROP PROCEDURE p",
        "DROP FUNCTION f; CREATE FUNCTION f() RETURNS int DETERMINISTIC RETURN 2",
        "REVOKE ALL ON t FROM stays; GRANT UPDATE (n), SELECT ON t TO stays; DROP USER leaves",
        "GRANT EXECUTE ON FUNCTION f TO stays; GRANT clerk TO stays",
        *(["ALTER SEQUENCE s INCREMENT BY 5; RENAME TABLE early TO late"] * is_mariadb),
    )
    task.cutover()
    task.call("release", "--reopen-source")
    assert shapes(target) == shapes(source, target.name)
    target.execute("REVOKE SELECT ON mysql.db FROM stays")
    assert rights(target, "stays") == rights(source, "stays")
    assert "leaves" not in target.column("SELECT user FROM mysql.user")


@pairs("mariadb-mariadb")
@pytest.mark.parametrize(
    ("own", "ddl", "holder"),
    [
        ("CREATE TABLE x SELECT 7 AS own", "CREATE TABLE x (id int)", "x"),
        ("CREATE TABLE x SELECT 7 AS own", "RENAME TABLE t TO x", "x"),
        ("CREATE VIEW x AS SELECT 7 AS own", "CREATE VIEW x AS SELECT 1 AS one", "x"),
        ("ALTER TABLE t ADD own int DEFAULT 7", "ALTER TABLE t ADD own int", "t"),
        ("ALTER TABLE t ADD own int DEFAULT 7", "ALTER TABLE t MODIFY n char(1)", "t"),
        (
            "ALTER TABLE t ADD own int DEFAULT 7",
            "RENAME TABLE t TO x; UPDATE x SET n = id; ALTER TABLE x ADD UNIQUE (n)",
            "x",
        ),
    ],
    ids=["table", "rename", "view", "column", "rebuild", "late_rebuild"],
)
def test_nothing_of_the_users_own_is_adopted_or_dropped(source, target, task, own, ddl, holder):
    source.execute("CREATE TABLE t (id int PRIMARY KEY, n int)")
    follow(task, ["INSERT INTO t VALUES (1, 0), (2, 0)"])
    target.execute(own)
    source.execute(ddl, "ALTER TABLE IF EXISTS t COMMENT 'revised'")
    assert "rowlift replace" in task.catch_up(expect=3).stderr
    assert set(target.column(f"SELECT own FROM {holder}")) == {7}


@pairs("mariadb-mariadb")
def test_the_users_objects_outlive_their_skipped_namesakes(source, target, task):
    follow(task, ["CREATE TABLE t (id int PRIMARY KEY)"])
    target.execute("CREATE VIEW v AS SELECT 7 AS own", "CREATE SEQUENCE s START WITH 7")
    source.execute("CREATE VIEW v AS SELECT 1 AS one; CREATE SEQUENCE s; ALTER TABLE t ADD a int")
    for _ in "vs":
        task.catch_up(expect=3)
        task.call("skip")
    follow(task, ["DO 1"], ["DROP VIEW v; DROP SEQUENCE s; ALTER TABLE t DROP a"])
    assert target.query("SELECT own, NEXTVAL(s) FROM v") == [(7, 7)]


@pairs("postgres-mariadb")
def test_hazard_dropping_what_the_target_rejected_stops_nothing(source, target, task):
    # MariaDB allows no CHECK on an AUTO_INCREMENT column.
    output = follow(
        task, ["CREATE TABLE t (id serial PRIMARY KEY, CONSTRAINT positive CHECK (id > 0))"]
    )
    assert "left behind" in output
    assert "is read again" not in follow(task, ["ALTER TABLE t RENAME TO u"])
    assert "positive" in task.cutover(expect=1).output
    follow(task, ["ALTER TABLE u DROP CONSTRAINT positive"])
    task.cutover()


@same_flavor
def test_events_and_on_update_begin_at_cutover(source, target, task):
    source.execute("CREATE TABLE t (id int PRIMARY KEY, n int)", "INSERT INTO t VALUES (1, 0)")
    task.stream()
    source.execute(
        "CREATE EVENT e ON SCHEDULE EVERY 1 DAY STARTS '2037-01-01' DO DELETE FROM t",
        "ALTER TABLE t ADD at datetime DEFAULT '2001-01-01' ON UPDATE CURRENT_TIMESTAMP",
        "SET binlog_row_image = MINIMAL; UPDATE t SET n = 1, at = at",
    )
    task.wait()
    events = "SELECT status FROM information_schema.events WHERE event_schema = DATABASE()"
    assert (target.column(events), target.query("SELECT n, YEAR(at) FROM t")) == ([], [(1, 2001)])
    task.cutover()
    target.execute("UPDATE t SET n = 2")
    assert target.column(events) == ["ENABLED"]
    assert target.value("SELECT YEAR(at) FROM t") > 2001


@pairs("postgres-mariadb")
def test_a_table_is_rebuilt_in_another_schema_without_its_sequence(source, target, task):
    follow(
        task,
        ["CREATE TABLE t (id serial PRIMARY KEY, n serial, m int)", "INSERT INTO t (m) VALUES (1)"],
        [
            "CREATE SCHEMA moved; ALTER TABLE t SET SCHEMA moved",
            "ALTER TABLE moved.t DROP n, ALTER m TYPE bigint USING m + 1",
        ],
    )
    assert target.column("SHOW TABLES") == []
    assert target.column("SHOW TABLES FROM moved") == ["t"]
    assert target.query("SELECT * FROM moved.t") == [(1, 2)]


# A table's columns after its key, its row, and two changes. @ stands for its name.
RARER = {
    "mysql": [
        ("a varchar(5)) CHARSET latin1", "'é'", "DEFAULT CHARSET utf8mb4", "ADD c text"),
        ("a varchar(5)) CHARSET latin1", "'é'", "ADD c text", "CONVERT TO CHARACTER SET utf8mb4"),
        ("g int AS (id + 1) STORED)", "DEFAULT", "ADD v int AS (id * 2)", "CHANGE v w int AS (id)"),
        ("a int, CHECK (a > 0))", "2", "RENAME TO x@", "!ALTER TABLE x@ ADD CHECK (a < 9)"),
        ("a int, b int, KEY k (a), KEY l (b))", "2, 3", "RENAME KEY k TO m", "CHANGE b c int"),
        ("a int, b int)", "2, 3", "DROP a, CHANGE b a int, ADD b int", "ALTER a SET DEFAULT (1+2)"),
        ("a json)", "'[1]'", "ADD f float DEFAULT 1.2345678", "CHANGE a b json"),
        ("a int)", "2", "ADD e enum('a', 'b') NOT NULL", "ADD b bit(3) DEFAULT b'101', ADD y year"),
        ("a text, b text, FULLTEXT (a), FULLTEXT (b))", "'x', 'y'", "ADD KEY (a(3))", "DROP b"),
        ("a int) ROW_FORMAT = COMPACT COMMENT 'x'", "2", "ROW_FORMAT = DEFAULT", "COMMENT ''"),
        ("a int) ENGINE = MyISAM", "2", "ADD b int INVISIBLE DEFAULT 4", "ENGINE = InnoDB"),
        ("a decimal(5, 2))", "1.5", "MODIFY a decimal(9, 2)", "MODIFY a decimal(9, 1)"),
        ("a int)", "2", "PARTITION BY HASH (id) PARTITIONS 2", "REMOVE PARTITIONING"),
    ],
    "postgres": [
        (
            "a int, g int GENERATED ALWAYS AS (a + 1) STORED)",
            "2",
            "RENAME a TO b",
            "ALTER g DROP EXPRESSION",
        ),
        ("a text UNIQUE, b int)", "'x', 2", "!CREATE INDEX ON @ ((b + 1))", "RENAME b TO c"),
        (
            "m mood)",
            "'c'",
            "!ALTER TYPE mood ADD VALUE 'b' BEFORE 'c'",
            "!ALTER TYPE mood RENAME VALUE 'c' TO 'z'",
        ),
        ("a int)", "2", r"ADD b bytea DEFAULT 'a\\', ADD r real DEFAULT 1.2345678", "ADD s serial"),
        ("a int)", "2", "ADD n numeric DEFAULT 1.5, ADD l int[] DEFAULT '{1}'", "DROP a"),
        ("n serial)", "2", "RENAME TO x@", "!ALTER SEQUENCE @_n_seq RENAME TO other"),
        ("a int)", "1", "ADD FOREIGN KEY (a) REFERENCES @", "ALTER a SET NOT NULL"),
        (
            "a varchar(9))",
            "'x '",
            "ALTER a TYPE text",
            "DROP CONSTRAINT @_pkey, ADD PRIMARY KEY (a)",
        ),
        ("a int CHECK (a > 0), b int)", "2, 3", "RENAME a TO c", "DROP c"),
    ],
}


@pytest.mark.slow
@pairs(
    *("mariadb-mariadb", "mysql-mysql", "mysql-mariadb", "mariadb-mysql"),
    *("postgres-mariadb", "postgres-mysql"),
)
def test_rarer_ddl_ends_as_a_fresh_migration(source, target, task, new_task):
    rounds = [["CREATE TYPE mood AS ENUM ('a', 'c')"] * source.is_postgres, [], []]
    for n, (columns, row, *changes) in enumerate(RARER[source.family]):
        create = f"!CREATE TABLE @ (id int PRIMARY KEY, {columns}; INSERT INTO @ VALUES (1, {row})"
        for statements, change in zip(rounds, [create, *changes], strict=True):
            sql = change[1:] if change.startswith("!") else f"ALTER TABLE @ {change}"
            statements.append(sql.replace("@", f"t{n}"))
    follow(task, rounds[0])
    for statements in rounds[1:]:
        follow(task, statements)
        assert_as_fresh(source, target, new_task)
