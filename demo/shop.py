"""The application: it takes orders all the time, and can be pointed at another database."""

import random
import threading
import time

from tests.support.database import Database, Session, SqlError

CUSTOMERS = 20_000
PRODUCTS = 1_000


class Shop(threading.Thread):
    def __init__(self, database: Database) -> None:
        super().__init__(daemon=True)
        self.database = database
        self.orders: list[tuple[str, int]] = []  # The engine and id of each confirmed order.
        self.longest_pause = 0.0
        self._closing = threading.Event()

    def run(self) -> None:
        last_order = time.monotonic()
        while not self._closing.wait(0.02):
            database = self.database
            try:
                with database.connect() as session:
                    while not self._closing.wait(0.005):
                        self.orders.append((database.engine, take_order(session)))
                        self.longest_pause = max(self.longest_pause, time.monotonic() - last_order)
                        last_order = time.monotonic()
            except SqlError:
                continue  # Cutover has closed the old database. Connect again.

    def close(self) -> None:
        self._closing.set()
        self.join()

    def orders_on(self, engine: str) -> int:
        return sum(taken_by == engine for taken_by, _ in self.orders)


def take_order(session: Session) -> int:
    """The same SQL runs on both engines."""
    customer, product = random.randint(1, CUSTOMERS), random.randint(1, PRODUCTS)
    session.execute("BEGIN", f"INSERT INTO page_views (path) VALUES ('/products/{product}')")
    order = session.value(f"INSERT INTO orders (customer_id) VALUES ({customer}) RETURNING id")
    session.execute(
        f"INSERT INTO order_lines VALUES ({order}, {product}, 1)",
        f"UPDATE products SET stock = stock - 1 WHERE id = {product}",
        f"UPDATE orders SET state = 'paid' WHERE id = {order}",
        "COMMIT",
    )
    return order
