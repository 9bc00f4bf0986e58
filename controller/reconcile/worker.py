"""Runs one leased key, and turns how it ended into a queue action."""

import random
import time
from collections.abc import Callable, Mapping
from contextlib import nullcontext, suppress
from dataclasses import dataclass
from enum import StrEnum

import structlog

from controller.domain.errors import Busy, Gone, LeaseLost, Permanent, RateLimited, Transient
from controller.domain.failure import Component, Subject
from controller.domain.work import (
    FIRST_STEP,
    MAX_TRIES,
    SWEEP,
    Lease,
    PullKey,
    RepositoryKey,
    Result,
)
from controller.reconcile.loop import Reconciler
from controller.reconcile.observe import Clients
from controller.reconcile.pacer import Pacer
from controller.store.forget import BeingForgotten
from controller.telemetry import metrics, traces

log = structlog.get_logger()

_TRIES_BEFORE_GONE = 3  # A webhook can arrive before the API knows of its pull request.
_ERASURE_WAIT_SECONDS = 15
_BUSY_SECONDS = (0.5, 20)  # The least and the most before a key that met a busy one comes back.


class Ending(StrEnum):
    DONE = "done"
    RATE_LIMITED = "rate_limited"
    BUSY = "busy"
    RETRYING = "retrying"
    GONE = "gone"
    DEAD = "dead"
    LEASE_LOST = "lease_lost"


@dataclass(frozen=True)
class Outcome:
    ending: Ending
    error: str = ""
    back_in: float = 0  # For a key that is busy.


@dataclass(frozen=True)
class Worker:
    reconciler: Reconciler
    tasks: Mapping[str, Callable[[Lease], Result]]  # For the keys that name no repository.

    @property
    def clients(self) -> Clients:
        return self.reconciler.clients

    @property
    def pacer(self) -> Pacer:
        return Pacer(self.clients.github.quotas, self.clients.store.queue.paces)

    def process(self, lease: Lease) -> Outcome:
        work, started = lease.work, time.monotonic()
        with structlog.contextvars.bound_contextvars(key=str(work.key), delivery=work.delivery):
            is_paced = work.background and work.key.step != SWEEP
            try:
                with self.pacer.charging(work.installation) if is_paced else nullcontext():
                    outcome = self._settle(lease)
            except LeaseLost:
                outcome = self._leave(lease)
            except Transient as error:  # The store is down. The key returns when its lease lapses.
                outcome = Outcome(Ending.RETRYING, str(error))
            if outcome.error:
                log.warning("reconcile failed", ending=outcome.ending, error=outcome.error)
            else:
                log.info("reconciled")
        metrics.RECONCILES.labels(work.key.step, outcome.ending).inc()
        if outcome.ending is Ending.DONE and work.key.step == FIRST_STEP and not work.background:
            metrics.EVENT_TO_CHECK.observe(lease.waited + time.monotonic() - started)
        return outcome

    def _settle(self, lease: Lease) -> Outcome:
        queue = self.clients.store.queue
        if lease.tries > MAX_TRIES:
            return self._bury(lease, f"its worker stopped {MAX_TRIES} times before finishing it")
        try:
            with traces.span(lease.work.key.step, {"pullwarden.key": str(lease.work.key)}):
                result = self._run(lease)
        except LeaseLost:
            raise
        except RateLimited as limit:
            self._note_limit(limit)
            queue.pause(lease, limit.installation, limit.seconds)
            return Outcome(Ending.RATE_LIMITED, str(limit))
        except Busy as busy:
            # Each pass costs requests, and what has been held for long tends to stay so.
            least, most = _BUSY_SECONDS
            delay = min(max(least, busy.held_seconds / 2), most) * random.uniform(1, 1.5)
            queue.hand_back(lease, delay)
            return Outcome(Ending.BUSY, back_in=delay)
        except Gone as error:
            if lease.tries < _TRIES_BEFORE_GONE:
                return self._retry(lease, str(error))
            self._give_up(lease)
            queue.finish(lease, Result(keeps_intents=True))
            return Outcome(Ending.GONE, str(error))
        except Permanent as error:
            return self._bury(lease, str(error))
        except Transient as error:
            return self._retry(lease, str(error))
        except Exception as error:
            log.exception("unexpected error")
            return self._retry(lease, f"unexpected {type(error).__name__}; the log has the trace")
        queue.finish(lease, result)
        return Outcome(Ending.DONE)

    def _note_limit(self, limit: RateLimited) -> None:
        if limit.detail:
            subject = Subject(Component.RATE_LIMIT, "", limit.installation)
            self.clients.health.failed(subject, limit.detail, self.clients.clock() + limit.seconds)

    def _leave(self, lease: Lease) -> Outcome:
        """GitHub cannot fence a write, so a stale one of ours may have landed last."""
        with suppress(Transient):
            self.clients.store.queue.enqueue([lease.follow_up(lease.work.key)])
        return Outcome(Ending.LEASE_LOST, "another worker took over")

    def _run(self, lease: Lease) -> Result:
        work, quotas = lease.work, self.clients.github.quotas
        if work.background and (wait := quotas.background_wait(work.installation)):
            self.pacer.paces.hold(work.installation, wait)  # The other keys keep their places.
            return Result(again_in=wait, keeps_intents=True)
        if isinstance(work.key, RepositoryKey):
            try:
                return self.reconciler.reconcile(lease, work.key)
            except BeingForgotten:
                return Result(again_in=_ERASURE_WAIT_SECONDS, keeps_intents=True)
        return self.tasks[work.key.step](lease)

    def _retry(self, lease: Lease, error: str) -> Outcome:
        if lease.tries >= MAX_TRIES:
            return self._bury(lease, error)
        backoff = 2 ** (lease.tries - 1) * random.uniform(1, 1.5)
        self.clients.store.queue.fail(lease, error, retry_in=backoff)
        return Outcome(Ending.RETRYING, error)

    def _bury(self, lease: Lease, error: str) -> Outcome:
        self._give_up(lease)
        self.clients.store.queue.fail(lease, error, retry_in=None)
        return Outcome(Ending.DEAD, error)

    def _give_up(self, lease: Lease) -> None:
        key = lease.work.key
        # Past that many tries, giving up is itself what kills the worker.
        if isinstance(key, PullKey) and lease.tries <= MAX_TRIES + 1:
            try:
                self.reconciler.give_up(lease, key)
            except Exception:
                log.exception("could not tell the pull request; the sweep will come back to it")
                self.clients.store.inventory.mark_stale(key)
