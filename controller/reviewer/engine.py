"""What the panel and the managed agent have in common: their protocol, and the second pass."""

import contextvars
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from enum import Enum, auto
from typing import NamedTuple, Protocol, TypeVar

from pydantic import BaseModel, Field

from controller.domain.budget import Meter, OverBudget, Usage
from controller.domain.finding import Finding, still_open
from controller.domain.markdown import code
from controller.domain.model_name import ModelName
from controller.domain.policy import MAX_SKILLS, ReviewPolicy
from controller.domain.text import shorten
from controller.llm.agent import Models, Run
from controller.llm.caching import SharedPrefix
from controller.llm.tools import FINAL_TOOL, AgentTask, Refusal, Tool, render
from controller.reviewer.analysis.analyse import Analysis
from controller.reviewer.browsing import Browser
from controller.reviewer.change import ReviewInput
from controller.reviewer.collector import Collector
from controller.reviewer.navigation import Navigator
from controller.reviewer.prompt import SharedPrompt
from controller.reviewer.proofs import gate
from controller.reviewer.proofs.tools import ProofTools
from controller.reviewer.result import Spend
from controller.reviewer.retrieval.retriever import Retriever
from controller.reviewer.skill import Skill
from controller.reviewer.source import Source, is_quoted

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")


@dataclass(frozen=True)
class RemoteRepository:
    """Where an engine that makes its own clone finds the repository."""

    repository: str
    number: int
    clone_url: str
    api_url: str
    is_fork: bool
    is_private: bool
    # Lends a read-only token for the length of a `with` block. None if there is none to lend.
    lend_token: Callable[[], AbstractContextManager[str]] | None


@dataclass(frozen=True)
class Session:
    """All that an engine works with in one try at a review."""

    inputs: ReviewInput
    source: Source
    analysis: Analysis
    collector: Collector
    models: Models
    meter: Meter
    remote: RemoteRepository | None
    retriever: Retriever
    proofs: ProofTools | None = None  # None where no test can be run.

    def deadline(self) -> float:
        return self.models.clock() + self.inputs.policy.timeout_seconds

    def read_only_tools(self) -> tuple[Tool[BaseModel], ...]:
        return read_only_tools(self.source, self.inputs, self.retriever)

    def with_lessons(self, prompt: SharedPrompt) -> SharedPrompt:
        """Not for the second pass, which could drop any finding for a lesson, unseen."""
        lessons = self.collector.lessons
        instructions = prompt.instructions + lessons.instructions
        return replace(
            prompt, instructions=instructions, text=prompt.text + lessons.text(self.source)
        )

    def unfinished(self, skills: Sequence[Skill]) -> list[Skill]:
        """Skills that finished in an earlier try are not paid for again."""
        return [it for it in skills if it.name not in self.collector.review.finished_skills]

    def to_verify(self) -> list[Finding]:
        review, head = self.collector.review, self.inputs.change.head
        earlier = (it for it in still_open(self.inputs.earlier) if not review.still_fails(it))
        return [it for it in earlier if it.id not in review.fixed and it.commit != head]

    def to_challenge(self) -> list[Finding]:
        """A reproduced finding is spared. The host saw the behaviour change, and no quote undoes
        that. Whether it was meant is for a person to say: the author's words could sway a model.
        """
        review, policy = self.collector.review, self.inputs.policy
        findings = (it for it in review.findings if policy.refute and gate.stands(it, policy))
        return [it for it in findings if it.id not in review.challenged and not it.is_reproduced]

    def record(
        self, run: Run, agent: str = "", finished: Sequence[str] = (), **fields: object
    ) -> None:
        """Saves what a run cost, and the skills that it finished, in one write."""
        if not run.paid:
            return
        by_skill = {agent: run.cost} if agent else {}
        spend = Spend(models=(str(run.model),), usage=run.usage, cost=run.cost, by_skill=by_skill)
        self.collector.update(
            lambda it: it.changed(
                spend=it.spend + spend, finished_skills=(*it.finished_skills, *finished), **fields
            )
        )

    def doubt(self, said: str) -> str:
        """The gap that a model leaves by calling its own review incomplete."""
        reason = shorten(self.source.masked(said), 300) or "no reason given"
        return f"It could not judge everything: {code(reason)}"


def read_only_tools(
    source: Source, inputs: ReviewInput, retriever: Retriever
) -> tuple[Tool[BaseModel], ...]:
    navigator = Navigator(source, inputs, retriever)
    return (*navigator.tools(), *Browser(source, inputs.change).tools())


class Gap(NamedTuple):
    """A skill or an agent that did not finish."""

    name: str
    reason: str
    failure: Exception | None


@dataclass(frozen=True)
class EngineResult:
    """Findings are not here: each goes to the collector as it is made."""

    gaps: Sequence[Gap] = ()
    notes: Sequence[str] = ()
    verified: bool = True  # Whether the host saw what the model read.


class Ineligible(Enum):
    """Why a change may not go to a sandbox, which leaves it to the panel."""

    LOCAL = auto()
    FORK = auto()
    SECRET_FOUND = auto()
    SECRET_SCAN_FAILED = auto()
    CONFIGURES_AGENTS = auto()
    NO_TOKEN = auto()


class Engine(Protocol):
    """The model's part of a review. The defaults suit an engine that can review anything."""

    uses_sandbox: bool = False
    reserves_whole_budget: bool = False

    def model_problem(self, model: ModelName) -> str | None:
        """Why it cannot work with this model, and the remedy."""
        return None

    def policy_problem(self, policy: ReviewPolicy, remote: RemoteRepository | None) -> str | None:
        """Why it cannot give what the policy asks for, and the remedy. No model is then called."""
        return None

    def ineligible(self, session: Session) -> Ineligible | None:
        return None

    def review(
        self, session: Session, prompt: SharedPrompt, skills: Sequence[Skill]
    ) -> EngineResult: ...


def second_pass(session: Session, prompt: SharedPrompt, deadline: float) -> None:
    """If the policy asks for it, a fresh conversation tries to refute each finding."""
    prefix = SharedPrefix(prompt.text)

    def challenge(finding: Finding, meter: Meter) -> None:
        refuter = _Refuter(session, prefix, finding, deadline)
        run = session.models.run(session.models.access.chain, refuter.task, meter)
        session.record(run)
        if (
            run.failure is None
        ):  # A finding stands unless it is refuted, so a failure hides nothing.
            session.collector.rule_on(finding, refuter.refutation)

    in_parallel(challenge, session.to_challenge(), session.meter)


class Ruling(BaseModel):
    refuted: bool
    reason: str
    path: str = Field(default="", description="If refuted: the file that shows it.")
    quote: str = Field(default="", description="If refuted: the code that shows it.")


@dataclass
class _Refuter:
    session: Session
    prefix: SharedPrefix
    finding: Finding
    deadline: float
    refutation: str | None = None

    def task(self, model: ModelName) -> AgentTask:
        task = render(__package__, "refute.md", finding=self.finding)
        return AgentTask(
            agent="the second pass",
            instructions=render(__package__, "refute-instructions.md"),
            prefix=self.prefix,
            prompt=task,
            tools=(
                *self.session.read_only_tools(),
                Tool(FINAL_TOOL, "Give your ruling.", Ruling, self._rule),
            ),
            max_turns=12,
            max_tool_calls=48,
            max_output_tokens=self.session.inputs.policy.output_limit(model),
            must_conclude=True,
            deadline=self.deadline,
        )

    def _rule(self, ruling: Ruling) -> str:
        if ruling.refuted:
            lines = self.session.source.lines(self.session.inputs.change.head, ruling.path) or []
            if not is_quoted(lines, 1, len(lines), ruling.quote):
                raise Refusal("Quote the code at the head commit that refutes it, or let it stand.")
            self.refutation = ruling.reason
        return "Done."


def in_parallel(
    work: Callable[[_Item, Meter], _Result], items: Sequence[_Item], meter: Meter
) -> list[_Result]:
    shared = _SharedMeter(meter)
    with ThreadPoolExecutor(MAX_SKILLS) as threads:
        # Each gets a copy of the context, so that its log lines name the pull request.
        started = [threads.submit(contextvars.copy_context().run, work, it, shared) for it in items]
    return [future.result() for future in started]


class _SharedMeter:
    """A reservation is a worst case. When one does not fit, others settling may make room."""

    def __init__(self, meter: Meter) -> None:
        self._meter = meter
        self._in_flight = 0
        self._settled = threading.Condition()

    def left(self) -> int:
        return self._meter.left()

    def reserve(self, model: str, amount: int) -> int:
        with self._settled:
            while True:
                try:
                    charge = self._meter.reserve(model, amount)
                except OverBudget:
                    if not self._in_flight:
                        raise
                    self._settled.wait()
                else:
                    self._in_flight += 1
                    return charge

    def settle(self, charge: int, amount: int, usage: Usage) -> None:
        with self._settled:
            self._in_flight -= 1
            self._settled.notify_all()
            self._meter.settle(charge, amount, usage)
