"""A database on a throw-away server, and plain SQL access to it."""

from urllib.parse import quote, urlencode

import psycopg
import pymysql
from pymysql.constants import CLIENT

HOST = "127.0.0.1"
USER = "admin"
PASSWORD = "Pw-7f3a9c-never-printed"

# What either driver raises when the server refuses a statement or a connection.
SqlError = (psycopg.Error, pymysql.MySQLError)


class Session:
    """One connection, in autocommit mode and UTC. Parameters are written as %s."""

    def __init__(self, driver):
        self.driver = driver

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def execute(self, *statements):
        """Runs each statement, or script of statements, in turn."""
        for statement in statements:
            self.query(statement)

    def query(self, sql, *parameters):
        """Returns the rows of the first result as a list of tuples of Python values."""
        with self.driver.cursor() as cursor:
            cursor.execute(sql, parameters or None)
            return [] if cursor.description is None else list(cursor.fetchall())

    def column(self, sql, *parameters):
        return [value for (value,) in self.query(sql, *parameters)]

    def value(self, sql, *parameters):
        (value,) = self.column(sql, *parameters)
        return value


class PostgresSession(Session):
    def __init__(self, port, database, user, password):
        super().__init__(
            psycopg.connect(
                host=HOST,
                port=port,
                dbname=database,
                user=user,
                password=password,
                autocommit=True,
                prepare_threshold=None,
                client_encoding="UTF8",
                sslmode="prefer",
                options="-c TimeZone=UTC -c extra_float_digits=3",
            )
        )

    def close(self):
        self.driver.close()

    def text(self, sql):
        """Returns rows as the server prints them: tuples of str, with None for NULL."""
        result = self.driver.execute(sql).pgresult
        return [
            tuple(_decode(result.get_value(row, column)) for column in range(result.nfields))
            for row in range(result.ntuples)
        ]


class MysqlSession(Session):
    def __init__(self, port, database, user, password):
        super().__init__(
            pymysql.connect(
                host=HOST,
                port=port,
                database=database,
                user=user,
                password=password,
                autocommit=True,
                charset="utf8mb4",
                client_flag=CLIENT.MULTI_STATEMENTS,
                init_command="SET time_zone = '+00:00'",
            )
        )

    def close(self):
        if self.driver.open:
            self.driver.close()

    def text(self, sql):
        """Returns rows as the server prints them: tuples of str, with None for NULL."""
        decoders, self.driver.decoders = self.driver.decoders, {}
        try:
            return [tuple(map(_decode, row)) for row in self.query(sql)]
        finally:
            self.driver.decoders = decoders


def _decode(value):
    return value.decode(errors="surrogateescape") if isinstance(value, bytes) else value


class Database:
    """Has Session's query methods, on one connection of its own that opens on first use."""

    def __init__(self, server, name):
        self.server = server
        self.name = name
        self.engine = server.engine
        self.version = server.version
        self.family = server.family
        self.is_postgres = server.family == "postgres"
        self.schema = "public" if self.is_postgres else name
        self.url = self.url_for()
        self._session = None

    def __repr__(self):
        return f"<{self.engine} database {self.name}>"

    def url_for(self, user=USER, password=PASSWORD, **options):
        login = quote(user, safe="") + (f":{quote(password, safe='')}" if password else "")
        query = f"?{urlencode(options, quote_via=quote)}" if options else ""
        return f"{self.family}://{login}@{HOST}:{self.server.port}/{quote(self.name)}{query}"

    def connect(self, user=USER, password=PASSWORD):
        """Opens another Session, for a second thread or an open transaction."""
        session_class = PostgresSession if self.is_postgres else MysqlSession
        return session_class(self.server.port, self.name, user, password)

    @property
    def session(self):
        self._session = self._session or self.connect()
        return self._session

    def close(self):
        """Closes the connection. The next query opens a new one."""
        if self._session:
            self._session.close()
        self._session = None

    def execute(self, *statements):
        self.session.execute(*statements)

    def query(self, sql, *parameters):
        return self.session.query(sql, *parameters)

    def column(self, sql, *parameters):
        return self.session.column(sql, *parameters)

    def value(self, sql, *parameters):
        return self.session.value(sql, *parameters)

    def text(self, sql):
        return self.session.text(sql)

    def quote(self, identifier):
        mark = '"' if self.is_postgres else "`"
        return mark + identifier.replace(mark, mark * 2) + mark

    def series(self, count):
        """A table expression for FROM whose column n holds 1 to count, in no set order."""
        if self.is_postgres:
            return f"generate_series(1, {count}) AS series(n)"
        if self.engine == "mariadb":
            return f"(SELECT CAST(seq AS SIGNED) AS n FROM seq_1_to_{count}) AS series"
        if self.version < (8,):
            digit = " UNION ALL ".join(f"SELECT {n} AS d" for n in range(10))
            places = range(len(str(count - 1)))
            number = " + ".join(f"p{place}.d * {10**place}" for place in places)
            digits = ", ".join(f"({digit}) AS p{place}" for place in places)
            return f"(SELECT 1 + {number} AS n FROM {digits} WHERE {number} < {count}) AS series"
        return (
            f"JSON_TABLE(CONCAT('[0', REPEAT(',0', {count - 1}), ']'), "
            "'$[*]' COLUMNS (n FOR ORDINALITY)) AS series"
        )

    def tables(self):
        """The sorted names of the base tables in the default schema."""
        return sorted(
            self.column(
                "SELECT table_name FROM information_schema.tables "
                "WHERE table_schema = %s AND table_type = 'BASE TABLE'",
                self.schema,
            )
        )
