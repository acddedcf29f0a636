"""Moves a shop from a throw-away MariaDB to a throw-away PostgreSQL while it takes orders."""

import contextlib
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from demo.shop import PRODUCTS, Shop
from tests.support.database import PASSWORD, Database
from tests.support.servers import start_server
from tests.support.task import program
from tests.support.waiting import eventually


def say(text: str) -> None:
    print(f"\n\033[1m{text}\033[0m" if sys.stdout.isatty() else f"\n{text}", flush=True)


class Rowlift:
    """Shows each command, and lets it print to the terminal."""

    def __init__(self, source: Database, target: Database) -> None:
        self.sides = ["--source", source.url_for(password=None)]
        self.sides += ["--target", target.url_for(password=None)]

    @contextlib.contextmanager
    def background(self, *arguments: str, shown: bool = True) -> Iterator[None]:
        """Leaving the block waits for the command, which must succeed."""
        if shown:
            print("$ rowlift", *arguments, *self.sides, flush=True)
        passwords = {f"ROWLIFT_{side}_PASSWORD": PASSWORD for side in ("SOURCE", "TARGET")}
        with subprocess.Popen(
            [program(), *arguments, *self.sides],
            env=os.environ | passwords,
            stdout=None if shown else subprocess.DEVNULL,
            stderr=None if shown else subprocess.DEVNULL,
        ) as process:
            try:
                yield
            except BaseException:
                process.kill()
                raise
        if process.returncode:
            sys.exit(f"rowlift {arguments[0]} failed with exit status {process.returncode}")

    def __call__(self, *arguments: str, shown: bool = True) -> None:
        with self.background(*arguments, shown=shown):
            pass


def migrate(shop: Shop, source: Database, target: Database) -> None:
    rowlift = Rowlift(source, target)
    say("1. Check both sides. This changes nothing.")
    rowlift("check")

    say("2. Copy the schema and the rows, then follow the changes. The shop stays open.")
    with rowlift.background("run"):
        rowlift("wait", "--timeout", "300", shown=False)
        time.sleep(3)

        say(f"3. The tables are live. The shop has taken {len(shop.orders):,} orders meanwhile.")
        rowlift("status")

        say("4. Compare every value, while orders keep coming.")
        rowlift("verify")

        say("5. Cut over, and point the shop at PostgreSQL.")
        rowlift("cutover", "--yes")
        shop.database = target

    eventually(lambda: shop.orders_on("postgres") >= 200, "orders on PostgreSQL")
    say("6. Remove what rowlift put on both sides.")
    rowlift("release")


def audit(shop: Shop, target: Database) -> None:
    """Plain SQL, with no help from rowlift."""
    paid = target.column("SELECT id FROM orders WHERE state = 'paid' ORDER BY id")
    sold = PRODUCTS * 100_000 - target.value("SELECT sum(stock) FROM products")
    if paid != [order for _, order in shop.orders] or sold != len(paid):
        sys.exit(f"{len(shop.orders)} orders were taken, {len(paid)} arrived, {sold} left stock")
    say(
        f"The shop took {shop.orders_on('mariadb'):,} orders on MariaDB and "
        f"{shop.orders_on('postgres'):,} on PostgreSQL. Each is in PostgreSQL exactly once.\n"
        f"Its longest pause between two orders was {shop.longest_pause:.1f} s."
    )


def main() -> None:
    say("Starting a throw-away MariaDB and PostgreSQL, and filling a shop with a million rows.")
    with start_server("mariadb") as mariadb, start_server("postgres", log=False) as postgres:
        source, target = mariadb.create_database("shop"), postgres.create_database("shop")
        source.execute(Path(__file__).with_name("shop.sql").read_text())
        shop = Shop(source)
        shop.start()
        try:
            migrate(shop, source, target)
        finally:
            shop.close()
        audit(shop, target)


if __name__ == "__main__":
    main()
