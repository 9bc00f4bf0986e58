"""`cached_property` without a lock, for a value that takes a request or a program to get.

In Python 3.11, functools' holds one lock for all instances of a class. One worker's slow fetch
would stop every other worker, whatever its repository.
"""

from collections.abc import Callable
from typing import Any, Generic, TypeVar

_Value = TypeVar("_Value")


class lazy_property(Generic[_Value]):  # noqa: N801 (it is used as a decorator)
    def __init__(self, compute: Callable[[Any], _Value]) -> None:
        self._compute = compute

    def __get__(self, instance: object, _owner: type) -> _Value:
        if instance is None:  # Asked of the class, as `help` does.
            return self  # type: ignore[return-value]
        value = vars(instance)[self._compute.__name__] = self._compute(instance)
        return value
