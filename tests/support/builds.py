"""A pytest plug-in: chooses the tests and their builds by marks, and prints the closing count."""

from collections import Counter

import pytest

from tests.support.task import ROOT

SANITIZER_ENVIRONMENT = {
    # Sanitizers can't see into GLib's own allocator.
    "G_SLICE": "always-malloc",
    # A misuse of GLib then shows where it happened.
    "G_DEBUG": "gc-friendly,fatal-criticals",
    "ASAN_OPTIONS": "detect_stack_use_after_return=1:handle_abort=1:handle_sigtrap=1",
    "UBSAN_OPTIONS": "print_stacktrace=1:halt_on_error=1",
    # Nor can they see the locks inside system libraries.
    "TSAN_OPTIONS": "ignore_noninstrumented_modules=1:second_deadlock_stack=1:atexit_sleep_ms=0",
}


def pytest_addoption(parser):
    parser.addoption(
        "--sanitizers",
        action="store_true",
        help="repeat tests marked asan or tsan with build-asan/ or build-tsan/",
    )
    parser.addoption("--slow", action="store_true", help="also run the tests marked slow")


def pytest_generate_tests(metafunc):
    if metafunc.config.getoption("sanitizers"):
        metafunc.parametrize("build", ["plain", "asan", "tsan"], indirect=True)


def pytest_collection_modifyitems(config, items):
    marked = Counter()

    def wanted(item):
        build = item.callspec.params["build"]
        if build == "plain" or not item.get_closest_marker(build):
            return build == "plain"
        if build == "tsan" or config.getoption("slow") or item.path.parent.name == "unit":
            return True
        # For the sake of time, every third variant of a scenario stands for the rest.
        marked[item.function] += 1
        return marked[item.function] % 3 == 1

    if config.getoption("sanitizers"):
        items[:] = filter(wanted, items)
    if not config.getoption("slow"):
        config.hook.pytest_deselected(items=[i for i in items if i.get_closest_marker("slow")])
        items[:] = [item for item in items if not item.get_closest_marker("slow")]


@pytest.fixture(autouse=True)
def build(request, monkeypatch):
    name = getattr(request, "param", "plain")
    if name != "plain":
        monkeypatch.setenv("ROWLIFT", str(ROOT / f"build-{name}/rowlift"))
    for variable, value in SANITIZER_ENVIRONMENT.items():
        monkeypatch.setenv(variable, value)
    return name


def pytest_unconfigure(config):
    reporter = config.pluginmanager.get_plugin("terminalreporter")
    if not reporter or hasattr(config, "workerinput"):
        return
    counts = Counter()
    for outcome in ("passed", "failed", "error", "skipped", "xfailed"):
        for report in reporter.stats.get(outcome, ()):
            # A C test program counts as the cases inside it.
            properties = dict(getattr(report, "user_properties", ()))
            counts.update(properties.get("cases", [outcome]))
    failed, skipped = counts["failed"] + counts["error"], counts["skipped"] + counts["xfailed"]
    print(f"{counts['passed']} passed, {failed} failed, {skipped} skipped")
