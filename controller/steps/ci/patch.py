"""A mend's changes to files, kept as replaced lines so that they fit in a record and a marker."""

import re
from collections.abc import Iterable, Iterator, Mapping
from difflib import SequenceMatcher
from itertools import groupby

from controller.domain.frozen import Frozen

MAX_FILE_BYTES = 200_000


class Edit(Frozen, frozen=True):
    """Its texts are whole lines, with their endings."""

    path: str
    line: int  # The first that it replaces, or the one before which it inserts.
    old: str
    new: str
    above: str = ""  # The unchanged line before it, if there is one.

    @property
    def last_line(self) -> int:
        return self.line + len(lines_of(self.old)) - 1


def lines_of(text: str) -> list[str]:
    """As git counts them. `splitlines` also breaks at form feeds."""
    return re.findall(r"[^\n]*\n|[^\n]+", text)


def edits_between(path: str, before: str, after: str) -> Iterator[Edit]:
    old, new = lines_of(before), lines_of(after)
    for kind, start, end, new_start, new_end in SequenceMatcher(None, old, new).get_opcodes():
        if kind != "equal":
            yield Edit(
                path=path,
                line=start + 1,
                old="".join(old[start:end]),
                new="".join(new[new_start:new_end]),
                above=old[start - 1] if start else "",
            )


def applied(edits: Iterable[Edit], originals: Mapping[str, str]) -> dict[str, str]:
    """The new text of each edited file. What is tested and what is committed both come from it."""
    files: dict[str, list[str]] = {}
    for edit in sorted(edits, key=lambda it: -it.line):
        if edit.path not in files:
            files[edit.path] = lines_of(originals[edit.path])
        files[edit.path][edit.line - 1 : edit.last_line] = [edit.new]
    return {path: "".join(files[path]) for path in sorted(files)}


def as_diff(edits: Iterable[Edit]) -> str:
    """For `git apply --unidiff-zero`. The edits are in the order of their files and lines."""
    rows = []
    for path, of_file in groupby(edits, key=lambda it: it.path):
        rows += [f"--- a/{path}\n", f"+++ b/{path}\n"]
        shift = 0
        for edit in of_file:
            old, new = lines_of(edit.old), lines_of(edit.new)
            rows.append(f"@@ -{_span(edit.line, old)} +{_span(edit.line + shift, new)} @@\n")
            rows += [*(f"-{it}" for it in old), *(f"+{it}" for it in new)]
            shift += len(new) - len(old)
    ended = (it if it.endswith("\n") else f"{it}\n\\ No newline at end of file\n" for it in rows)
    return "".join(ended).removesuffix("\n")


def _span(start: int, lines: list[str]) -> str:
    return f"{start if lines else start - 1},{len(lines)}"
