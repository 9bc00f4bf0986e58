"""What GitHub last said of each installation's hourly quota."""

from collections.abc import Callable, Mapping

_KEPT_FOR_EVENTS = 0.2


class Quotas:
    def __init__(self, clock: Callable[[], float]) -> None:
        self._clock = clock
        self._latest: dict[int, tuple[float, float]] = {}  # The share left, and when it resets.

    def note(self, installation: int, headers: Mapping[str, str]) -> None:
        figures = [
            headers.get(f"x-ratelimit-{name}", "") for name in ("remaining", "limit", "reset")
        ]
        if all(map(str.isdigit, figures)) and headers.get("x-ratelimit-resource", "core") == "core":
            remaining, limit, reset = map(int, figures)
            self._latest[installation] = remaining / max(1, limit), reset

    def lowest_share(self) -> float:
        now = self._clock()
        return min((left for left, reset in self._latest.copy().values() if reset > now), default=1)

    def background_wait(self, installation: int) -> float:
        """How long work that no one is waiting for should leave the quota alone."""
        left, reset = self._latest.get(installation, (1, 0))
        return max(0, reset - self._clock()) if left < _KEPT_FOR_EVENTS else 0
