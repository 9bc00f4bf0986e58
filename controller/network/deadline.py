"""A deadline for a whole operation, which each wait within it draws on.

A socket's own timeout starts again with every byte, so a peer that drips never meets it.
"""

import time
from contextvars import ContextVar

_ENDS_AT: ContextVar[float | None] = ContextVar("ends_at", default=None)


class Deadline:
    """`with Deadline(30):` binds this thread's requests. An inner one can only shorten it."""

    def __init__(self, seconds: float) -> None:
        self._seconds = seconds

    def __enter__(self) -> None:
        ends_at, outer = time.monotonic() + self._seconds, _ENDS_AT.get()
        self._token = _ENDS_AT.set(ends_at if outer is None else min(ends_at, outer))

    def __exit__(self, *_: object) -> None:
        _ENDS_AT.reset(self._token)


def ends_at() -> float | None:
    """The deadline in force, on the monotonic clock."""
    return _ENDS_AT.get()


def seconds_until(moment: float) -> float:
    """Raises TimeoutError rather than return 0, which to a socket means "do not wait"."""
    if (left := moment - time.monotonic()) <= 0:
        raise TimeoutError("the deadline has passed")
    return left
