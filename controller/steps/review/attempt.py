"""One paid try at a review. `paid_attempt` charges, calls and saves it."""

import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace

import structlog

from controller.domain.budget import Cap, OverBudget
from controller.domain.check import REVIEW_CHECK
from controller.domain.errors import Forbidden, Unprocessable
from controller.domain.finding import FindingState
from controller.domain.policy import BudgetPolicy
from controller.domain.pull_request import Discussion, PullRequest
from controller.domain.text import counted, without_comments
from controller.llm.agent import Models
from controller.llm.failures import Misconfigured
from controller.reconcile.consent import may_run_code
from controller.reconcile.paid import Attempt, Outcome, PaidWork
from controller.reconcile.status import Status
from controller.reconcile.step import Blocker
from controller.reviewer import pipeline
from controller.reviewer.change import ReviewInput
from controller.reviewer.engine import RemoteRepository
from controller.reviewer.proofs import gate
from controller.reviewer.result import Review, Stage
from controller.reviewer.retrieval.retriever import Retriever
from controller.steps.review import feedback, holds
from controller.steps.review.plan import Planner
from controller.steps.review.record import (
    UNCONFIRMED,
    Recheck,
    ReviewRecord,
    reason_to_wait,
)
from controller.steps.review.report import ReviewReport, report_on

log = structlog.get_logger()

_MAX_LINKED_ISSUES = 3
_MAX_COMMENTS = 40
_BRIEF_WAIT_SECONDS = 8


class ReviewAttempt(PaidWork[ReviewRecord]):
    limit = 3  # At one review, through crashes and quotas, before it ends as it is.

    def __init__(
        self,
        planner: Planner,
        change: ReviewInput,
        retriever: Retriever,
        status: Status[ReviewReport],
    ) -> None:
        super().__init__(planner.ctx, planner.at.head)
        self._planner = planner
        self._input = change
        self._retriever = retriever
        self._status = status

    def is_capped(self, record: ReviewRecord, review: Review) -> bool:
        return self._is_automatic(review) and record.automatic >= self._input.policy.max_automatic

    def starting(self, record: ReviewRecord, review: Review) -> ReviewRecord:
        """The record with this review in the place of the last one."""
        record = record.changed(review=review.following(record.review))
        if not self.is_needed(record) or review.tries < self.limit:
            return record
        gap = f"It was interrupted {self.limit} times."
        coverage = record.latest.coverage.changed(files=len(self._input.scope), gaps=(gap,))
        ended = record.latest.changed(stage=Stage.SAVED, coverage=coverage)
        return record.changed(review=gate.applied(ended, self._input.policy), blocker=None)

    def rechecked_only(self, record: ReviewRecord, review: Review) -> ReviewRecord:
        """Past the cap no review is bought, but saved tests cost nothing and can still close."""
        ctx, last = self.ctx, record.recheck
        last = last if last and last.head == self.subject else Recheck(head=self.subject)

        def save(review: Review) -> None:
            nonlocal record
            done = last.changed(runs=review.sandbox_runs, rechecked=review.rechecked)
            record = record.closing(review.fixed, FindingState.FIXED).changed(recheck=done)
            # Or pushing the faulty code back would revive its verdict, less these findings.
            ctx.save(record := record.without_verdict() if review.fixed else record)

        # The analysers do not run, so what they found stays open.
        earlier = tuple(it for it in record.open_findings if not it.diagnostic)
        models = replace(ctx.clients.models, audit=ctx.trail.add)
        pipeline.recheck(
            replace(self._input, earlier=earlier),
            review.changed(sandbox_runs=last.runs, rechecked=last.rechecked, fixed={}),
            self._backends(record, models),
            save,
        )
        return record

    def budget(self) -> BudgetPolicy:
        return self.ctx.policy.budget.for_review(sum(file.size for file in self._input.scope))

    def is_needed(self, record: ReviewRecord) -> bool:
        return record.latest.stage in (Stage.RUNNING, Stage.PUBLISHED)

    def is_superseded_by(self, live: PullRequest) -> bool:
        if reason_to_wait(live, self.ctx.policy.review, self.ctx.record):  # It would not be posted.
            return True
        return self._planner.patch_of(live) != self._input.change.patch

    def prepare(self, record: ReviewRecord) -> ReviewRecord:
        models = self.ctx.clients.models.using(self._input.policy.model)
        if self._input.scope and models.access.chain:
            self._input = replace(self._input, discussion=self._discussion())
        if self._input.scope:  # With no model too: the analysers can repeat an annotation.
            annotations = self.ctx.github.checks.annotations(self._status.other_checks)
            results = (*annotations, *self.ctx.clients.deployment.ci_results)
            discussion = replace(self._input.discussion, ci_results=results)
            self._input = replace(self._input, discussion=discussion)
        self.ctx.trail.decided(self._why(record.latest), public=True, check=REVIEW_CHECK)
        return feedback.with_thumbs(self.ctx, record)

    def charged(self, record: ReviewRecord) -> ReviewRecord:
        review = record.latest
        if self._is_automatic(review):
            record = record.changed(automatic=record.automatic + 1).with_review(is_refundable=True)
        if self._shows_progress(record):  # Noted first, so no crash can leave either unaccounted.
            record = record.in_progress(self.ctx.observed.last_seen).changed(eyes=UNCONFIRMED)
        return record.with_review(stage=Stage.RUNNING, tries=review.tries + 1)

    def call(self, record: ReviewRecord, attempt: Attempt[ReviewRecord]) -> Outcome[ReviewRecord]:
        ctx, started = self.ctx, record.latest
        if self._shows_progress(record):
            self._status.report(ctx.pull, report_on(ctx, record, running=True))
            record = feedback.with_eyes(ctx, record)

        def save(review: Review) -> None:
            attempt.save(record.changed(review=review))

        backends = self._backends(record, attempt.models)
        outcome = pipeline.run(self._input, started, backends, attempt.meter, save)
        ended = outcome.review
        log.info("review attempt ended", cost=ended.spend.cost, gaps=ended.coverage.gaps)
        now, before = ended.spend, started.spend
        paid = (now.by_skill, now.usage) != (before.by_skill, before.usage)
        return Outcome(record.changed(review=ended), outcome.failures, paid)

    def settled(
        self, before: ReviewRecord, outcome: Outcome[ReviewRecord], blocker: Blocker | None
    ) -> ReviewRecord:
        """The review is SAVED, or still RUNNING if it is worth waiting for the blocker to end."""
        record, earlier = outcome.record.changed(blocker=blocker), before.latest
        wait = blocker.wait(self.ctx.clients.clock()) if blocker else None
        # A short wait is worth it to post one whole review instead of two halves.
        is_brief = wait is not None and wait <= _BRIEF_WAIT_SECONDS
        has_nothing_to_post = earlier.stage is Stage.PUBLISHED or not earlier.spend.models
        if blocker and not outcome.paid and (is_brief or has_nothing_to_post):
            record = record.changed(review=earlier, automatic=before.automatic)
        elif wait is not None and earlier.tries + 1 >= self.limit:
            record = record.changed(blocker=None)
        elif is_brief:
            record = record.with_review(stage=Stage.RUNNING)
        caps_met = {it.balance.cap for it in outcome.failures if isinstance(it, OverBudget)}
        if Cap.PULL_REQUEST in caps_met:
            return holds.with_cost_cap_listed(self.ctx, record)
        return holds.with_cost_cap_unlisted(record) if outcome.paid else record

    def stopped(self, before: ReviewRecord, outcome: Outcome[ReviewRecord]) -> ReviewRecord:
        record, earlier = outcome.record.changed(automatic=before.automatic), before.latest
        return record.with_review(
            stage=Stage.RUNNING, tries=earlier.tries, is_refundable=earlier.is_refundable
        )

    def _backends(self, record: ReviewRecord, models: Models) -> pipeline.Backends:
        return pipeline.Backends(
            models,
            self._retriever,
            self._remote(),
            self.ctx.sandbox,
            may_run_code(self.ctx.pull, self._input.policy, record),
            self.checkpoint,
        )

    def _is_automatic(self, review: Review) -> bool:
        """Whether it is new, and counts against `review.maxAutomatic`."""
        return bool(self._input.scope) and not review.request and not review.tries

    def _shows_progress(self, record: ReviewRecord) -> bool:
        """A provider that is refusing is asked again and again; that should not flicker."""
        is_retry = record.blocker and record.blocker.retry_at
        return bool(self._input.scope) and not is_retry and not self.ctx.is_observing

    def _why(self, review: Review) -> str:
        change = self._input
        cause = "someone asked" if review.request else f"the trigger is {change.policy.trigger}"
        since = f" changed since {change.since[:7]}" if change.since else ""
        files, head = counted(len(change.scope), "file"), review.at.head[:7]
        return f"Reviewing {files}{since} at {head} (try {review.tries + 1}), because {cause}."

    def _discussion(self) -> Discussion:
        pull, reviews = self.ctx.pull, self.ctx.github.reviews
        # Only this repository's: the PR's readers may not be allowed to see another's issues.
        own = rf"(?:(?<![\w/&-])#|\b{re.escape(pull.repository)}(?:#|/issues/))([1-9]\d{{0,8}})\b"
        mentioned = re.findall(own, f"{pull.title} {without_comments(pull.body)}".casefold())
        numbers = list(dict.fromkeys(map(int, mentioned)))[:_MAX_LINKED_ISSUES]
        peoples = [it for it in reviews.comments(pull) if not it.is_ours][-_MAX_COMMENTS:]
        return Discussion(
            pull.title,
            pull.body,
            issues=tuple(filter(None, map(reviews.issue_text, numbers))),
            comments=tuple(f"{it.author} on {it.path}: {it.body}" for it in peoples),
            checks=tuple(f"{it.name}: {it.state}" for it in self._status.other_checks),
        )

    def _remote(self) -> RemoteRepository:
        """For an engine that clones the repository itself. No token is made until it asks."""
        pull, github = self.ctx.pull, self.ctx.github
        readable = ["contents", *["issues", "pull_requests"] * self._input.policy.managed_gh]
        lender = github.token_lender(pull.repository_id, readable)

        @contextmanager
        def lend() -> Iterator[str]:
            assert lender is not None
            with ExitStack() as stack:
                try:
                    token = stack.enter_context(lender())
                except (Forbidden, Unprocessable):
                    raise Misconfigured(
                        f"GitHub gave no token to read {', '.join(readable)}. Whoever runs"
                        " pullwarden should check the App's permissions with `pullwarden doctor`."
                    ) from None
                yield token

        return RemoteRepository(
            repository=pull.repository,
            number=pull.number,
            clone_url=pull.clone_url,
            api_url=github.graphql_url,
            is_fork=pull.is_fork,
            is_private=pull.is_private,
            lend_token=lend if lender else None,
        )
