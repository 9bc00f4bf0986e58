"""Static analysis of a change: evidence for a model, or with no model the findings themselves."""

import threading
from contextlib import suppress

from cachetools import LRUCache, cached

from controller.analysis.analyse import analyse
from controller.domain.diagnostic import Analysis, ChangedSource, Diagnostic
from controller.domain.finding import Fate, Finding, squeezed
from controller.git.repository import LINK_MODE
from controller.llm.tools import Refusal
from controller.review.desk import Desk, Report
from controller.review.skill import Skill
from controller.review.source import Source
from controller.review.subject import Subject

_CONFIDENCE = 0.9


# A review that waits out a provider's quota comes back to the same change many times.
@cached(
    LRUCache(64),
    key=lambda subject: (subject.reader.base, subject.change.head, subject.change.patch),
    lock=threading.Lock(),
)
def gather(subject: Subject) -> Analysis:
    repository, change = subject.reader.repository, subject.change
    old, new = repository.tree(change.merge_base), repository.tree(change.head)
    files = [
        it for it in change.files if it.hunks and it.path in new and new[it.path].mode != LINK_MODE
    ]
    sources = [
        ChangedSource(
            file.path,
            repository.read(change.merge_base, file.old_path) if file.old_path in old else None,
            repository.read(change.head, file.path) or b"",
            file.added,
        )
        for file in files
    ]
    return analyse(sources, lambda path: repository.read(subject.reader.base, path))


def report_defects(subject: Subject, source: Source, analysis: Analysis, desk: Desk) -> None:
    """Likely defects pass the same desk as a model's findings, so none is ever repeated."""
    defects = [(it, _code(subject, source, it)) for it in analysis.diagnostics if it.likely_defect]
    for finding in subject.earlier:
        if finding.fate is Fate.OPEN and _is_mended(finding, analysis, defects):
            desk.mark_fixed(finding, "The analysers no longer find it.")
    for diagnostic, quote in defects:
        report = Report(
            path=diagnostic.path,
            line=diagnostic.line,
            severity=diagnostic.severity,
            category=diagnostic.category,
            confidence=_CONFIDENCE,
            title=diagnostic.message,
            rationale=_rule(diagnostic),
            quote=quote,
        )
        with suppress(Refusal):
            desk.report(Skill(diagnostic.analysers[0], ""), report)


def _is_mended(finding: Finding, analysis: Analysis, defects: list[tuple[Diagnostic, str]]) -> bool:
    """Silence is evidence only from the analyser that spoke before, and only if it said all."""
    listened = set(finding.skills) <= set(analysis.ran) and not analysis.omitted
    return listened and not any(
        it.path == finding.path
        and (squeezed(quote) == squeezed(finding.quote) or _rule(it) == finding.rationale)
        for it, quote in defects
    )


def _rule(diagnostic: Diagnostic) -> str:
    return f"Rule `{diagnostic.rule}`."


def _code(subject: Subject, source: Source, diagnostic: Diagnostic) -> str:
    lines = source.lines(subject.change.head, diagnostic.path) or []
    return "".join(lines[diagnostic.line - 1 : diagnostic.line])
