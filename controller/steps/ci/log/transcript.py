"""One step's lines, masked and classified: all that later stages see of a log."""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import groupby, takewhile

from controller.steps.ci.log.job import Step
from controller.steps.ci.log.masking import Secrets
from controller.steps.ci.log.signals import NUMBERED, Kind, Location, classify, shape

_COUNTS_FAILED_TESTS = re.compile(r"\d (?:failing|failures?|failed)\b|Failures: [1-9]|fail [1-9]")
_DURATION = re.compile(r" (?:\([\d.]+ ?m?s\)|[\d.]+m?s|in \d+ms)$")
_ERRORS_TITLE = re.compile(r"(?i)\| ++(?:errors|failures) ++\|")
_HUNK = re.compile(r"@@ -\d")


@dataclass(slots=True)
class Line:
    number: int
    text: str
    follows_blank: bool
    shape: str
    kind: Kind
    body: str
    test: str
    location: Location | None
    alike: int = 1  # How many of the step's lines have this shape.


@dataclass
class Transcript:
    name: str
    script: list[str]
    is_shell: bool
    lines: list[Line]

    def of_kind(self, *kinds: Kind) -> list[int]:
        return [at for at, line in enumerate(self.lines) if line.kind in kinds]


def transcribe(step: Step, secrets: Secrets) -> Transcript:
    held = step.output.lines()
    name, *script = secrets.masked([step.name, *step.script])
    lines, follows_blank = [], False
    for (number, _), text in zip(held, secrets.masked([it for _, it in held]), strict=True):
        if text:
            lines.append(Line(number, text, follows_blank, shape(text), *classify(text)))
        follows_blank = not text
    alike = Counter(line.shape for line in lines)
    for line in lines:
        line.alike = alike[line.shape]
        line.test = _DURATION.sub("", line.test).strip()
    _quieten_diffs(lines)
    if any(it.kind is Kind.SUMMARY and _COUNTS_FAILED_TESTS.search(it.body) for it in lines):
        _name_numbered_tests(lines)
    else:
        _doubt_marks(lines)
    _locate_under_headings(lines)
    _read_tables_of_errors(lines)
    return Transcript(name, script, step.is_shell, lines)


def _quieten_diffs(lines: list[Line]) -> None:
    """The words in a diff are a file's, and report nothing."""
    in_hunk = False
    for line in lines:
        in_hunk = bool(_HUNK.match(line.text)) or (in_hunk and line.text[0] in "+- \\")
        if in_hunk and line.kind is not Kind.FAILED_TEST:
            line.kind, line.location = Kind.PLAIN, None
        if line.text.startswith("+++ "):  # Names the file that differs.
            line.kind = Kind.ALARM


def _doubt_marks(lines: list[Line]) -> None:
    """Where nothing counts failed tests, a cross marks an error, and a bullet nothing."""
    for line in lines:
        if line.kind is Kind.FAILED_TEST and not line.body[0].isascii():
            line.kind, line.test = Kind.PLAIN if line.body[0] == "●" else Kind.ERROR, ""


def _name_numbered_tests(lines: list[Line]) -> None:
    """`1) name`, where the name may go on over further lines, each indented more, to a colon."""
    is_pending = False  # RSpec numbers the tests that it skipped, too.
    for at, line in enumerate(lines):
        if line.body.startswith(("Pending:", "Failures:")):
            is_pending = line.body.startswith("Pending:")
        if is_pending or not (found := NUMBERED.match(line.body)):
            continue
        parts = [found[1] or ""]
        for below in lines[at + 1 : at + 7]:
            if below.kind not in (Kind.PLAIN, Kind.ALARM) or NUMBERED.match(below.body):
                break
            parts.append(below.body)
            if below.body.endswith(":"):
                break
        name = " ".join(parts) if parts[-1].endswith(":") else parts[0]
        if (name := name.strip(" :─")) not in ("", "Failure", "Error", "Skipped"):
            line.kind, line.test = Kind.FAILED_TEST, name


def _locate_under_headings(lines: list[Line]) -> None:
    """Some linters name a file once, and then list `line:column  error  message` under it."""
    path = ""
    for line in lines:
        if row := re.match(r"([1-9]\d{0,6}):\d+\s+(.*)", line.body):
            if path and line.kind is Kind.ERROR:
                line.location = Location(path, int(row[1]), row[2])
        else:
            path = line.body if re.fullmatch(r"\S{1,300}\.\w{1,9}", line.body) else ""


def _read_tables_of_errors(lines: list[Line]) -> None:
    """In a table that is titled "Errors", the rows under the last heading say what they are."""
    for title in (at for at, it in enumerate(lines) if _ERRORS_TITLE.fullmatch(it.body)):
        table = takewhile(lambda it: it.body.startswith(("|", "+-")), lines[title + 1 : title + 50])
        parts = groupby(table, key=lambda it: it.body.startswith("|"))
        if blocks := [list(rows) for is_row, rows in parts if is_row]:
            first, cells = blocks[-1][0], " ".join(it.body for it in blocks[-1][:3])
            first.kind, first.body = Kind.ERROR, " ".join(cells.replace("|", " ").split())
