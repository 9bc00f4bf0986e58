"""Decides which failures get a cause or a mend, and carries out `@pullwarden ci` and `apply`.

The step calls this once it has reported the evidence, so the free part never waits for the rest.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from controller.domain.policy import CiCommand
from controller.domain.pull_request import any_label
from controller.domain.stop import Cancelled, CancelReason
from controller.domain.work import Intent, IntentKind
from controller.git.cache import SourceCache
from controller.reconcile.apply import APPLY, is_own_commit
from controller.reconcile.commands import Command
from controller.reconcile.consent import is_command_on_head, labelled_head, may_run_code
from controller.reconcile.paid import PaidWork, paid_attempt
from controller.reconcile.refusal import Reason, Unavailable
from controller.reconcile.reviews import Reviews
from controller.reviewer.retrieval.retriever import Retriever
from controller.steps.ci import offer
from controller.steps.ci.cause import Explaining
from controller.steps.ci.checkout import Checkout
from controller.steps.ci.mend import Mending
from controller.steps.ci.mend_agent import ModelsTurn
from controller.steps.ci.record import CiContext, CiRecord, Failure
from controller.steps.ci.remedy_record import (
    MAX_MENDS,
    Application,
    Mend,
    NoMend,
    Remedies,
    Stage,
)
from controller.steps.ci.remedy_text import NoRemedy

CI = Command("ci", "ci", description="Look for the cause of a failed CI job, and for a mend.")
COMMANDS = (CI, APPLY)

_REMEMBERED = 100


@dataclass(frozen=True)
class Remedy:
    reviews: Reviews
    sources: SourceCache
    retriever: Retriever

    def pursue(self, ctx: CiContext, failures: Sequence[Failure]) -> bool:
        """Works on the saved record. Returns whether a review holds back a model's part.

        Raises Stopped and MovedOn.
        """
        is_asked, before = _take_in(ctx), ctx.record
        with Checkout(ctx, self.sources) as checkout:
            offer.carry_out(ctx, checkout)
            if _obstacle_to_work(ctx):
                return False
            is_held_back = self._seek(ctx, failures, checkout)
            if ctx.record.remedies.withholds and not (is_held_back := self._is_held(ctx)):
                ctx.save(ctx.record.changed(remedies=ctx.record.remedies.released()))
            offer.suggest(ctx, checkout)
        if is_asked and is_held_back and self.reviews.is_held(ctx):
            ctx.refuse_all([CI.name], NoRemedy.HELD)
        elif is_asked and not is_held_back and ctx.record == before and not before.blocker:
            ctx.refuse_all([CI.name], NoRemedy.NOTHING_NEW if failures else NoRemedy.NO_FAILURE)
        return is_held_back

    def _seek(self, ctx: CiContext, failures: Sequence[Failure], checkout: Checkout) -> bool:
        """Returns whether a model had to be left out for a review's sake."""
        may_pay, bought = _may_pay(ctx), list[bool]()
        if may_pay:
            bought += (self._buy(Explaining(ctx, it, checkout)) for it in failures)
        reasons = []
        for failure in failures:
            remedies = ctx.record.remedies
            is_mended = any(it.edits for it in remedies.current_mends)
            if is_mended or failure.signature not in remedies.failing:
                continue
            reasons.append(_begin_mend(ctx, failure, may_pay=may_pay))
            if not reasons[-1] and (sandbox := ctx.sandbox):
                mending = Mending(ctx, sandbox, checkout, failure)
                bought.append(self._mend(mending, may_pay=may_pay))
        is_tried = bool(ctx.record.remedies.current_mends)
        ctx.save(
            ctx.record.with_remedies(
                no_mend=None if is_tried else next(filter(None, reasons), None)
            )
        )
        return not all(bought)

    def _mend(self, mending: Mending, *, may_pay: bool) -> bool:
        """False if a review holds back the model's turn."""
        try:
            mending.without_a_model()
            return not may_pay or self._buy(ModelsTurn(mending, self.retriever))
        except Cancelled as cancelled:
            if cancelled.reason is CancelReason.SUPERSEDED:  # Reopened, it goes on with this try.
                mending.refund()
            raise

    def _buy(self, work: PaidWork[CiRecord]) -> bool:
        """False if it is owed, and a review holds it back."""
        ctx = work.ctx
        if not work.is_needed(ctx.record) or ctx.blocker(ctx.record, work.subject):
            return True
        if self._is_held(ctx):
            return False
        self.reviews.recall_spend(ctx)
        paid_attempt(work, ctx.record)
        self.reviews.note_spend(ctx)
        return True

    def _is_held(self, ctx: CiContext) -> bool:
        """A model that reads the same code could find a held vulnerability, and publish it."""
        return self.reviews.is_held(ctx) or self.reviews.will_be_held(ctx)


def caught_up(ctx: CiContext, remedies: Remedies, failures: Sequence[Failure]) -> Remedies:
    """For this head, and the failures that stand now."""
    failing = tuple(it.signature for it in failures if ctx.policy.ci.fix and not it.is_excused)
    no_mend = remedies.no_mend if failing and remedies.head == ctx.pull.head_sha else None
    return remedies.at(ctx.pull.head_sha).changed(failing=failing, no_mend=no_mend)


def has_means(ctx: CiContext) -> bool:
    return ctx.policy.ci.fix or _has_model(ctx)


def obstacle(ctx: CiContext, remedies: Remedies, command: Command) -> Reason | None:
    return offer.obstacle(ctx, remedies) if command == APPLY else _obstacle_to_work(ctx)


def claims_apply(ctx: CiContext, remedies: Remedies) -> bool:
    """A mend goes before a review's suggestions. With reviews off, our refusal says more."""
    is_busy = remedies.is_applying or remedies.own_commit == ctx.pull.head_sha
    return bool(remedies.at(ctx.pull.head_sha).offer) or is_busy or not ctx.policy.review.enabled


def made_head(ctx: CiContext, remedies: Remedies) -> bool:
    pushing = remedies.application.commit if remedies.application else ""
    return ctx.pull.head_sha in (remedies.own_commit, pushing)


def _obstacle_to_work(ctx: CiContext) -> Reason | None:
    if ctx.observed.resolved.problem:
        return NoRemedy.NO_POLICY
    if ctx.is_observing:
        return Unavailable.OBSERVING
    if ctx.policy.suspend:
        return Unavailable.SUSPENDED
    return None if has_means(ctx) else NoRemedy.NO_MEANS


def _take_in(ctx: CiContext) -> bool:
    """Takes labels and commands into the record, each once. Returns whether `ci` was among them."""
    record, is_asked = ctx.record, False
    for intent in ctx.lease.intents(IntentKind.LABEL, IntentKind.RETRY, CI.name, APPLY.name):
        if intent.delivery not in record.remedies.answered:
            record = _granted(ctx, record, intent)
            is_asked |= intent.kind == CI.name and intent.delivery not in ctx.refusals
            answered = (*record.remedies.answered, intent.delivery)[-_REMEMBERED:]
            record = record.with_remedies(answered=answered)
    ctx.save(record)
    return is_asked


def _granted(ctx: CiContext, record: CiRecord, intent: Intent) -> CiRecord:
    remedies = record.remedies
    if intent.kind == IntentKind.LABEL:
        return record.with_remedies(labelled_head=labelled_head(ctx, remedies, intent))
    if intent.kind == IntentKind.RETRY:
        return record.changed(blocker=None)
    if intent.kind == APPLY.name:
        if not ctx.is_allowed(intent) or remedies.is_applying:
            return record
        return record.with_remedies(application=Application(head=intent.head, by=intent.by))
    if not ctx.accepts(intent):
        return record
    if ctx.pull.is_fork and not is_command_on_head(ctx, intent):
        ctx.refuse(intent, NoRemedy.FORK_MOVED)
        return record
    # A provider's or a day's wait stands whoever asks. A fault in the set-up may have been mended.
    waits = record.blocker is not None and record.blocker.retry_at is not None
    mends = tuple(it for it in remedies.mends if it.stage is not Stage.NO_SANDBOX)
    record = record.changed(blocker=record.blocker if waits else None)
    return record.with_remedies(asked_head=ctx.pull.head_sha, mends=mends)


def _has_model(ctx: CiContext) -> bool:
    policy = ctx.policy.review
    return policy.enabled and bool(ctx.clients.models.using(policy.model).access.chain)


def _may_pay(ctx: CiContext) -> bool:
    """A label asks for nothing if it is older than our set-up, or than our memory."""
    pull, policy, seen = ctx.pull, ctx.policy.review, ctx.observed.last_seen
    labels = {it.casefold() for it in pull.labels} - set(seen.before_either or ())
    takes_labels = policy.trigger != "command" and ctx.step.name not in seen.forgotten
    is_asked = ctx.record.remedies.asked_head == pull.head_sha
    is_wanted = is_asked or (takes_labels and any_label(labels, policy.labels))
    return _has_model(ctx) and is_wanted and may_run_code(pull, policy, ctx.record.remedies)


def _begin_mend(ctx: CiContext, failure: Failure, *, may_pay: bool) -> NoMend | None:
    """Counts and saves a try, unless it has begun. Or says why there is none."""
    record, remedies = ctx.record, ctx.record.remedies
    job, command = _command_for(ctx, failure)
    if ctx.clients.sandbox is None:
        return NoMend.NO_SANDBOX
    if command is None:
        return NoMend.NO_COMMAND
    if not may_run_code(ctx.pull, ctx.policy.review, remedies):
        return NoMend.UNASKED_FORK
    if remedies.mend(failure.signature):
        return None
    if is_own_commit(ctx, remedies.own_commit):
        return NoMend.OWN_COMMIT
    if remedies.mends_tried >= MAX_MENDS:
        return NoMend.OUT_OF_TRIES
    if not (command.fixer or may_pay):
        return NoMend.UNASKED if _has_model(ctx) else NoMend.NO_FIXER
    ctx.require_unpaused()
    mend = Mend(signature=failure.signature, job=job, command=command.run, fixer=command.fixer)
    remedies = remedies.with_mend(mend).changed(mends_tried=remedies.mends_tried + 1)
    ctx.save(record.changed(remedies=remedies))
    return None


def _command_for(ctx: CiContext, failure: Failure) -> tuple[str, CiCommand | None]:
    """A job's name only chooses among the policy's commands, and is never part of one."""
    found = ((job.name, ctx.policy.ci.command_for(job.name)) for job in failure.jobs)
    return next((it for it in found if it[1]), ("", None))
