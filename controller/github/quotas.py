"""What this process knows of each installation's rate limits: from headers, and by counting."""

import threading
from collections.abc import Callable, Mapping

from controller.domain.pace import Usage

_KEPT_FOR_EVENTS = 0.2


class Quotas:
    def __init__(self, clock: Callable[[], float]) -> None:
        self._clock = clock
        # By installation and resource (REST or GraphQL): the share left, and when it resets.
        self._latest: dict[tuple[int, str], tuple[float, float]] = {}
        self._uncharged: dict[int, Usage] = {}
        self._lock = threading.Lock()
        self._per_thread = threading.local()

    def note(self, installation: int, headers: Mapping[str, str]) -> None:
        figures = [
            headers.get(f"x-ratelimit-{name}", "") for name in ("remaining", "limit", "reset")
        ]
        if all(map(str.isdigit, figures)):
            remaining, limit, reset = map(int, figures)
            resource = headers.get("x-ratelimit-resource", "core")
            self._latest[installation, resource] = remaining / max(1, limit), reset

    def lowest_share(self) -> float:
        now = self._clock()
        return min((left for left, reset in self._latest.copy().values() if reset > now), default=1)

    def background_wait(self, installation: int) -> float:
        """How long work that no one is waiting for should leave the hourly quotas alone."""
        known = (self._latest.get((installation, it), (1, 0)) for it in ("core", "graphql"))
        resets = [reset for left, reset in known if left < _KEPT_FOR_EVENTS]
        return max(0, max(resets, default=0) - self._clock())

    def count(self, installation: int, method: str, path: str, status: int) -> None:
        """Counts a request towards the secondary limits. A 304 counts too."""
        if not installation or path.endswith(("/graphql", "/access_tokens")):
            return
        is_write, creates = method != "GET", method == "POST" and status < 300
        is_check = creates and path.endswith("/check-runs")
        usage = Usage(5 if is_write else 1, is_write, creates, is_check)
        self._per_thread.sent = self.sent_by_this_thread().plus(usage)
        with self._lock:
            self._uncharged[installation] = self._uncharged.get(installation, Usage()).plus(usage)

    def sent_by_this_thread(self) -> Usage:
        return getattr(self._per_thread, "sent", Usage())

    def take_uncharged(self) -> dict[int, Usage]:
        """What each installation has sent since this was last asked."""
        with self._lock:
            taken, self._uncharged = self._uncharged, {}
        return taken
