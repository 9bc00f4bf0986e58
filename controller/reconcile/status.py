"""The status manager: the only writer of Check Runs."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Generic, TypeVar

import structlog
from pydantic import BaseModel

from controller.domain.check import Check, CheckRun, read_marker
from controller.domain.work import Lease
from controller.github import checks
from controller.github.session import Session
from controller.github.transport import Forbidden
from controller.store.locks import Locks
from controller.telemetry import metrics

log = structlog.get_logger()

_State = TypeVar("_State", bound=BaseModel)


@dataclass
class Status(Generic[_State]):
    """One named check on one commit."""

    session: Session
    sha: str
    run: CheckRun | None
    state: _State | None
    other_tools: tuple[str, ...] = ()

    @property
    def is_running(self) -> bool:
        return self.run is not None and self.run.check.conclusion is None

    def write(self, check: Check, state: _State, *, afresh: bool = False) -> None:
        """Make GitHub show `check`. A write whose reply was lost is found by the next read."""
        wanted = check.carrying(state)
        run = None if afresh else self.run
        if run and run.check == wanted and run.annotation_count == len(wanted.annotations):
            return
        # GitHub cannot take an annotation back, nor reliably reopen a completed run.
        if run is None or run.annotation_count or (run.check.conclusion and not wanted.conclusion):
            self.run = checks.create(self.session, self.sha, wanted)
        else:
            try:
                self.run = checks.update(self.session, self.sha, run.id, wanted)
            except Forbidden:  # Octo STS may have given us another App of its pool this time.
                self.run = checks.create(self.session, self.sha, wanted)
        self.state = state
        metrics.CHECKS_WRITTEN.labels(check.name, check.conclusion or "running").inc()
        log.info("check written", check=check.name, conclusion=check.conclusion, sha=self.sha)


@contextmanager
def editing(
    locks: Locks,
    lease: Lease,
    session: Session,
    sha: str,
    name: str,
    kind: type[_State],
    *,
    survey: bool = False,
) -> Iterator[Status[_State]]:
    """Checks belong to commits, and pull requests can share one: so writers take turns."""
    with locks.holding(lease, f"{session.repository}@{sha} {name}"):
        yield read(session, sha, name, kind, survey=survey)


def read(
    session: Session, sha: str, name: str, kind: type[_State], *, survey: bool = False
) -> Status[_State]:
    if survey:
        run, others = checks.survey(session, sha, name)
    else:
        run, others = checks.newest(session, sha, name), ()
    return Status(session, sha, run, read_marker(run.check.text, kind) if run else None, others)
