"""Times one piece of work, and records what it cost the tool and the two servers."""

import contextlib
import os
import shlex
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from tests.support.database import HOST, PASSWORD, USER, Database
from tests.support.servers import Server, start_server
from tests.support.task import program


@dataclass(frozen=True)
class Plan:
    repeat: int
    scale: float
    peers: bool

    def scaled(self, count: int) -> int:
        return max(100, round(count * self.scale))


@dataclass
class Measurement:
    tool: str
    seconds: float = 0
    source_cpu: float = 0
    target_cpu: float = 0
    # Native replication runs inside the servers, so it has neither of these.
    tool_cpu: float | None = None
    peak_megabytes: float | None = None
    group: str = ""  # Times are compared within a group.


# A case sets its servers up, and yields one Measurement for each run of each tool.
Case = Callable[[Plan], Iterator[Measurement]]


def server(engine: str, *, log: bool, **settings: str) -> Server:
    """Default, durable settings. TLS is off, since only some of the tools would use it."""
    return start_server(engine, log=log, durable=True, settings={"ssl": "off", **settings})


def cpu_seconds(pid: int) -> float:
    """CPU time of a process and of its children, living or ended."""
    try:
        fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    except (FileNotFoundError, ProcessLookupError):
        return 0
    children = subprocess.run(["pgrep", "-P", str(pid)], capture_output=True, check=False).stdout
    own = sum(map(int, fields[11:15])) / os.sysconf("SC_CLK_TCK")
    return own + sum(cpu_seconds(int(child)) for child in children.split())


def settle(database: Database) -> None:
    """Writes out dirty pages now, so that no tool pays for the one before it."""
    admin = database.server.admin
    if database.is_postgres:
        admin.execute("CHECKPOINT")
    else:
        admin.execute("SET GLOBAL innodb_max_dirty_pages_pct = 0")
        dirty = "SHOW GLOBAL STATUS LIKE 'Innodb_buffer_pool_pages_dirty'"
        deadline = time.monotonic() + 30
        while int(admin.query(dirty)[0][1]) > 10 and time.monotonic() < deadline:
            time.sleep(0.05)
        admin.execute("SET GLOBAL innodb_max_dirty_pages_pct = DEFAULT")
    os.sync()


@contextlib.contextmanager
def measuring(tool: str, source: Database, target: Database) -> Iterator[Measurement]:
    settle(source)
    settle(target)
    result = Measurement(tool)
    source_pid, target_pid = source.server.process.pid, target.server.process.pid
    source_before, target_before = cpu_seconds(source_pid), cpu_seconds(target_pid)
    start = time.monotonic()
    yield result
    result.seconds = time.monotonic() - start
    result.source_cpu = cpu_seconds(source_pid) - source_before
    result.target_cpu = cpu_seconds(target_pid) - target_before


def shell(command: str, *, expect: int = 0, wrapper: tuple[str, ...] = ()) -> str:
    """Runs a command in an empty folder of its own, and returns what it printed."""
    with tempfile.TemporaryDirectory(prefix="rowlift-bench-") as folder:
        result = subprocess.run(
            [*wrapper, "bash", "-o", "pipefail", "-c", command],
            cwd=folder,
            env=os.environ | {"TMPDIR": folder, "XDG_RUNTIME_DIR": folder},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            check=False,
        )
    if result.returncode != expect:
        raise RuntimeError(f"{command}: exit status {result.returncode}\n{result.stdout}")
    return result.stdout


def measure_command(tool: str, command: str, source: Database, target: Database) -> Measurement:
    # GNU time starts the command, because a child of Python would inherit Python's peak memory.
    with tempfile.NamedTemporaryFile("r") as usage:
        with measuring(tool, source, target) as result:
            shell(command, wrapper=("time", "--format=%U %S %M", f"--output={usage.name}"))
        user, system, kilobytes = map(float, usage.read().split())
    result.tool_cpu, result.peak_megabytes = user + system, kilobytes / 1024
    return result


def rowlift(arguments: str, source: Database, target: Database) -> str:
    return f"{shlex.quote(str(program()))} {arguments} --source {source.url} --target {target.url}"


def login(database: Database, prefix: str = "") -> str:
    """Connection flags as mydumper, myloader and (with a prefix) sysbench take them."""
    flags = {"host": HOST, "port": database.server.port, "user": USER, "password": PASSWORD}
    return " ".join(f"--{prefix}{name}={value}" for name, value in flags.items())
