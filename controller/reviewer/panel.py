"""The default engine: an agent for each skill, side by side, under one budget and one deadline."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache, partial
from typing import Any

from pydantic import BaseModel, Field

from controller.domain.budget import Meter
from controller.domain.finding import Finding
from controller.domain.markdown import fenced
from controller.domain.model_name import ModelName
from controller.domain.text import counted
from controller.llm.caching import SharedPrefix
from controller.llm.failures import OutOfTime, OutOfTokens, ReplyLost
from controller.llm.tools import FINAL_TOOL, AgentTask, Refusal, Tool, render
from controller.reviewer.collector import Report, Verification
from controller.reviewer.engine import Engine, EngineResult, Gap, Session, in_parallel, second_pass
from controller.reviewer.prompt import SharedPrompt
from controller.reviewer.skill import Skill

MAX_TURNS = 128
MAX_TOOL_CALLS = 512
_MAX_NOTES = 12_000


class ReadDiff(BaseModel):
    page: int = Field(ge=1)


class Note(BaseModel):
    text: str


# Findings or doubts under a name of the model's own would be dropped, and leave an all-clear.
class Conclusion(BaseModel, extra="forbid"):
    complete: bool = Field(default=True, description="False if any part could not be judged.")
    reason: str = Field(default="", description="If not complete: which part, and why.")


class Panel(Engine):
    def review(
        self, session: Session, prompt: SharedPrompt, skills: Sequence[Skill]
    ) -> EngineResult:
        def verifier(finding: Finding) -> Skill:
            return next((it for it in skills if it.name in finding.skills), skills[0])

        def agent(skill: Skill) -> _SkillAgent:
            to_verify = [it for it in session.to_verify() if verifier(it) is skill]
            own = session.with_lessons(prompt.shorter.get(skill.name, prompt))
            own = session.proofs.explained_in(own) if session.proofs else own
            return _SkillAgent(session, own, prefix_of(own.text), skill, to_verify, deadline)

        deadline, prefix_of = session.deadline(), cache(SharedPrefix)
        if session.proofs:
            session.proofs.runs.deadline = deadline
        agents = [agent(skill) for skill in session.unfinished(skills)]
        gaps = in_parallel(_SkillAgent.run, agents, session.meter)
        second_pass(session, prompt, deadline)
        return EngineResult(list(filter(None, gaps)))


@dataclass
class _SkillAgent:
    """One skill's conversation: its tools, and the host's account of what it was shown."""

    session: Session
    prompt: SharedPrompt
    prefix: SharedPrefix
    skill: Skill
    to_verify: Sequence[Finding]
    deadline: float
    _sent: set[int] = field(default_factory=set)
    _seen: set[int] = field(default_factory=set)
    _notes: list[str] = field(default_factory=list)
    _doubt: str | None = None
    _reminded: bool = False
    _queried: bool = False

    def run(self, meter: Meter) -> Gap | None:
        session, name = self.session, self.skill.name
        models = session.models.using(session.inputs.policy.skill_models.get(name, ""))
        runs = models.fall_back(
            models.access.chain, lambda model: models.run_on(model, self._task(model), meter)
        )
        for run in runs:
            reason = self._gap(run.failure)
            session.record(run, name, finished=[] if reason else [name])
        return Gap(name, reason, run.failure) if reason else None

    def _task(self, model: ModelName) -> AgentTask:
        # A fallback model has seen nothing of what the one before it was shown.
        self._sent, self._seen = {1} if len(self.prompt.pages) == 1 else set(), set()
        self._doubt, self._reminded, self._queried = None, False, False
        policy = self.session.inputs.policy
        values = {"skill": self.skill, "to_verify": self.to_verify}
        own_part = self.session.source.masked(render(__package__, "skill.md", **values))
        return AgentTask(
            agent=self.skill.name,
            template=self.skill.instructions,
            instructions=self.prompt.instructions,
            prefix=self.prefix,
            prompt=own_part,
            tools=self._tools(),
            max_turns=MAX_TURNS,
            max_tool_calls=MAX_TOOL_CALLS,
            max_output_tokens=policy.output_limit(model),
            must_conclude=True,
            deadline=self.deadline,
            max_retries=4,
            effort=policy.effort,
            service_tier=policy.service_tier,
            on_reply=lambda: self._seen.update(self._sent),
            recap=self._recap,
        )

    def _gap(self, failure: Exception | None) -> str | None:
        """Why this skill's review is incomplete, if it is."""
        if isinstance(failure, OutOfTokens):
            return f"{failure} That is `review.maxOutputTokens`, or less when the budget runs low."
        is_late = self.session.models.clock() >= self.deadline
        if isinstance(failure, OutOfTime | ReplyLost) and is_late:
            return f"{failure} A policy can raise `review.timeoutSeconds`."
        if failure:
            return str(failure)
        if unread := self._unread():
            pages = counted(len(self.prompt.pages), "page")
            return f"It left {len(unread)} of the diff's {pages} unread."
        return self._doubt

    def _tools(self) -> tuple[Tool[Any], ...]:
        """The same for every skill, since tools are the start of the cached prefix."""
        collector, proofs = self.session.collector, self.session.proofs
        report = partial(collector.report, self.skill)
        plain = (
            Tool("report_finding", "Report one fault.", collector.lessons.schema(Report), report),
        )
        return (
            *(proofs.tools(self.skill) if proofs else plain),
            Tool(
                "verify_finding", "Say if an open finding is fixed.", Verification, collector.verify
            ),
            Tool("read_diff", "Read one page of the diff.", ReadDiff, self._read_diff),
            *self.session.read_only_tools(),
            Tool("take_note", "Keep something that you have learned.", Note, self._take_note),
            Tool(FINAL_TOOL, "Finish the review.", Conclusion, self._conclude),
        )

    def _read_diff(self, asked: ReadDiff) -> str:
        pages = self.prompt.pages
        if asked.page > len(pages):
            raise Refusal(f"The diff has {counted(len(pages), 'page')}.")
        self._sent.add(asked.page)
        return f"Page {asked.page} of {len(pages)}:\n{fenced(pages[asked.page - 1], 'diff')}"

    def _take_note(self, note: Note) -> str:
        if sum(map(len, self._notes)) + len(note.text) > _MAX_NOTES:
            raise Refusal("Your notes are full.")
        self._notes.append(note.text)
        return "Kept."

    def _conclude(self, conclusion: Conclusion) -> str:
        if conclusion.complete and not self._reminded and (unfinished := self._unfinished()):
            self._reminded = True
            raise Refusal(f"{unfinished} Finish those, or end with `complete: false`.")
        # Beside `complete`, a reason may be a mere summary or a real doubt. Only the model knows.
        has_reason = bool(conclusion.reason.strip())
        if conclusion.complete and has_reason and not self._queried:
            self._queried = True
            raise Refusal(
                "`reason` is only for what you could not judge. If there is any, end with"
                " `complete: false`. If you judged everything, leave `reason` out."
            )
        if has_reason or not conclusion.complete:
            self._doubt = self.session.doubt(conclusion.reason)
        return "Done."

    def _unread(self) -> list[int]:
        return sorted(set(range(1, len(self.prompt.pages) + 1)) - self._seen)

    def _unfinished(self) -> str:
        unverified = [
            it.id for it in self.to_verify if it.id not in self.session.collector.verified
        ]
        left = {
            "Pages not yet read": list(map(str, self._unread())),
            "Findings not yet verified": unverified,
        }
        return " ".join(f"{what}: {', '.join(it)}." for what, it in left.items() if it)

    def _recap(self) -> str:
        reported = [f"{it.place}: {it.title}" for it in self.session.collector.review.findings]
        notes, findings = (fenced("\n".join(it) or "(none)") for it in (self._notes, reported))
        return f"Your notes:\n{notes}\nAlready reported:\n{findings}\n{self._unfinished()}"
