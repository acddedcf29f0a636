"""Runs each C test program, so that one run counts and reports every test."""

import re
import subprocess
from pathlib import Path

import pytest

from tests.support.task import SANITIZER_REPORT, program


def programs():
    for source in sorted(Path(__file__).parent.glob("test_*.c")):
        threaded = [pytest.mark.tsan] if "thread" in source.read_text() else []
        yield pytest.param(source.stem, marks=[pytest.mark.asan, *threaded])


@pytest.mark.parametrize("name", list(programs()))
def test_program(name, record_property):
    result = subprocess.run(
        [program().parent / "tests" / name, "--tap"],
        capture_output=True,
        text=True,
        errors="replace",
        check=False,
    )
    output = result.stdout + result.stderr
    assert result.returncode == 0, output
    assert not SANITIZER_REPORT.search(output), output
    cases = re.findall(r"^ok .*", result.stdout, re.MULTILINE)
    assert f"1..{len(cases)}" in result.stdout.splitlines(), output
    skipped = sum("# SKIP" in case for case in cases)
    record_property("cases", {"passed": len(cases) - skipped, "skipped": skipped})
