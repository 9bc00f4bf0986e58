"""Where long work asks whether to go on: before each model request and each run in the sandbox."""

import threading
from collections.abc import Callable
from typing import Any

import structlog

from controller.domain.audit import Entry, Kind
from controller.domain.errors import Busy, Permanent, RateLimited, Transient
from controller.domain.last_seen import LastSeen
from controller.domain.pull_request import PullRequest
from controller.domain.stop import Cancelled, CancelReason, Stopped
from controller.reconcile.context import Context
from controller.telemetry import metrics

log = structlog.get_logger()

_LAG_SECONDS = 10
_REST_A_SECOND = 10  # After a question that failed, so that a slow peer cannot use up our time.


class Checkpoint:
    """Call it to raise Paused or Cancelled. The threads of one piece of work may share it.

    It reads only the store, where the first step notes what it last saw, so it works across
    processes. That note may be older than our own read, so GitHub is asked about each note that
    differs from it.
    """

    def __init__(self, ctx: Context[Any], is_superseded_by: Callable[[PullRequest], bool]) -> None:
        self.stopped_by: Stopped | None = None
        self._ctx = ctx
        self._is_superseded_by = is_superseded_by
        self._harmless = _state(ctx.observed.last_seen)
        self._may_ask_at = 0.0
        self._lock = threading.Lock()

    def __call__(self) -> None:
        with self._lock:
            if isinstance(self.stopped_by, Cancelled):
                raise Cancelled(self.stopped_by.reason)
            try:
                self._ctx.require_unpaused()
                self._require_wanted()
            except Stopped as stop:
                self.stopped_by = stop
                raise

    def _require_wanted(self) -> None:
        ctx = self._ctx
        if ctx.clients.deployment.stateless:  # A job's store hears of no later event.
            return
        seen = ctx.clients.store.inventory.recall(ctx.pull).last_seen  # None once it is closed.
        asked_at = ctx.clients.clock()
        if _state(seen) == self._harmless or asked_at < self._may_ask_at:
            return
        try:
            reason = self._why_unwanted(seen)
        except (Busy, Transient, Permanent, RateLimited) as error:
            # Stopping on a doubt could waste what has been paid.
            log.warning("could not tell whether the work is still wanted", error=str(error))
            now = ctx.clients.clock()
            self._may_ask_at = now + _REST_A_SECOND * (now - asked_at)
            if isinstance(error, RateLimited):
                self._may_ask_at = now + error.seconds
            return
        if reason:
            cancelled = Cancelled(reason)
            ctx.trail.add(
                Entry(Kind.DECISION, str(cancelled), {"step": ctx.step.name}, public=True)
            )
            metrics.CANCELLATIONS.labels(ctx.step.name, reason).inc()
            raise cancelled

    def _why_unwanted(self, seen: LastSeen | None) -> CancelReason | None:
        live = self._ctx.github.pulls.read(self._ctx.pull.number)
        if not live.is_open:
            return CancelReason.CLOSED
        if self._is_superseded_by(live):
            return CancelReason.SUPERSEDED
        # If this read lags behind the note, a later turn looks again.
        if seen is None:  # A closing leaves no date to compare, and the next would look the same.
            self._may_ask_at = self._ctx.clients.clock() + _LAG_SECONDS
        elif live.updated_at >= max(seen.moved_at, seen.edited_at):
            self._harmless = _state(seen)
        return None


def _state(seen: LastSeen | None) -> tuple[object, ...] | None:
    """Only the fingerprint covers the labels, but it is empty while the check is provisional."""
    return (seen.generation, seen.base_ref, seen.draft, seen.fingerprint) if seen else None
