"""Decorators that choose the engines behind the `source`, `target` and `task` fixtures."""

import pytest


def pairs(*names, asan=(), tsan=()):
    """Runs the test once for each "source-target", such as "mariadb-postgres".

    The pairs that are also named in asan or tsan are repeated under that sanitizer.
    """

    def pair(name):
        marks = [pytest.mark.asan] * (name in asan) + [pytest.mark.tsan] * (name in tsan)
        return pytest.param(*name.split("-"), id=name, marks=marks)

    return pytest.mark.parametrize(("source", "target"), list(map(pair, names)), indirect=True)


BOTH_WAYS = ("mariadb-postgres", "postgres-mariadb")
FOUR_DIRECTIONS = (*BOTH_WAYS, "postgres-postgres", "mariadb-mariadb")
NEWER_VERSIONS = ("mysql-postgres18", "postgres18-mysql")
EVERY_ENGINE = (*FOUR_DIRECTIONS, *NEWER_VERSIONS)

both_ways = pairs(*BOTH_WAYS)
four_directions = pairs(*FOUR_DIRECTIONS)
every_engine = pairs(*EVERY_ENGINE)
