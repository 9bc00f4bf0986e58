"""The record of a pull request's reviews, and whether another may start."""

from enum import StrEnum
from typing import Self

from pydantic import BaseModel

from controller.domain.decision import Decision
from controller.domain.finding import Finding, FindingState, still_open
from controller.domain.frozen import Frozen
from controller.domain.hold import Hold
from controller.domain.last_seen import LastSeen
from controller.domain.policy import ReviewPolicy
from controller.domain.pull_request import PullRequest, any_label
from controller.reconcile.context import Context
from controller.reconcile.step import Record
from controller.reviewer.result import Review, Snapshot, Stage
from controller.steps.review import skip

UNCONFIRMED = -1  # For the id of a reaction that GitHub may or may not have taken.
_CLOSED_FINDINGS_KEPT = 200
_RESOLVED_HOLDS_KEPT = 20
_DECISIONS_KEPT = 20


class Request(BaseModel, frozen=True):
    delivery: str
    full: bool
    head: str


class Application(Frozen, frozen=True):
    """One request to commit the open suggestions, and what came of it."""

    head: str
    by: str
    with_tests: bool = False
    commit: str = ""  # Saved before the branch is moved to it.
    applied: tuple[str, ...] = ()
    left_out: dict[str, str] = {}  # The reason, by finding.
    tests: tuple[str, ...] = ()  # The paths of those that it adds.
    tests_left_out: dict[str, str] = {}
    outcome: str = ""  # Markdown. Empty until it is over.
    shown_on: tuple[str, ...] = ()  # Other commits whose check tells of it.


class Recheck(Frozen, frozen=True):
    """What saved tests have been run on a commit that gets no review."""

    head: str
    runs: int = 0
    rechecked: dict[str, bool] = {}


class ReviewRecord(Record, frozen=True):
    review: Review | None = None  # The latest.
    baseline: Snapshot | None = None  # The last one that was complete.
    findings: tuple[Finding, ...] = ()  # Published.
    observed: tuple[str, ...] = ()  # Those that were found in observe mode, and have no comment.
    holds: tuple[Hold, ...] = ()
    decisions: tuple[Decision, ...] = ()  # The latest that were settled, so none is taken twice.
    published: int = 0
    automatic: int = 0
    request: Request | None = None
    answered: tuple[str, ...] = ()  # The latest intents taken in, so a retry takes none twice.
    application: Application | None = None
    recheck: Recheck | None = None
    own_commit: str = ""  # The last that `apply` made.
    labelled_head: str = ""
    asked_head: str = ""  # The last commit of a fork on which a maintainer gave a command.
    running_on: str = ""  # The commit whose check may be in progress.
    pushed_at: float = 0  # When that commit was pushed. 0 for the first.
    quiet_at: float = 0  # After a rapid push, when its review may start.
    eyes: int = 0  # Our reaction, while it is on the pull request; or UNCONFIRMED.
    tidied: tuple[str, ...] = ()  # Closed findings whose threads have been seen to.
    tidy_failures: int = 0  # In a row, of the writes for those two.

    @property
    def latest(self) -> Review:
        assert self.review is not None
        return self.review

    @property
    def survives_rebase(self) -> bool:
        """Even where no review may run, a pure rebase keeps the verdict that it had."""
        return self.is_held or (self.review is not None and self.review.stage is Stage.PUBLISHED)

    @property
    def open_findings(self) -> list[Finding]:
        return still_open(self.findings)

    def has_comment(self, finding: Finding) -> bool:
        return bool(finding.comment_lines) and finding.id not in self.observed

    def verdict_on(self, pull: PullRequest) -> Review | None:
        """The published review that speaks for this head, if there is one."""
        review = self.review
        if review is None or review.stage is not Stage.PUBLISHED:
            return None
        is_of_this_head = (review.at.head, review.base_ref) == (pull.head_sha, pull.base_ref)
        return review if is_of_this_head else None

    @property
    def suggestions(self) -> list[Finding]:
        return [it for it in self.open_findings if it.suggestion is not None]

    @property
    def is_applying(self) -> bool:
        return self.application is not None and not self.application.outcome

    @property
    def is_held(self) -> bool:
        return any(hold.withholds_verdict for hold in self.holds)

    @property
    def unposted_findings(self) -> tuple[Finding, ...]:
        """Held, or dismissed while held. Reviews must not raise them again, nor GitHub see them."""
        return tuple(finding for hold in self.holds for finding in hold.remembered)

    def in_progress(self, seen: LastSeen) -> Self:
        return self.changed(running_on=seen.head, pushed_at=seen.moved_at)

    def making_way(self) -> Self:
        """For a review of another patch. One that no one got to read is not counted."""
        if self.review and self.review.is_refundable:
            return self.changed(automatic=self.automatic - 1).with_review(is_refundable=False)
        return self

    def closing(self, notes: dict[str, str], state: FindingState) -> Self:
        findings = (
            it.closed(state, notes[it.id]) if it.id in notes else it for it in self.findings
        )
        return self.changed(findings=tuple(findings))

    def without_verdict(self) -> Self:
        """No commit can be taken for one that was reviewed, so the next review is a full one."""
        review = self.review and self.review.changed(patch="", base_ref="")
        return self.changed(review=review, baseline=None)

    def holds_since(self, old: Self) -> list[Hold]:
        return [hold for hold in self.holds if hold.id not in {it.id for it in old.holds}]

    def with_review(self, **fields: object) -> Self:
        return self.changed(review=self.latest.changed(**fields))

    def with_hold(self, hold: Hold) -> Self:
        return self.changed(holds=tuple(hold if it.id == hold.id else it for it in self.holds))

    def with_decision(self, settled: Decision) -> Self:
        return self.changed(decisions=(*self.decisions, settled)[-_DECISIONS_KEPT:])

    def decisions_since(self, old: Self) -> list[Decision]:
        return [it for it in self.decisions if it not in old.decisions]

    def with_observed(self, findings: tuple[Finding, ...], *, is_observing: bool) -> Self:
        """Notes whether these, which are being published, get no comment."""
        ids = [finding.id for finding in findings]
        known = {finding.id for finding in self.findings}
        kept = (it for it in self.observed if it not in ids and it in known)
        return self.changed(observed=(*kept, *(ids if is_observing else ())))

    def with_posted(self, findings: tuple[Finding, ...]) -> Self:
        """A fault that was fixed and has returned keeps its id, so it replaces its old self."""
        returned = {finding.id for finding in findings}
        earlier = (finding for finding in self.findings if finding.id not in returned)
        return self.changed(findings=(*earlier, *findings))

    def with_baseline(self) -> Self:
        """Follow-ups start from a complete review, but not while its findings wait unsaid."""
        review = self.review
        if review is None or review.stage is not Stage.PUBLISHED or self.is_held:
            return self
        is_whole = bool(review.patch) and review.coverage.complete
        return self.changed(baseline=review.at) if is_whole else self

    def with_review_published(self) -> Self:
        review = self.latest
        posted = review.posted + sum(bool(it.comment_lines) for it in review.findings)
        findings = (
            self.closing(review.fixed, FindingState.FIXED).with_posted(review.findings).findings
        )
        closed = [it for it in findings if it.state is not FindingState.OPEN][
            -_CLOSED_FINDINGS_KEPT:
        ]
        resolved = [hold for hold in self.holds if hold.resolution][-_RESOLVED_HOLDS_KEPT:]
        return self.changed(
            review=review.changed(
                stage=Stage.PUBLISHED, findings=(), posted=posted, is_refundable=False
            ),
            findings=(*closed, *(it for it in findings if it.state is FindingState.OPEN)),
            holds=(*resolved, *(hold for hold in self.holds if not hold.resolution)),
            published=self.published + 1,
            # A review that will resume by itself still needs the request that allowed it.
            request=self.request if self.blocker or self.has_new_request else None,
        ).with_baseline()

    @property
    def has_new_request(self) -> bool:
        started = self.review.request if self.review else ""
        return self.request is not None and self.request.delivery != started


ReviewContext = Context[ReviewRecord]


class Wait(StrEnum):
    """Why no review may run."""

    DRAFT = "draft"
    UNLABELLED = "unlabelled"
    UNASKED = "unasked"
    FORK_MOVED = "fork-moved"
    CAPPED = "capped"
    NO_POLICY = "no-policy"
    SUSPENDED = "suspended"
    PAUSED = "paused"
    SKIPPED = "skipped"
    PREDATES = "predates"
    FORGOTTEN = "forgotten"


def reason_to_wait(pull: PullRequest, policy: ReviewPolicy, record: ReviewRecord) -> Wait | None:
    by_commit = pull.is_fork and policy.forks == "commit"
    if record.request and (not by_commit or record.request.head == pull.head_sha):
        return None
    if any(skip.matches(pull, policy.skip)):
        return Wait.SKIPPED
    if pull.is_draft:
        return Wait.DRAFT
    if policy.trigger == "command" or (policy.trigger == "automatic" and pull.proposes_lessons):
        return Wait.UNASKED
    if (policy.trigger == "label" or by_commit) and not any_label(pull.labels, policy.labels):
        return Wait.UNLABELLED
    if by_commit and record.labelled_head != pull.head_sha:
        return Wait.FORK_MOVED
    return None


def predates_set_up(
    pull: PullRequest, policy: ReviewPolicy, record: ReviewRecord, last_seen: LastSeen
) -> bool:
    """Whether only an installation or a change of policy, and no person, would start a review."""
    old_labels = last_seen.before_either
    has_begun = record.review is not None and record.review.at.head == pull.head_sha
    if old_labels is None or record.request or has_begun:
        return False
    return not any_label({name.casefold() for name in pull.labels} - set(old_labels), policy.labels)
