"""Takes work through every step that is due, as `serve`'s workers would, and then stops."""

import time
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace

from controller.domain.check import CHECK_NAMES, Check
from controller.domain.errors import Permanent
from controller.domain.work import Lease, PullKey, Result, Step, Work
from controller.github import checks, pulls
from controller.reconcile.world import World
from controller.runtime.heartbeat import Heartbeat
from controller.runtime.worker import Ending, Outcome, Worker
from controller.store.overview import Overview

_JOB_STEPS = (Step.VALIDATE, Step.AUTOFIX, Step.REVIEW)
_JOB_TRIES = 4
_JOB_LONGEST_WAIT_SECONDS = 10
_POLL_SECONDS = 0.2


def run_once(worker: Worker, key: PullKey) -> list[Check]:
    """Returns our checks as GitHub shows them afterwards."""
    world = worker.world
    world.queue.enqueue([Work(key, causes=(f"command-{world.clock()}\tthe reconcile command",))])
    with closing(Heartbeat(world.queue)) as heartbeat:
        while lease := _next(world, key):
            try:
                with heartbeat.keeping(lease):
                    outcome = worker.process(lease)
            except KeyboardInterrupt:
                world.queue.hand_back(lease)
                raise
            if outcome.error:
                raise Permanent(outcome.error)
    session = world.github.session(key.repository)
    head = pulls.read(session, key.number).head_sha
    return [run.check for name in CHECK_NAMES if (run := checks.newest(session, head, name))]


def _next(world: World, key: PullKey) -> Lease | None:
    """Waits out any other worker on this pull request: its result is the one to report."""
    keys = [key.at(step) for step in Step]
    while True:
        busy = any(map(world.queue.is_leased, keys))
        lease = next(filter(None, map(world.queue.claim_key, keys)), None)
        if lease or not (busy or any(map(world.queue.is_leased, keys))):
            return lease
        time.sleep(_POLL_SECONDS)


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
        is_long = (result.again_in or 0) > _JOB_LONGEST_WAIT_SECONDS
        return replace(result, again_in=None) if is_long else result

    def _retry(self, lease: Lease, error: str) -> Outcome:
        is_last = lease.tries >= _JOB_TRIES
        return self._bury(lease, error) if is_last else super()._retry(lease, error)


def drain(server: Worker, overview: Overview, work: Sequence[Work]) -> None:
    """Empties a queue that no one else works on. One key's failure does not stop the others."""
    worker, queue = _JobWorker(server.world, server.sweeper, server.notifier), server.world.queue
    errors = []
    queue.enqueue(work)
    with closing(Heartbeat(queue)) as heartbeat:
        while _has_work(overview):
            lease = next(filter(None, map(queue.claim, _JOB_STEPS)), None)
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
    return any(backlogs[step].waiting or backlogs[step].deferred for step in _JOB_STEPS)
