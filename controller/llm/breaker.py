"""Rests a model that keeps failing, so that work goes to its fallback without waiting on it."""

import threading
from collections.abc import Callable
from dataclasses import dataclass

from controller.domain.model_name import ModelName

_FAILURES_TO_OPEN = 5
_REST_SECONDS = 30


@dataclass
class _Circuit:
    failures: int = 0
    rests_until: float = 0


class Breaker:
    def __init__(self, clock: Callable[[], float]) -> None:
        self._clock = clock
        self._circuits: dict[ModelName, _Circuit] = {}
        self._lock = threading.Lock()

    def rest_left(self, model: ModelName) -> float:
        """0 lets the caller try. After a rest, that is one caller, until its try has ended."""
        with self._lock:
            circuit, now = self._circuits.get(model), self._clock()
            if circuit is None or circuit.failures < _FAILURES_TO_OPEN:
                return 0
            if now < circuit.rests_until:
                return circuit.rests_until - now
            circuit.rests_until = now + _REST_SECONDS
            return 0

    def record(self, model: ModelName, *, failed: bool) -> None:
        with self._lock:
            if not failed:
                self._circuits.pop(model, None)
                return
            circuit = self._circuits.setdefault(model, _Circuit())
            circuit.failures += 1
            circuit.rests_until = self._clock() + _REST_SECONDS
