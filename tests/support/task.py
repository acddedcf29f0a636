"""Runs the rowlift program as a user would. $ROWLIFT names it; the default is build/rowlift."""

import contextlib
import json
import os
import re
import signal
import subprocess
import tempfile
from pathlib import Path

from tests.support.database import PASSWORD
from tests.support.waiting import eventually

ROOT = Path(__file__).resolve().parents[2]
TIMEOUT = 120
SANITIZER_REPORT = re.compile(
    r"(ERROR|WARNING|FATAL): \w+Sanitizer|: runtime error: |-CRITICAL \*\*"
)


def program():
    return Path(os.environ.get("ROWLIFT", ROOT / "build/rowlift")).resolve()


class Process:
    """One run of rowlift. Its stdout and stderr can be read at any time."""

    def __init__(self, *arguments, env=None, **popen_options):
        self.arguments = [str(argument) for argument in arguments]
        self._stdout = tempfile.TemporaryFile()  # noqa: SIM115
        self._stderr = tempfile.TemporaryFile()  # noqa: SIM115
        streams = {"stdin": subprocess.DEVNULL, "stdout": self._stdout, "stderr": self._stderr}
        self._popen = subprocess.Popen(
            ["setpriv", "--pdeathsig", "KILL", program(), *self.arguments],
            env=os.environ | (env or {}),
            **streams | popen_options,
        )
        self.pid = self._popen.pid

    def __repr__(self):
        state = "still running" if self.running else f"exit status {self.code}"
        return f"rowlift {' '.join(self.arguments)}: {state}\n{self.stdout}{self.stderr}"

    @property
    def stdout(self):
        return _read(self._stdout)

    @property
    def stderr(self):
        return _read(self._stderr)

    @property
    def output(self):
        return self.stdout + self.stderr

    @property
    def json(self):
        return json.loads(self.stdout)

    @property
    def code(self):
        return self._popen.poll()

    @property
    def running(self):
        return self.code is None

    def finish(self, expect=0, timeout=TIMEOUT):
        """Waits for the exit status `expect`: a number, a tuple of them, or None for any.

        Also fails on a sanitizer's report, and if the password was printed.
        """
        __tracebackhide__ = True
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._popen.wait(timeout)
        if self.running:
            self.kill()
            raise AssertionError(f"no exit within {timeout} s: {self}")
        if SANITIZER_REPORT.search(self.stderr):
            raise AssertionError(f"a sanitizer or GLib reported a fault: {self}")
        if PASSWORD in self.output:
            raise AssertionError(f"the password was printed: {self}")
        allowed = (expect,) if isinstance(expect, int) else expect
        if allowed and self.code not in allowed:
            raise AssertionError(f"expected exit status {expect}: {self}")
        return self

    def signal(self, number):
        self._popen.send_signal(number)

    def stop(self, expect=0):
        """Sends SIGTERM and waits."""
        self.signal(signal.SIGTERM)
        return self.finish(expect)

    def kill(self):
        """Sends SIGKILL and waits."""
        self.signal(signal.SIGKILL)
        self._popen.wait()


def _read(file):
    return os.pread(file.fileno(), os.fstat(file.fileno()).st_size, 0).decode(errors="replace")


def rowlift(*arguments, expect=0, **options):
    """Runs rowlift to its end, and returns the Process."""
    __tracebackhide__ = True
    return Process(*arguments, **options).finish(expect)


class Task:
    """The verbs of one task. source and target are Databases or URLs.

    Keyword arguments are keys of the task file, such as name, workers, chunk_rows and tables.
    """

    def __init__(self, source, target, **settings):
        self.source = source
        self.target = target
        self.settings = settings
        self.runner = None
        self._processes = []
        self._file = tempfile.NamedTemporaryFile("w", suffix=".yaml")  # noqa: SIM115

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def spawn(self, verb, *arguments, **options):
        """Starts any verb in the background, and returns its Process."""
        task_file = []
        if self.settings:
            file, text = Path(self._file.name), json.dumps(self.settings, ensure_ascii=False)
            if file.read_text() != text:  # Another process may be reading it.
                file.write_text(text)
            task_file = [self._file.name]
        source, target = (getattr(side, "url", side) for side in (self.source, self.target))
        self._processes.append(
            Process(verb, *task_file, "--source", source, "--target", target, *arguments, **options)
        )
        return self._processes[-1]

    def call(self, verb, *arguments, expect=0, **options):
        """Runs any verb to its end, and returns its Process."""
        __tracebackhide__ = True
        return self.spawn(verb, *arguments, **options).finish(expect)

    def start(self, *arguments, **options):
        """Starts `run` in the background. It is also kept as self.runner."""
        self.runner = self.spawn("run", *arguments, **options)
        return self.runner

    def wait(self):
        """`wait`, which fails at once if the background `run` ends."""
        __tracebackhide__ = True
        waiter = self.spawn("wait", "--timeout", TIMEOUT - 10)
        self.until(lambda: not waiter.running, "`wait` to return", TIMEOUT)
        waiter.finish()

    def until(self, condition, what="the condition", timeout=60):
        """Polls for a condition, but fails at once if the background `run` ends."""
        __tracebackhide__ = True

        def holds():
            ended = self.runner and not self.runner.running
            result = condition()
            if ended and not result:
                raise AssertionError(f"`run` ended while waiting for {what}: {self.runner}")
            return result

        return eventually(holds, what, timeout)

    def stream(self, *arguments):
        """Starts `run` and waits until all is live."""
        __tracebackhide__ = True
        self.start(*arguments)
        self.wait()
        return self.runner

    def catch_up(self, *arguments, expect=0):
        __tracebackhide__ = True
        return self.call("run", "--until", "caught-up", *arguments, expect=expect)

    def copy(self, *arguments, expect=0):
        """A one-off copy."""
        __tracebackhide__ = True
        return self.call("run", "--phases", "schema,load", *arguments, expect=expect)

    def status(self):
        __tracebackhide__ = True
        return self.call("status", "--json").json

    def verify(self, *arguments, expect=0):
        __tracebackhide__ = True
        return self.call("verify", "--json", *arguments, expect=expect).json

    def cutover(self, *arguments, expect=0):
        __tracebackhide__ = True
        return self.call("cutover", *arguments, expect=expect)

    def stop(self):
        """Ends the background `run` with SIGTERM; it must exit 0."""
        runner, self.runner = self.runner, None
        return runner.stop()

    def kill(self):
        """Ends the background `run` with SIGKILL; it must still have been running."""
        runner, self.runner = self.runner, None
        runner.kill()
        return runner.finish(-signal.SIGKILL)

    def transcript(self):
        """What the latest processes printed, and every `run`."""
        shown = [p for p in self._processes[:-5] if p.arguments[0] == "run"] + self._processes[-5:]
        return "\n".join(map(repr, shown))

    def close(self):
        """Stops what still runs, gently so that leaks are reported, and checks every process."""
        __tracebackhide__ = True
        self._file.close()
        for process in self._processes:
            process.signal(signal.SIGCONT)
            process.signal(signal.SIGTERM)
        try:
            for process in self._processes:
                process.finish(expect=None, timeout=30)
        finally:
            for process in self._processes:
                process.kill()
