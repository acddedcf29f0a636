"""What the PostgreSQL scenarios share."""


def rows(database, table):
    """The table's rows as the server prints them, sorted."""
    return sorted(database.column(f"SELECT r::text FROM {table} r"))


def assert_same(source, target, *tables):
    __tracebackhide__ = True
    for table in tables:
        assert rows(target, table) == rows(source, table)


def slot(source):
    """The name of the task's slot and publication."""
    return source.value(
        "SELECT slot_name FROM pg_replication_slots "
        "WHERE NOT temporary AND database = current_database()"
    )
