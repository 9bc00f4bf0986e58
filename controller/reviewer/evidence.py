"""Static analysis of a change: its likely defects are findings, and the rest is evidence."""

import threading
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

from cachetools import LRUCache

from controller.domain.defuse import defuse
from controller.domain.diff import FileDiff
from controller.domain.finding import Finding, FindingState, squeezed
from controller.git.repository import LINK_MODE, MAX_BLOB_BYTES, Repository
from controller.llm.tools import Refusal
from controller.reviewer.analysis import secret_scan
from controller.reviewer.analysis.analyse import ANALYSERS, Analysis, Diagnostic, Impact, analyse
from controller.reviewer.analysis.analyser import Analyser
from controller.reviewer.analysis.workspace import ChangedSource, UnreadSource
from controller.reviewer.change import ReviewInput
from controller.reviewer.collector import Collector, Report
from controller.reviewer.source import Source

_CONFIDENCE = 0.9


def _weight(analysis: Analysis) -> int:
    """About its bytes, and never more than the whole cache."""
    return min(60_000 + sum(len(it) + 100 for it in analysis.secrets), 4_000_000)


# A review that waits out a provider's quota comes back to the same change many times.
_RECENT: LRUCache[object, Analysis] = LRUCache(4_000_000, _weight)
_LOCK = threading.Lock()


def gather(inputs: ReviewInput) -> Analysis:
    key = inputs.reader.base, inputs.change.head, inputs.change.patch, inputs.since
    with _LOCK:
        analysis = _RECENT.get(key)
    analysis = analysis or _analyse(inputs)
    if not analysis.problems:
        with _LOCK:
            _RECENT[key] = analysis
    return analysis


def secrets_of(inputs: ReviewInput) -> frozenset[str]:
    """What a review of this change masks, without running the other analysers."""
    return _analyse(inputs, [secret_scan.ANALYSER]).secrets


def _analyse(inputs: ReviewInput, analysers: Sequence[Analyser] = ANALYSERS) -> Analysis:
    repository, change = inputs.reader.repository, inputs.change
    read_base = partial(repository.read, inputs.reader.base)
    files = list(change.unabridged.values())
    sources = _sources(repository, files, change.merge_base, change.head)
    analysis = analyse(sources, read_base, analysers=analysers)
    # The scanner must also see what the diff shows as removed: a secret that has been taken out.
    deleted = [it.old_path for it in change.files if it.status == "deleted"]
    secrets = secrets_in(repository, change.merge_base, deleted)
    if inputs.since:
        secrets |= secrets_in(repository, inputs.since, [it.path for it in inputs.scope])
    return replace(analysis, secrets=analysis.secrets | secrets)


def secrets_in(repository: Repository, commit: str, paths: Iterable[str]) -> frozenset[str]:
    def read(path: str) -> ChangedSource:
        return ChangedSource(path, None, repository.read(commit, path) or b"", frozenset())

    sizes = ((path, repository.size(commit, path)) for path in paths)
    files = [UnreadSource(path, size, partial(read, path)) for path, size in sizes if size]
    return analyse(files, lambda _: None, analysers=[secret_scan.ANALYSER]).secrets


def _sources(
    repository: Repository, files: Sequence[FileDiff], base: str, head: str
) -> list[UnreadSource]:
    def read(file: FileDiff) -> ChangedSource:
        before, after = repository.read(base, file.old_path), repository.read(head, file.path)
        return ChangedSource(file.path, before, after or b"", file.added)

    def size(file: FileDiff) -> int:
        before = repository.size(base, file.old_path)  # One that is too large is not read.
        return max(repository.size(head, file.path), before if before <= MAX_BLOB_BYTES else 0)

    present = repository.tree(head)
    return [
        UnreadSource(file.path, size(file), partial(read, file))
        for file in files
        if file.hunks and file.path in present and present[file.path].mode != LINK_MODE
    ]


def settle_earlier(
    inputs: ReviewInput, source: Source, analysis: Analysis, collector: Collector
) -> None:
    """Whether an analyser's finding is fixed is for that analyser to say."""
    defects = _defects(inputs, source, analysis)
    said_all = not (analysis.omitted or analysis.messages(Impact.SKIPPED))
    for finding in inputs.earlier:
        # Silence is evidence only from the analyser that spoke before, and only if it said all.
        is_analysers = set(finding.skills) <= set(analysis.ran)
        if finding.state is not FindingState.OPEN or not (is_analysers or finding.diagnostic):
            continue
        if any(_is_found_again(finding, report) for _, report in defects):
            collector.still_diagnosed.add(finding.id)
            collector.verified.add(finding.id)
        elif is_analysers and said_all:
            collector.mark_fixed(finding, "The analysers no longer find it.")


def report_defects(
    inputs: ReviewInput, source: Source, analysis: Analysis, collector: Collector
) -> None:
    """Likely defects pass the same checks as a model's findings, so none is ever repeated."""
    for analyser, report in _defects(inputs, source, analysis):
        with suppress(Refusal):  # It was said before, or the review is full and says so.
            collector.report_defect(analyser, report)


def _is_found_again(finding: Finding, report: Report) -> bool:
    # A finding from an older record has the message only as its title.
    same_message = report.title == finding.diagnostic or defuse(report.title) == finding.title
    same_code = squeezed(report.quote) == squeezed(finding.quote)
    return report.path == finding.path and (same_message or same_code)


def _defects(inputs: ReviewInput, source: Source, analysis: Analysis) -> list[tuple[str, Report]]:
    return [
        (it.analysers[0], _report(it, source.lines(inputs.change.head, it.path) or []))
        for it in analysis.diagnostics
        if it.likely_defect
    ]


def _report(diagnostic: Diagnostic, lines: Sequence[str]) -> Report:
    # A syntax error can be on a blank line or past the end, where there is nothing to quote.
    filled = (number for number, text in enumerate(lines, start=1) if text.strip())
    line = min(filled, key=lambda number: abs(number - diagnostic.line), default=1)
    return Report(
        path=diagnostic.path,
        line=line,
        severity=diagnostic.severity,
        category=diagnostic.category,
        confidence=_CONFIDENCE,
        title=diagnostic.message,
        rationale=f"Rule `{diagnostic.rule}`.",
        quote="".join(lines[line - 1 : line]),
    )
