"""After a rapid push, a review waits a moment, since the next push would only cancel it."""

from controller.reconcile.status import Status
from controller.steps.review.record import ReviewContext, ReviewRecord
from controller.steps.review.report import ReviewReport, report_on

QUIET_SECONDS = 15
RAPID_SECONDS = 60


class StillPushing(Exception):
    def __init__(self, seconds_left: float) -> None:
        self.seconds_left = seconds_left


def overtaken(ctx: ReviewContext, record: ReviewRecord) -> ReviewRecord:
    """The record, once a push has replaced a commit whose check was still in progress.

    The push is rapid if that commit had itself been pushed only just before.
    """
    pushed_at = ctx.observed.last_seen.moved_at
    is_rapid = bool(record.pushed_at) and pushed_at - record.pushed_at < RAPID_SECONDS
    if not is_rapid or ctx.clients.deployment.stateless:  # A job has no one to come back.
        return record.changed(quiet_at=0)
    # GitHub's clock may be ahead of ours.
    return record.changed(quiet_at=min(pushed_at, ctx.clients.clock()) + QUIET_SECONDS)


def require_quiet(ctx: ReviewContext, record: ReviewRecord, status: Status[ReviewReport]) -> None:
    """Raises StillPushing, and leaves the check in progress. Someone who asks does not wait."""
    seconds_left = record.quiet_at - ctx.clients.clock()
    if seconds_left > 0 and not record.has_new_request:
        record = ctx.save(record.in_progress(ctx.observed.last_seen))
        status.report(ctx.pull, report_on(ctx, record, running=True).changed(awaits_quiet=True))
        raise StillPushing(seconds_left)
