"""One reconcile's entries for the audit trail. One that changes nothing leaves none."""

import threading
from collections.abc import Callable, Iterable, Sequence

from controller.domain.audit import Entry, Kind
from controller.domain.work import Intent
from controller.store.audit import Origin


class Trail:
    def __init__(
        self,
        append: Callable[[Origin, Sequence[Entry]], None],
        origin: Origin,
        causes: Iterable[str],
    ) -> None:
        self.origin = origin
        self._append = append
        self._pending = [_delivery(cause) for cause in causes]
        self._has_changed_something = False
        self._lock = threading.Lock()
        # Not `_lock`, which a caller takes while it holds the database.
        self._flushing = threading.Lock()

    def decided(self, text: str, *, public: bool = False, **details: object) -> None:
        """Kept only if this reconcile goes on to change something, or has."""
        with self._lock:
            self._pending.append(Entry(Kind.DECISION, text, details, public=public))

    def asked(self, intent: Intent, text: str, *, public: bool = False) -> None:
        self.add(Entry(Kind.HUMAN, text, {"delivery": intent.delivery}, intent.by, public=public))

    def add(self, entry: Entry) -> None:
        with self._lock:
            self._pending.append(entry)
            self._has_changed_something = True
        # A review can run for minutes, and crash in any of them.
        if entry.kind in (Kind.MODEL_CALL, Kind.SANDBOX_RUN):
            self.flush()

    def take_with(self, entries: Iterable[Entry]) -> list[Entry]:
        """All that is due, for a caller to append in its own transaction."""
        with self._lock:
            added = list(entries)
            self._has_changed_something |= bool(added)
            if not self._has_changed_something:
                return []
            due, self._pending = [*self._pending, *added], []
        return due

    def flush(self) -> None:
        with self._flushing:  # Or one skill's entries could overtake those that another took.
            self._append(self.origin, self.take_with(()))

    def __enter__(self) -> None:
        pass

    def __exit__(self, *_: object) -> None:
        self.flush()


def _delivery(cause: str) -> Entry:
    delivery, _, event = cause.partition("\t")
    return Entry(Kind.DELIVERY, f"Received {event}.", {"delivery": delivery})
