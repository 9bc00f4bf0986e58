"""From a question to its one reply: an answer that is bought once, or why there is none."""

from dataclasses import dataclass, replace
from typing import Any, TypeVar

import structlog

from controller.domain.pause import Paused
from controller.domain.policy import BudgetPolicy
from controller.domain.pull_request import Discussion
from controller.git.cache import DoesNotFit, SourceCache
from controller.git.command import GitFailed
from controller.git.fetch import FetchFailed
from controller.reconcile.context import Context
from controller.reconcile.paid import Attempt, Outcome, PaidWork, paid_attempt
from controller.reconcile.reviews import Reviews
from controller.reconcile.step import Blocker, Cause, Record, Tries
from controller.reviewer.change import Reader, ReviewInput
from controller.reviewer.result import Snapshot
from controller.reviewer.retrieval.retriever import Retriever
from controller.steps.answer import answer_text
from controller.steps.answer.agent import Agent, Question

log = structlog.get_logger()

_LONGEST_WAIT_SECONDS = 120  # For a provider. The waits double, so they come to about two minutes.
_MOST_WAITS = 6
_LOOK_AGAIN_SECONDS = 15
_PATIENCE_SECONDS = 900  # For a review that is about to be held.


class QuestionRecord(Record, frozen=True):
    answer: str = ""  # The reply to the question that `tries` names, as it is to be posted.


Q = TypeVar("Q", bound=QuestionRecord)


@dataclass(frozen=True)
class Wait:
    seconds: float


@dataclass(frozen=True)
class Questions:
    reviews: Reviews
    sources: SourceCache
    retriever: Retriever

    def reply(self, ctx: Context[Q], question: Question) -> str | Wait:
        """The reply's Markdown. It saves the record, which keeps only the latest answer.

        So post each reply before going on to the next question. Under a pause it raises Paused.
        """
        if obstacle := self.obstacle(ctx) or self._withheld(ctx, question):
            return obstacle
        outcome = self._outcome(ctx, question)
        self.reviews.note_spend(ctx)
        if pause := ctx.pause():  # Like a review, a model's answer is kept until the resume.
            raise Paused(pause)
        # A review may have been held while the model was thinking.
        return self._withheld(ctx, question) or outcome

    def _outcome(self, ctx: Context[Q], question: Question) -> str | Wait:
        try:
            record = self._answered(ctx, question)
        except (GitFailed, FetchFailed, DoesNotFit) as error:
            log.warning("could not read the code for an answer", error=str(error))
            return answer_text.NO_CODE
        except Paused as stop:
            if stop.pause:
                raise
            return answer_text.SUSPENDED
        if blocker := record.blocker:
            if wait := _worth_waiting(ctx, blocker):
                return wait
            ctx.trail.decided(f"A question got no answer. {blocker.message}", public=True)
            # The blocker ends with this question, and the next one finds out for itself.
            why = answer_text.stopped(blocker, ctx.clients.clock())
            tries = Tries(subject=question.key, answered=True)
            record = ctx.save(record.changed(answer=why, tries=tries, blocker=None))
        return record.answer or answer_text.INTERRUPTED

    def obstacle(self, ctx: Context[Any]) -> str | None:
        """Why no question gets an answer here. It leaves out holds, so that help may use it."""
        models = ctx.clients.models.using(ctx.policy.review.model)
        obstacles = {
            answer_text.NO_POLICY: bool(ctx.observed.resolved.problem),
            answer_text.REVIEWS_OFF: not ctx.policy.review.enabled,
            answer_text.NO_MODEL: not models.access.chain,
            answer_text.CLOSED: not ctx.pull.is_open,
            answer_text.SUSPENDED: ctx.policy.suspend,
        }
        return next((text for text, applies in obstacles.items() if applies), None)

    def _withheld(self, ctx: Context[Any], question: Question) -> str | Wait | None:
        """A model that reads the same code could find a held vulnerability, and publish it.

        Every kind of hold gets the same reply, or the reply would tell which kind it is.
        """
        if self.reviews.is_held(ctx):
            return answer_text.HELD
        if not self.reviews.will_be_held(ctx):
            return None
        is_overdue = ctx.clients.clock() - question.asked_at > _PATIENCE_SECONDS
        return answer_text.INTERRUPTED if is_overdue else Wait(_LOOK_AGAIN_SECONDS)

    def _answered(self, ctx: Context[Q], question: Question) -> Q:
        pull, record, subject = ctx.pull, ctx.record, question.key
        work = _Answering(ctx, subject)
        if not work.is_needed(record) or ctx.blocker(record, subject):
            return record
        ctx.require_unpaused()
        self.reviews.recall_spend(ctx)
        with self.sources.open(pull.repository_id, ctx.remote) as mirror:
            # An answer needs no news of the base branch, so it fetches only what is missing.
            merge_base = mirror.known_merge_base(pull.base_sha, pull.head_sha)
            if merge_base is None:
                _, merge_base = mirror.fetch_pull(pull.base_ref, pull.base_sha, pull.head_sha)
            reader = Reader(mirror.repository, pull.base_sha, ctx.policy.review.ignore)
            change = reader.change(Snapshot(merge_base=merge_base, head=pull.head_sha))
            inputs = ReviewInput(
                reader,
                ctx.policy.review,
                change,
                scope=change.files,
                discussion=Discussion(pull.title, pull.body),
                earlier=tuple(self.reviews.published(ctx)),
            )
            first = question.thread[0] if question.thread else None
            finding = self.reviews.finding_in(first.body) if first and first.is_ours else None
            work.agent = Agent(replace(question, finding=finding or ""), inputs, self.retriever)
            return paid_attempt(work, record)


class _Answering(PaidWork[Q]):
    """No push supersedes a question: someone is waiting, and the answer links to its commit."""

    agent: Agent

    def budget(self) -> BudgetPolicy:
        return self.ctx.policy.budget.for_answer()

    def charged(self, record: Q) -> Q:
        return super().charged(record).changed(answer="")

    def call(self, record: Q, attempt: Attempt[Q]) -> Outcome[Q]:
        models = attempt.models.using(self.ctx.policy.review.model)
        task = self.agent.task(started_at=models.clock())
        run = models.run(models.access.chain, task, attempt.meter)
        if answer := self.agent.answer:
            text = answer_text.answer(answer, self.ctx.pull, run.model)
            return Outcome(record.changed(answer=text))
        return Outcome(record, [run.failure], run.paid)

    def settled(self, before: Q, outcome: Outcome[Q], blocker: Blocker | None) -> Q:
        """A model that failed at a question is not paid to fail at it again."""
        if blocker or outcome.record.answer:
            return super().settled(before, outcome, blocker)
        ended = outcome.record.changed(answer=answer_text.UNFINISHED)
        return super().settled(before, Outcome(ended), None)


def _worth_waiting(ctx: Context[Any], blocker: Blocker) -> Wait | None:
    """Someone is waiting for the reply, and a job in Actions has no successor to give it."""
    if blocker.cause is not Cause.PROVIDER or ctx.clients.deployment.stateless:
        return None
    seconds = blocker.wait(ctx.clients.clock()) or 0
    is_brief = 0 < seconds <= _LONGEST_WAIT_SECONDS and blocker.repeats < _MOST_WAITS
    return Wait(seconds) if is_brief else None
