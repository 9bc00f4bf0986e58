"""Runs the skills side by side, under one budget and one deadline."""

import contextvars
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from controller.domain.budget import Meter
from controller.domain.finding import Fate, Finding
from controller.domain.review import Spend
from controller.llm.agent import Models, Run
from controller.llm.failures import Declined, ReplyLost, Unfinished
from controller.llm.sharing import SharedMeter
from controller.review.briefing import Briefing
from controller.review.browsing import Browser
from controller.review.desk import Desk
from controller.review.reviewer import Reviewer
from controller.review.skill import Skill
from controller.review.subject import Subject

MAX_SECONDS = 300


@dataclass(frozen=True)
class Shortfall:
    skill: str
    reason: str
    failure: Exception | None


@dataclass(frozen=True)
class Panel:
    subject: Subject
    briefing: Briefing
    browser: Browser
    desk: Desk
    models: Models

    def sit(self, skills: Sequence[Skill], meter: Meter) -> list[Shortfall]:
        """Skills that finished in an earlier try are not paid for again."""
        due = [skill for skill in skills if skill.name not in self.desk.review.finished_skills]
        shared, deadline = SharedMeter(meter), self.models.clock() + MAX_SECONDS
        with ThreadPoolExecutor(max(1, len(due))) as threads:
            sittings = [
                threads.submit(
                    contextvars.copy_context().run,
                    self._sit,
                    self._reviewer(skill, skills, deadline),
                    shared,
                )
                for skill in due
            ]
        return [shortfall for sitting in sittings if (shortfall := sitting.result())]

    def _reviewer(self, skill: Skill, skills: Sequence[Skill], deadline: float) -> Reviewer:
        def verifier(finding: Finding) -> Skill:
            return next((it for it in skills if it.name in finding.skills), skills[0])

        to_verify = [
            finding
            for finding in self.subject.earlier
            if finding.fate is Fate.OPEN
            and finding.id not in self.desk.review.fixed
            and finding.commit != self.subject.change.head
            and verifier(finding) is skill
        ]
        policy = self.subject.policy
        return Reviewer(skill, self.briefing, self.browser, self.desk, policy, to_verify, deadline)

    def _sit(self, reviewer: Reviewer, meter: Meter) -> Shortfall | None:
        name, chain = reviewer.skill.name, self.models.access.chain
        while True:
            run = self.models.run(chain, reviewer.brief, meter)
            reason = str(run.failure) if run.failure else reviewer.gap()
            self._record(run, finished=() if reason else (name,))
            chain = chain[chain.index(run.model) + 1 :]
            if not chain or not _another_model_may_do(run):
                return Shortfall(name, reason, run.failure) if reason else None

    def _record(self, run: Run, finished: tuple[str, ...]) -> None:
        if run.paid:
            spend = Spend(models=(str(run.model),), usage=run.usage, cost=run.cost)
            self.desk.update(
                lambda review: review.changed(
                    spend=review.spend + spend, finished_skills=(*review.finished_skills, *finished)
                )
            )


def _another_model_may_do(run: Run) -> bool:
    """A refusal before anything was paid has been through the whole chain already."""
    return run.paid and isinstance(run.failure, Unfinished | ReplyLost | Declined)
