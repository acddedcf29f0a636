"""Reads rows by plain SQL in a form that can be compared between engines.

This shares nothing with rowlift, so it is a second opinion on what each value is.
"""

import json
from datetime import datetime
from decimal import Decimal

# By a column's actual type: an expression that prints all of its value.
POSTGRES_EXACT = {"bytea": "encode({}, 'hex')", "real": "{}::float8"}
MYSQL_EXACT = {
    **dict.fromkeys(["float", "double"], "{} * 1e0"),
    **dict.fromkeys(["bit"], "BIN({})"),
    **dict.fromkeys(
        ["binary", "varbinary", "tinyblob", "blob", "mediumblob", "longblob"]
        + ["geometry", "point", "linestring", "polygon", "geometrycollection", "geomcollection"]
        + ["multipoint", "multilinestring", "multipolygon"],
        "LOWER(HEX({}))",
    ),
}


def moment(text):
    if text.startswith(("0000-00-00", "-infinity")):
        return "zero date"
    return datetime.fromisoformat(text.removesuffix("+00"))


def duration(text):
    hours, minutes, seconds = map(Decimal, text.removeprefix("-").split(":"))
    return (hours * 3600 + minutes * 60 + seconds) * (-1 if text.startswith("-") else 1)


# By the kind of the source's type: from printed text to a value.
PARSERS = {
    "number": lambda text: Decimal(text.replace("$", "").replace(",", "")),
    "float": lambda text: float(text).hex(),
    "boolean": {"t": True, "1": True, "f": False, "0": False}.__getitem__,
    "bits": lambda text: int(text, 2),
    "bytes": bytes.fromhex,
    "text": lambda text: text.replace("\0", "\u2400"),
    "padded": lambda text: text.rstrip(" "),
    "json": lambda text: repr(
        json.loads(text, object_pairs_hook=lambda pairs: dict(sorted(pairs)))
    ),
    "moment": moment,
    "duration": duration,
}


def printed_rows(database, table):
    """The table's rows as {column: text}, with nothing rounded away."""
    exact = POSTGRES_EXACT if database.is_postgres else MYSQL_EXACT
    types = dict(
        database.query(
            "SELECT column_name, data_type FROM information_schema.columns "
            "WHERE table_schema = %s AND table_name = %s ORDER BY ordinal_position",
            database.schema,
            table,
        )
    )
    columns = ", ".join(exact.get(type_, "{}").format(name) for name, type_ in types.items())
    rows = database.text(f"SELECT {columns} FROM {table}")
    return [dict(zip(types, row, strict=True)) for row in rows]


def canonical(kind, text):
    return None if text is None else PARSERS[kind](text)
