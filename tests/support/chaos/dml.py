"""Random changes to rows."""

from tests.support.chaos.tables import ID_RANGE, ID_SPACING, random_value


class Dml:
    def __init__(self, chance, database):
        self.chance = chance
        self.is_postgres = database.is_postgres

    def transaction(self, tables):
        """The statements of one transaction."""
        actions = [self._insert, self._update] * 3 + [self._move, self._delete, self._twins]
        statements = [
            self.chance.choice(actions)(self.chance.choice(tables))
            for _ in range(self.chance.choice([1, 1, 2, 3, 8]))
        ]
        if self.chance.random() < 0.1:
            statements[-1:] = ["SAVEPOINT mark", statements[-1], "ROLLBACK TO SAVEPOINT mark"]
        return ["BEGIN", *statements, "COMMIT" if self.chance.random() > 0.05 else "ROLLBACK"]

    def insert(self, table, ids):
        rows = ", ".join(
            f"({', '.join([str(id_), *(self._value(table, c) for c in table.value_columns)])})"
            for id_ in ids
        )
        return f"INSERT INTO {table.name} ({', '.join(['id', *table.value_columns])}) VALUES {rows}"

    def _value(self, table, column):
        if self.chance.random() < 0.1 and column not in table.required:
            return self.chance.choice(["NULL", "DEFAULT"])
        return random_value(self.chance, table.columns[column])

    def _some_rows(self, spans=(1, 1, 3, 10)):
        first = self.chance.randrange(ID_RANGE)
        return f"id BETWEEN {first} AND {first + ID_SPACING * self.chance.choice(spans)}"

    def _insert(self, table):
        insert = self.insert(table, self.chance.sample(range(ID_RANGE), self.chance.randint(1, 3)))
        if self.is_postgres:
            return f"{insert} ON CONFLICT DO NOTHING"
        return insert.replace("INSERT", "REPLACE", 1)

    def _update(self, table):
        column = self.chance.choice(table.value_columns or ["id"])
        value = "id" if column == "id" else self._value(table, column)
        return f"UPDATE {table.name} SET {column} = {value} WHERE {self._some_rows((1, 1, 9, 99))}"

    def _move(self, table):
        """Mirrors ids, so that rows cross between chunks and between partitions."""
        mirror = ID_RANGE - self.chance.randint(1, ID_SPACING - 1)
        return f"UPDATE {table.name} SET id = abs({mirror} - id) WHERE {self._some_rows()}"

    def _delete(self, table):
        return f"DELETE FROM {table.name} WHERE {self._some_rows()}"

    def _twins(self, table):
        """Makes rows that are equal in every column, or deletes one row that may have a twin."""
        rows = f"FROM {table.name} WHERE {self._some_rows()}"
        if not table.key and self.chance.random() < 0.5:
            return f"INSERT INTO {table.name} SELECT * {rows} LIMIT 3"
        if self.is_postgres:
            return f"DELETE {rows} AND ctid = (SELECT ctid {rows} LIMIT 1)"
        return f"DELETE {rows} LIMIT 1"
