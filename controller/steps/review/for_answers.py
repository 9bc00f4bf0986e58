"""What the answer step may know of a pull request's reviews. It never waits for a running one."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from controller.domain.finding import Finding
from controller.domain.hold import HoldReason
from controller.reconcile.context import Context
from controller.reviewer.result import Stage
from controller.steps.review import comments, publish, report
from controller.steps.review.plan import wait_reason
from controller.steps.review.record import ReviewRecord
from controller.steps.review.report import ReviewMarker, ReviewReport
from controller.steps.review.step import ReviewStep, carry_over_spend


@dataclass(frozen=True)
class ForAnswers:
    step: ReviewStep

    def published(self, ctx: Context[Any]) -> Sequence[Finding]:
        last = self._recovered(ctx)
        return (last.record if last else self._record(ctx)).findings

    def finding_in(self, comment: str) -> str | None:
        return comments.finding_in(comment)

    def is_held(self, ctx: Context[Any]) -> bool:
        last = self._recovered(ctx)
        return last.held if last else self._record(ctx).is_held

    def will_be_held(self, ctx: Context[Any]) -> bool:
        review = self._record(ctx).review
        if review is None or review.stage not in (Stage.RUNNING, Stage.SAVED):
            return False
        decision = publish.decide(review.findings, ctx.policy.gate, is_private=ctx.pull.is_private)
        return decision.hold is HoldReason.SECURITY

    def recall_spend(self, ctx: Context[Any]) -> None:
        if last := self._recovered(ctx):
            carry_over_spend(ctx, last)

    def note_spend(self, ctx: Context[Any]) -> None:
        """The review check's marker holds the pull request's total, whichever step spent it."""
        if not ctx.clients.deployment.stateless:  # A running review may hold the check's lock.
            ctx.save(ctx.record, ctx.work_for(self.step.name))
            return
        # A job has no other workers. But a second pass at a review that failed would pay again.
        ctx, spent = ctx.of(self.step), ctx.clients.store.ledger.spent_on(ctx.pull)
        with ctx.status(self.step.check) as status:
            shown = status.marker.report_on(ctx.pull)
            if shown is None:
                record = self.step.known(ctx, status)
                shown = report.report_on(ctx, record, wait=wait_reason(ctx, record))
            if spent >= shown.spent:
                status.report(ctx.pull, shown.changed(spent=spent))

    def _record(self, ctx: Context[Any]) -> ReviewRecord:
        return self._stored(ctx) or ReviewRecord()

    def _stored(self, ctx: Context[Any]) -> ReviewRecord | None:
        """Read afresh each time, since a review may be changing it."""
        return ctx.clients.store.records.load(ctx.pull, self.step.name, ReviewRecord)

    def _recovered(self, ctx: Context[Any]) -> ReviewReport | None:
        if self._stored(ctx) or not ctx.markers_may_know_more():
            return None
        return next(ctx.earlier_reports(self.step.check.name, ReviewMarker), None)
