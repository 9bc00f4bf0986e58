"""The review step's working state: the record, and the check that shows it."""

from dataclasses import dataclass

from controller.domain.check import REVIEW_CHECK
from controller.domain.review import Review, ReviewRecord, Wait
from controller.domain.setback import Setback
from controller.reconcile import markers
from controller.reconcile.observe import Observation
from controller.reconcile.review import text
from controller.reconcile.review.state import ReviewReport, ReviewState
from controller.reconcile.status import Status
from controller.reconcile.world import World


@dataclass
class Sheet:
    world: World
    seen: Observation
    check: Status[ReviewState]
    record: ReviewRecord

    @property
    def setback(self) -> Setback | None:
        setback = self.record.setback
        return setback and setback.holding(self.seen.pull.head_sha, self.world.clock())

    def save(self, record: ReviewRecord | None = None, **changes: object) -> None:
        record = (record or self.record).changed(**changes)
        if record != self.record:
            self.world.records.save(self.seen.lease, self.seen.pull, record)
            self.record = record

    def save_review(self, review: Review) -> None:
        self.save(review=review)

    def show(self, *, running: bool = False, wait: Wait | None = None) -> None:
        seen, before = self.seen, self.check.state or ReviewState()
        if running:  # Noted first, so that no crash can leave a running check unaccounted for.
            self.save(running_on=seen.pull.head_sha)
        policy, review = seen.policy.review, self.record.verdict_on(seen.pull)
        report = ReviewReport(
            number=seen.pull.number,
            record=self.record,
            blocking=policy.mode == "blocking",
            label=policy.labels[0],
            max_automatic=policy.max_automatic,
            running=running,
            reviewed=review is not None,
            wait=wait,
            setback=self.setback,
            excluded_count=len(review.coverage.excluded) if review else 0,
            uncovered_count=len(review.coverage.uncovered) if review else 0,
        )
        asked = [intent.delivery for intent in seen.lease.reruns(REVIEW_CHECK)]
        others = markers.others_on_commit(seen, before.pulls)
        state = ReviewState.of([*others, report], rerun=asked[-1] if asked else before.rerun)
        was_running = self.check.run is not None and self.check.run.check.conclusion is None
        afresh = state.rerun != before.rerun and not was_running
        self.check.write(text.render(state), state, afresh=afresh)
        if not running:
            self.save(running_on="")
