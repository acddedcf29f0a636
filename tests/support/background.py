"""Work that goes on while a test does something else."""

import contextlib
import os
import threading
from concurrent.futures import ThreadPoolExecutor

# Random tests are repeatable. Set ROWLIFT_SEED to try others.
SEED = os.environ.get("ROWLIFT_SEED", "1")


@contextlib.contextmanager
def repeating(database, *steps, pause=0.002):
    """Calls each step(session) over and over, on a thread and a connection of its own.

    Leaving the block stops them, and raises what any of them raised.
    """
    stopping = threading.Event()

    def repeat(step):
        with database.connect() as session:
            step(session)
            while not stopping.wait(pause):
                step(session)

    with ThreadPoolExecutor(len(steps)) as pool:
        futures = [pool.submit(repeat, step) for step in steps]
        try:
            yield
        finally:
            stopping.set()
        for future in futures:
            future.result()
