"""Diffs, with the line numbers that comments are anchored to."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, NamedTuple

_HUNK_HEADER = re.compile(r"@@ -(\d+)(?:,\d+)? \+(\d+)(,0)?(?:,\d+)? @@")
_JUST_OUTSIDE = 10  # Lines from a hunk. Any further, and a comment would be beside other code.

Side = Literal["LEFT", "RIGHT"]  # GitHub's names for a diff's old and new lines.


def split_lines(text: str) -> list[str]:
    """Lines as git and GitHub count them. `splitlines` also breaks at form feeds and U+2028."""
    return text.removesuffix("\n").split("\n") if text else []


class Line(NamedTuple):
    sign: str  # "+", "-" or " ".
    text: str
    # A line that one side lacks has the number of the line that follows it there.
    old: int
    new: int


@dataclass(frozen=True)
class Hunk:
    lines: tuple[Line, ...]

    @cached_property
    def span(self) -> range:
        """The head's lines that it shows."""
        numbers = [line.new for line in self.lines if line.sign != "-"]
        return range(numbers[0], numbers[-1] + 1) if numbers else range(0)

    @cached_property
    def added(self) -> frozenset[int]:
        return frozenset(line.new for line in self.lines if line.sign == "+")

    @cached_property
    def deleted(self) -> frozenset[int]:
        return frozenset(line.old for line in self.lines if line.sign == "-")

    @cached_property
    def touched(self) -> frozenset[int]:
        """The head's lines that were added, or that stand beside something only removed."""
        gaps = {line.new for line in self.lines if line.sign == "-"} - self.added
        return self.added | gaps | {gap - 1 for gap in gaps} if gaps else self.added


@dataclass(frozen=True)
class FileDiff:
    path: str
    old_path: str
    status: Literal["added", "modified", "deleted", "renamed"]
    hunks: tuple[Hunk, ...] = ()
    note: str = ""  # What the hunks cannot show: a link, a submodule, a changed mode.
    commentable: bool = True
    is_submodule: bool = False

    @cached_property
    def added(self) -> frozenset[int]:
        return _union([hunk.added for hunk in self.hunks])

    @cached_property
    def touched(self) -> frozenset[int]:
        return _union([hunk.touched for hunk in self.hunks])

    @cached_property
    def deleted(self) -> dict[int, Line]:
        """By their numbers on the old side."""
        return {line.old: line for hunk in self.hunks for line in hunk.lines if line.sign == "-"}

    @cached_property
    def size(self) -> int:
        return sum(len(line.text) + 2 for hunk in self.hunks for line in hunk.lines)

    @property
    def line_count(self) -> int:
        return sum(len(hunk.lines) for hunk in self.hunks)

    @property
    def edits(self) -> str:
        """Its added and removed lines, each behind its sign."""
        lines = (line for hunk in self.hunks for line in hunk.lines if line.sign != " ")
        return "\n".join(line.sign + line.text for line in lines)

    @property
    def heading(self) -> str:
        status = f"moved from {self.old_path}" if self.status == "renamed" else self.status
        return f"{self.path} ({'; '.join(filter(None, (status, self.note)))})"

    def without_text(self) -> "FileDiff":
        """Its line numbers alone, which take little memory."""
        hunks = (Hunk(tuple(it._replace(text="") for it in hunk.lines)) for hunk in self.hunks)
        return replace(self, hunks=tuple(hunks))

    def takes_comment(self, start_line: int, line: int, side: Side = "RIGHT") -> bool:
        """GitHub refuses a whole review if one comment is not wholly inside one hunk."""
        shown = (hunk.span if side == "RIGHT" else hunk.deleted for hunk in self.hunks)
        inside = any(start_line in numbers and line in numbers for numbers in shown)
        return self.commentable and inside and start_line <= line

    def changed_line_near(self, start_line: int, line: int) -> int | None:
        """For lines of the head that lie just outside a hunk, or only partly inside it."""
        changed = (
            number
            for hunk in self.hunks
            if self.commentable
            and hunk.span.start - _JUST_OUTSIDE <= line
            and start_line < hunk.span.stop + _JUST_OUTSIDE
            for number in hunk.touched
            if number in hunk.span
        )
        return min(changed, key=lambda it: (max(start_line - it, it - line, 0), it), default=None)


def _union(sets: list[frozenset[int]]) -> frozenset[int]:
    """A new file is one long hunk, whose set is not worth a copy."""
    return sets[0] if len(sets) == 1 else frozenset().union(*sets)


def parse_hunks(patch: str) -> tuple[Hunk, ...]:
    """Read one file's unified diff. Its header is skipped: paths are known without it."""
    hunks: list[list[Line]] = []
    old = new = 0
    for raw in split_lines(patch):
        if header := _HUNK_HEADER.match(raw):
            # A hunk with no lines on the new side names the line before it.
            old, new = int(header[1]), int(header[2]) + bool(header[3])
            hunks.append([])
        elif hunks and raw[:1] in ("+", "-", " "):
            hunks[-1].append(Line(raw[0], raw[1:], old, new))
            old, new = old + (raw[0] != "+"), new + (raw[0] != "-")
    return tuple(Hunk(tuple(lines)) for lines in hunks)


def whole_file(text: str, sign: Literal["+", "-"]) -> tuple[Hunk, ...]:
    """The hunk of a file that was added or deleted."""
    lines = tuple(
        Line(sign, line, old=1, new=number) if sign == "+" else Line(sign, line, old=number, new=1)
        for number, line in enumerate(split_lines(text), start=1)
    )
    return (Hunk(lines),) if lines else ()


def numbered(files: Iterable[FileDiff]) -> str:
    """The diff as a model reads it. A deleted line has its number on the old side."""
    rows = []
    for file in files:
        rows.append(f"=== {file.heading}")
        for index, hunk in enumerate(file.hunks):
            if index > 0:
                rows.append("...")
            rows += map(_numbered_line, hunk.lines)
    return "\n".join(rows)


def _numbered_line(line: Line) -> str:
    number = line.old if line.sign == "-" else line.new
    return f"{number:>5} {line.sign}{line.text}".removesuffix("\r")


def paged(text: str, size: int) -> list[str]:
    """Split at line ends where it can. A page that starts inside a file repeats its heading."""
    pages: list[str] = []
    start, heading = 0, ""
    while start < len(text):
        end = start + size
        if end < len(text):
            end = text.rfind("\n", start, end) + 1 or end
        page = text[start:end]
        pages.append(page if page.startswith("=== ") else f"{heading} continued\n{page}")
        heading = [heading, *re.findall(r"(?m)^=== .*", page)][-1]
        start = end
    return pages
