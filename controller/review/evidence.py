"""Static analysis of a change: evidence for a model, or with no model the findings themselves."""

import threading
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

from cachetools import LRUCache

from controller.analysis import secret_scan
from controller.analysis.analyse import analyse
from controller.domain.defuse import defuse
from controller.domain.diagnostic import Analysis, ChangedSource, Diagnostic
from controller.domain.diff import FileDiff
from controller.domain.finding import Fate, Finding, squeezed
from controller.git.repository import LINK_MODE, Repository
from controller.llm.tools import Refusal
from controller.review.desk import Desk, Report
from controller.review.skill import Skill
from controller.review.source import Source
from controller.review.subject import Subject

_CONFIDENCE = 0.9


# A review that waits out a provider's quota comes back to the same change many times.
_RECENT: LRUCache[object, Analysis] = LRUCache(64)
_LOCK = threading.Lock()


def gather(subject: Subject) -> Analysis:
    key = subject.reader.base, subject.change.head, subject.change.patch, subject.since
    with _LOCK:
        analysis = _RECENT.get(key)
    analysis = analysis or _analyse(subject)
    if not analysis.failures:
        with _LOCK:
            _RECENT[key] = analysis
    return analysis


def _analyse(subject: Subject) -> Analysis:
    repository, change = subject.reader.repository, subject.change
    read_base = partial(repository.read, subject.reader.base)
    analysis = analyse(
        _sources(repository, change.files, change.merge_base, change.head), read_base
    )
    # The scanner must also see what the diff shows as removed: a secret that has been taken out.
    commit = subject.since or change.merge_base
    removed = [it.path for it in subject.scope if subject.since or it.status == "deleted"]
    secrets = secrets_in(repository, commit, removed)
    return replace(analysis, secrets=analysis.secrets | secrets)


def secrets_in(repository: Repository, commit: str, paths: Iterable[str]) -> frozenset[str]:
    texts = ((path, repository.read(commit, path)) for path in paths)
    files = [ChangedSource(path, None, text, frozenset()) for path, text in texts if text]
    return analyse(files, lambda _: None, analysers=[secret_scan.ANALYSER]).secrets


def _sources(
    repository: Repository, files: Sequence[FileDiff], base: str, head: str
) -> list[ChangedSource]:
    present = repository.tree(head)
    return [
        ChangedSource(
            file.path,
            repository.read(base, file.old_path),
            repository.read(head, file.path) or b"",
            file.added,
        )
        for file in files
        if file.hunks and file.path in present and present[file.path].mode != LINK_MODE
    ]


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
        and (squeezed(quote) == squeezed(finding.quote) or defuse(it.message) == finding.title)
        for it, quote in defects
    )


def _rule(diagnostic: Diagnostic) -> str:
    return f"Rule `{diagnostic.rule}`."


def _code(subject: Subject, source: Source, diagnostic: Diagnostic) -> str:
    lines = source.lines(subject.change.head, diagnostic.path) or []
    return "".join(lines[diagnostic.line - 1 : diagnostic.line])
