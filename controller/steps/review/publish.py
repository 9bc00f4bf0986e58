"""Passes a saved review through the confidence gate, and posts what is left, once.

The review's marker on GitHub says whether a lost POST arrived.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial, reduce
from statistics import fmean

import structlog

from controller.domain.errors import Forbidden, Gone, Unprocessable
from controller.domain.finding import Finding
from controller.domain.hold import Hold, HoldReason, is_grave_vulnerability
from controller.domain.policy import GatePolicy
from controller.domain.pull_request import digest
from controller.reconcile.apply import MovedOn
from controller.reconcile.step import Blocker
from controller.reviewer.aggregate import aggregated
from controller.reviewer.result import Review, Snapshot, Stage
from controller.steps.review.comments import inline_comment, review_marker, summary
from controller.steps.review.record import ReviewContext, ReviewRecord, reason_to_wait

log = structlog.get_logger()

MAX_INLINE = 5


def gated_and_posted(ctx: ReviewContext, record: ReviewRecord, check: str) -> ReviewRecord:
    if record.latest.stage not in (Stage.SAVED, Stage.GATED):
        return record
    if not _is_still_wanted(ctx, record):
        raise MovedOn
    if record.latest.stage is Stage.SAVED:
        record = passed_through(ctx, record)
    review, marker = record.latest, _marker(record, check)
    try:
        if any(finding.comment_lines for finding in review.findings):
            ctx.write_once(
                record.with_review(stage=Stage.SENT),
                find=partial(_is_posted, ctx, marker),
                write=partial(_post, ctx, review, marker),
                # A try that began from a marker cannot know how far the one before it got.
                is_first_try=review.tries <= 1,
            )
    except (Forbidden, Unprocessable) as error:
        log.warning("review refused", error=str(error))
        return record.changed(blocker=Blocker.refused("review", review.at.head))
    record = record.with_observed(review.findings, is_observing=ctx.is_observing)
    return record.with_review_published()


def with_doubt_settled(ctx: ReviewContext, record: ReviewRecord, check: str) -> ReviewRecord:
    """After a crash or a lost reply, the review is SENT: it is either there, or still to post."""
    if record.review is None or record.review.stage is not Stage.SENT:
        return record
    if _is_posted(ctx, _marker(record, check)):
        return record.with_review_published()
    return record.with_review(stage=Stage.GATED)


def post_held(
    ctx: ReviewContext, record: ReviewRecord, hold: Hold, chosen: tuple[Finding, ...]
) -> str:
    """Returns GitHub's refusal, or "". A failure that leaves the review in doubt is raised."""
    head, marker = ctx.pull.head_sha, review_marker(hold.id)
    review = record.verdict_on(ctx.pull)
    review = review or Review(patch=hold.patch, at=Snapshot(merge_base=head, head=head))
    # Lines that could not be followed to this head go in the summary.
    review = review.changed(findings=chosen, fixed={}, posted=MAX_INLINE * (hold.head != head))
    is_there = hold.sent and _is_posted(ctx, marker)
    try:
        ctx.write_once(
            record.with_hold(hold.changed(sent=True)),
            find=lambda: is_there,
            write=partial(_post, ctx, review, marker),
        )
    except (Forbidden, Gone, Unprocessable) as error:
        log.warning("held review refused", error=str(error))
        return str(error)
    return ""


def _is_still_wanted(ctx: ReviewContext, record: ReviewRecord) -> bool:
    """Reads the pull request again: it may have moved on while the model was thinking."""
    live, review = ctx.github.read_pull(ctx.pull.number).pull, record.latest
    is_same = (live.head_sha, live.base_ref) == (review.at.head, review.base_ref)
    return is_same and live.is_open and reason_to_wait(live, ctx.policy.review, record) is None


def _post(ctx: ReviewContext, review: Review, marker: str) -> None:
    post = partial(ctx.github.reviews.post, ctx.pull.number, review.at.head)
    room = max(0, MAX_INLINE - review.posted)
    inline = [it for it in review.findings if it.comment_lines][:room]
    comments = [inline_comment(it, ctx.pull, review.at.head) for it in inline]
    try:
        post(summary(review, inline, marker), comments)
    except Unprocessable as error:  # GitHub does not say which anchor it refused.
        log.warning("posting the review without inline comments", error=str(error))
        post(summary(review, [], marker), [])
    log.info("review posted", findings=len(review.findings))


def _is_posted(ctx: ReviewContext, marker: str) -> bool:
    bodies = ctx.github.reviews.our_bodies(ctx.pull.number)
    return any(body.rstrip().endswith(marker) for body in bodies)


def _marker(record: ReviewRecord, check: str) -> str:
    return review_marker(digest(record.latest.patch, str(record.published), check)[:16])


@dataclass(frozen=True)
class Decision:
    passed: tuple[Finding, ...]  # Each is posted or held.
    withheld: tuple[Finding, ...]
    hold: HoldReason | None

    @property
    def held(self) -> tuple[Finding, ...]:
        """Doubt about the other findings is no reason to hold one that was reproduced."""
        if self.hold is HoldReason.CONFIDENCE:
            return tuple(it for it in self.passed if not it.is_reproduced)
        return self.passed if self.hold else ()

    @property
    def posted(self) -> tuple[Finding, ...]:
        return tuple(it for it in self.passed if it not in self.held)


def _certainty(finding: Finding) -> float:
    return 1 if finding.is_reproduced else finding.confidence


def decide(
    findings: Sequence[Finding],
    policy: GatePolicy,
    *,
    is_private: bool,
    guards_secret: bool = False,
) -> Decision:
    """`guards_secret`: the reviewers were told of a held vulnerability, and might mention it."""
    passed = tuple(it for it in findings if _certainty(it) >= policy.min_confidence)
    withheld = tuple(it for it in findings if _certainty(it) < policy.min_confidence)
    holds_security = not is_private or policy.hold_private_security
    hold = None
    if holds_security and any(map(is_grave_vulnerability, passed)):
        hold = HoldReason.SECURITY
    elif passed and guards_secret:
        hold = HoldReason.BESIDE_SECURITY
    # Rounded, so that three findings at exactly the threshold do not fall a hair below it.
    elif passed and round(fmean(map(_certainty, passed)), 9) < policy.min_mean_confidence:
        hold = HoldReason.CONFIDENCE
    return Decision(passed, withheld, hold)


def passed_through(ctx: ReviewContext, record: ReviewRecord) -> ReviewRecord:
    """The record with only what may be posted left in its review."""
    review = record.latest
    guards_secret = any(hold.guards_secret for hold in record.holds)
    holds = [hold.less_fixed(review.fixed) for hold in record.holds]
    # Another try at the same patch joins what is already held, so a person sees one item.
    joined = next((it for it in holds if it.withholds_verdict and not it.stale), None)
    findings = reduce(aggregated, review.findings, joined.findings if joined else ())
    decision = decide(
        findings, ctx.policy.gate, is_private=ctx.pull.is_private, guards_secret=guards_secret
    )
    is_unchanged = joined is not None and decision.passed == joined.findings
    if joined and not is_unchanged:
        holds[holds.index(joined)] = joined.superseded()
    if decision.hold and not is_unchanged:
        holds.append(new_hold(ctx, record, decision.hold).changed(findings=decision.held))
    review = review.changed(
        findings=() if is_unchanged else decision.posted,
        stage=Stage.GATED,
        withheld=(*review.withheld, *decision.withheld),
    )
    # Listing a finding publishes its title, which a lesson must not bring about.
    without_lessons = decide(
        (*findings, *review.excused), ctx.policy.gate, is_private=ctx.pull.is_private
    )
    unsaid = (*without_lessons.withheld, *without_lessons.held)
    review = review.changed(unlisted=tuple(it.id for it in review.excused if it in unsaid))
    knows_secret = guards_secret or any(map(is_grave_vulnerability, record.unposted_findings))
    if knows_secret or decision.hold is HoldReason.SECURITY:
        for gap in review.coverage.gaps:
            ctx.trail.decided(f"Kept off GitHub: {gap}")
        review = _without_prose(record, review)
    return record.changed(review=review, holds=tuple(holds))


def new_hold(ctx: ReviewContext, record: ReviewRecord, reason: HoldReason) -> Hold:
    pull, now = ctx.pull, ctx.clients.clock()
    name = digest(*map(str, (pull.repository_id, pull.number, now, record.published, reason)))
    patch = record.latest.patch
    return Hold(id=name[:12], reason=reason, created_at=now, patch=patch, head=pull.head_sha)


def _without_prose(record: ReviewRecord, review: Review) -> Review:
    """A model that knows of a vulnerability could describe it in any sentence that it writes."""
    published = {finding.id for finding in record.findings}
    gaps = ("It did not finish. `pullwarden explain` says why.",) if review.coverage.gaps else ()
    return review.changed(
        fixed={name: "Verified against the source." for name in review.fixed if name in published},
        coverage=review.coverage.changed(gaps=gaps),
        disproved=(),
        unproved=(),
        unlisted=tuple(finding.id for finding in review.excused),
    )
