"""An example step: says how large a pull request is, with a model's one-line summary, once."""

from controller.domain.defuse import defuse
from controller.domain.secrets import mask
from controller.domain.text import shorten, visible
from controller.domain.work import Intent, Result
from controller.llm.tools import AgentTask
from controller.reconcile.commands import Command
from controller.reconcile.context import Context
from controller.reconcile.paid import Attempt, Outcome, PaidWork, paid_attempt
from controller.reconcile.step import Record, Step

MARKER = "<!-- pullwarden:size -->"
SIZE = Command("size", "size", author_may=True, description="Say how large this change is.")


class SizeRecord(Record, frozen=True):
    asked: bool = False
    summary: str = ""
    posted: bool = False


class Summarise(PaidWork[SizeRecord]):
    def __init__(self, ctx: Context[SizeRecord], diff: str) -> None:
        super().__init__(ctx, subject=ctx.pull.head_sha)
        self.diff = diff

    def call(self, record: SizeRecord, attempt: Attempt[SizeRecord]) -> Outcome[SizeRecord]:
        task = AgentTask(
            agent="size",
            instructions="Say in one line what this diff does.",
            prompt=mask(shorten(self.diff, 20_000)),
            tools=(),
            max_turns=1,
            max_tool_calls=0,
            max_output_tokens=2_000,
        )
        run = attempt.models.run(attempt.models.access.chain, lambda _: task, attempt.meter)
        summary = defuse(shorten(visible(run.final_text), 200))
        return Outcome(record.changed(summary=summary), [run.failure], run.paid)


class SizeStep(Step[SizeRecord]):
    name = "size"
    record = SizeRecord
    commands = (SIZE,)

    def is_due(self, ctx: Context[SizeRecord]) -> bool:
        return ctx.pull.is_open and bool(ctx.lease.intents(SIZE.name))

    def still_owes(self, ctx: Context[SizeRecord], intent: Intent) -> bool:
        return not ctx.record.posted

    def reconcile(self, ctx: Context[SizeRecord]) -> Result:
        record, pull, github = ctx.record, ctx.pull, ctx.github
        if [intent for intent in ctx.lease.intents(SIZE.name) if ctx.accepts(intent)]:
            record = record.changed(asked=True)
        if record.posted or not record.asked:
            return Result()

        diff = "\n".join(file.patch for file in github.pulls.changed_files(pull.number, 100))
        lines = sum(line.startswith(("+", "-")) for line in diff.split("\n"))
        size = "S" if lines < 50 else "M" if lines < 500 else "L"

        if ctx.clients.models.access.chain:
            record = paid_attempt(Summarise(ctx, diff), record)
        if wait := ctx.blocked_for(record, pull.head_sha):
            return Result(again_in=wait)

        body = f"**Size {size}.** {record.summary}\n\n{MARKER}"
        ctx.write_once(
            record,
            find=lambda: any(it.endswith(MARKER) for it in github.reviews.our_bodies(pull.number)),
            write=lambda: github.reviews.post(pull.number, pull.head_sha, body, []),
        )
        ctx.save(record.changed(posted=True))
        return Result()
