"""Finds the places that a failure names among the lines that a pull request changed."""

import posixpath
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from controller.domain.diff import parse_hunks
from controller.domain.pull_request import ChangedFile
from controller.steps.ci.log.excerpt import Excerpt, Place
from controller.steps.ci.log.signals import Kind, classify
from controller.steps.ci.record import ChangedLine

_OUTSIDE = re.compile(r"/|[A-Za-z]:/|\.\./")
_INSTALLED = re.compile(
    r"/(?:(?:site|dist)-packages|node_modules|vendor|gems|\.cargo|pkg/mod|lib)/"
)
_WORD = re.compile(r"[\w.@+/\\-]+")


@dataclass(frozen=True)
class Change:
    files: Sequence[ChangedFile]

    def file(self, logged: str) -> ChangedFile | None:
        """A tool prints a path from the root, from a folder of its choice, or in full."""
        path = _normal(logged)
        if _OUTSIDE.match(path):
            ending = (it for it in self.files if path.endswith(f"/{it.path}"))
            own = (it for it in ending if not _INSTALLED.search(path.removesuffix(it.path)))
            return max(own, key=lambda it: len(it.path), default=None)
        found = [it for it in self.files if it.path == path]
        found = found or [it for it in self.files if it.path.endswith(f"/{path}")]
        return found[0] if len(found) == 1 else None

    def lines(
        self, places: Iterable[Place], merged_with: Iterable[ChangedFile]
    ) -> tuple[ChangedLine, ...]:
        """`merged_with` is what the base branch has changed meanwhile, if CI tested a merge."""
        theirs = {it.path: it.patch for it in merged_with}
        found: dict[tuple[str, int], ChangedLine] = {}
        for place in places:
            file = self.file(place.path)
            if file and (line := _changed_line(file, theirs.get(file.path), place.line)):
                is_partial = file.path.endswith(f"/{_normal(place.path)}")
                changed = ChangedLine(
                    path=file.path,
                    line=line,
                    message=place.message,
                    logged_path=place.path if is_partial else "",
                )
                found.setdefault((file.path, line), changed)
        return tuple(found.values())

    def files_named_in(self, excerpt: Excerpt) -> tuple[str, ...]:
        """Formatters name a file and no line. A test that passes, or progress, names none."""
        paths = {it.path for it in self.files}
        placed = (file.path for it in excerpt.places if (file := self.file(it.path)))
        said = (it for it in excerpt.text.split("\n") if classify(it).kind is not Kind.ROUTINE)
        words = (_normal(it.rstrip(".")) for it in _WORD.findall("\n".join(said)) if "." in it)
        return tuple(dict.fromkeys((*placed, *(it for it in words if it in paths))))


def _normal(path: str) -> str:
    return posixpath.normpath(path.replace("\\", "/"))


def _changed_line(file: ChangedFile, their_patch: str | None, tested: int) -> int | None:
    """The head's number for a line of the tested commit, if the pull request wrote that line."""
    if not file.patch:  # GitHub leaves out a large one.
        return tested if file.status == "added" else None
    if their_patch == "":
        return None
    theirs = [line for hunk in parse_hunks(their_patch or "") for line in hunk.lines]
    for line in (it for hunk in parse_hunks(file.patch) for it in hunk.lines if it.sign == "+"):
        # Both diffs start from the merge base, so their old numbers can be compared.
        above = [it.sign for it in theirs if it.old < line.old]
        if line.new + above.count("+") - above.count("-") == tested:
            return line.new
    return None
