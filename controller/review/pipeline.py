"""One try at one review. The controller and the local command both run exactly this."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from controller.domain.budget import Meter
from controller.domain.change import Change
from controller.domain.diagnostic import Analysis
from controller.domain.finding import Fate, Finding
from controller.domain.markdown import code
from controller.domain.quotes import locate
from controller.domain.review import Coverage, Review, Stage
from controller.domain.text import counted
from controller.llm.agent import Models
from controller.review import evidence, skill
from controller.review.briefing import brief
from controller.review.browsing import Browser
from controller.review.desk import MAX_FINDINGS, Desk
from controller.review.panel import Panel
from controller.review.source import Source
from controller.review.subject import Subject


@dataclass(frozen=True)
class Equipment:
    models: Models


@dataclass(frozen=True)
class Outcome:
    review: Review
    failures: tuple[Exception, ...] = ()  # Of the skills that a model or the budget stopped.


def run(
    subject: Subject,
    review: Review,
    equipment: Equipment,
    meter: Meter,
    save: Callable[[Review], None] = lambda _: None,
) -> Outcome:
    models = equipment.models.using(subject.policy.model)
    analysis = evidence.gather(subject) if subject.scope else Analysis()
    source = Source(subject.reader.repository, analysis.secrets)
    desk = Desk(subject, source, review, save)
    _close_withdrawn(subject, source, desk)
    gaps, notes, failures = [], list(map(code, analysis.failures)), []

    if not models.access.chain:
        evidence.report_defects(subject, source, analysis, desk)
        # With no model, the analysers are the whole review.
        gaps = [code(it) for it in analysis.failures if not it.startswith(analysis.ran)]
        notes = [note for note in notes if note not in gaps]
    elif subject.scope:
        selection = skill.select(subject.policy, source.repository, subject.reader.base)
        panel = Panel(
            subject, brief(subject, source, analysis), Browser(source, subject.change), desk, models
        )
        shortfalls = panel.sit(selection.skills, meter)
        mends_skills = any(skill.is_skill_file(file.old_path) for file in subject.change.files)
        for problem in selection.problems:
            remark = f"A maintainer has to mend a skill on the base branch: {code(problem)}"
            (notes if mends_skills and selection.skills else gaps).append(remark)
        gaps += [f"{code(it.skill)} did not finish. {it.reason}" for it in shortfalls]
        failures = [it.failure for it in shortfalls if it.failure]
    if desk.overflowed:
        gaps.append(f"It found more than its limit of {MAX_FINDINGS}, and kept the weightiest.")
        desk.update(lambda review: review.changed(finished_skills=()))
    if analysis.omitted:
        notes.append(f"Static analysis left out {counted(analysis.omitted, 'lesser diagnostic')}.")
    notes += [code(file.heading) for file in subject.scope if file.note.startswith("submodule")]

    coverage = Coverage(
        files=len(subject.scope),
        excluded=subject.change.excluded,
        uncovered=subject.change.uncovered,
        gaps=tuple(gaps),
        notes=tuple(notes[:20]),
        analysers=analysis.ran,
    )
    return Outcome(desk.review.changed(stage=Stage.SAVED, coverage=coverage), tuple(failures))


def relocated(findings: Iterable[Finding], source: Source, change: Change) -> tuple[Finding, ...]:
    """The findings at today's paths and lines. One whose code has changed stays where it was."""

    def moved(finding: Finding) -> Finding:
        path = finding.path
        if path not in source.repository.tree(change.head) and source.repository.has(
            finding.commit
        ):
            entries = source.repository.entries(finding.commit, change.head)
            path = next((entry.path for entry in entries if entry.old_path == path), path)
        lines = locate(source.lines(change.head, path) or [], finding.quote, finding.start_line)
        if lines is None:
            return finding.changed(path=path, in_diff=False)
        file = change.by_path.get(path)
        in_diff = file is not None and file.takes_comment(lines[0], lines[-1])
        return finding.changed(path=path, start_line=lines[0], line=lines[-1], in_diff=in_diff)

    return tuple(it if it.fate is Fate.FIXED else moved(it) for it in findings)


def _close_withdrawn(subject: Subject, source: Source, desk: Desk) -> None:
    """Code that is no longer part of the pull request needs no model to call it gone."""
    change, files = subject.change, source.repository.tree
    for finding in subject.earlier:
        if finding.fate is not Fate.OPEN:
            continue
        now, originally = (files(it).get(finding.path) for it in (change.head, change.merge_base))
        lines = source.lines(change.head, finding.path) or []
        if now is None or (now == originally and not locate(lines, finding.quote, finding.line)):
            desk.mark_fixed(finding, "That code is no longer in the pull request.")
