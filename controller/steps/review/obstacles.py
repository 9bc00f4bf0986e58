"""What stands in the way of each of the review step's commands, as far as the record shows."""

from controller.domain.check import PASSING
from controller.reconcile.commands import Command
from controller.reconcile.override import OVERRIDE, Refusal
from controller.reconcile.refusal import Blocked, Halted, Reason, Unavailable
from controller.steps.review import apply
from controller.steps.review.plan import wait_reason
from controller.steps.review.reasons import NoDismissal, NoReview
from controller.steps.review.record import ReviewContext, Wait
from controller.steps.review.report import report_on
from controller.steps.review.requests import APPLIES, DISMISS

_BY_RECORD = (apply.NoSuggestion.UNREVIEWED, apply.NoSuggestion.NONE_OPEN)


def of_command(ctx: ReviewContext, command: Command) -> Reason | None:
    """Where only the markers know the record, a command that depends on it may well work."""
    if not ctx.pull.is_open:
        return Unavailable.CLOSED
    if not ctx.policy.review.enabled:
        return _why_off(ctx)
    record = ctx.record
    if command == OVERRIDE:
        is_passing = report_on(ctx, record).conclusion in PASSING
        return Refusal.NOTHING_TO_PASS if is_passing else None
    if command == DISMISS:
        return NoDismissal.NONE_OPEN if ctx.is_record_known and not record.open_findings else None
    if command.name in APPLIES:
        obstacle = apply.obstacle(ctx, record)
        return obstacle if ctx.is_record_known or obstacle not in _BY_RECORD else None
    if wait_reason(ctx, record) is Wait.NO_POLICY:
        return NoReview.NO_POLICY
    blocker = ctx.blocker(record, ctx.pull.head_sha)
    if blocker and blocker.retry_at:  # Asking ends one that has no time.
        return Blocked(blocker, ctx.clients.deployment.stateless)
    return None  # Whether anything is new, such as a lesson, takes a fetch to tell.


def of_wait(ctx: ReviewContext, wait: Wait) -> Reason:
    """Why a review that was asked for does not start. A request ends every other wait."""
    if ctx.policy.suspend:
        return Halted(is_paused=False, stateless=ctx.clients.deployment.stateless)
    return NoReview.NO_POLICY if wait is Wait.NO_POLICY else NoReview.FORK_MOVED


def _why_off(ctx: ReviewContext) -> NoReview:
    if ctx.clients.policies().environment.review.enabled:
        return NoReview.OFF_FOR_REPOSITORY
    is_job = ctx.clients.deployment.stateless
    return NoReview.OFF_IN_WORKFLOW if is_job else NoReview.OFF_FOR_INSTALLATION
