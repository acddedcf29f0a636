"""What a PostgreSQL schema becomes on MySQL and MariaDB."""

import pytest

from tests.support.database import SqlError
from tests.support.pairs import pairs

to_both = pairs("postgres-mariadb", "postgres-mysql", asan=("postgres-mariadb", "postgres-mysql"))


def column_types(database, table):
    rows = database.text(f"SHOW COLUMNS FROM {table}")
    return {row[0]: row[1].replace("int(11)", "int").replace("int(20)", "int") for row in rows}


def assert_refused(database, statement, match):
    with pytest.raises(SqlError, match=match):
        database.execute(statement)


@to_both
def test_each_type_has_its_documented_counterpart(source, target, task):
    expected = {
        "boolean": "tinyint(1)",
        "integer": "int",
        "bigint": "bigint",
        "numeric(9,2)": "decimal(9,2)",
        "numeric(3,-2)": "decimal(5,0)",
        "numeric(2,5)": "decimal(5,5)",
        "numeric": "decimal(65,30)",
        "real": "float",
        "float8": "double",
        "varchar(20)": "varchar(20)",
        "char(3)": "varchar(3)",
        "varchar(100000)": "mediumtext",
        "text": "longtext",
        "bytea": "longblob",
        "bit(9)": "bit(9)",
        "varbit(9)": "varchar(9)",
        "date": "date",
        "time": "time(6)",
        "timestamp(3)": "datetime(3)",
        "timestamptz": "datetime(6)",
        "uuid": "char(36)",
        "inet": "varchar(49)",
        "mood": "enum('sad','Sad')",
        "jsonb": "longtext",
        "int[]": "longtext",
    }
    columns = ", ".join(f"c{place} {name}" for place, name in enumerate(expected))
    source.execute("CREATE TYPE mood AS ENUM ('sad', 'Sad')", f"CREATE TABLE t ({columns})")
    task.copy()
    assert dict(zip(expected, column_types(target, "t").values(), strict=True)) == expected


@to_both
def test_a_shop_works_as_before(source, target, task):
    source.execute(
        """CREATE TABLE customers (id bigserial PRIMARY KEY, email text NOT NULL UNIQUE,
           name varchar(40) DEFAULT 'it''s',
             note text DEFAULT 'none', active boolean DEFAULT true,
             joined timestamptz DEFAULT now())""",
        """CREATE TABLE orders (id int GENERATED ALWAYS AS IDENTITY (START WITH 50) PRIMARY KEY,
             customer int REFERENCES customers ON DELETE CASCADE,
             price numeric(8,2) DEFAULT 1.5 CHECK (price > 0),
             twice numeric(9,2) GENERATED ALWAYS AS (price * 2) STORED)""",
        "CREATE INDEX by_note ON customers (note, name DESC)",
        "COMMENT ON TABLE orders IS 'what was sold'; COMMENT ON COLUMN orders.price IS 'in euros'",
        """CREATE VIEW dear AS SELECT o.id, c.email
           FROM orders o JOIN customers c ON c.id = o.customer WHERE price > 1""",
        """CREATE SCHEMA archive; CREATE TABLE archive.orders (id int PRIMARY KEY);
           INSERT INTO archive.orders VALUES (7)""",
        """INSERT INTO customers (email) VALUES ('a'), ('A'), ('a '), (repeat('x', 2000) || '1'),
           (repeat('x', 2000) || '2')""",
        "INSERT INTO orders (customer) VALUES (1), (2), (2); DELETE FROM orders WHERE id = 52",
    )
    task.stream()
    task.cutover()
    target.execute(
        "INSERT INTO customers (email) VALUES ('new')", "INSERT INTO orders (customer) VALUES (6)"
    )
    assert target.text(
        "SELECT name, note, active, joined > '2020-01-01' FROM customers WHERE id = 6"
    ) == [("it's", "none", "1", "1")]
    assert target.text("SELECT id, twice FROM orders WHERE customer = 6") == [("53", "3.00")]
    assert_refused(
        target, "INSERT INTO customers (email) VALUES (concat(repeat('x', 2000), '1'))", "Duplicate"
    )
    assert_refused(target, "UPDATE orders SET price = 0", "orders_price_check")
    assert_refused(target, "UPDATE orders SET customer = 99", "foreign key")
    target.execute("DELETE FROM customers WHERE id = 1")
    assert target.query("SELECT * FROM dear ORDER BY id") == [(51, "A"), (53, "new")]
    assert target.column("SELECT id FROM archive.orders") == [7]
    definition = target.query("SHOW CREATE TABLE orders")[0][1]
    assert "what was sold" in definition
    assert "in euros" in definition


@to_both
def test_no_limit_on_rows_or_keys_fails_a_table(source, target, task):
    shapes = {"long": ("varchar(4000)", 30), "short": ("varchar(60)", 150), "many": ("text", 400)}
    for name, (kind, count) in shapes.items():
        columns = ", ".join(
            f"c{place} {kind} DEFAULT 'v'" if place == 0 else f"c{place} {kind}"
            for place in range(count)
        )
        source.execute(
            f"CREATE TABLE {name}_row (id int PRIMARY KEY, {columns})",
            f"INSERT INTO {name}_row VALUES (1)",
        )
    source.execute(
        "CREATE INDEX ON long_row (c0, c1, c2, id)",
        "CREATE TABLE keyed (a text, b bytea, c varchar(10), d bigint, PRIMARY KEY (a, b, c, d))",
        """CREATE TABLE child (d bigint, c varchar(10), b bytea, a text,
           FOREIGN KEY (d, c, b, a) REFERENCES keyed (d, c, b, a))""",
        "INSERT INTO keyed VALUES (repeat('😀', 378), 'b', 'c', 1)",
    )
    task.stream()
    task.cutover()
    assert column_types(target, "keyed") == {
        "a": "varchar(378)",
        "b": "varbinary(1512)",
        "c": "varchar(10)",
        "d": "bigint",
    }
    assert target.column("SELECT a FROM keyed") == ["😀" * 378]
    assert [target.value(f"SELECT c0 FROM {name}_row") for name in shapes] == ["v"] * 3
    assert_refused(target, "INSERT INTO child VALUES (1, 'c', 'b', 'a')", "foreign key")


@to_both
def test_check_finds_a_key_that_is_too_long(source, target, task):
    source.execute("CREATE TABLE t (k text PRIMARY KEY)", "INSERT INTO t VALUES (repeat('x', 769))")
    assert "768" in task.call("check", expect=1).output


@to_both
def test_names_that_the_target_refuses_are_changed(source, target, task):
    source.execute(
        """CREATE TABLE "t😀 " (a int PRIMARY KEY, "A" int, "b " int, "😀" int,
           db_row_id int CONSTRAINT same CHECK (a > 0))""",
        f"""CREATE TABLE "{"-" * 63}" (a int CONSTRAINT same CHECK (a > 0) CONSTRAINT "primary"
           UNIQUE)""",
        """INSERT INTO "t😀 " VALUES (1, 2, 3, 4, 5)""",
    )
    task.stream()
    task.cutover()
    assert target.query("SELECT * FROM `tU+1F600_`") == [(1, 2, 3, 4, 5)]
    assert len(target.tables()) == 2


@to_both
def test_partitions_are_kept_where_the_target_can(source, target, task):
    source.execute(
        "CREATE TABLE ranges (id int PRIMARY KEY) PARTITION BY RANGE (id)",
        "CREATE TABLE a_rest PARTITION OF ranges DEFAULT",
        "CREATE TABLE b_high PARTITION OF ranges FOR VALUES FROM (20) TO (100)",
        "CREATE TABLE c_low PARTITION OF ranges FOR VALUES FROM (MINVALUE) TO (9)",
        "CREATE TABLE lists (k varchar(2)) PARTITION BY LIST (k)",
        "CREATE TABLE north PARTITION OF lists FOR VALUES IN ('no', 'se', NULL)",
        "CREATE TABLE days (d timestamptz) PARTITION BY RANGE (d)",
        "CREATE TABLE first_day PARTITION OF days FOR VALUES FROM ('2020-01-01') TO ('2020-01-02')",
        "CREATE TABLE hashes (id int) PARTITION BY HASH (id)",
        "CREATE TABLE only_hash PARTITION OF hashes FOR VALUES WITH (MODULUS 1, REMAINDER 0)",
        "CREATE TABLE plain (k text) PARTITION BY LIST (lower(k))",
        "CREATE TABLE plain_rest PARTITION OF plain DEFAULT",
        """INSERT INTO ranges VALUES (-1), (10), (50), (500); INSERT INTO lists VALUES ('se'),
           (NULL)""",
    )
    task.stream()
    task.cutover()
    assert target.column(
        "SELECT partition_name FROM information_schema.partitions WHERE table_schema = DATABASE() "
        "ORDER BY table_name, partition_ordinal_position"
    ) == ["first_day", "only_hash", "north", None, "c_low", "b_high", "a_rest"]
    assert target.column("SELECT id FROM ranges PARTITION (b_high) ORDER BY id") == [10, 50]


@pairs("postgres-mariadb")
def test_mariadb_gets_free_sequences(source, target, task):
    source.execute(
        "CREATE SEQUENCE tickets INCREMENT BY -2 START WITH -10; SELECT nextval('tickets')",
        "CREATE TABLE t (other serial, id serial PRIMARY KEY); INSERT INTO t DEFAULT VALUES",
    )
    task.copy()
    target.execute("INSERT INTO t VALUES ()")
    assert target.value("SELECT nextval(tickets)") == -12
    assert target.query("SELECT other, id FROM t ORDER BY id") == [(1, 1), (2, 2)]


@pairs("postgres-mysql")
def test_mysql_keeps_partial_and_computed_uniqueness(source, target, task):
    source.execute(
        "CREATE TABLE t (id int PRIMARY KEY, n int, live boolean, email text)",
        "CREATE UNIQUE INDEX one_live ON t (n) WHERE live",
        "CREATE UNIQUE INDEX one_email ON t (lower(email))",
        "INSERT INTO t VALUES (1, 1, true, 'a'), (2, 1, false, 'b'), (3, 1, false, 'c')",
    )
    task.copy()
    assert_refused(target, "UPDATE t SET live = true WHERE id = 2", "one_live")
    assert_refused(target, "UPDATE t SET email = 'A' WHERE id = 2", "one_email")


@to_both
def test_what_cannot_arrive_is_named_and_values_still_do(source, target, task):
    source.execute(
        "CREATE FUNCTION secret(int) RETURNS int IMMUTABLE LANGUAGE sql AS 'SELECT $1 + 1'",
        """CREATE TABLE t (id int PRIMARY KEY, next int GENERATED ALWAYS AS (secret(id)) STORED,
           tags int[])""",
        "CREATE INDEX by_tag ON t USING gin (tags)",
        "INSERT INTO t (id) VALUES (1)",
    )
    output = task.copy().output
    for name in ("secret", "t.next", "by_tag"):
        assert name in output
    assert target.query("SELECT id, next FROM t") == [(1, 2)]
