"""Bounds how many runs one process makes at once, and how long a run waits for its turn."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

WAIT_SECONDS = 3_600  # Twice the longest run that a policy can allow.


class NoSlot(Exception):
    """The message is for whoever reads the check."""


class Slots:
    def __init__(self, count: int) -> None:
        self._free = threading.BoundedSemaphore(count)

    @contextmanager
    def taking_one(self) -> Iterator[None]:
        if not self._free.acquire(timeout=WAIT_SECONDS):
            raise NoSlot("The sandbox stayed busy for an hour. Raise SANDBOX_CONCURRENT_RUNS.")
        try:
            yield
        finally:
            self._free.release()
