"""Decorators that choose the engines behind the `source`, `target` and `task` fixtures."""

import pytest


def pairs(*names):
    """Runs the test once for each "source-target", such as "mariadb-postgres"."""
    return pytest.mark.parametrize(
        ("source", "target"), [name.split("-") for name in names], ids=names, indirect=True
    )


BOTH_WAYS = ("mariadb-postgres", "postgres-mariadb")
FOUR_DIRECTIONS = (*BOTH_WAYS, "postgres-postgres", "mariadb-mariadb")
NEWER_VERSIONS = ("mysql-postgres18", "postgres18-mysql")

both_ways = pairs(*BOTH_WAYS)
four_directions = pairs(*FOUR_DIRECTIONS)
every_engine = pairs(*FOUR_DIRECTIONS, *NEWER_VERSIONS)
