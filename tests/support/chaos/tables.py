"""The tables of a database as plain SQL finds them, and random values for their columns."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field

# Every table has a column `id`, whose values start out below this, and ID_SPACING apart.
ID_RANGE = 20_000
ID_SPACING = 10

# By a type's name in information_schema.
KINDS = {
    **dict.fromkeys(["int", "integer"], "int"),
    **dict.fromkeys(["decimal", "numeric"], "decimal"),
    **dict.fromkeys(["varchar", "character varying"], "varchar"),
    **dict.fromkeys(["text", "mediumtext", "longtext"], "text"),
    **dict.fromkeys(["datetime", "timestamp without time zone"], "moment"),
    "bigint": "bigint",
    "date": "date",
}

POSTGRES_PARTITIONS = """
    SELECT inhparent::regclass::text, inhrelid::regclass::text
    FROM pg_inherits JOIN pg_class ON oid = inhrelid
    WHERE relkind = 'r' AND relnamespace = %s::regnamespace"""
MYSQL_PARTITIONS = """
    SELECT table_name, partition_name FROM information_schema.partitions
    WHERE table_schema = %s AND partition_name IS NOT NULL"""

# Table, index, whether it is the key, whether it is unique, and column.
POSTGRES_INDEXES = """
    SELECT t.relname, indexrelid::regclass::text, indisprimary, indisunique, attname
    FROM pg_index JOIN pg_class t ON t.oid = indrelid
    CROSS JOIN unnest(indkey::int[]) WITH ORDINALITY AS part(number, place)
    JOIN pg_attribute ON attrelid = indrelid AND attnum = number
    WHERE relnamespace = %s::regnamespace ORDER BY 2, place"""
MYSQL_INDEXES = """
    SELECT table_name, index_name, index_name = 'PRIMARY', NOT non_unique, column_name
    FROM information_schema.statistics WHERE table_schema = %s ORDER BY 2, seq_in_index"""

COLUMNS = """
    SELECT table_name, column_name, data_type, is_nullable FROM information_schema.columns
    WHERE table_schema = %s ORDER BY ordinal_position"""


@dataclass
class Index:
    is_key: bool
    is_unique: bool
    columns: list = field(default_factory=list)


@dataclass
class Table:
    name: str
    columns: dict = field(default_factory=dict)  # Their kinds, in order
    required: list = field(default_factory=list)  # The columns that take no NULL
    indexes: dict = field(default_factory=dict)
    partitions: list = field(default_factory=list)

    @property
    def key(self):
        """The name of the primary key's index, or None."""
        return next((name for name, index in self.indexes.items() if index.is_key), None)

    @property
    def value_columns(self):
        return [name for name in self.columns if name != "id"]


def read_tables(database, session):
    """Tables by name, without those that are partitions."""
    postgres, tables = database.is_postgres, defaultdict(lambda: Table(""))
    for table, column, type_, nullable in session.query(COLUMNS, database.schema):
        tables[table].name = table
        tables[table].columns[column] = KINDS.get(type_, type_)
        tables[table].required += [column] * (nullable == "NO")
    for table, name, is_key, is_unique, column in session.query(
        POSTGRES_INDEXES if postgres else MYSQL_INDEXES, database.schema
    ):
        index = tables[table].indexes.setdefault(name, Index(bool(is_key), bool(is_unique)))
        index.columns.append(column)
    for table, partition in sorted(
        session.query(POSTGRES_PARTITIONS if postgres else MYSQL_PARTITIONS, database.schema)
    ):
        tables[table].partitions.append(partition)
        if postgres:
            tables.pop(partition, None)
    return dict(sorted(tables.items()))


def type_of(kind, is_postgres):
    return {
        "decimal": "decimal(22, 2)",
        "varchar": "varchar(40)",
        "moment": "timestamp(6)" if is_postgres else "datetime(6)",
    }.get(kind, kind)


def random_value(chance, kind):
    """A literal. Some texts are long enough for PostgreSQL to store them out of line."""
    day = f"{chance.randint(1971, 2037)}-{chance.randint(1, 12):02}-{chance.randint(1, 28):02}"
    return {
        "int": lambda: str(chance.randint(-(2**30), 2**30)),
        "bigint": lambda: str(chance.randint(-(2**60), 2**60)),
        "decimal": lambda: f"{chance.uniform(-1e6, 1e6):.2f}",
        "varchar": lambda: f"'{chance.choice(['', 'é', '🙂'])}{chance.randbytes(6).hex()}'",
        "text": lambda: f"'{chance.randbytes(3000 if chance.random() < 0.1 else 9).hex()}'",
        "date": lambda: f"'{day}'",
        "moment": lambda: f"'{day} 12:34:56.{chance.randrange(10**6):06}'",
    }[kind]()


def differences(source, target):
    """Yields each difference in tables, columns, rows or indexes."""
    expected, actual = (read_tables(side, side.session) for side in (source, target))
    if list(expected) != list(actual):
        yield f"the tables are {list(actual)} instead of {list(expected)}"
    for name in sorted(expected.keys() & actual.keys()):
        # PostgreSQL can only add a column at the end.
        arrange = sorted if target.is_postgres and not source.is_postgres else list
        wanted, got = (arrange(tables[name].columns) for tables in (expected, actual))
        if wanted != got:
            yield f"{name} has the columns {got} instead of {wanted}"
            continue
        query = f"SELECT {', '.join(wanted)} FROM {name}"
        wanted, got = (Counter(side.query(query)) for side in (source, target))
        for verb, rows in (("lacks", wanted - got), ("has a surplus of", got - wanted)):
            if rows:
                yield f"{query}: the target {verb} {rows.total()} rows: {str(list(rows)[:3])[:600]}"
        wanted, got = (
            sorted({(index.is_unique, *index.columns) for index in tables[name].indexes.values()})
            for tables in (expected, actual)
        )
        if wanted != got:
            yield f"{name} has the indexes {got} instead of {wanted}"
