"""A model's turn at a mend. It can read the code and have a patch tested, and do nothing else."""

from functools import partial
from typing import Any

from pydantic import BaseModel, Field

from controller.domain.markdown import fenced
from controller.domain.model_name import ModelName
from controller.llm.tools import FINAL_TOOL, AgentTask, Refusal, Tool, render
from controller.reconcile.paid import Attempt, Outcome, PaidWork
from controller.reconcile.step import Blocker
from controller.reviewer.engine import read_only_tools
from controller.reviewer.proofs.output import excerpt
from controller.reviewer.retrieval.retriever import Retriever
from controller.steps.ci.mend import Mending
from controller.steps.ci.patch import Edit, edits_between
from controller.steps.ci.patch_rules import MAX_DIFF_BYTES
from controller.steps.ci.record import CiRecord
from controller.steps.ci.remedy_record import Stage

MAX_MODEL_RUNS = 3
_MAX_TURNS = 12
_MAX_OUTPUT_TOKENS = 16_000


class Replacement(BaseModel):
    path: str
    old: str = Field(min_length=1, description="Text that stands exactly once in the file.")
    new: str = Field(max_length=MAX_DIFF_BYTES)


class TryPatch(BaseModel):
    edits: list[Replacement] = Field(min_length=1, max_length=40)
    summary: str = Field(max_length=300, description="One sentence on what the patch does.")


class Finish(BaseModel):
    pass


class ModelsTurn(PaidWork[CiRecord]):
    def __init__(self, mending: Mending, retriever: Retriever) -> None:
        super().__init__(mending.ctx, mending.ctx.pull.head_sha)
        self.checkpoint = mending.checkpoint  # Its runs in the sandbox stop this try too.
        self._mending = mending
        self._retriever = retriever
        self._runs = 0
        self._prompt = self._model = ""

    def is_needed(self, record: CiRecord) -> bool:
        mend = self._mending.mend_in(record)
        can_test = self._mending.runs_left > 0
        return mend.stage is Stage.UNFIXED and mend.model_tries < self.limit and can_test

    def prepare(self, record: CiRecord) -> CiRecord:
        mending, checkout = self._mending, self._mending.checkout
        log, command = mending.failure.excerpt.text, mending.mend.command
        prompt = render(__package__, "failure.md", log=log, diff=checkout.diff, command=command)
        self._prompt = checkout.source.masked(prompt)
        return record

    def charged(self, record: CiRecord) -> CiRecord:
        return self._mending.changed(record, model_tries=self._mending.mend.model_tries + 1)

    def call(self, record: CiRecord, attempt: Attempt[CiRecord]) -> Outcome[CiRecord]:
        models = attempt.models.using(self.ctx.policy.review.model)
        deadline = models.clock() + self.ctx.policy.review.timeout_seconds
        run = models.run(models.access.chain, partial(self._task, deadline), attempt.meter)
        is_mended = self._mending.mend.stage is Stage.MENDED
        return Outcome(self.ctx.record, [None if is_mended else run.failure], run.paid)

    def settled(
        self, before: CiRecord, outcome: Outcome[CiRecord], blocker: Blocker | None
    ) -> CiRecord:
        if blocker:
            return (outcome.record if outcome.paid else before).changed(blocker=blocker)
        record = outcome.record.changed(blocker=None)
        is_mended = self._mending.mend_in(record).stage is Stage.MENDED
        return record if is_mended else self._mending.changed(record, stage=Stage.UNMENDED)

    def stopped(self, before: CiRecord, outcome: Outcome[CiRecord]) -> CiRecord:
        tries = self._mending.mend_in(before).model_tries
        return self._mending.changed(outcome.record, model_tries=tries)

    def _task(self, deadline: float, model: ModelName) -> AgentTask:
        checkout, self._model = self._mending.checkout, str(model)
        tools: tuple[Tool[Any], ...] = (
            *read_only_tools(checkout.source, checkout.inputs, self._retriever),
            Tool("try_patch", "Run the command with these edits.", TryPatch, self._try_patch),
            Tool(FINAL_TOOL, "End your work.", Finish, lambda _: "Done."),
        )
        return AgentTask(
            agent="a mend",
            instructions=render(__package__, "mend.md", turns=_MAX_TURNS, runs=self._runs_left),
            prompt=self._prompt,
            tools=tools,
            max_turns=_MAX_TURNS,
            max_tool_calls=4 * _MAX_TURNS,
            max_output_tokens=min(_MAX_OUTPUT_TOKENS, self.ctx.policy.review.output_limit(model)),
            deadline=deadline,
            max_retries=2,
        )

    @property
    def _runs_left(self) -> int:
        return min(MAX_MODEL_RUNS - self._runs, self._mending.runs_left)

    def _try_patch(self, asked: TryPatch) -> str:
        mending, masked = self._mending, self._mending.checkout.source.masked
        if mending.mend.stage is Stage.MENDED:
            return f"A patch has passed already. Call `{FINAL_TOOL}`."
        if not self._runs_left:
            raise Refusal(f"No run is left. Call `{FINAL_TOOL}`.")
        edits = self._edits(asked.edits)
        if breach := mending.breach(edits, by_model=True):
            mending.save(breach=breach)
            raise Refusal(f"The patch is refused: {breach.reason}.")
        self._runs += 1
        result = mending.run_with(edits)
        if result.status != 0:
            ending = result.problem or f"It failed with exit status {result.status}."
            return f"{ending}\n\n{fenced(excerpt(result.output, masked))}"
        said = {"model": self._model, "words": masked(asked.summary)}
        mending.save(stage=Stage.MENDED, edits=edits, **said, is_withheld=True)
        return f"It passes, and will be offered. Call `{FINAL_TOOL}`."

    def _edits(self, replacements: list[Replacement]) -> tuple[Edit, ...]:
        checkout = self._mending.checkout
        originals = checkout.texts({it.path.removeprefix("./") for it in replacements})
        texts = dict(originals)
        for number, it in enumerate(replacements, start=1):
            if (text := texts.get(path := it.path.removeprefix("./"))) is None:
                raise Refusal(f"Edit {number} is not in a text file that exists, or that is small.")
            ending = "\r\n" if "\r\n" in text else "\n"  # A model is shown no carriage return.
            old, new = (
                part.replace("\r\n", "\n").replace("\n", ending) for part in (it.old, it.new)
            )
            # In the masked text too, or a model could find out a secret by guessing at it.
            if checkout.source.masked(text).count(old) != 1 or text.count(old) != 1:
                raise Refusal(f"In edit {number}, `old` must stand exactly once in the file.")
            texts[path] = text.replace(old, new.encode(errors="replace").decode())
        changes = (edits_between(path, originals[path], texts[path]) for path in sorted(texts))
        if not (edits := tuple(edit for of_file in changes for edit in of_file)):
            raise Refusal("That changes nothing.")
        return edits
