"""Exactly once and whole transactions, while the source is busy and rowlift keeps being killed."""

import random
import time

from tests.support.background import SEED, repeating
from tests.support.bank import ACCOUNTS, BALANCED_BOOKS, BOOKS, Teller, create_bank
from tests.support.items import assert_same_rows, row_count
from tests.support.pairs import BOTH_WAYS, EVERY_ENGINE, pairs

KILLS_IN_LOAD = 3
KILLS_IN_STREAM = 4


def states(task):
    return {table["name"].split(".")[1]: table["state"] for table in task.status()["tables"]}


def kill_at_start(task, chance):
    task.start()
    time.sleep(chance.uniform(0, 0.2))
    task.kill()


def kill_once_copied(task, accounts):
    task.start()
    task.until(lambda: row_count(task.target, "accounts") >= accounts, "the load to go on")
    task.kill()


def kill_in_load(task, chance):
    kill_once_copied(task, row_count(task.target, "accounts") + chance.randrange(1, ACCOUNTS // 20))
    assert 0 < row_count(task.target, "accounts") < ACCOUNTS * 0.95, "the kill missed the load"
    assert states(task)["accounts"] == "copying"


def kill_in_stream(task, chance):
    def fees():
        return task.target.value("SELECT sum(fee) FROM journal")

    before = fees()
    task.start()
    task.until(lambda: fees() != before, "the stream to go on")
    time.sleep(chance.uniform(0, 0.3))
    task.kill()
    assert set(states(task).values()) == {"live"}


@pairs(*EVERY_ENGINE, asan=BOTH_WAYS, tsan=BOTH_WAYS)
def test_promise_5_books_balance_through_kills(source, target, new_task):
    chance = random.Random(f"{SEED} {source.engine} {target.engine}")
    create_bank(source)
    task = new_task(source, target, workers=2, chunk_rows=50)
    tellers = [Teller(0, source), Teller(1, source)]
    audits = []

    with repeating(source, *tellers):
        kill_at_start(task, chance)
        for _ in range(KILLS_IN_LOAD):
            kill_in_load(task, chance)
        # This one lands near the end of the copy, the replay of the spool or the index builds.
        kill_once_copied(task, ACCOUNTS * 0.99)
        assert all(teller.commits for teller in tellers)
        task.stream()

        with repeating(target, lambda session: audits.append(session.query(BOOKS)), pause=0.02):
            task.kill()
            for _ in range(KILLS_IN_STREAM):
                kill_in_stream(task, chance)
            task.stream()
            task.until(lambda: len(audits) >= 20, "enough audits")

    task.wait()
    assert source.query(BOOKS) == BALANCED_BOOKS
    assert [audit for audit in audits if audit != BALANCED_BOOKS] == []
    assert_same_rows(source, target, "accounts", "journal")
    task.stop()


@pairs(*EVERY_ENGINE, asan=BOTH_WAYS, tsan=BOTH_WAYS)
def test_promise_28_a_one_off_copy_is_one_moment(source, target, new_task):
    create_bank(source)
    tellers = [Teller(0, source), Teller(1, source)]
    with repeating(source, *tellers):
        new_task(source, target, workers=3, chunk_rows=500).copy()
    assert all(teller.commits for teller in tellers)
    assert target.query(BOOKS) == BALANCED_BOOKS
