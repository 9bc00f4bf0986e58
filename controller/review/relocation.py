"""Follows findings through a push."""

from collections.abc import Iterable

from controller.domain.change import Change
from controller.domain.finding import Fate, Finding
from controller.domain.quotes import locate
from controller.review.source import Source


def relocated(findings: Iterable[Finding], source: Source, change: Change) -> tuple[Finding, ...]:
    """The findings at today's paths and lines. One whose code has changed stays where it was."""
    return tuple(it if it.fate is Fate.FIXED else _moved(it, source, change) for it in findings)


def _moved(finding: Finding, source: Source, change: Change) -> Finding:
    path, repository = finding.path, source.repository
    if path not in repository.tree(change.head) and repository.has(finding.commit):
        entries = repository.entries(finding.commit, change.head)
        path = next((entry.path for entry in entries if entry.old_path == path), path)
    lines = locate(source.lines(change.head, path) or [], finding.quote, finding.start_line)
    if lines is None:
        return finding.changed(path=path, in_diff=False)
    file = change.by_path.get(path)
    in_diff = file is not None and file.takes_comment(lines[0], lines[-1])
    return finding.changed(path=path, start_line=lines[0], line=lines[-1], in_diff=in_diff)
