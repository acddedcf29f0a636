"""Views, defaults, generated columns and checks answer alike on both sides, or are left behind."""

import contextlib
import datetime
import decimal
import json
import pathlib
import re
import uuid

import pytest
from psycopg.types.datetime import DateLoader, TimestampLoader, TimestamptzLoader

from tests.support.database import SqlError
from tests.support.pairs import BOTH_WAYS, NEWER_VERSIONS, pairs

CASES = pathlib.Path(__file__).parent / "translation"

between_engines = pairs(*BOTH_WAYS, *NEWER_VERSIONS, asan=BOTH_WAYS)


def plain(value):
    """One form for what the two drivers return. A zero date is -infinity on PostgreSQL."""
    if isinstance(value, float):
        return pytest.approx(value, rel=1e-14)
    if isinstance(value, datetime.datetime):
        return value.replace(tzinfo=None)
    if isinstance(value, datetime.time):
        return datetime.datetime.combine(datetime.date.min, value) - datetime.datetime.min
    if isinstance(value, dict):
        return json.dumps(value)
    if isinstance(value, uuid.UUID):
        return str(value)
    if isinstance(value, str) and re.fullmatch(r"0000-00-00( 00:00:00[.0]*)?", value):
        return "-infinity"
    return value


def rows(database, sql, *, ordered=True):
    if database.is_postgres:
        accept_infinity(database.session.driver)
    found = database.query(sql)
    return [tuple(map(plain, row)) for row in (found if ordered else sorted(found, key=sort_key))]


def sort_key(row):
    return [
        f"{v:.3f}" if isinstance(v, int | float | decimal.Decimal) else str(v)[:19] for v in row
    ]


def accept_infinity(connection):
    for name, usual in (
        ("date", DateLoader),
        ("timestamp", TimestampLoader),
        ("timestamptz", TimestamptzLoader),
    ):

        class Loader(usual):
            def load(self, data):
                return "-infinity" if data == b"-infinity" else super().load(data)

        connection.adapters.register_loader(name, Loader)


@between_engines
def test_views_give_the_same_rows(source, target, task):
    source.execute((CASES / f"{source.family}_tables.sql").read_text())
    lines = (CASES / f"{source.family}_views.sql").read_text().splitlines()[1:]
    queries = [
        line if re.match(r"\(?SELECT|WITH", line) else f"SELECT id, {line} AS v FROM t"
        for line in lines
    ]
    source.execute(*(f"CREATE VIEW v{number} AS {query}" for number, query in enumerate(queries)))

    output = task.copy().output

    differences = []
    for number, query in enumerate(queries):
        ordered = bool(re.search(r"ORDER BY [^()]*$|ORDER BY field", query))
        expected = rows(source, f"SELECT * FROM v{number}", ordered=ordered)
        try:
            found = rows(target, f"SELECT * FROM v{number}", ordered=ordered)
        except SqlError as error:
            found = re.findall(rf".*\bv{number}\b.*", output) or error
        if found != expected:
            differences.append(f"v{number}: {query}\n  source: {expected}\n  target: {found}")
    assert not differences, "\n".join(differences)


ORDERS = {
    "mysql": r"""CREATE TABLE orders (
        id int PRIMARY KEY, qty int DEFAULT -1, price decimal(8,2) DEFAULT 1.5,
        first varchar(20) DEFAULT 'it''s \\ é', last varchar(20), code char(4) DEFAULT 'AB-1',
        state enum('new','paid') DEFAULT 'new',
        placed datetime(3) DEFAULT '2020-01-31 23:59:59.900',
        due date DEFAULT ('2020-02-28' + INTERVAL 2 DAY),
        seen timestamp NULL DEFAULT '2020-01-01 00:00:00',
        wait time DEFAULT '-01:00:00', raw varbinary(4) DEFAULT 0x41,
        doc json DEFAULT ('{"k": "v"}'),
        total decimal(12,2) AS (qty * price) STORED, taxed decimal(12,2) AS (total * 1.19) VIRTUAL,
        unit decimal(20,12) AS (price / nullif(qty, 0)) STORED, half int AS (qty / 2) STORED,
        many tinyint AS (qty > 1) VIRTUAL,
        whole varchar(50) AS (concat_ws(' ', first, last)) STORED,
        label varchar(50) AS (concat(upper(state), '-', id, '-', last)) STORED,
        smith tinyint AS (last = 'smith') STORED, yearly int AS (year(placed)) STORED,
        monthly char(7) AS (date_format(placed, '%Y-%m')) VIRTUAL,
        expires date AS (due + INTERVAL 1 MONTH) STORED,
        k varchar(9) AS (json_unquote(json_extract(doc, '$.k'))) VIRTUAL,
        CHECK (price >= 0 AND qty DIV 100 = 0), CHECK (last IN ('smith', 'jones')),
        CHECK (first <> ''),
        CHECK (code REGEXP '^[a-z]{2}-[0-9]$'), CHECK (state = 'new' OR due >= date(placed)))""",
    "postgres": r"""CREATE TYPE state AS ENUM ('new', 'paid');
    CREATE TABLE orders (
        id int PRIMARY KEY, qty int DEFAULT -1, price numeric(8,2) DEFAULT 1.5,
        first varchar(20) DEFAULT 'it''s \ é', last text, code char(6) DEFAULT 'AB-1',
        state state DEFAULT 'new', placed timestamp(3) DEFAULT '2020-01-31 23:59:59.9',
        due date DEFAULT date '2020-02-28' + 2, seen timestamptz DEFAULT '2020-01-01 02:00:00+02',
        opens time DEFAULT '09:00', raw bytea DEFAULT '\x00ff', gift boolean DEFAULT true,
        total numeric(12,2) GENERATED ALWAYS AS (qty * price) STORED,
        unit numeric(20,12) GENERATED ALWAYS AS (price / nullif(qty, 0)) STORED,
        half int GENERATED ALWAYS AS (qty / 2) STORED,
        many boolean GENERATED ALWAYS AS (qty > 1) STORED,
        whole text GENERATED ALWAYS AS (first || coalesce(' ' || last, '') || code) STORED,
        yearly int GENERATED ALWAYS AS (extract(year FROM placed)) STORED,
        rounded timestamp(0) GENERATED ALWAYS AS (placed) STORED,
        tenths timestamp(1) GENERATED ALWAYS AS (placed - interval '0.05 s') STORED,
        long_ago timestamp(0) GENERATED ALWAYS AS (placed - interval '9000 days 0.4 s') STORED,
        hourly timestamp(0) GENERATED ALWAYS AS (date_trunc('hour', placed)) STORED,
        secondly timestamp(3) GENERATED ALWAYS AS (date_trunc('second', placed)) STORED,
        expires date GENERATED ALWAYS AS (due + interval '1 month') STORED,
        CHECK (price >= 0 AND qty / 100 = 0), CHECK (lower(trim(last)) IN ('smith', 'jones')),
        CHECK (first <> ''), CHECK (code::text ~* '^[a-z]{2}-[0-9]$'), CHECK (gift),
        CHECK (state < 'paid' OR due >= placed::date))""",
}

ATTEMPTS = [
    "(id) VALUES ({})",
    "(id, qty, price, last) VALUES ({}, 3, 10, 'Smith ')",
    "(id, qty, first, last, state) VALUES ({}, 0, NULL, 'JONES', 'paid')",
    "(id, qty, code, placed, due) VALUES ({}, -99, 'ab-2', NULL, '2020-01-31')",
    "(id, last) VALUES ({}, 'Smíth')",
    "(id, first) VALUES ({}, ' ')",
    "(id, qty) VALUES ({}, 100)",
    "(id, price) VALUES ({}, -0.01)",
    "(id, code) VALUES ({}, 'A1-1')",
    "(id, state, due) VALUES ({}, 'paid', '2020-01-30')",
]


def accepted(database, first_id):
    """Which of the attempts the table's checks let in."""
    passed = []
    for number, attempt in enumerate(ATTEMPTS):
        with contextlib.suppress(*SqlError):
            database.execute("INSERT INTO orders " + attempt.format(first_id + number))
            passed.append(number)
    return passed


@between_engines
def test_defaults_generated_columns_and_checks_behave_alike(source, target, task):
    source.execute(ORDERS[source.family])
    passed = accepted(source, 0)
    assert 4 <= len(passed) <= 5
    task.copy()

    assert accepted(source, 100) == accepted(target, 100) == passed
    everything = "SELECT * FROM orders ORDER BY id"
    # A char(n) arrives without its padding.
    expected = [(*row[:5], row[5].rstrip(), *row[6:]) for row in rows(source, everything)]
    assert rows(target, everything) == expected


CLOCKS = {
    "mysql": """CREATE TABLE log (id int PRIMARY KEY, token char(36) DEFAULT (uuid()),
        instant timestamp(6) NULL DEFAULT now(6), here datetime DEFAULT now(),
        utc datetime DEFAULT (utc_timestamp()),
        tomorrow datetime DEFAULT (now() + INTERVAL 1 DAY))""",
    "postgres": """CREATE TABLE log (id int PRIMARY KEY, token uuid DEFAULT gen_random_uuid(),
        instant timestamptz DEFAULT date_trunc('second', now()), here timestamp DEFAULT now(),
        utc timestamp DEFAULT (now() AT TIME ZONE 'utc'),
        tomorrow timestamp DEFAULT now() + interval '1 day')""",
}


@between_engines
def test_the_clock_is_right_in_a_session_of_another_zone(source, target, task):
    source.execute(CLOCKS[source.family])
    task.copy()

    with target.connect() as tokyo:
        tokyo.execute(
            "SET TIME ZONE 'Asia/Tokyo'" if target.is_postgres else "SET time_zone = '+09:00'"
        )
        tokyo.execute("INSERT INTO log (id) VALUES (1), (2)")

    (_, token, *moments), (_, other_token, *_) = rows(target, "SELECT * FROM log ORDER BY id")
    now = plain(target.value("SELECT now()"))
    assert [round((moment - now) / datetime.timedelta(hours=1)) for moment in moments] == [
        0,
        9,
        0,
        33,
    ]
    assert uuid.UUID(token).version == 4
    assert token != other_token


@pairs("postgres-mariadb")
def test_what_would_change_its_meaning_is_left_behind_with_the_reason(source, target, task):
    source.execute(
        "CREATE TABLE t (id int PRIMARY KEY, d date CHECK (d >= current_date), a int[])",
        "CREATE VIEW sizes AS SELECT cardinality(a) FROM t",
        "CREATE VIEW on_top AS SELECT * FROM sizes",
        "CREATE VIEW paired AS SELECT a.id FROM t a FULL JOIN t b ON a.id = b.id + 1",
    )
    output = task.copy().output

    assert "current_date changes over time" in output
    assert "no equivalent of the function cardinality" in output
    assert "it reads the view sizes, which is left behind" in output
    assert "the target has no FULL JOIN" in output
    target.execute("INSERT INTO t (id, d) VALUES (1, '2000-01-01')")
