"""What a MySQL or MariaDB source makes of DDL: which tables it follows, and which not."""

import itertools
import random
import re

import pytest

from tests.support.background import SEED, repeating
from tests.support.items import assert_same_rows, create_items
from tests.support.pairs import pairs

both_flavors = pairs("mariadb-mariadb", "mysql-mariadb", asan=["mariadb-mariadb"])
every_version = pairs(
    "mariadb-mariadb", "mysql-mariadb", "mysql5-mariadb", "mysql9-mariadb", asan=["mariadb-mariadb"]
)


def read_again(run):
    return set(re.findall(r"\w+\.(\w+) is read again", run.stderr))


def assert_same_tables(source, target):
    __tracebackhide__ = True
    assert target.tables() == source.tables()
    assert_same_rows(source, target, *source.tables())


def run_scripts(source, task, scripts):
    """Gives each script a table of its name, which it calls @. The task then catches up."""
    for name, (columns, rows, *_) in scripts.items():
        source.execute(f"CREATE TABLE {name} ({columns})", f"INSERT INTO {name} VALUES {rows}")
    task.catch_up()
    source.execute("CREATE VIEW first_ddl AS SELECT 1 AS one")
    for name, (_, _, *statements) in scripts.items():
        source.execute(*(statement.replace("@", name) for statement in statements))
        source.close()
    run = task.catch_up()
    assert_same_tables(source, task.target)
    return run


def random_alter(dice, columns, names):
    """Clauses for ALTER TABLE that add, drop, swap and move columns, several at a time."""
    first, second, third, anchor = dice.sample(columns, 4)

    def place():
        return dice.choice(["", "FIRST", f"AFTER {anchor}", "AFTER id"])

    clauses = [f"ADD {next(names)} int DEFAULT {dice.randrange(100)} {place()}"]
    clauses += dice.choice(
        [
            [f"CHANGE {first} {second} int {place()}", f"CHANGE {second} {first} int {place()}"],
            [f"MODIFY {first} int {place()}", f"CHANGE {second} {next(names)} int {place()}"],
            [f"DROP {first}", f"ADD {first} int {place()}"],
        ]
    )
    clauses += [f"DROP COLUMN {third}"] * dice.randrange(2)
    return ", ".join(dice.sample(clauses, len(clauses)))


@every_version
def test_rows_are_followed_through_any_order_of_columns(source, target, task):
    dice, names, numbers = (
        random.Random(SEED),
        (f"n{n}" for n in itertools.count()),
        itertools.count(1),
    )
    originals = [f"c{n}" for n in range(30)]
    source.execute(
        f"CREATE TABLE t (id int PRIMARY KEY, {', '.join(f'{c} int' for c in originals)})"
    )
    task.catch_up()
    for _ in range(8):
        columns = [row[0] for row in source.query("SHOW COLUMNS FROM t")]
        for _ in range(2):
            source.execute(
                f"INSERT INTO t VALUES ({', '.join(str(next(numbers)) for _ in columns)})"
            )
        source.execute(
            f"SET binlog_row_image = {dice.choice(['FULL', 'MINIMAL'])}",
            f"UPDATE t SET {dice.choice(columns)} = -id ORDER BY id DESC LIMIT 1",
            f"ALTER TABLE t {random_alter(dice, [c for c in columns if c[0] == 'c'], names)}",
        )
    assert read_again(task.catch_up()) == set()
    assert_same_tables(source, target)


KEYED = "id int PRIMARY KEY"
FOLLOWED = {
    "widened": (
        f"{KEYED}, n tinyint unsigned, s varchar(3), e enum('a', 'b'), d decimal(3, 1)",
        "(1, 255, 'é', 'b', 1.5)",
        "INSERT INTO @ VALUES (2, 200, 'ü', 'a', -0.5)",
        "ALTER TABLE @ MODIFY n int, MODIFY s text,"
        " MODIFY e enum('a', 'b', 'c'), MODIFY d decimal(9, 1)",
        "INSERT INTO @ VALUES (3, -1, 'longer', 'c', 12345.6)",
    ),
    "filled": (
        "id int",
        "(1), (1), (2)",
        "INSERT INTO @ VALUES (3), (4)",
        "DELETE FROM @ WHERE id = 1 LIMIT 1",
        "ALTER TABLE @ ADD (n int NOT NULL, d decimal(5, 2) NOT NULL, e enum('p', 'q') NOT NULL),"
        " ADD s varchar(5) DEFAULT 'é''', ADD at datetime(2) DEFAULT '2020-01-02',"
        " ADD t text NOT NULL",
        "DELETE FROM @ WHERE id = 3",
    ),
    "default_withdrawn": (
        KEYED,
        "(1)",
        "INSERT INTO @ VALUES (2)",
        "ALTER TABLE @ ADD n int DEFAULT -7 NOT NULL, ADD s varchar(5) DEFAULT '' NOT NULL,"
        " ADD t char(5) DEFAULT 'new'",
        "ALTER TABLE @ ALTER n DROP DEFAULT, ALTER s SET DEFAULT 'other', ALTER t SET DEFAULT NULL",
    ),
    "former_default": (
        f"{KEYED}, n int DEFAULT 1",
        "(1, 0)",
        "SET binlog_row_image = MINIMAL",
        "INSERT INTO @ (id) VALUES (2)",
        "ALTER TABLE @ ALTER n SET DEFAULT 2",
        "INSERT INTO @ (id) VALUES (3)",
    ),
    "emptied_elsewhere": (
        KEYED,
        "(1)",
        "RENAME TABLE @ TO _away",
        "TRUNCATE _away",
        "INSERT INTO _away VALUES (2)",
        "CREATE TABLE @ (other text)",
        "INSERT INTO @ VALUES ('not this one')",
        "DROP TABLE @",
        "ALTER TABLE _away RENAME @, ADD n int",
    ),
    "quoted": (
        f"{KEYED}, v int",
        "(1, 1)",
        "INSERT INTO @ VALUES (2, 2)",
        "SET sql_mode = 'ANSI_QUOTES,NO_BACKSLASH_ESCAPES'",
        """ALTER TABLE "@" ADD "first" int COMMENT '\\', /*!40000 CHANGE "V" "a, b" int, */"""
        " /*!999999 DROP v, */ ENGINE = InnoDB COMMENT 'DROP id', FORCE",
    ),
    "tightened": (
        f"{KEYED}, v int",
        "(1, 1)",
        "ALTER TABLE @ MODIFY v int NOT NULL, ADD UNIQUE (v), ADD CHECK (v > 0)",
        "INSERT INTO @ VALUES (2, 2)",
    ),
}


@every_version
def test_ddl_that_keeps_every_value_reads_nothing_again(source, task):
    assert read_again(run_scripts(source, task, FOLLOWED)) == set()


LAX = "SET sql_mode = ''"
NOT_FOLLOWED = {
    "there_and_back": (
        f"{KEYED}, n int",
        "(1, 1000)",
        LAX,
        "ALTER TABLE @ MODIFY n tinyint",
        "ALTER TABLE @ MODIFY n int",
    ),
    "recoded": (
        f"{KEYED}, s varchar(5)",
        "(1, '漢')",
        LAX,
        "ALTER TABLE @ CONVERT TO CHARACTER SET latin1",
        "ALTER TABLE @ CONVERT TO CHARACTER SET utf8mb4",
    ),
    "nulls_replaced": (f"{KEYED}, n int", "(1, NULL)", LAX, "ALTER TABLE @ MODIFY n int NOT NULL"),
    "nulls_filled_first": (
        f"{KEYED}, n int",
        "(1, NULL)",
        "UPDATE @ SET n = 5",
        "ALTER TABLE @ MODIFY n int NOT NULL",
    ),
    "numbered": ("n int", "(5), (6)", "ALTER TABLE @ ADD id int AUTO_INCREMENT UNIQUE"),
    "computed_default": (KEYED, "(1), (2)", "ALTER TABLE @ ADD n int DEFAULT (id * 2)"),
    "keyless_a_while": (
        "id int NOT NULL, v int, UNIQUE KEY one (id)",
        "(1, 1)",
        "DROP INDEX one ON @",
        "INSERT INTO @ VALUES (1, 2)",
        "DELETE FROM @ WHERE v = 1",
        "CREATE UNIQUE INDEX one ON @ (id)",
    ),
    "through_a_blackhole": (
        KEYED,
        "(1)",
        LAX,
        "ALTER TABLE @ ENGINE = BLACKHOLE",
        "ALTER TABLE @ ENGINE = InnoDB",
    ),
    "made_anew": (KEYED, "(1)", "DROP TABLE @", f"CREATE TABLE @ ({KEYED})"),
    "parent": (KEYED, "(1), (2), (3)"),
    "child_a_while": (
        f"{KEYED}, up int, KEY (up)",
        "(1, 1), (2, 2)",
        "ALTER TABLE @ ADD CONSTRAINT brief FOREIGN KEY (up)"
        " REFERENCES parent (id) ON DELETE CASCADE",
        "DELETE FROM parent WHERE id = 1",
        "ALTER TABLE @ DROP FOREIGN KEY brief",
    ),
    "lost_parent": (KEYED, "(1), (2)"),
    "lost_child": (
        f"{KEYED}, FOREIGN KEY (id) REFERENCES lost_parent (id) ON DELETE CASCADE",
        "(1), (2)",
        "SET binlog_format = STATEMENT",
        "DELETE FROM lost_parent WHERE id = 1",
    ),
    "list_shortened": (
        f"{KEYED}) PARTITION BY LIST (id) (PARTITION p VALUES IN (1, 2)",
        "(1), (2)",
        "ALTER TABLE @ REORGANIZE PARTITION p INTO (PARTITION p VALUES IN (1))",
    ),
}


@both_flavors
def test_ddl_that_may_change_values_has_the_table_read_again(source, task):
    assert read_again(run_scripts(source, task, NOT_FOLLOWED)) == set(NOT_FOLLOWED) - {"parent"}


@pairs("mariadb-mariadb", asan=["mariadb-mariadb"])
def test_mariadbs_own_forms_of_alter_are_understood(source, task):
    scripts = {
        "conditional": (
            f"{KEYED}, a int",
            "(1, 1)",
            "INSERT INTO @ VALUES (2, 2)",
            "ALTER ONLINE TABLE @ NOWAIT ADD IF NOT EXISTS a int FIRST, DROP IF EXISTS z,"
            " ADD COLUMN IF NOT EXISTS b int DEFAULT 3",
        ),
        "logged_twice": (
            f"{KEYED}, a int, b int",
            "(1, 1, 2)",
            "INSERT INTO @ VALUES (2, 3, 4)",
            "SET binlog_alter_two_phase = ON",
            "ALTER TABLE @ CHANGE a b int, CHANGE b a int, ALGORITHM = COPY",
        ),
        "hashed": (
            f"{KEYED}, body text, UNIQUE long_one (body)",
            "(1, 'a')",
            "INSERT INTO @ VALUES (2, 'b')",
            "DROP INDEX long_one ON @",
        ),
        "ignoring": (f"{KEYED}, a int", "(1, 1), (2, 1)", "ALTER IGNORE TABLE @ ADD UNIQUE (a)"),
    }
    assert read_again(run_scripts(source, task, scripts)) == {"ignoring"}


@both_flavors
def test_hazard_ddl_in_the_log_is_not_always_utf8(source, target, task):
    source.execute("CREATE TABLE é (id int PRIMARY KEY, 表 int)", "CREATE TABLE ü (id int)")
    task.stream()
    for charset, codec, statement in (
        ("latin1", "latin1", "ALTER TABLE é ADD à varchar(5) DEFAULT 'ö'"),
        ("sjis", "sjis", "ALTER TABLE `表` CHANGE `表` `能` int COMMENT '能', ADD n int"),
        ("latin1", "latin1", "DROP TABLE ü"),
    ):
        if charset == "sjis":  # The second byte of both characters is a backslash.
            source.execute("INSERT INTO é (id, 表) VALUES (1, 2)", "RENAME TABLE é TO 表")
        source.execute(f"SET NAMES {charset}", statement.encode(codec), "SET NAMES utf8mb4")
        task.wait()
    assert target.tables() == ["表"]
    assert target.query("SELECT id, 能, à, n FROM 表") == [(1, 2, "ö", None)]
    assert read_again(task.runner) == set()


@pairs("mariadb-postgres", asan=["mariadb-postgres"])
def test_hazard_writes_with_sql_log_bin_off_are_found_by_verify(source, target, task):
    create_items(source)
    task.stream()
    source.execute("SET sql_log_bin = 0", "DELETE FROM items WHERE id = 7")
    assert not task.verify(expect=1)["equal"]

    # DDL that the log lacks shows as soon as the table's rows do.
    source.execute("ALTER TABLE items MODIFY quantity bigint", "CREATE TABLE unseen (id int)")
    source.execute("SET sql_log_bin = 1", "UPDATE items SET quantity = 1 << 40 WHERE id = 1")
    task.wait()
    source.execute("INSERT INTO unseen VALUES (1)")
    task.wait()
    assert_same_tables(source, target)


@pairs("mariadb-mariadb", asan=["mariadb-mariadb"])
def test_a_revision_may_start_before_the_ddl_of_the_last_one(source, target, new_task):
    source.execute("CREATE TABLE t (id int PRIMARY KEY, a tinyint unsigned, b int)")
    task = new_task(source, target, changes={"delete": "stop"})
    task.catch_up()
    source.execute(
        "ALTER TABLE t ADD c int DEFAULT 3 FIRST",
        "INSERT INTO t (id) VALUES (1)",
        "DELETE FROM t",
        "INSERT INTO t (id, a, b) VALUES (2, 200, 2)",
        "ALTER TABLE t ADD d int DEFAULT 4 AFTER id, DROP b, RENAME u",
        "INSERT INTO u (id, a) VALUES (3, 201)",
        "CREATE TABLE t (id int PRIMARY KEY)",
    )
    assert "says to stop" in task.catch_up(expect=3).stderr
    source.execute(
        "ALTER TABLE u ADD e int DEFAULT 5 FIRST, MODIFY a int, CHANGE d f int, RENAME v"
    )
    source.execute("ALTER TABLE t RENAME w")
    task.settings["changes"]["delete"] = "follow"
    assert "v" not in read_again(task.cutover())
    assert target.query("SELECT * FROM v ORDER BY id") == [(5, 3, 2, 4, 200), (5, 3, 3, 4, 201)]


@pairs("mariadb-postgres", "mysql-postgres", tsan=["mariadb-postgres"])
def test_a_copy_gives_way_to_the_applications_ddl(source, target, new_task):
    create_items(source, key="")
    task = new_task(source, target)
    task.stream()
    holders = "SELECT 1 FROM pg_locks WHERE NOT granted"
    with target.connect() as blocker:
        blocker.execute("BEGIN", "LOCK TABLE items")
        source.execute("SET binlog_format = STATEMENT", "UPDATE items SET quantity = 0")
        task.until(lambda: target.query(holders), "its comparison to be held up")
        source.execute("SET lock_wait_timeout = 30")
        task.until(
            lambda: source.execute("ALTER TABLE items FORCE") or "gives way" in task.runner.stderr,
            "an ALTER to meet the reader",
        )
    task.wait()
    assert_same_tables(source, target)


@pairs("mariadb-postgres")
def test_a_new_cascade_from_outside_the_task_holds_up_the_cutover(source, target, new_task):
    source.execute(f"CREATE TABLE outside ({KEYED})", f"CREATE TABLE t ({KEYED})")
    task = new_task(source, target, tables=[{"match": "t"}])
    task.stream()
    source.execute("ALTER TABLE t ADD FOREIGN KEY (id) REFERENCES outside (id) ON DELETE CASCADE")
    assert "the log omits the rows" in task.cutover(expect=1).output


@pytest.mark.slow
@both_flavors
def test_ddl_may_keep_coming_while_the_schema_is_read(source, target, task):
    source.execute("CREATE TABLE t (id int PRIMARY KEY, a int, b int)")
    create_items(source)
    runner = task.stream()
    rows = itertools.count(1)

    def swap(session):
        row = next(rows)
        session.execute(
            f"INSERT INTO t (id, a, b) VALUES ({row}, {row}, -{row})",
            "ALTER TABLE t CHANGE a b int, CHANGE b a int",
        )

    with repeating(source, swap):
        task.until(lambda: runner.stderr.count("is read again") >= 2, "two revisions")
    task.wait()
    assert read_again(runner) == {"t"}
    assert_same_tables(source, target)
