"""Compares today's patch with the reviews on record, and works out what is left to read."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from controller.domain.finding import Finding
from controller.domain.hold import Hold
from controller.domain.pull_request import Discussion, PullRequest
from controller.git.cache import Mirror, SourceCache
from controller.reviewer import lessons, reuse
from controller.reviewer.change import Change, Reader, ReviewInput
from controller.reviewer.result import Review, Snapshot, Stage
from controller.reviewer.source import Source, locate, relocated, why_withdrawn
from controller.steps.review.record import (
    ReviewContext,
    ReviewRecord,
    Wait,
    predates_set_up,
    reason_to_wait,
)


def wait_reason(ctx: ReviewContext, record: ReviewRecord) -> Wait | None:
    observed = ctx.observed
    if observed.resolved.problem and not observed.mends_policy:
        return Wait.NO_POLICY
    wait = reason_to_wait(ctx.pull, ctx.policy.review, record)
    if ctx.policy.suspend and wait is not Wait.SKIPPED:  # A skip needs no work, so it stands.
        return Wait.SUSPENDED
    if wait:
        return wait
    if predates_set_up(ctx.pull, ctx.policy.review, record, observed.last_seen):
        return Wait.PREDATES
    if ctx.step.name in observed.last_seen.forgotten and not record.request:
        return Wait.FORGOTTEN
    return None


@contextmanager
def planning(
    ctx: ReviewContext, sources: SourceCache, when_slow: Callable[[], object]
) -> Iterator["Planner"]:
    """Fetches the pull request, and keeps its commits in the cache for the block."""
    pull = ctx.pull
    with sources.open(pull.repository_id, ctx.remote) as mirror:
        base, merge_base = mirror.fetch_pull(pull.base_ref, pull.base_sha, pull.head_sha, when_slow)
        reader = Reader(mirror.repository, base, ctx.policy.review.ignore)
        change = reader.change(Snapshot(merge_base=merge_base, head=pull.head_sha))
        yield Planner(ctx, mirror, reader, change)


@dataclass(frozen=True)
class Planner:
    ctx: ReviewContext
    mirror: Mirror
    reader: Reader
    change: Change

    @property
    def at(self) -> Snapshot:
        return Snapshot(merge_base=self.change.merge_base, head=self.change.head)

    def patch_of(self, live: PullRequest) -> str:
        """Only the commits can tell a pure rebase from new work, so a new head is fetched."""
        if (live.head_sha, live.base_ref) == (self.change.head, self.ctx.pull.base_ref):
            return self.change.patch
        _, merge_base = self.mirror.fetch_pull(live.base_ref, live.base_sha, live.head_sha)
        return self.reader.change(Snapshot(merge_base=merge_base, head=live.head_sha)).patch

    def carried_over(self, record: ReviewRecord) -> ReviewRecord:
        """The record at today's line numbers. A review of the same patch moves to this head."""
        review, source = record.review, Source(self.reader.repository)
        if review is None or (review.at, review.base_ref) == (self.at, self.ctx.pull.base_ref):
            return record
        was_held = record.is_held
        record = record.changed(findings=relocated(record.findings, source, self.change))
        record = record.changed(holds=tuple(self._moved(hold, source) for hold in record.holds))
        if review.patch != self.change.patch:
            # Its findings went with the hold, so pushing that code back must not find it "clean".
            return record.changed(review=review.changed(patch="")) if was_held else record
        findings = relocated(review.findings, source, self.change)
        return record.changed(
            review=review.changed(
                at=self.at,
                base_ref=self.ctx.pull.base_ref,
                findings=findings,
                disproved=relocated(review.disproved, source, self.change),
                unproved=relocated(review.unproved, source, self.change),
                excused=relocated(review.excused, source, self.change),
                coverage=review.coverage.changed(excluded=self.change.left_out),
            ),
            baseline=self.at if record.baseline == review.at else record.baseline,
        )

    def _moved(self, hold: Hold, source: Source) -> Hold:
        hold = hold if hold.patch == self.change.patch else hold.outdated()
        return hold.changed(
            head=self.change.head, findings=relocated(hold.findings, source, self.change)
        )

    def next_review(self, record: ReviewRecord) -> Review | None:
        """The review to begin or go on with, or None if this patch has had all that it is owed."""
        review = record.review
        request = record.request if record.has_new_request else None
        if review is None or review.patch != self.change.patch:
            in_full = record.request is not None and record.request.full
            return self._new_review(record, in_full=in_full or self._is_unsound(review))
        is_unpublished = review.stage is not Stage.PUBLISHED
        if request is None:
            return review if is_unpublished or record.blocker else None
        rules_changed = review.policy != self.ctx.policy.review.reviewer_digest
        rules_changed = rules_changed or review.lessons != self._lessons()
        if request.full or rules_changed or self._is_unsound(review):
            return self._new_review(record, in_full=True)
        if is_unpublished or review.coverage.gaps:
            return review.changed(request=request.delivery, tries=0)
        return None

    def _is_unsound(self, review: Review | None) -> bool:
        """A blocking check cannot build on a review whose coverage no one could verify."""
        is_blocking = self.ctx.policy.review.mode == "blocking"
        return is_blocking and review is not None and not review.coverage.verified

    def _new_review(self, record: ReviewRecord, *, in_full: bool) -> Review:
        since = None if in_full else self._if_reachable(record.baseline)
        review = Review(
            patch=self.change.patch,
            at=self.at,
            base_ref=self.ctx.pull.base_ref,
            policy=self.ctx.policy.review.reviewer_digest,
            lessons=self._lessons(),
            request=record.request.delivery if record.request else "",
            since=since,
            excused=tuple(self._still_excused(record.latest)) if since and record.review else (),
        )
        last = record.review
        is_replaced = last and last.patch != review.patch and reuse.may_reuse(review, last)
        if last and is_replaced and self._if_reachable(last.at):
            return reuse.reusing(review, last, self.reader, self.change, self.ctx.policy.review)
        return review

    def _lessons(self) -> str:
        return lessons.for_files(self.reader, self.change.files).digest

    def _still_excused(self, last: Review) -> Iterator[Finding]:
        """A follow-up does not read their lines again, so they stay listed while those remain."""
        source, head = Source(self.reader.repository), self.change.head
        listed = last.listed_as_excused if last.stage is Stage.PUBLISHED else ()
        for old, new in zip(listed, relocated(listed, source, self.change), strict=True):
            lines = source.lines(head, old.path) or []
            remains = old.side == "LEFT" or locate(lines, old.quote, old.line)
            if remains and new.path == old.path and not why_withdrawn(new, source, self.change):
                yield new.changed(commit=head)

    def _if_reachable(self, snapshot: Snapshot | None) -> Snapshot | None:
        if snapshot and self.mirror.has_or_fetches(snapshot.merge_base, snapshot.head):
            return snapshot
        return None

    def subject(self, record: ReviewRecord, review: Review) -> ReviewInput:
        since, pull = self._if_reachable(review.since), self.ctx.pull
        return ReviewInput(
            reader=self.reader,
            policy=self.ctx.policy.review,
            change=self.change,
            scope=self.reader.new_since(self.change, since) if since else self.change.files,
            discussion=Discussion(pull.title, pull.body),
            earlier=(*record.findings, *record.unposted_findings),
            confidential=frozenset(finding.id for finding in record.unposted_findings),
            since=since.head if since else None,
            sandbox=self.ctx.policy.sandbox,
        )
