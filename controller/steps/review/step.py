"""The review step: take in requests, review what is owed, publish once, and end the check.

The record moves by pure transitions, and is saved at these points:

1. *Caught up*, once what people asked and what an earlier pass left have been dealt with.
2. *Charged*, *answered* and at each finding between the two, by `paid_attempt`.
3. *About to write*, by `write_once`.
4. *Done*, before the check reports it, and again once the check has ended.
"""

from collections.abc import Sequence
from functools import partial

from controller.domain.audit import Entry
from controller.domain.budget import day_of
from controller.domain.check import REVIEW_CHECK, Conclusion
from controller.domain.hold import Hold, HoldReason
from controller.domain.pause import Paused
from controller.domain.policy import Policy
from controller.domain.work import Intent, NotifyKey, Result, Work
from controller.git.cache import CloneBusy, SourceCache
from controller.git.fetch import NoCode
from controller.reconcile.apply import MovedOn
from controller.reconcile.commands import Command
from controller.reconcile.override import OVERRIDE
from controller.reconcile.paid import paid_attempt
from controller.reconcile.refusal import Reason
from controller.reconcile.status import CheckType, Status
from controller.reconcile.step import Blocker, Step
from controller.reviewer.result import Review, Snapshot, Stage
from controller.reviewer.retrieval.retriever import Retriever
from controller.steps.review import (
    apply,
    feedback,
    history,
    holds,
    obstacles,
    publish,
    quiet,
    report,
    requests,
    text,
)
from controller.steps.review.attempt import ReviewAttempt
from controller.steps.review.plan import planning, wait_reason
from controller.steps.review.reasons import NoReview
from controller.steps.review.record import UNCONFIRMED, ReviewContext, ReviewRecord, Wait
from controller.steps.review.report import ReviewMarker, ReviewReport
from controller.store.database import Transaction
from controller.store.locks import LockBusy
from controller.telemetry import metrics

_SHARED_COMMIT_WAIT_SECONDS = 15


class ReviewStep(Step[ReviewRecord]):
    name = "review"
    record = ReviewRecord
    commands = (*requests.COMMANDS, OVERRIDE)
    check: CheckType[ReviewReport]

    def __init__(
        self, sources: SourceCache, retriever: Retriever, check: str, learner: requests.Learner
    ) -> None:
        self._learner = learner
        self._sources = sources
        self._retriever = retriever
        self.check = CheckType(check, ReviewMarker, text.render)

    def is_enabled(self, policy: Policy) -> bool:
        return policy.review.enabled

    def is_due(self, ctx: ReviewContext) -> bool:
        """A check that was left running is ended even with reviews off."""
        if super().is_due(ctx):
            return True
        return ctx.stored is not None and (not ctx.pull.is_open or bool(ctx.record.running_on))

    def reconcile(self, ctx: ReviewContext) -> Result:
        is_wanted, running_on = super().is_due(ctx), ctx.record.running_on
        try:
            if running_on and (not is_wanted or running_on != ctx.pull.head_sha):
                self._cancel(ctx, running_on)
            if not is_wanted:
                return _wind_up(ctx)
            with ctx.status(self.check, survey=True) as status:
                known = self.known(ctx, status)
                record = requests.taken_in(ctx, known, self.check.name)
                lessons = requests.lessons_from(ctx, known, record, self._learner)
                record = publish.with_doubt_settled(ctx, record, self.check.name)
                record = ctx.save(record, *lessons)
                if _override_lacks_check(ctx, status):
                    status.report(ctx.pull, report.report_on(ctx, record))
                try:
                    record = ctx.save(holds.with_decisions_carried_out(ctx, record))
                    record = ctx.save(apply.carried_out(ctx, record, self._sources))  # Caught up.
                    record, wait = self._review(ctx, record, status)
                except Paused as stop:
                    _finish(ctx, ctx.record, status, Wait.PAUSED if stop.pause else Wait.SUSPENDED)
                    raise
                except NoCode as lack:
                    if not isinstance(lack, CloneBusy):
                        ctx.save(ctx.record.changed(fetch_problem=lack.why))
                    _await_code(ctx, status, lack.why)
                    raise
                return _finish(ctx, record, status, wait)
        except MovedOn:
            return Result(again_in=0, keeps_intents=True)
        except quiet.StillPushing as pushing:
            return Result(again_in=pushing.seconds_left, keeps_intents=True)
        except LockBusy:  # Another pull request on this commit is being reviewed.
            return Result(again_in=_SHARED_COMMIT_WAIT_SECONDS, keeps_intents=True)

    def obstacle(self, ctx: ReviewContext, command: Command) -> Reason | None:
        return obstacles.of_command(ctx, command)

    def still_owes(self, ctx: ReviewContext, intent: Intent) -> bool:
        record = ctx.record
        if intent.delivery not in record.answered:  # The pass ended before it came to this one.
            return True
        if intent.kind in requests.APPLIES:
            return record.is_applying
        return intent.kind in requests.REVIEWS and record.request is not None

    def made_head(self, ctx: ReviewContext) -> bool:
        record = ctx.record
        if not ctx.is_record_known and ctx.policy.review.allow_apply:
            last = next(ctx.earlier_reports(self.check.name, ReviewMarker), None)
            record = last.record if last else record
        pushing = record.application.commit if record.application else ""
        return ctx.pull.head_sha in (record.own_commit, pushing)

    def give_up(self, ctx: ReviewContext) -> None:
        with ctx.status(self.check) as status:
            blocker = Blocker.gave_up(ctx.pull.head_sha, ctx.record.fetch_problem)
            _finish(ctx, self.known(ctx, status).changed(blocker=blocker), status, None)

    def on_save(
        self, ctx: ReviewContext, transaction: Transaction, old: ReviewRecord, new: ReviewRecord
    ) -> list[Entry]:
        store, changed_holds = ctx.clients.store, (it for it in new.holds if it not in old.holds)
        if ctx.stored or not ctx.was_forgotten:  # What a marker brings back is counted already.
            store.tallies.add(transaction, day_of(ctx.clients.clock()), history.tallies(old, new))
        store.acceptance.note(transaction, ctx.pull, history.changed_outcomes(old, new))
        store.held.settle(transaction, new.decisions_since(old))
        store.held.mirror(transaction, ctx.github.installation, ctx.pull, changed_holds)
        for hold in new.holds_since(old):
            metrics.HELD.labels(hold.reason).inc()
        return list(history.entries(old, new))

    def wakes(self, old: ReviewRecord, new: ReviewRecord) -> Sequence[Work]:
        return [Work(NotifyKey(hold.id)) for hold in new.holds_since(old)]

    def _review(
        self, ctx: ReviewContext, record: ReviewRecord, status: Status[ReviewReport]
    ) -> tuple[ReviewRecord, Wait | None]:
        """Do whatever this head is owed, or say what it waits for."""
        wait = wait_reason(ctx, record)
        if wait and record.request:
            ctx.refuse_all(requests.REVIEWS, obstacles.of_wait(ctx, wait))
        may_work = wait is None and not ctx.blocker(record, ctx.pull.head_sha)
        if record.verdict_on(ctx.pull):
            if not (may_work and (record.has_new_request or record.blocker)):
                return record, None
        elif not may_work and not record.survives_rebase:
            return record, wait

        when_slow = partial(_await_code, ctx, status, "The fetch from GitHub is taking a while.")
        with planning(ctx, self._sources, when_slow) as planner:
            record = record.changed(running_on=ctx.record.running_on, fetch_problem="")
            record = planner.carried_over(record)
            if not may_work:
                return record, wait
            if (review := planner.next_review(record)) is None:
                if record.has_new_request:
                    ctx.refuse_all(requests.REVIEWS, NoReview.NOTHING_NEW)
                return record.changed(request=None), None
            if record.review and record.review.patch != review.patch:
                record = record.making_way()
            inputs = planner.subject(record, review)
            attempt = ReviewAttempt(planner, inputs, self._retriever, status)
            if attempt.is_capped(record, review):
                return attempt.rechecked_only(record, review), Wait.CAPPED
            if inputs.scope and review.stage is Stage.RUNNING:
                quiet.require_quiet(ctx, record, status)
            record = paid_attempt(attempt, attempt.starting(record, review))
        return publish.gated_and_posted(ctx, record, self.check.name), None

    def known(self, ctx: ReviewContext, status: Status[ReviewReport]) -> ReviewRecord:
        """The record, or if the store has none, what our markers know."""
        if ctx.stored or not ctx.markers_may_know_more():
            return ctx.record
        pull = ctx.pull
        if (last := next(ctx.earlier_reports(self.check.name, ReviewMarker), None)) is None:
            return ctx.record
        carry_over_spend(ctx, last)
        if self.name in ctx.observed.last_seen.forgotten:  # An old request is not paid for twice.
            return last.record.changed(request=None, eyes=UNCONFIRMED if last.running else 0)
        # A store would review it again, to refill its queue. With none, each event would pay.
        if not (last.held and ctx.clients.deployment.stateless and last in status.marker.pulls):
            return last.record
        at = Snapshot(merge_base=pull.base_sha, head=pull.head_sha)
        hold = Hold(
            id="unknown", reason=HoldReason.CONFIDENCE, created_at=0, patch="", head=at.head
        )
        review = Review(patch="", at=at, base_ref=pull.base_ref, stage=Stage.PUBLISHED)
        return last.record.changed(review=review, holds=(hold,))

    def _cancel(self, ctx: ReviewContext, sha: str) -> None:
        with ctx.status(self.check, sha) as status:
            if status.is_running:
                why = text.why_cancelled(ctx.pull, sha)
                status.conclude(Conclusion.CANCELLED, "Not reviewed", why)
            record = feedback.tidied(ctx, ctx.record).changed(running_on="")
            ctx.save(quiet.overtaken(ctx, record) if sha != ctx.pull.head_sha else record)


def carry_over_spend(ctx: ReviewContext, last: ReviewReport) -> None:
    ledger = ctx.clients.store.ledger
    kept = ledger.spent_on(ctx.pull) if ctx.was_forgotten else 0  # Forgetting leaves the charges.
    ledger.carry_over(ctx.lease, ctx.pull, max(0, last.spent - kept))


def _override_lacks_check(ctx: ReviewContext, status: Status[ReviewReport]) -> bool:
    """A review that fails before its first report would keep an override waiting."""
    if ctx.policy.review.mode != "blocking" or status.marker.report_on(ctx.pull):
        return False
    return any(ctx.github.may_write(intent.by) for intent in ctx.lease.intents(OVERRIDE.name))


def _await_code(ctx: ReviewContext, status: Status[ReviewReport], why: str) -> None:
    """The last failure says more than a busy clone does, and does not make the check flicker."""
    if not ctx.is_observing:
        record = ctx.save(ctx.record.in_progress(ctx.observed.last_seen))
        shown = report.report_on(ctx, record, running=True)
        status.report(ctx.pull, shown.changed(awaits_code=record.fetch_problem or why))


def _finish(
    ctx: ReviewContext, record: ReviewRecord, status: Status[ReviewReport], wait: Wait | None
) -> Result:
    record = ctx.save(feedback.tidied(ctx, ctx.save(record)))  # Done.
    shown = report.report_on(ctx, record, wait=wait)
    if wait and not shown.reviewed:
        ctx.trail.decided(f"No review ran: {text.why_waiting(wait)}.", wait=wait, public=True)
    elif shown.blocker:
        stopped = f"The review was stopped. {shown.blocker.message}"
        ctx.trail.decided(stopped, public=True, check=REVIEW_CHECK)
    status.report(ctx.pull, shown)
    ctx.save(record.changed(running_on="", fetch_problem=""))
    resume_in = ctx.blocked_for(record, ctx.pull.head_sha)
    return Result(again_in=resume_in).again_within(feedback.retry_in(record))


def _wind_up(ctx: ReviewContext) -> Result:
    """With the pull request closed or reviews off, there is no check to show."""
    for intent in ctx.lease.intents(*(it.name for it in requests.COMMANDS)):
        if intent.comment and intent.delivery not in ctx.record.answered:
            ctx.accepts(intent)  # It never does here, and says why.
    record = holds.with_decisions_carried_out(ctx, ctx.record)
    if not ctx.pull.is_open:
        record = holds.closed(ctx, feedback.with_thumbs(ctx, record))
    return Result(again_in=feedback.retry_in(ctx.save(feedback.tidied(ctx, record))))
