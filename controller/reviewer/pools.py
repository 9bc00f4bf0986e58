"""The threads that all reviews in a process share for work that takes much memory.

However many reviews run, only these few threads ever hold a large file or start an analyser. They
are threads rather than locks because they serve in order, and because the C allocator keeps freed
memory for the thread that used it.
"""

import os
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from contextvars import copy_context
from typing import TypeVar

from controller.domain.errors import Transient

LARGE_BYTES = 500_000
WAIT_SECONDS = 600

_Result = TypeVar("_Result")


class Pool:
    def __init__(self, name: str, threads: int) -> None:
        self._name, self._threads = name, threads
        self._start()
        os.register_at_fork(after_in_child=self._start)

    def run(self, work: Callable[[], _Result], wait_seconds: float = WAIT_SECONDS) -> _Result:
        """Raises `Transient` if the work has not started in time."""
        if getattr(self._thread, "is_ours", False):
            return work()
        future = self._executor.submit(copy_context().run, work)
        try:
            wait([future], timeout=max(wait_seconds, 0))
        finally:
            never_started = future.cancel()
        if never_started:
            raise Transient(f"other reviews kept the {self._name} busy for too long")
        return future.result()

    def _start(self) -> None:
        self._thread = threading.local()
        self._executor = ThreadPoolExecutor(
            self._threads, self._name, setattr, (self._thread, "is_ours", True)
        )


ANALYSERS = Pool("analysers", 2)
PARSER = Pool("parser", 1)
_LARGE_FILES = Pool("reader of large files", 1)


def by_size(size: int, work: Callable[[], _Result]) -> _Result:
    """Runs work that reads `size` bytes: at once if they are few, and otherwise in its turn."""
    return _LARGE_FILES.run(work) if size > LARGE_BYTES else work()
