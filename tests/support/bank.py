"""A bank whose money is spread over a keyed and a keyless table, and always adds up."""

import random

import pymysql
from pymysql.constants import ER

from tests.support.background import SEED

ACCOUNTS = 30_000
JOURNAL_ROWS = 6_000
OPENING_BALANCE = 1_000
ID_SPACING = 1_000

# One statement, so one snapshot of both tables.
BOOKS = """SELECT (SELECT count(*) FROM accounts),
                  (SELECT sum(balance) FROM accounts) + (SELECT sum(fee) FROM journal)"""
BALANCED_BOOKS = [(ACCOUNTS, ACCOUNTS * OPENING_BALANCE + JOURNAL_ROWS)]


def create_bank(database):
    database.execute(
        """CREATE TABLE accounts (
               id bigint PRIMARY KEY, card int NOT NULL UNIQUE, balance bigint NOT NULL)""",
        "CREATE TABLE journal (teller int NOT NULL, fee int NOT NULL, note varchar(20))",
        f"""INSERT INTO accounts SELECT n * {ID_SPACING}, n, {OPENING_BALANCE}
            FROM {database.series(ACCOUNTS)}""",
        f"""INSERT INTO journal SELECT n % 2, 1, NULLIF(CONCAT('note ', n % 50), 'note 0')
            FROM {database.series(JOURNAL_ROWS)}""",
    )


class Teller:
    """Teller 0 and teller 1 each work on half of the accounts and of the journal."""

    def __init__(self, number, database):
        self.number = number
        self.is_postgres = database.is_postgres
        self.random = random.Random(f"{SEED} {number}")
        self.ids = {n * ID_SPACING for n in range(1 + number, ACCOUNTS + 1, 2)}
        # Work goes to a few hundred accounts, so that the same rows change again and again.
        self.busy = self.random.sample(sorted(self.ids), 300)
        self.commits = 0

    def __call__(self, session):
        first, second = self.random.sample(self.busy, 2)
        free = self._free_id()
        action = self.random.choice(
            [self._transfer] * 5
            + [self._move, self._reopen, self._trade_ids, self._trade_cards]
            + [self._refund, self._annotate]
        )
        commit = self.random.random() > 0.05
        try:
            if not self.is_postgres:  # Or scans of the journal would lock out the other teller.
                session.execute("SET TRANSACTION ISOLATION LEVEL READ COMMITTED")
            session.execute("BEGIN")
            action(session, first, second, free)
            session.execute("COMMIT" if commit else "ROLLBACK")
        except pymysql.OperationalError as error:
            if error.args[0] != ER.LOCK_DEADLOCK:
                raise
            return
        self.commits += commit
        if commit and action in (self._move, self._reopen):
            self.ids ^= {first, free}
            self.busy[self.busy.index(first)] = free

    def _free_id(self):
        """Anywhere in the key range, so that rows cross between copied and uncopied chunks."""
        while True:
            candidate = self.random.randrange(ACCOUNTS) * ID_SPACING + 1 + self.number
            if candidate not in self.ids:
                return candidate

    def _transfer(self, session, payer, payee, _):
        amount, fee = self.random.randrange(1, 100), self.random.randrange(1, 3)
        note = self.random.choice(["NULL", "''", "'transfer'"])
        session.execute(
            f"UPDATE accounts SET balance = balance - {amount + fee} WHERE id = {payer}",
            f"INSERT INTO journal VALUES ({self.number}, {fee}, {note})",
            f"UPDATE accounts SET balance = balance + {amount} WHERE id = {payee}",
        )

    def _move(self, session, old, _, new):
        session.execute(f"UPDATE accounts SET id = {new} WHERE id = {old}")

    def _reopen(self, session, old, _, new):
        [(card, balance)] = session.query(f"SELECT card, balance FROM accounts WHERE id = {old}")
        session.execute(
            f"DELETE FROM accounts WHERE id = {old}",
            f"INSERT INTO accounts VALUES ({new}, {card}, {balance})",
        )

    def _trade_ids(self, session, first, second, spare):
        for old, new in ((first, spare), (second, first), (spare, second)):
            self._move(session, old, None, new)

    def _trade_cards(self, session, first, second, _):
        cards = dict(session.query(f"SELECT id, card FROM accounts WHERE id IN {first, second}"))
        for account, card in ((first, -first), (second, cards[first]), (first, cards[second])):
            session.execute(f"UPDATE accounts SET card = {card} WHERE id = {account}")

    def _refund(self, session, payee, *_):
        if self._change_one_twin(session, "DELETE FROM journal"):
            session.execute(f"UPDATE accounts SET balance = balance + 1 WHERE id = {payee}")

    def _annotate(self, session, *_):
        self._change_one_twin(session, "UPDATE journal SET note = 'seen'")

    def _change_one_twin(self, session, statement):
        """Changes one of several equal rows, and returns whether there was one."""
        note = self.random.choice(["IS NULL", f"= 'note {self.random.randrange(50)}'"])
        where = f"WHERE teller = {self.number} AND fee = 1 AND note {note} LIMIT 1"
        if self.is_postgres:
            where = f"WHERE ctid = (SELECT ctid FROM journal {where})"
        with session.driver.cursor() as cursor:
            cursor.execute(f"{statement} {where}")
            return cursor.rowcount
