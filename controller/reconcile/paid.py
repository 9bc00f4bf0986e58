"""The one way to spend money: charge, call, save. What was saved is never bought again."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Generic

from controller.domain.budget import Meter, OverBudget, Usage
from controller.domain.errors import InvalidConfiguration
from controller.domain.policy import BudgetPolicy
from controller.domain.pull_request import PullRequest
from controller.llm.agent import Models
from controller.reconcile.checkpoint import Checkpoint
from controller.reconcile.context import Context
from controller.reconcile.health import PaidHealth
from controller.reconcile.step import Blocker, R, Tries

_NOWHERE_TO_SAVE = (
    "observing paid work needs `pullwarden serve`: a job that writes nothing to GitHub remembers"
    " nothing, and would pay again for every event"
)


@dataclass(frozen=True)
class Attempt(Generic[R]):
    """What paid work is handed, once its try has been counted."""

    models: Models  # `run` falls back from one model to the next.
    meter: Meter  # It reserves each request's worst cost in the ledger before it is sent.
    save: Callable[[R], R]  # For part of an answer that is worth keeping through a crash.


@dataclass(frozen=True)
class Outcome(Generic[R]):
    record: R  # With whatever was answered.
    failures: Sequence[Exception | None] = ()
    paid: bool = True


class PaidWork(Generic[R]):
    """Implement `call`. The defaults allow `limit` tries at a subject, and keep the first answer.

    The meter passes `checkpoint` before each request. Work that the meter does not see, such as a
    run in the sandbox, calls it itself. The methods that return a record are pure, but `prepare`.
    """

    limit = 2

    def __init__(self, ctx: Context[R], subject: str) -> None:
        self.ctx = ctx
        self.subject = subject
        self.checkpoint = Checkpoint(ctx, self.is_superseded_by)

    def budget(self) -> BudgetPolicy:
        return self.ctx.policy.budget

    def is_needed(self, record: R) -> bool:
        tries = self._tries(record)
        return not tries.answered and tries.count < self.limit

    def is_superseded_by(self, live: PullRequest) -> bool:
        """Whether a change to the pull request has made the result useless. Closing always has."""
        return False

    def prepare(self, record: R) -> R:
        """Free reads belong here, where a failure costs no try."""
        return record

    def charged(self, record: R) -> R:
        tries = self._tries(record)
        return record.changed(tries=tries.changed(count=tries.count + 1))

    def call(self, record: R, attempt: Attempt[R]) -> Outcome[R]:
        raise NotImplementedError

    def settled(self, before: R, outcome: Outcome[R], blocker: Blocker | None) -> R:
        """`before` is the record from before the charge. A try that bought nothing is refunded."""
        if not outcome.paid and blocker:
            return before.changed(blocker=blocker)
        tries = outcome.record.tries.changed(answered=not any(outcome.failures))
        return outcome.record.changed(tries=tries, blocker=blocker)

    def stopped(self, before: R, outcome: Outcome[R]) -> R:
        """By a pause or a cancellation. What it bought is kept, and the try does not count."""
        return outcome.record.changed(tries=before.tries)

    def _tries(self, record: R) -> Tries:
        return record.tries if record.tries.subject == self.subject else Tries(subject=self.subject)


@dataclass(frozen=True)
class _StoppableMeter:
    meter: Meter
    checkpoint: Checkpoint
    health: PaidHealth

    def left(self) -> int:
        return self.meter.left()

    def reserve(self, model: str, amount: int) -> int:
        self.checkpoint()
        try:
            charge = self.meter.reserve(model, amount)
        except OverBudget as refusal:
            self.health.note_over_budget(refusal.balance)
            raise
        self.health.note_reserved()
        return charge

    def settle(self, charge: int, amount: int, usage: Usage) -> None:
        self.meter.settle(charge, amount, usage)


def has_gained_room(ctx: Context[Any]) -> bool:
    """Whether a monthly cap stopped this step, and has more left than it had then.

    It may have been raised, or others' reservations may have been settled for less.
    """
    blocker: Blocker | None = ctx.record.blocker
    if blocker is None or blocker.shortfall is None:
        return False
    left = ctx.clients.store.ledger.left_this_month(ctx.pull, ctx.policy.team, ctx.policy.budget)
    return left is None or left > blocker.shortfall.left


def end_wait_if_affordable(ctx: Context[Any]) -> None:
    """The step then goes on as it would on the first of the month."""
    if has_gained_room(ctx):
        ended = ctx.record.blocker.changed(retry_at=ctx.clients.clock(), shortfall=None)
        ctx.save(ctx.record.changed(blocker=ended))


def paid_attempt(work: PaidWork[R], record: R) -> R:
    """Returns the saved record: as it was, if it holds the answer already or work must wait.

    Under a pause it raises Paused, and the loop keeps the key until the pause is lifted. If no one
    would read the result it raises Cancelled, and the loop starts again from what GitHub shows.
    """
    ctx, clients = work.ctx, work.ctx.clients
    if not work.is_needed(record) or ctx.blocker(record, work.subject):
        return record
    if ctx.is_observing and clients.deployment.stateless:
        raise InvalidConfiguration(_NOWHERE_TO_SAVE)
    work.checkpoint()
    before = work.prepare(record)
    # Saved before the call, so that a call which kills its worker runs out of tries too.
    charged = ctx.save(work.charged(before))
    charges = clients.store.ledger.open_attempt(
        ctx.lease, ctx.github.installation, ctx.pull, work.budget(), ctx.policy.team
    )
    health = PaidHealth(clients, ctx.github.installation, ctx.pull.repository_id)
    meter = _StoppableMeter(charges, work.checkpoint, health)
    models = replace(clients.models, audit=ctx.trail.add, on_result=health.note_model)
    outcome = work.call(charged, Attempt(models, meter, ctx.save))
    if stop := work.checkpoint.stopped_by:
        ctx.save(work.stopped(before, outcome))
        raise stop
    blockers = (
        Blocker.of(failure, work.subject, clients.clock(), before.blocker)
        for failure in filter(None, outcome.failures)
    )
    latest = max(filter(None, blockers), key=lambda it: it.retry_at or 0, default=None)
    return ctx.save(work.settled(before, outcome, latest))
