"""Rebuilds a review record from our markers, when the store has none."""

from itertools import chain

from controller.domain.hold import Hold, HoldReason
from controller.domain.review import Review, Snapshot, Stage
from controller.reconcile import markers
from controller.reconcile.review.sheet import Sheet
from controller.reconcile.review.state import ReviewState


def recover(sheet: Sheet) -> None:
    world, seen, here = sheet.world, sheet.seen, sheet.check.state
    pull, deployment = seen.pull, seen.deployment
    earlier = markers.newest_first(seen, deployment.review_check, ReviewState, skip_head=True)
    states = chain(filter(None, [here]), earlier)
    report = next((it for state in states for it in state.pulls if it.number == pull.number), None)
    if report is None:
        return
    world.ledger.carry_over(seen.lease, pull, report.spent)
    record = report.record
    # A store would review it again, to refill its queue. With none, each event would pay for that.
    if report.held and deployment.stateless and here and report in here.pulls:
        at = Snapshot(merge_base=pull.base_sha, head=pull.head_sha)
        unknown = Hold(
            id="unknown", reason=HoldReason.CONFIDENCE, created_at=0, patch="", head=at.head
        )
        review = Review(patch="", at=at, base_ref=pull.base_ref, stage=Stage.PUBLISHED)
        record = record.changed(review=review, holds=(unknown,))
    sheet.save(record)
