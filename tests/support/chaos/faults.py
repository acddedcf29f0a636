"""Things that go wrong for a running task."""

import contextlib
import re
import signal
import time

from tests.support.waiting import eventually

TAKES_TASK = re.compile(r"(started|resumed) task")
STANDS_BY = re.compile(r"standing by")
PATIENCE = 120


class Faults:
    """Keeps one or two `run`s going. The task reaches `source` and `target` through the relays."""

    def __init__(self, task, source, target, relays, chance, history):
        self.task, self.chance, self.history = task, chance, history
        self.source, self.target = source, target
        self.source_relay, self.target_relay = relays
        self.runs = []
        self._start()

    def inflict(self, count):
        """Every quick kind comes before any comes again. A takeover has to wait for silence."""
        quick = [self.kill, self.freeze, self.crash_source, self.crash_target]
        quick += [self.cut_source, self.cut_target, self.second_copy]
        deck = self.chance.sample(quick, len(quick))
        rest = [*quick * 2, self.kill, self.kill, self.terminate, self.freeze_until_takeover]
        for number in range(count):
            fault = deck[number] if number < len(deck) else self.chance.choice(rest)
            self._let_it_work()
            self.history.add("FAULT", f"{number + 1}, {fault.__name__}")
            fault()

    def finish(self):
        """Lets the task catch up, and stops it."""
        self._until_connected()
        waiter = self.task.spawn("wait")
        self._until(lambda: not waiter.running, "`wait` to return")
        waiter.finish()
        for run in self.runs:
            run.stop()

    def kill(self):
        run = self.runs.pop(0)
        run.kill()
        run.finish(-signal.SIGKILL)
        self._start_if_none()

    def terminate(self):
        self._until_connected()
        self.runs.pop(0).stop()
        self._start_if_none()

    def freeze(self):
        with self._frozen():
            time.sleep(self.chance.uniform(0, 0.5))

    def freeze_until_takeover(self):
        """The frozen process then wakes up in the middle of whatever it was writing."""
        self._until_connected()
        while len(self.runs) > 1:
            self.kill()
        with self._frozen():
            heir = self._start()
            self._until(lambda: TAKES_TASK.search(heir.stderr), "a takeover")
            self._let_it_work()

    def second_copy(self):
        if len(self.runs) > 1:
            self.kill()
        self._start()

    def crash_source(self):
        self._crash(self.source.server)

    def crash_target(self):
        self._crash(self.target.server)

    def cut_source(self):
        self._cut(self.source_relay)

    def cut_target(self):
        self._cut(self.target_relay)

    def _crash(self, server):
        self._until_connected()
        server.kill()
        server.start()

    def _cut(self, relay):
        self._until_connected()
        relay.cut(self.chance if self.chance.random() < 0.5 else None)

    @contextlib.contextmanager
    def _frozen(self):
        run = self.runs[0]
        run.signal(signal.SIGSTOP)
        yield
        run.signal(signal.SIGCONT)

    def _start(self):
        self.runs.append(self.task.spawn("run"))
        self.history.add("run", f"process {self.runs[-1].pid} starts")
        return self.runs[-1]

    def _start_if_none(self):
        if not self.runs:
            self._start()

    def _let_it_work(self):
        """Counts requests and not time, so that faults hit every step on any machine."""
        goal = self.target_relay.requests + int(2 ** self.chance.uniform(4, 9.5))
        self._until(lambda: self.target_relay.requests >= goal, "the task to go on")

    def _until_connected(self):
        """A `run` that can't connect at first takes that for a mistake in its URLs, and exits."""
        self._until(
            lambda: all(
                TAKES_TASK.search(r.stderr) or STANDS_BY.search(r.stderr) for r in self.runs
            ),
            "`run` to connect",
        )

    def _until(self, condition, what):
        def holds():
            for run in self.runs:
                assert run.running, f"`run` exited: {run}"
            return condition()

        eventually(holds, what, PATIENCE, interval=0.005)
