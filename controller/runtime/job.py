"""Works through an Actions job's own queue, as `serve`'s workers would, and then stops."""

import time
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace

from controller.domain.errors import Permanent
from controller.domain.work import Lease, Result, Step, Work
from controller.github import checks
from controller.runtime.heartbeat import Heartbeat
from controller.runtime.worker import Ending, Outcome, Worker
from controller.store.overview import Overview

_STEPS = (Step.VALIDATE, Step.AUTOFIX, Step.REVIEW)
_TRIES = 4
_LONGEST_WAIT_SECONDS = 10
_POLL_SECONDS = 0.2


@dataclass(frozen=True)
class _JobWorker(Worker):
    """A runner is paid by the minute and has no successor, so it gives up sooner than a server."""

    refusals: list[checks.CannotWriteChecks] = field(default_factory=list)

    def _run(self, lease: Lease) -> Result:
        try:
            result = super()._run(lease)
        except checks.CannotWriteChecks as refusal:  # Giving up would be refused as well.
            self.refusals.append(refusal)
            return Result()
        is_long = (result.again_in or 0) > _LONGEST_WAIT_SECONDS
        return replace(result, again_in=None) if is_long else result

    def _retry(self, lease: Lease, error: str) -> Outcome:
        is_last = lease.tries >= _TRIES
        return self._bury(lease, error) if is_last else super()._retry(lease, error)


def drain(server: Worker, overview: Overview, work: Sequence[Work]) -> None:
    """Empties a queue that no one else works on. One key's failure does not stop the others."""
    worker, queue = _JobWorker(server.world, server.sweeper, server.notifier), server.world.queue
    errors = []
    queue.enqueue(work)
    with closing(Heartbeat(queue)) as heartbeat:
        while _has_work(overview):
            lease = next(filter(None, map(queue.claim, _STEPS)), None)
            if lease is None:
                time.sleep(_POLL_SECONDS)
                continue
            with heartbeat.keeping(lease):
                outcome = worker.process(lease)
            if outcome.ending is Ending.RATE_LIMITED:
                raise Permanent(f"{outcome.error}; re-run the job after that")
            if outcome.ending in (Ending.DEAD, Ending.GONE):
                errors.append(outcome.error)
    if worker.refusals:
        raise worker.refusals[0]
    if errors:
        raise Permanent(errors[0])


def _has_work(overview: Overview) -> bool:
    backlogs = overview.backlogs()
    return any(backlogs[step].waiting or backlogs[step].deferred for step in _STEPS)
