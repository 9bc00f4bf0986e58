"""What the review check says of one pull request, as its marker stores it."""

from collections.abc import Iterable, Iterator
from typing import Annotated, Self

from controller.domain.check import Conclusion
from controller.domain.finding import Finding, FindingState
from controller.domain.frozen import stored_as
from controller.domain.paths import matcher
from controller.domain.pause import Pause
from controller.domain.text import shorten
from controller.reconcile.status import Marker, Report
from controller.reconcile.step import Blocker
from controller.reviewer.proof_wording import ends_of, holding
from controller.reviewer.result import Coverage, Review, Stage
from controller.reviewer.suggestions import has_passing_test
from controller.steps.review import apply, skip
from controller.steps.review.record import ReviewContext, ReviewRecord, Wait
from controller.steps.review.skip import Skip

_SKIPPED_LISTED = 100
_MAX_TEST_BYTES = 30_000  # For all the tests in one report.
_MAX_FAILURE_BYTES = 1_500
_MAX_EXCUSED_QUOTE = 400


class ReviewReport(Report, frozen=True):
    record: ReviewRecord
    blocking: bool
    label: str
    max_automatic: int
    running: bool = False
    awaits_code: str = ""  # Why a running review does not have the code yet.
    awaits_quiet: bool = False
    held: bool = False
    may_apply: bool = False
    may_add_tests: bool = False
    stateless: bool = False
    head: str = ""
    base_ref: str = ""
    spent: int = 0  # In the pull request's life, so that its cap outlives the store.
    reviewed: bool = False  # Whether `record.review` speaks for this commit.
    wait: Wait | None = None
    skipped_by: Skip | None = None
    pause: Pause | None = None
    blocker: Annotated[Blocker | None, stored_as("setback")] = None
    excluded_count: int = 0
    uncovered_count: int = 0
    # If `review.ignore` left files out: the repository's file that sets it, or "" for the operator.
    ignored_by: str | None = None

    @property
    def review(self) -> Review | None:
        return self.record.review if self.reviewed else None

    @property
    def conclusion(self) -> Conclusion | None:
        """`neutral` satisfies a required check: a blocking one ends so only if rightly skipped."""
        if self.running:
            return None
        is_blocked = self.blocking and bool(self.failing_rules)
        if self.review is None or self.held:
            return Conclusion.ACTION_REQUIRED if is_blocked else Conclusion.NEUTRAL
        if self.blocking:
            return Conclusion.FAILURE if is_blocked else Conclusion.SUCCESS
        is_clean = self.review.coverage.complete and not self.record.open_findings
        return Conclusion.SUCCESS if is_clean else Conclusion.NEUTRAL

    @property
    def failing_rules(self) -> tuple[str, ...]:
        coverage = self.review.coverage if self.review else None
        rules = {
            "held": self.held,
            "not-reviewed": not (coverage or (self.skipped_by and self.skipped_by.passes)),
            "incomplete": coverage and not (coverage.complete and coverage.verified),
            "minified-script": coverage and coverage.unread_scripts,
            "open-findings": any(it.severity.blocks for it in self.record.open_findings),
        }
        return tuple(rule for rule, fails in rules.items() if fails)

    def trimmed(self, items: int) -> Self:
        """Small enough for a marker, and free of what is unpublished or in flight."""
        record = self.record
        with_suggestion = self.stateless and self.may_apply and items > 60
        closed = [it for it in reversed(record.findings) if it.state is not FindingState.OPEN]
        briefs = (
            _brief(it, record, with_suggestion) for it in (*record.open_findings, *closed)[:items]
        )
        kept = tuple(_with_tests_that_fit(briefs, _MAX_TEST_BYTES if items > 60 else 0))
        # Were the database lost, findings that are not here must be found anew, not forgotten.
        review = _outline(record.review, items) if record.review and not self.held else None
        settled = record.changed(
            running_on="", eyes=0, tidy_failures=0, blocker=None, answered=(), holds=()
        )
        settled = settled.changed(pushed_at=0, quiet_at=0, fetch_problem="", decisions=())
        return self.changed(record=settled.changed(review=review, findings=kept))


ReviewMarker = Marker[ReviewReport]


def report_on(
    ctx: ReviewContext, record: ReviewRecord, *, running: bool = False, wait: Wait | None = None
) -> ReviewReport:
    pull, policy, review = ctx.pull, ctx.policy.review, record.verdict_on(ctx.pull)
    may_apply = apply.obstacle(ctx, record) is None
    return ReviewReport(
        number=pull.number,
        record=record,
        blocking=policy.mode == "blocking",
        label=policy.labels[0],
        max_automatic=policy.max_automatic,
        running=running,
        held=record.is_held,
        may_apply=may_apply,
        may_add_tests=may_apply and any(map(has_passing_test, record.suggestions)),
        stateless=ctx.clients.deployment.stateless,
        head=pull.head_sha,
        base_ref=pull.base_ref,
        spent=ctx.clients.store.ledger.spent_on(pull),
        reviewed=review is not None,
        wait=wait,
        skipped_by=skip.deciding(ctx) if wait is Wait.SKIPPED and review is None else None,
        pause=ctx.pause() if wait is Wait.PAUSED else None,
        blocker=ctx.blocker(record, pull.head_sha),
        excluded_count=len(review.coverage.excluded) if review else 0,
        uncovered_count=len(review.coverage.uncovered) if review else 0,
        ignored_by=_ignored_by(ctx, review) if review else None,
    )


def _ignored_by(ctx: ReviewContext, review: Review) -> str | None:
    is_ignored, own = matcher(ctx.policy.review.ignore), ctx.observed.base.policy_file
    if not any(is_ignored(it.path) for it in review.coverage.excluded):
        return None
    if own and ctx.observed.resolved.stack["review.ignore"].source == own.path:
        return own.path
    return ""


def _outline(review: Review, limit: int) -> Review:
    if review.stage is not Stage.PUBLISHED:
        review = review.changed(stage=Stage.RUNNING, fixed={}, coverage=Coverage())
        review = review.changed(disproved=(), unproved=(), excused=(), unlisted=())
    listed, coverage = min(_SKIPPED_LISTED, limit), review.coverage
    return review.changed(
        findings=(),
        disproved=tuple(map(_named, review.disproved[:limit])),
        unproved=tuple(map(_named, review.unproved[:limit])),
        excused=tuple(map(_excused, review.listed_as_excused[:limit])),
        refuted=(),
        sandbox=None,
        withheld=(),
        challenged=(),
        finished_skills=(),
        already_read={},
        is_refundable=False,  # The marker of a job that was killed does not say what it spent.
        proofs={},
        coverage=coverage.changed(
            excluded=coverage.excluded[:listed],
            uncovered=coverage.uncovered[:listed],
            unread_scripts=coverage.unread_scripts[:listed],
        ),
    )


def _brief(finding: Finding, record: ReviewRecord, with_suggestion: bool) -> Finding:
    shown_in_full = finding.state is FindingState.OPEN and not record.has_comment(finding)
    rationale = finding.rationale if shown_in_full else shorten(finding.rationale, 200)
    if proof := holding(finding):
        proof = proof.changed(
            problem="",
            test=proof.test if finding.state is FindingState.OPEN else "",
            output=ends_of(proof.output, _MAX_FAILURE_BYTES) if shown_in_full else "",
        )
    return finding.changed(
        rationale=rationale,
        proof=proof,
        suggestion=finding.suggestion if with_suggestion else None,
        retellings=(),
        thumbs=(0, 0),
        lines_before=(),
        lines_after=(),
    )


def _with_tests_that_fit(findings: Iterable[Finding], room: int) -> Iterator[Finding]:
    """A test is kept whole or not at all, since one that is recovered may be run or committed."""
    for finding in findings:
        proof = finding.proof
        size = len(f"{proof.test}{proof.command}{proof.output}".encode()) if proof else 0
        if proof and size > room:
            yield finding.changed(proof=proof.changed(test="", command="", output=""))
        else:
            room -= size
            yield finding


def _named(finding: Finding) -> Finding:
    """Enough to list one that was never posted."""
    unsaid = {"suggestion": None, "proof": None, "lines_before": (), "lines_after": ()}
    return finding.changed(rationale="", quote="", retellings=(), **unsaid)


def _excused(finding: Finding) -> Finding:
    """Enough to list it, and if its code is short to find that again after a push."""
    quote = finding.quote if len(finding.quote) <= _MAX_EXCUSED_QUOTE else ""
    return _named(finding).changed(quote=quote, rationale=shorten(finding.rationale, 200))
