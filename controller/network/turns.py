"""Locks that are held during a request, and so must not pass a slow peer on to every waiter."""

import threading
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from typing import TypeVar
from weakref import WeakValueDictionary

from controller.domain.errors import Transient

TURN_SECONDS = 2
SHARED_READ_SECONDS = 30

_Value = TypeVar("_Value")


class Turns:
    """Lets one thread fetch what several need. If it is slow, the others fetch for themselves."""

    def __init__(self) -> None:
        self._locks: WeakValueDictionary[Hashable, threading.Lock] = WeakValueDictionary()
        self._lock = threading.Lock()

    @contextmanager
    def take(self, key: Hashable) -> Iterator[None]:
        with self._lock:
            lock = self._locks.setdefault(key, threading.Lock())
        is_held = lock.acquire(timeout=TURN_SECONDS)
        try:
            yield
        finally:
            if is_held:
                lock.release()


class BoundedCondition(threading.Condition):
    """For `cachedmethod`, whose waiters would otherwise sit through each other's timeouts."""

    def wait_for(self, predicate: Callable[[], _Value], timeout: float | None = None) -> _Value:
        if result := super().wait_for(predicate, timeout or SHARED_READ_SECONDS):
            return result
        raise Transient("another worker's read of the same thing has not ended")
