"""Notes what works and what fails, in memory alone, until it is shared with the other replicas."""

import threading
from collections.abc import Callable
from typing import NamedTuple

from controller.domain.failure import Failure, Subject

# Another replica may be slow to share a failure that this success came after.
_SUCCESS_SECONDS = 30


class Recent(NamedTuple):
    successes: dict[Subject, float]  # The latest in each scope.
    failures: list[Failure]


class HealthRecorder:
    def __init__(self, clock: Callable[[], float]) -> None:
        self._clock = clock
        self.accounts: dict[int, str] = {}  # Of the installations that no listing would name.
        self._successes: dict[Subject, float] = {}
        self._failures: dict[Subject, dict[Subject, Failure]] = {}  # By scope.
        self._lock = threading.Lock()

    def succeeded(self, subject: Subject) -> None:
        scope = subject.scope
        with self._lock:
            self._successes[scope] = self._clock()
            self._failures.pop(scope, None)

    def failed(self, subject: Subject, detail: str, ends_at: float | None = None) -> None:
        with self._lock:
            now, in_scope = self._clock(), self._failures.setdefault(subject.scope, {})
            since = in_scope[subject].since if subject in in_scope else now
            in_scope[subject] = Failure(subject, detail, since, now, ends_at)

    def recent(self) -> Recent:
        with self._lock:
            failures = [it for in_scope in self._failures.values() for it in in_scope.values()]
            return Recent(self._successes.copy(), failures)

    def mark_shared(self, shared: Recent) -> None:
        """Whatever has been noted since `recent` stays."""
        with self._lock:
            for scope, at in shared.successes.items():
                if self._successes.get(scope) == at and self._clock() - at > _SUCCESS_SECONDS:
                    del self._successes[scope]
            for failure in shared.failures:
                subject, in_scope = failure.subject, self._failures.get(failure.subject.scope, {})
                if in_scope.get(subject) is failure:
                    del in_scope[subject]
                    self._successes.pop(subject.scope, None)  # It came before the failure.
