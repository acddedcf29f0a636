"""An application that keeps changing its rows and its schema, through crashes of its server."""

import contextlib
import random
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

from tests.support.chaos.ddl import Ddl
from tests.support.chaos.dml import Dml
from tests.support.chaos.tables import ID_RANGE, ID_SPACING, read_tables
from tests.support.database import SqlError

PAUSE = 0.02
DDL_SHARE = 0.08

POSTGRES_SESSION = "SET lock_timeout = '1s'; SET deadlock_timeout = '50ms'"
# Without TRADITIONAL, a value meant for a column's earlier type could become an invalid date.
MYSQL_SESSION = "SET lock_wait_timeout = 1, innodb_lock_wait_timeout = 1, sql_mode = 'TRADITIONAL'"


class Application:
    """Two writers. The server refuses some of what they try, as when a key is taken."""

    def __init__(self, database, seed, history, *, with_ddl):
        self.database, self.seed, self.history = database, seed, history
        self.with_ddl = with_ddl
        self.done, self.refused = Counter(), Counter()
        self._stopping = threading.Event()
        self._ddl = Ddl(random.Random(f"{seed} schema"), database)
        rows = ID_RANGE // ID_SPACING
        database.execute(
            # A table that is copied again loses the traces of faults, so DDL spares these two.
            *self._ddl.create("steady", rows, keyed=True),
            *self._ddl.create("steady_keyless", rows // 4, keyed=False),
            *self._ddl.create("t0", rows, keyed=True),
            *self._ddl.create("t1", rows // 4, keyed=False),
            *self._ddl.create("t2", rows // 4, keyed=True, partitioned=True),
        )
        self._tables = read_tables(database, database.session)

    @contextlib.contextmanager
    def running(self):
        with ThreadPoolExecutor(2) as pool:
            writers = [pool.submit(self._write, number) for number in range(2)]
            try:
                yield
            finally:
                self._stopping.set()
            for writer in writers:
                writer.result()

    def _write(self, number):
        chance = random.Random(f"{self.seed} writer {number}")
        while not self._stopping.wait(PAUSE):
            with contextlib.suppress(*SqlError), self.database.connect() as session:
                session.execute(POSTGRES_SESSION if self.database.is_postgres else MYSQL_SESSION)
                self._work(session, chance, changes_schema=self.with_ddl and number == 0)

    def _work(self, session, chance, *, changes_schema):
        """Until the connection is lost. Only the catalog can tell what a lost statement did."""
        dml, is_stale = Dml(chance, self.database), changes_schema
        while not self._stopping.wait(PAUSE):
            if is_stale:
                self._tables = read_tables(self.database, session)
            if is_stale := changes_schema and chance.random() < DDL_SHARE:
                self._try(session, *self._ddl.change(self._tables))
            else:
                self._try(session, "rows", dml.transaction(list(self._tables.values())))

    def _try(self, session, kind, statements):
        for statement in statements:
            try:
                session.execute(statement)
            except SqlError as error:
                self.refused[kind] += 1
                self.history.add(kind, f"{statement[:200]} -- failed: {error}")
                session.execute("ROLLBACK")
                return
            self.history.add(kind, statement)
        self.done[kind] += 1
