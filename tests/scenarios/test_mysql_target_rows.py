"""Rows on a MySQL or MariaDB target, by each kind of statement that writes them."""

import pytest

from tests.support.pairs import pairs

pytestmark = pytest.mark.asan
same_engine = pairs("mariadb-mariadb", "mysql-mysql")

LAX = "SET sql_mode = 'ALLOW_INVALID_DATES,NO_AUTO_VALUE_ON_ZERO'"
AWKWARD = {
    "float": ["3.4028234e38", "-1e-45", "7.038531e-26", "-0e0"],
    "float(10,2)": ["0.1", "-3.33"],
    "double(20,3) zerofill": ["1.001", "0"],
    "double": ["1.7976931348623157e308", "5e-324", "-0e0", "0"],
    "decimal(65,30) zerofill": ["1.5", "9" * 35 + "." + "1" * 30],
    "bigint unsigned": ["18446744073709551615", "18446744073709551614"],
    "bit(64)": ["18446744073709551615", "0", "48"],
    "year": ["0", "2000", "2155"],
    "datetime(6)": ["'0000-00-00'", "'2020-02-31 1:2:3.5'", "'2020-00-15'"],
    "timestamp(3) NULL": ["0", "'2020-01-01'"],
    "time(2)": ["'-838:59:59'", "'-0:0:0.01'"],
    "enum('a','é','1') CHARSET latin1": ["''", "'é'", "'1'"],
    "set('a','b')": ["''", "'a,b'"],
    "char(5)": ["'a'", "'A'", "''", r"'😀\0\t\n\\'"],
    "varchar(9)": ["'a '", "'a'", "'NULL'", r"'\\N'"],
    "varchar(9) CHARSET cp1250": ["_binary X'81275C'", "''"],
    "char(4) CHARSET utf16": ["'a😀'", r"'\\'"],
    "text CHARSET sjis": ["'表ソ?'", "''"],
    "binary(3)": ["X'00'", "X'FF5C27'"],
    "longblob": ["X'FF0A095C00'", "''"],
    "json": ["""'{"a": [1.5, "é"]}'""", "'null'"],
    "geometry": ["ST_GeomFromText('POINT(1 2)')"],
    "int INVISIBLE": ["1"],
}
NAMES = [f"c{n}" for n in range(len(AWKWARD))]


def exact_rows(database, table):
    """Every row as bytes, in order, however the server would round or convert it."""
    columns = database.query(
        "SELECT column_name, data_type FROM information_schema.columns "
        "WHERE table_schema = DATABASE() AND table_name = %s ORDER BY ordinal_position",
        table,
    )
    cells = (
        f"{name} * 1e0" if kind in ("float", "double") else f"SHA2(CONCAT({name}), 256)"
        for name, kind in columns
    )
    return sorted(database.text(f"SELECT {', '.join(cells)} FROM {table}"), key=repr)


def assert_same(source, target, *tables):
    for table in tables:
        assert exact_rows(target, table) == exact_rows(source, table), table


def awkward_rows(ids, shift=0):
    def row(n):
        cells = ([*values, "NULL"][(n + shift) % (len(values) + 1)] for values in AWKWARD.values())
        return f"({n}, {', '.join(cells)})"

    return f"(id, {', '.join(NAMES)}) VALUES {', '.join(map(row, ids))}"


@pytest.fixture(params=["load_data", "insert"])
def protocol(request, target):
    before = target.value("SELECT @@local_infile")
    target.execute(f"SET GLOBAL local_infile = {int(request.param == 'load_data')}")
    yield request.param
    target.execute(f"SET GLOBAL local_infile = {before}")


def statements(database, kind):
    return int(database.query(f"SHOW GLOBAL STATUS LIKE 'Com_{kind}'")[0][1])


@same_engine
def test_awkward_values_survive_every_statement(source, target, protocol, task):
    columns = ", ".join(f"{name} {kind}" for name, kind in zip(NAMES, AWKWARD, strict=True))
    tables = {
        "upserted": "PRIMARY KEY (id)",
        "joined": "PRIMARY KEY (id), UNIQUE (id, c5)",
        "keyless": "KEY (c13)",
    }
    source.execute(LAX)
    for table, keys in tables.items():
        source.execute(
            f"CREATE TABLE {table} (id int, {columns}, {keys})",
            f"INSERT INTO {table} {awkward_rows(range(200))}",
        )
    loads = statements(target, "load")
    task.catch_up()
    assert (statements(target, "load") > loads) == (protocol == "load_data")
    assert_same(source, target, *tables)

    source.execute(f"CREATE TEMPORARY TABLE fresh (id int, {columns})")
    source.execute(f"INSERT INTO fresh {awkward_rows(range(200), shift=1)}")
    assignments = ", ".join(f"t.{name} = fresh.{name}" for name in NAMES)
    for table in tables:
        source.execute(
            f"UPDATE {table} t JOIN fresh USING (id) SET {assignments} WHERE id < 150",
            f"DELETE FROM {table} WHERE id >= 170",
            f"INSERT INTO {table} {awkward_rows(range(200, 400))}",
        )
    task.stream()
    assert_same(source, target, *tables)

    for n in range(5):
        for table in tables:
            source.execute(f"UPDATE {table} SET c22 = 7 WHERE id = {n}")
        task.wait()
    assert_same(source, target, *tables)
    task.verify()


@same_engine
def test_values_that_the_server_cannot_copy_between_columns(source, target, task):
    year = "year(2)" if source.engine == "mariadb" else "year"
    source.execute(
        f"CREATE TABLE t (id int PRIMARY KEY, f float(10,2), y {year})",
        f"INSERT INTO t SELECT n, 0, 2001 FROM {source.series(50)}",
    )
    task.catch_up()
    source.execute("UPDATE t SET f = 99999999.99, y = 1901")
    task.catch_up()
    # MySQL's YEAR() takes no YEAR, and a YEAR(2) shows its century in no other way.
    whole = "YEAR(y)" if source.engine == "mariadb" else "y"
    assert target.query(f"SELECT DISTINCT f * 1e0, {whole} FROM t") == [(1e8, 1901)]


@same_engine
def test_keyless_deletes_take_only_as_many_equal_rows_as_went(source, target, task):
    source.execute(
        "CREATE TABLE t (n int, word varchar(9))",
        f"INSERT INTO t SELECT n % 100, ELT(n % 3 + 1, 'a', 'A', 'a ') FROM {source.series(900)}",
        f"INSERT INTO t SELECT NULL, NULL FROM {source.series(500)}",
    )
    task.catch_up()
    source.execute(
        *(f"DELETE FROM t WHERE n = {n} AND HEX(word) = '41' LIMIT {n % 4}" for n in range(100)),
        "DELETE FROM t WHERE n IS NULL LIMIT 7",
    )
    deletes = statements(target, "delete")
    task.catch_up()
    assert_same(source, target, "t")
    assert statements(target, "delete") - deletes < 50


@same_engine
def test_an_update_that_misses_its_row_changes_no_other(source, target, task):
    source.execute(
        "CREATE TABLE t (id int PRIMARY KEY, code int UNIQUE, note text)",
        f"INSERT INTO t SELECT n, n, 'old' FROM {source.series(100)}",
    )
    task.catch_up()
    target.execute("UPDATE t SET id = 1000 WHERE id = 5")
    source.execute("UPDATE t SET note = 'new'")
    task.catch_up(expect=3)
    assert target.column("SELECT DISTINCT note FROM t") == ["old"]


@same_engine
@pytest.mark.parametrize("image", ["FULL", "MINIMAL"])
def test_on_update_leaves_an_unchanged_timestamp_alone(source, target, task, image):
    source.execute(
        "CREATE TABLE t (id int PRIMARY KEY, n int, at datetime ON UPDATE CURRENT_TIMESTAMP)",
        f"INSERT INTO t SELECT n, 0, '2001-01-01' FROM {source.series(100)}",
    )
    task.stream()
    source.execute(f"SET binlog_row_image = {image}")
    for rows in (100, 1):
        source.execute(f"UPDATE t SET n = n + 1, at = at LIMIT {rows}")
        task.wait()
    assert target.query("SELECT SUM(n), MAX(YEAR(at)) FROM t") == [(101, 2001)]


@pytest.fixture
def small_packets(target):
    before = target.value("SELECT @@global.max_allowed_packet")
    target.execute("SET GLOBAL max_allowed_packet = 65536")
    yield
    target.execute(f"SET GLOBAL max_allowed_packet = {before}")


@same_engine
@pytest.mark.usefixtures("small_packets")
def test_rows_larger_than_a_packet(source, target, protocol, task):
    size = 300_000 if protocol == "load_data" else 60_000
    for table, key in (("keyed", "PRIMARY KEY"), ("keyless", "")):
        source.execute(
            f"CREATE TABLE {table} (id int {key}, b longblob, t longtext)",
            f"INSERT INTO {table} SELECT n, REPEAT(X'00', {size}), REPEAT('''é', {size // 3}) "
            f"FROM {source.series(3)}",
        )
    task.catch_up()
    for table in ("keyed", "keyless"):
        source.execute(
            f"UPDATE {table} SET b = REPEAT(X'5C', {size}) WHERE id = 1",
            f"UPDATE {table} SET id = 4 WHERE id = 2",
        )
    task.stream()
    for table in ("keyed", "keyless"):
        digests = f"SELECT id, SHA2(b, 256), SHA2(t, 256) FROM {table} ORDER BY id"
        assert target.query(digests) == source.query(digests)
    task.verify()

    if protocol == "insert":
        source.execute("INSERT INTO keyed VALUES (9, REPEAT('x', 70000), '')")
        assert "SET GLOBAL max_allowed_packet" in task.runner.finish(expect=3).stderr


@pairs("mariadb-mariadb", "mariadb-mysql")
@pytest.mark.usefixtures("protocol")
@pytest.mark.parametrize(
    ("kind", "value", "narrower"),
    [
        ("decimal(9,3)", "1.234", "decimal(9,2)"),
        ("decimal(9,3)", "1.5", "int"),
        ("datetime(6)", "'2020-01-01 00:00:00.5'", "datetime"),
        ("double", "0.1", "float"),
        ("varchar(9)", "'😀'", "varchar(9) character set latin1"),
    ],
)
def test_a_value_is_never_cut_to_fit(source, target, new_task, kind, value, narrower):
    source.execute(f"CREATE TABLE narrow (id int PRIMARY KEY, amount {kind})")
    task = new_task(source, target, tables=[{"match": "*", "types": {"amount": narrower}}])
    task.stream()
    source.execute(f"INSERT INTO narrow SELECT n, {value} FROM {source.series(200)}")
    message = task.runner.finish(expect=3).stderr
    assert "narrow" in message
    assert "amount" in message
    assert target.query("SELECT * FROM narrow") == []


@pairs("postgres-mariadb", "mariadb-mysql")
@pytest.mark.usefixtures("protocol")
def test_text_is_converted_to_a_chosen_character_set(source, target, new_task):
    chosen = {"a": "varchar(9) character set latin1", "b": "text collate utf16_bin"}
    fill = f"INSERT INTO t SELECT n, 'é€', '😀\ufffd' FROM {source.series(200)}"
    source.execute("CREATE TABLE t (id int, a varchar(9), b varchar(9))", fill)
    task = new_task(source, target, tables=[{"match": "t", "types": chosen}])
    task.stream()
    source.execute(fill, "DELETE FROM t WHERE id > 100")
    task.wait()
    assert target.query("SELECT a, b, COUNT(*) FROM t GROUP BY a, b") == [("é€", "😀\ufffd", 200)]
    assert task.verify()["equal"]


@pairs("mariadb-mariadb")
@pytest.mark.usefixtures("protocol")
def test_a_large_value_is_sent_in_pieces(source, target, task):
    source.execute(
        "CREATE TABLE t (id int PRIMARY KEY, a longtext, b longblob, c text, d bit(3))",
        "INSERT INTO t VALUES (1, '', NULL, 'x', 1), (3, '', NULL, 'x', 1), "
        r"(2, REPEAT('é\t''', 1100001), REPEAT(X'5C', 2 << 20), NULL, 5)",
    )
    task.stream()
    source.execute("UPDATE t SET a = CONCAT('x', a), b = '' WHERE id > 1")
    task.wait()
    digests = "SELECT id, MD5(a), MD5(b), c, d FROM t ORDER BY id"
    assert target.query(digests) == source.query(digests)
