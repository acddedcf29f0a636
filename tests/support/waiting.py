"""Waiting for a condition instead of for a length of time."""

import time


def eventually(condition, what="the condition", timeout=60, interval=0.02):
    """Polls until condition() returns something true, and returns that."""
    deadline = time.monotonic() + timeout
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {timeout} s for {what}")
        time.sleep(interval)
    return result
