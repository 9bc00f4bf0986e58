"""A repository's text as a model may see it, and where a quoted finding stands in that text."""

import io
import threading
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial

from cachetools import LRUCache, cachedmethod

from controller.domain.diff import FileDiff, numbered, paged
from controller.domain.finding import Finding, FindingState, squeezed
from controller.domain.secrets import mask
from controller.git.repository import Repository, is_binary
from controller.reviewer.abridge import abridged
from controller.reviewer.change import Change
from controller.reviewer.lines import StoredLines, lines_of
from controller.reviewer.pools import LARGE_BYTES, by_size
from controller.reviewer.retrieval.parser_process import outline_of

_NEARBY = 10  # Lines by which a model's numbers may be off.
_KEPT_BYTES = 8_000_000


def _weight(lines: Sequence[str] | None) -> int:
    """About the memory that they take. A few stored files fill the cache, to bound the disk too."""
    if isinstance(lines, StoredLines):
        return max(_KEPT_BYTES // 8, lines.bytes_stored // 8)
    return 200 + sum(len(line) + 60 for line in lines or ())


@dataclass
class Source:
    """Decoded, with secrets masked."""

    repository: Repository
    secrets: frozenset[str] = frozenset()
    _files: LRUCache[object, Sequence[str] | None] = field(
        default_factory=lambda: LRUCache(_KEPT_BYTES, _weight), init=False
    )
    _lock: threading.Lock = field(default_factory=threading.Lock, init=False)

    def masked(self, text: str) -> str:
        return mask(text, self.secrets)

    @cachedmethod(lambda self: self._files, lock=lambda self: self._lock)
    def lines(self, commit: str, path: str) -> Sequence[str] | None:
        """None for what is absent, binary or too large."""
        return by_size(self.repository.size(commit, path), partial(self._lines, commit, path))

    def shown(self, commit: str, path: str) -> Sequence[str] | None:
        """The same lines as a diff shows them, where a notebook's are not JSON."""
        return by_size(self.repository.size(commit, path), partial(self._shown, commit, path))

    def pages(self, files: Sequence[FileDiff], size: int, whole_up_to: int = 0) -> list[str]:
        """A diff as a model reads it."""

        def write() -> list[str]:
            diff = self.masked(numbered(files))
            return [diff] if len(diff) <= whole_up_to else paged(diff, size)

        return by_size(sum(file.size for file in files), write)

    def as_stored(self, commit: str, path: str, quote: str) -> str:
        """The file's own text, for whole lines that were quoted as a diff shows them."""
        lines, shown = self.lines(commit, path) or [], self.shown(commit, path) or []
        differs = any(one != other for one, other in zip(shown, lines, strict=False))
        place = locate(shown, quote.strip("\n"), 1) if quote.strip() and differs else None
        return "\n".join(lines[place[0] - 1 : place[-1]]) if place else quote

    def function_at(self, commit: str, path: str, line: int) -> str:
        """The name of the innermost one, or "" where there is none or no parser."""
        content = self.repository.read(commit, path, LARGE_BYTES) or b""
        definitions = outline_of(path, content).definitions
        around = [it for it in definitions if it.kind == "function" and it.start <= line <= it.end]
        return max(around, key=lambda it: it.start).name if around else ""

    def _lines(self, commit: str, path: str) -> Sequence[str] | None:
        content = self.repository.read(commit, path)
        if content is None or is_binary(content):
            return None
        return lines_of(self.masked(content.decode(errors="replace")))

    def _shown(self, commit: str, path: str) -> Sequence[str] | None:
        lines = self.lines(commit, path)
        if lines and (view := abridged(path, self.repository.read(commit, path) or b"")):
            text = io.BytesIO()
            for number, line in enumerate(lines, start=1):
                text.write(f"{view.shown(number, line).text or ''}\n".encode(errors="replace"))
            return lines_of(self.masked(text.getvalue().decode()))
        return lines


def is_quoted(lines: Sequence[str], start_line: int, line: int, quote: str) -> bool:
    """Models are loose with white space, so that alone is forgiven."""
    wanted = squeezed(quote)
    if not (wanted and 1 <= start_line <= line <= len(lines)):
        return False
    text = ""  # Only as much is kept as could be the start of the quote.
    for code in filter(None, (squeezed(lines[it]) for it in range(start_line - 1, line))):
        text = f"{text[-len(wanted) :]} {code}"
        if wanted in text:
            return True
    return False


def unique_nearby(lines: Sequence[str], start_line: int, line: int, quote: str) -> range | None:
    """Where a quote with slightly wrong numbers must belong, if only one place could be meant."""
    height = quote.count("\n") + 1
    first = max(1, min(start_line, line - height + 1) - _NEARBY)
    starts = range(first, min(line + _NEARBY, len(lines)) + 1)
    places = [range(n, n + height) for n in starts if is_quoted(lines, n, n + height - 1, quote)]
    return places[0] if len(places) == 1 else None


def locate(lines: Sequence[str], quote: str, near: int) -> range | None:
    """The lines that hold the whole quotation, nearest to where it was."""
    return min(_places(lines, quote), key=lambda it: abs(it.start - near), default=None)


def locate_deleted(base: Sequence[str], file: FileDiff, quote: str, near: int) -> range | None:
    """The same among the lines that a change deletes from `base`."""
    deleted = filter(None, (deleted_part(file, it) for it in _places(base, quote)))
    return min(deleted, key=lambda it: abs(it.start - near), default=None)


def deleted_part(file: FileDiff, lines: range) -> range | None:
    """From the first of these old lines that was deleted to the last."""
    numbers = [number for number in lines if number in file.deleted]
    return range(numbers[0], numbers[-1] + 1) if numbers else None


def _places(lines: Sequence[str], quote: str) -> Iterator[range]:
    wanted = [squeezed(line) for line in quote.split("\n")]
    for index, line in enumerate(map(squeezed, lines)):
        if line == wanted[0] and list(map(squeezed, lines[index : index + len(wanted)])) == wanted:
            yield range(index + 1, index + 1 + len(wanted))


def relocated(findings: Iterable[Finding], source: Source, change: Change) -> tuple[Finding, ...]:
    """The findings at today's paths and lines. One whose code has changed stays where it was."""
    return tuple(
        _moved(it, source, change) if it.quote and it.state is not FindingState.FIXED else it
        for it in findings
    )


def _moved(finding: Finding, source: Source, change: Change) -> Finding:
    path, repository = finding.path, source.repository
    if path not in repository.tree(change.head) and repository.has(finding.commit):
        entries = repository.entries(finding.commit, change.head)
        path = next((entry.path for entry in entries if entry.old_path == path), path)
    if finding.side == "LEFT":
        return _moved_deletion(finding.changed(path=path), source, change)
    lines = locate(source.lines(change.head, path) or [], finding.quote, finding.start_line)
    if lines is None:
        return finding.changed(path=path, in_diff=False, anchor=0)
    return on_the_right(finding.changed(path=path), change, lines)


def _moved_deletion(finding: Finding, source: Source, change: Change) -> Finding:
    file, lines = _deletion(finding, source, change)
    if file is None or lines is None:
        return finding.changed(in_diff=False)
    return on_the_left(finding, file, lines)


def on_the_right(finding: Finding, change: Change, lines: range) -> Finding:
    file, start, end = change.unabridged.get(finding.path), lines[0], lines[-1]
    in_diff = file is not None and file.takes_comment(start, end)
    anchor = file.changed_line_near(start, end) if file and not in_diff else None
    return finding.changed(start_line=start, line=end, in_diff=in_diff, anchor=anchor or 0)


def on_the_left(finding: Finding, file: FileDiff, lines: range) -> Finding:
    return finding.changed(
        side="LEFT",
        path=file.path,
        old_path=file.old_path,
        start_line=lines[0],
        line=lines[-1],
        head_line=file.deleted[lines[0]].new,
        in_diff=file.takes_comment(lines[0], lines[-1], "LEFT"),
    )


def why_withdrawn(finding: Finding, source: Source, change: Change) -> str | None:
    """Code that is no longer part of the pull request needs no model to call it gone."""
    now, originally = map(source.repository.tree, (change.head, change.merge_base))

    def is_at_head(path: str) -> bool:
        return bool(locate(source.lines(change.head, path) or [], finding.quote, finding.line))

    def is_untouched(path: str) -> bool:
        return now.get(path) == originally.get(path)

    if finding.side == "RIGHT":
        path = finding.path
        is_gone = path not in now or (is_untouched(path) and not is_at_head(path))
        return "That code is no longer in the pull request." if is_gone else None
    file, lines = _deletion(finding, source, change)
    is_back = (
        lines is None and is_at_head(file.path)
        if file
        else is_untouched(finding.path) and is_untouched(finding.old_path)
    )
    return "The pull request no longer deletes that code." if is_back else None


def _deletion(
    finding: Finding, source: Source, change: Change
) -> tuple[FileDiff | None, range | None]:
    """Today's diff of its file, and the lines of it that still delete its code."""
    file = change.file_named(finding.old_path) or change.file_named(finding.path)
    if file is None:
        return None, None
    base = source.lines(change.merge_base, file.old_path) or []
    return file, locate_deleted(base, file, finding.quote, finding.start_line)
