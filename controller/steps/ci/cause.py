"""A model's short cause of a failure. It stands only on quotes that the host finds in the log."""

from collections.abc import Sequence

from pydantic import BaseModel, Field

from controller.domain.policy import BudgetPolicy
from controller.domain.pull_request import PullRequest
from controller.domain.text import shorten, visible
from controller.llm.tools import FINAL_TOOL, AgentTask, Refusal, Tool, render
from controller.reconcile.paid import Attempt, Outcome, PaidWork
from controller.reconcile.step import Blocker
from controller.steps.ci.checkout import Checkout
from controller.steps.ci.record import CiContext, CiRecord, Failure
from controller.steps.ci.remedy_record import MAX_CAUSES, MAX_CAUSES_A_COMMIT, Cause

_MAX_TURNS = 3
_MAX_SECONDS = 120
_MAX_OUTPUT_TOKENS = 4_000
_MAX_QUOTES = 3
# These are in characters. A shorter quote, such as "error", could be found in any log.
_MIN_QUOTE = 8
_MAX_QUOTE = 400
_MAX_CAUSE = 600


class Conclusion(BaseModel):
    cause: str = Field(max_length=_MAX_CAUSE, description="One to three sentences.")
    quotes: list[str] = Field(
        min_length=1, max_length=_MAX_QUOTES, description="Each is one line of the log."
    )


def line_quoted(log: str, quote: str) -> str | None:
    """The log's own line that holds the quote. Only white space is forgiven."""
    wanted = visible(quote)
    lines = (it for it in log.split("\n") if len(wanted) >= _MIN_QUOTE and wanted in visible(it))
    return next((shorten(it.strip(), _MAX_QUOTE) for it in lines), None)


class Explaining(PaidWork[CiRecord]):
    """Its tries are kept with each cause, since a commit can have several."""

    def __init__(self, ctx: CiContext, failure: Failure, checkout: Checkout) -> None:
        super().__init__(ctx, ctx.pull.head_sha)
        self._failure = failure
        self._checkout = checkout
        self._log = self._prompt = self._words = ""
        self._quotes: Sequence[str] = ()

    def budget(self) -> BudgetPolicy:
        return self.ctx.policy.budget.for_answer()

    def is_needed(self, record: CiRecord) -> bool:
        remedies = record.remedies
        if cause := remedies.cause(self._failure.signature):
            return not cause.is_over and cause.tries < self.limit
        return remedies.causes_bought < MAX_CAUSES and len(remedies.causes) < MAX_CAUSES_A_COMMIT

    def is_superseded_by(self, live: PullRequest) -> bool:
        return live.head_sha != self.subject  # CI runs afresh on each commit.

    def prepare(self, record: CiRecord) -> CiRecord:
        masked = self._checkout.source.masked  # The log may print a secret that the change adds.
        self._log = masked(self._failure.excerpt.text)
        self._prompt = render(__package__, "failure.md", log=self._log, diff=self._checkout.diff)
        return record

    def charged(self, record: CiRecord) -> CiRecord:
        cause = self._cause(record)
        record = record.with_remedies(
            causes_bought=record.remedies.causes_bought + (not cause.tries)
        )
        return self._with(record, tries=cause.tries + 1)

    def call(self, record: CiRecord, attempt: Attempt[CiRecord]) -> Outcome[CiRecord]:
        policy = self.ctx.policy.review
        models = attempt.models.using(policy.model)
        deadline = models.clock() + _MAX_SECONDS
        run = models.run(
            models.access.chain,
            lambda model: AgentTask(
                agent="a failure's cause",
                instructions=render(__package__, "cause.md"),
                prompt=self._prompt,
                tools=(Tool(FINAL_TOOL, "Give the cause.", Conclusion, self._conclude),),
                max_turns=_MAX_TURNS,
                max_tool_calls=_MAX_TURNS,
                max_output_tokens=min(_MAX_OUTPUT_TOKENS, policy.output_limit(model)),
                must_conclude=True,
                deadline=deadline,
            ),
            attempt.meter,
        )
        if not self._quotes:
            return Outcome(record, [run.failure], run.paid)
        said = {"words": self._words, "quotes": tuple(self._quotes), "model": str(run.model)}
        return Outcome(self._with(record, **said, is_withheld=True))

    def settled(
        self, before: CiRecord, outcome: Outcome[CiRecord], blocker: Blocker | None
    ) -> CiRecord:
        """A model that failed at a cause is not paid to fail at it again."""
        if blocker:
            return (outcome.record if outcome.paid else before).changed(blocker=blocker)
        return self._with(outcome.record, is_over=True).changed(blocker=None)

    def stopped(self, before: CiRecord, outcome: Outcome[CiRecord]) -> CiRecord:
        return before

    def _conclude(self, said: Conclusion) -> str:
        lines = [line_quoted(self._log, quote) for quote in said.quotes]
        if None in lines:
            number = lines.index(None) + 1
            raise Refusal(f"Quote {number} is not in the log. Copy one whole line, as it stands.")
        if not visible(said.cause):
            raise Refusal("The cause is empty.")
        self._words = self._checkout.source.masked(said.cause)
        self._quotes = list(dict.fromkeys(filter(None, lines)))
        return "Done."

    def _cause(self, record: CiRecord) -> Cause:
        signature = self._failure.signature
        return record.remedies.cause(signature) or Cause(signature=signature)

    def _with(self, record: CiRecord, **fields: object) -> CiRecord:
        cause = self._cause(record).changed(**fields)
        return record.changed(remedies=record.remedies.with_cause(cause))
