"""Lets conversations that run side by side draw on one budget."""

import threading

from controller.domain.budget import Meter, OverBudget, Usage


class SharedMeter:
    """A reservation is a worst case. When one does not fit, others settling may make room."""

    def __init__(self, meter: Meter) -> None:
        self._meter = meter
        self._in_flight = 0
        self._settled = threading.Condition()

    def left(self) -> int:
        return self._meter.left()

    def reserve(self, model: str, amount: int) -> int:
        with self._settled:
            while True:
                try:
                    charge = self._meter.reserve(model, amount)
                except OverBudget:
                    if not self._in_flight:
                        raise
                    self._settled.wait()
                else:
                    self._in_flight += 1
                    return charge

    def settle(self, charge: int, amount: int, usage: Usage) -> None:
        with self._settled:
            self._in_flight -= 1
            self._settled.notify_all()
            self._meter.settle(charge, amount, usage)
