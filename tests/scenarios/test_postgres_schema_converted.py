"""What a schema from MySQL or MariaDB becomes on PostgreSQL."""

import random
from datetime import datetime

import pytest

from tests.support.database import SqlError
from tests.support.pairs import pairs

from_both = pairs("mariadb-postgres", "mysql-postgres18")
from_mariadb = pairs("mariadb-postgres")

TYPES = {
    "tinyint(1)": "smallint",
    "smallint unsigned": "integer",
    "mediumint unsigned": "integer",
    "int": "integer",
    "int unsigned": "bigint",
    "bigint unsigned": "numeric(20,0)",
    "year": "smallint",
    "decimal(65,30)": "numeric(65,30)",
    "float": "real",
    "double": "double precision",
    "bit(9)": "bit(9)",
    "char(3)": "character varying(3)",
    "varchar(300)": "character varying(300)",
    "text": "text",
    "binary(4)": "bytea",
    "longblob": "bytea",
    "date": "date",
    "time(3)": "interval(3)",
    "datetime(6)": "timestamp(6) without time zone",
    "timestamp null": "timestamp(0) with time zone",
    "set('a','b')": "text",
}


def types_of(database, table):
    return database.column(
        "SELECT format_type(atttypid, atttypmod) FROM pg_attribute "
        "WHERE attrelid = %s::regclass AND attnum > 0 ORDER BY attnum",
        table,
    )


def left_behind(task):
    return {(item["kind"], item["name"].split(".")[-1]) for item in task.status()["left_behind"]}


def refuses(database, sql, reason):
    with pytest.raises(SqlError, match=reason):
        database.execute(sql)


def noise(length, seed):
    """Four-byte characters that don't compress."""
    generator = random.Random(seed)
    return "".join(chr(generator.randrange(0x20000, 0x2A000)) for _ in range(length))


@pytest.mark.asan
@from_both
def test_types_defaults_and_rules(source, target, task):
    columns = ", ".join(f"c{n} {name}" for n, name in enumerate(TYPES))
    source.execute(
        "SET sql_mode = ''",
        f"CREATE TABLE kinds ({columns}, j json)",
        "CREATE TABLE shops (id bigint unsigned AUTO_INCREMENT PRIMARY KEY) COMMENT 'all shops'",
        """CREATE TABLE orders (
            id int AUTO_INCREMENT PRIMARY KEY,
            shop bigint unsigned,
            state enum('new', 'it''s done') NOT NULL DEFAULT 'new' COMMENT 'how far',
            tags set('a', 'b') DEFAULT 'a,b',
            note varchar(9) DEFAULT 'a\\\\b''c',
            flags bit(4) DEFAULT b'101',
            amount int DEFAULT -1,
            doubled int AS (amount * 2) VIRTUAL,
            shipped date NOT NULL DEFAULT '0000-00-00',
            changed datetime(6) DEFAULT current_timestamp(6) ON UPDATE current_timestamp(6),
            CONSTRAINT small CHECK (amount < 100),
            CONSTRAINT at_shop FOREIGN KEY (shop) REFERENCES shops (id) ON DELETE CASCADE)""",
        "CREATE VIEW large AS SELECT id, amount FROM orders WHERE amount > 5 WITH CHECK OPTION",
        "INSERT INTO shops VALUES (41)",
        "INSERT INTO orders (shop, state, amount, changed) VALUES (41, 'other', 7, '2001-01-01')",
    )
    task.stream()
    task.cutover()
    task.runner.finish()

    assert types_of(target, "kinds") == [
        *TYPES.values(),
        "jsonb" if source.engine == "mysql" else "json",
    ]
    assert target.value("INSERT INTO shops DEFAULT VALUES RETURNING id") == 42
    target.execute("INSERT INTO orders DEFAULT VALUES")
    assert target.text(
        "SELECT id, state, tags, note, flags, doubled, shipped FROM orders ORDER BY state"
    ) == [
        ("1", "", "a,b", "a\\b'c", "0101", "14", "-infinity"),
        ("2", "new", "a,b", "a\\b'c", "0101", "-2", "-infinity"),
    ]
    assert target.query("TABLE large") == [(1, 7)]
    assert target.query(
        "SELECT obj_description('shops'::regclass), col_description('orders'::regclass, 3)"
    ) == [("all shops", "how far")]
    refuses(target, "UPDATE orders SET amount = 100", "small")
    refuses(target, "UPDATE orders SET tags = 'a,c'", "tags_labels")
    refuses(target, "UPDATE orders SET shop = 1", "at_shop")
    refuses(target, "UPDATE large SET amount = 1", "check option")

    update = "UPDATE orders SET {} WHERE id = 1 RETURNING changed"
    assert target.value(update.format("amount = 7")) == datetime(2001, 1, 1)
    assert target.value(update.format("amount = 8, changed = '2002-02-02'")) == datetime(2002, 2, 2)
    assert target.value(update.format("amount = 9")).year > 2020


@pytest.mark.asan
@from_both
def test_wide_values_never_fail_an_index(source, target, task):
    source.execute(
        """CREATE TABLE wide (
            k varchar(768) PRIMARY KEY,
            a varchar(255), b varchar(255), c varchar(255), v varchar(768), body text, raw blob,
            UNIQUE KEY three (a, b, c), KEY by_v (v), KEY by_body (body(20)),
            UNIQUE KEY raw_start (raw(4)), KEY down (a DESC, b), FULLTEXT KEY words (a, body)
        ) CHARSET utf8mb4 COLLATE utf8mb4_bin"""
    )

    def insert(n):
        values = (
            noise(size, (n * 10) + i) for i, size in enumerate((768, 255, 255, 255, 768, 9000))
        )
        source.query("INSERT INTO wide VALUES (%s, %s, %s, %s, %s, %s, %s)", *values, b"abc%dx" % n)

    insert(1)
    task.stream()
    insert(2)
    source.execute("UPDATE wide SET body = 'two words' WHERE raw = 'abc1x'")
    task.wait()
    task.cutover()

    assert target.query("SELECT * FROM wide ORDER BY raw") == source.query(
        "SELECT * FROM wide ORDER BY raw"
    )
    refuses(target, "INSERT INTO wide (k) SELECT k FROM wide", "wide_pkey")
    refuses(target, "INSERT INTO wide (k, a, b, c) SELECT raw::text, a, b, c FROM wide", "three")
    refuses(target, "INSERT INTO wide (k, raw) VALUES ('x', 'abc1y')", "raw_start")
    definitions = dict(target.query("SELECT indexname, indexdef FROM pg_indexes"))
    assert "USING hash (v)" in definitions["by_v"]
    assert "(a DESC, b)" in definitions["down"]
    assert "USING gin (to_tsvector" in definitions["words"]


@from_mariadb
def test_names_and_labels_that_do_not_fit(source, target, task):
    long, label = "é" * 40, "x" * 70
    source.execute(
        f"CREATE TABLE `{long}1` (id int PRIMARY KEY, xmin int, KEY same (xmin)) CHARSET utf8mb4",
        f"CREATE TABLE `{long}2` (e enum('{label}', 'b'), mail varchar(9) UNIQUE, KEY same (e))",
        f"INSERT INTO `{long}1` VALUES (1, 2)",
        f"INSERT INTO `{long}2` VALUES ('{label}', 'a')",
    )
    report = task.call("check").output
    task.copy()
    rows = {target.query(f"TABLE {target.quote(name)}")[0] for name in target.tables()}
    assert rows == {(1, 2), (label, "a")}
    assert all(name in report for name in target.tables())
    assert "tells 'a' from 'A' in column \"mail\"" in report
    assert len(target.query("SELECT 1 FROM pg_indexes WHERE indexname LIKE 'same%'")) == 2


@from_both
def test_partitions_are_kept_where_the_keys_allow(source, target, task):
    source.execute(
        "CREATE TABLE ranged (id int PRIMARY KEY) PARTITION BY RANGE (id) "
        "(PARTITION low VALUES LESS THAN (10), PARTITION high VALUES LESS THAN MAXVALUE)",
        "CREATE TABLE nullable (n int) PARTITION BY RANGE (n) (PARTITION p VALUES LESS THAN (10))",
        "CREATE TABLE listed (c varchar(2)) PARTITION BY LIST COLUMNS (c) "
        "(PARTITION eu VALUES IN ('de', 'fr'))",
        "CREATE TABLE hashed (id int PRIMARY KEY) PARTITION BY HASH (id) PARTITIONS 3",
        "CREATE TABLE yearly (d date PRIMARY KEY) PARTITION BY RANGE (year(d)) "
        "(PARTITION p VALUES LESS THAN (2030))",
        "INSERT INTO ranged VALUES (-1), (10)",
        "INSERT INTO nullable VALUES (NULL), (1)",
        "INSERT INTO listed VALUES ('de'), ('FR')",
        "INSERT INTO hashed VALUES (1), (2)",
        "INSERT INTO yearly VALUES ('2020-01-01')",
    )
    assert "yearly: it is not partitioned" in task.call("check").output
    task.copy()

    def homes(table):
        return target.column(f"SELECT tableoid::regclass::text FROM {table} ORDER BY 1")

    assert homes("ranged") == ["ranged_high", "ranged_low"]
    assert homes("nullable") == ["nullable_default", "nullable_p"]
    assert homes("listed") == ["listed_default", "listed_eu"]
    assert [name[:8] for name in homes("hashed")] == ["hashed_p"] * 2
    assert homes("yearly") == ["yearly"]


@from_mariadb
def test_what_is_not_translated_is_reported(source, target, task):
    source.execute(
        "CREATE TABLE t (id int PRIMARY KEY, n int, KEY (n), sound varchar(9) AS (soundex(id)), "
        "p point NOT NULL, SPATIAL KEY place (p))",
        "CREATE TABLE child (n int, CONSTRAINT loose FOREIGN KEY (n) REFERENCES t (n))",
        "CREATE TRIGGER bump BEFORE INSERT ON t FOR EACH ROW SET NEW.n = 5",
        "CREATE PROCEDURE tidy() DELETE FROM t",
        "INSERT INTO t (id, p) VALUES (1, point(1, 2))",
    )
    task.stream()
    task.cutover(expect=1)
    task.cutover("--allow-left-behind")
    assert left_behind(task) == {
        ("generated column", "sound"),
        ("index", "place"),
        ("foreign key", "loose"),
        ("trigger", "bump"),
        ("procedure", "tidy"),
    }
    assert target.query("SELECT n, sound FROM t") == source.query("SELECT n, sound FROM t")


@from_mariadb
def test_the_access_script_runs(source, target, task, tmp_path):
    source.execute(
        "CREATE TABLE t (id int AUTO_INCREMENT PRIMARY KEY, n int)",
        "CREATE USER clerk IDENTIFIED BY 'clerk-secret'",
        "GRANT SELECT, UPDATE (n), ALTER ON t TO clerk",
    )
    task.call("check", "--access-script", tmp_path / "access.sql")
    task.copy()
    target.execute((tmp_path / "access.sql").read_text())
    assert target.query(
        "SELECT has_table_privilege('clerk', 't', 'SELECT'), "
        "has_column_privilege('clerk', 't', 'n', 'UPDATE'), "
        "has_column_privilege('clerk', 't', 'id', 'UPDATE')"
    ) == [(True, True, False)]


@from_mariadb
def test_a_chosen_type_holds_what_the_default_cannot(source, target, new_task):
    source.execute(
        "SET sql_mode = ''",
        "CREATE TABLE t (id int PRIMARY KEY, d date DEFAULT '0000-00-00', n decimal(6, 3))",
        "INSERT INTO t VALUES (1, '2020-00-15', 1.255)",
    )

    def with_types(**types):
        return new_task(source, target, tables=[{"match": "t", "types": types}])

    assert "1.255" in with_types(d="text", n="numeric(5,2)").call("check", expect=1).output
    assert "no_such" in with_types(d="no_such").call("check", expect=None).output
    with_types(d="text", n="numeric(9,4)").copy()
    target.execute("INSERT INTO t (id) VALUES (2)")
    assert target.text("SELECT d, n FROM t ORDER BY id") == [
        ("2020-00-15", "1.2550"),
        ("0000-00-00", None),
    ]
