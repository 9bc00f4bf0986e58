"""What a step's lines say went wrong: the headline, the tests, the places and the signature."""

import hashlib
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import IntEnum
from itertools import chain, takewhile

from controller.steps.ci.log.signals import ANNOTATION, Kind, Location
from controller.steps.ci.log.transcript import Line, Transcript

MOST = 50  # Tests, and places.
_CLUSTER = 25  # Errors with no more lines than this between them are one report.
_LONGEST_REPORT = 200  # Lines.
_WORKSPACE = re.compile(
    r"^(?:/home/[^/]+/(?:[^/]+/)?_?work|/Users/runner/work|/__w|/runner/_work|[A-Za-z]:/a)"
    r"/[^/]+/[^/]+/|^/github/workspace/|^\./"
)
_VARIES = re.compile(
    r"""(?<![^\s"'(=])[^\s"'(=]*[/\\]"""  # Folders.
    r"|\b(?=[a-f-]{0,40}\d)[\da-f-]{7,}+\b|0x[\da-f]++|\btmp\w++"
    r"|(?<![A-Z\d])\d[\d.:,]*+(?: ?m?s\b)?"
)
_VERSION = re.compile(r"\d++(?:\.\d++)++|(?<![^\s(])\S*[/\\]")
_BARE = re.compile(r"^expect\(|^Failure/Error|failed$")
_DUMPED = re.compile(r"""(["'])(.+)\1(?:,| \+)""")  # A string in a printed object.
_STALE = 2_000  # Lines. A step that went on for longer after an error survived it.
_INTRODUCES = re.compile(r":(?: \|-?)?$")


class Clarity(IntEnum):
    """How well the lines explain a failure."""

    NOTHING = 0
    HINT = 1
    ERROR = 2
    LOCATED = 3  # A failed test, or an error at a line of code.


@dataclass
class Diagnosis:
    clarity: Clarity
    headline: str
    key_lines: list[int]  # Where the headline came from, and the first tests' messages.
    tests: dict[str, str]  # Each with its message, if one was found.


def diagnose(step: Transcript) -> Diagnosis:
    lines = step.lines
    if mentions := _failed_tests(step):
        found = {name: _message_of(lines, at) for name, at in mentions.items()}
        tests = {name: message for name, (message, _) in found.items()}
        name = next((it for it in tests if tests[it]), next(iter(tests)))
        keys = [at for _, ats in [found[name], *list(found.values())[:3]] for at in ats]
        keys += _report_of(lines, mentions[name])[1]
        message, errors = tests[name], step.of_kind(Kind.ERROR)
        if not message and errors:
            keys.append(min(errors, key=lambda at: abs(at - mentions[name][0])))
            message = _completed(lines, keys[-1])
        name = name if len(name) <= 130 else f"…{name[-129:]}"
        headline = f"{name}: {message}" if message else f"{name} failed"
        return Diagnosis(Clarity.LOCATED, headline, keys, tests)
    clarity, at = _best_line(step)
    if at is None:
        return Diagnosis(clarity, "", [], {})
    headline, location = _completed(lines, at), _location_of(lines, at)
    if location and clarity is Clarity.LOCATED and location.path not in headline:
        message = location.rest if lines[at].location else headline
        headline = f"{location.path}:{location.line}: {message}"
    elif diff := re.match(r"diff --git a/(.+?) b/", headline):
        headline = f"The step printed a diff of {diff[1]}"
    elif frame := _raised_at(lines, at):
        headline += f" ({frame})"
    return Diagnosis(clarity, " ".join(map(relative, headline.split())), [at], {})


def _raised_at(lines: Sequence[Line], at: int) -> str:
    """The last frame of a traceback that ends in the error, even if it is in a library."""
    for line in reversed(lines[max(at - 3, 0) : at]):
        if frame := re.match(r'File "(?:[^"]*[/\\])?([^"/\\]+)", line (\d+)', line.body[:400]):
            return f"{frame[1]}:{frame[2]}"
    return ""


def relative(path: str) -> str:
    """Without the runner's workspace."""
    plain = re.sub(r"^/{3}", "/", path.replace("\\", "/"))
    return plain[found.end() :] if (found := _WORKSPACE.match(plain)) else path


def _failed_tests(step: Transcript) -> dict[str, list[int]]:
    """Tools name a test several times, in longer and shorter forms. The longest stands for all."""
    named: dict[str, list[int]] = {}
    for at in step.of_kind(Kind.FAILED_TEST):
        if step.lines[at].test in named or len(named) < 10 * MOST:
            named.setdefault(step.lines[at].test, []).append(at)
    words = {name: re.sub(r"\W+", " ", f" {name} ") for name in named}
    tests: dict[str, list[int]] = {}
    for name, mentions in named.items():
        forms = [
            other
            for other in named
            if words[other].endswith(words[name]) or other.startswith(f"{name}/")
        ]
        tests.setdefault(max(forms, key=len), []).extend(mentions)
    return dict(list(tests.items())[:MOST])


def _message_of(lines: Sequence[Line], mentions: list[int]) -> tuple[str, list[int]]:
    """What a summary says beside the test's name, unless it was cut short."""
    at = max(mentions)
    message = lines[at].body.partition(f"{lines[at].test} - ")[2]
    if message and not message.endswith("..."):
        return message, [at]
    report = _report_of(lines, mentions)
    return report if report[0] else (message, [at])


def _report_of(lines: Sequence[Line], mentions: list[int]) -> tuple[str, list[int]]:
    """The last mention comes first, because a test's full report follows the run."""
    for at in sorted(mentions, reverse=True)[:10]:
        line = lines[at]
        below = _block(lines, range(at + 1, min(at + _LONGEST_REPORT, len(lines))))
        for near in below:
            if lines[near].kind in (Kind.ERROR, Kind.DETAIL):
                return _completed(lines, near), [at, near]
        if line.body.startswith("--- FAIL"):  # Go prints a test's messages above or below this.
            for near in (*below[:1], *range(at - 1, max(at - 6, -1), -1)):
                if (location := lines[near].location) and location.rest:
                    return lines[near].body, [at, near]
    return "", []


def _block(lines: Sequence[Line], among: range) -> list[int]:
    block = []
    for at in among:
        if lines[at].kind in (Kind.FAILED_TEST, Kind.ROUTINE, Kind.VERDICT, Kind.SUMMARY):
            break
        block.append(at)
    return block


def _completed(lines: Sequence[Line], at: int) -> str:
    """A line that only introduces its message is joined to it."""
    parts = [re.sub(r"^(?:E |[#│*-])\s+|^\S+/_temp/\S+ (?=line \d)", "", lines[at].body)]
    if dumped := _DUMPED.fullmatch(parts[0]):
        parts = [dumped[2]]
    block = (lines[it] for it in _block(lines, range(at + 1, min(at + 5, len(lines)))))
    below = list(takewhile(lambda it: it.kind not in (Kind.FRAME, Kind.LIBRARY, Kind.RELAY), block))
    if _INTRODUCES.search(parts[0]):
        parts = [parts[0].rstrip("|- "), *(it.body for it in below[:3])]
    elif _BARE.search(parts[0]) or lines[at].kind is Kind.DETAIL:
        details = [it.body for it in below if it.kind is Kind.DETAIL]
        if details and parts[0].startswith("expect("):
            parts = []
        parts += details[:2]
    return " ".join(" ".join(parts).split())


def _best_line(step: Transcript) -> tuple[Clarity, int | None]:
    lines = step.lines
    errors = step.of_kind(Kind.ERROR)
    # What a program logs over and over, it usually survives.
    rare = [at for at in errors if lines[at].alike <= 10 or lines[at].location]
    if located := [at for at in rare if _is_diagnostic(lines, at)]:
        return Clarity.LOCATED, located[0]
    last = [
        at for at in errors if at >= len(lines) - _CLUSTER or lines[at].text.startswith(ANNOTATION)
    ]
    is_stale = not rare or lines[-1].number - lines[rare[-1]].number > _STALE
    errors = _up_to_first_time(lines, errors, last) if last and is_stale else rare
    end = range(len(lines) - 1, max(len(lines) - _CLUSTER, 0) - 1, -1)
    advice = step.of_kind(Kind.ADVICE)
    if errors and not (advice and advice[-1] in end and errors[-1] not in end):
        first = errors.pop()
        while errors and first - errors[-1] <= _CLUSTER:
            first = errors.pop()
        return Clarity.ERROR, first
    if advice:
        return Clarity.ERROR, next((at for at in advice if at in end), advice[0])
    for at in reversed(end):  # `file:line: words`, from a linter that never says "error".
        place = lines[at].location
        starts_line = place and place.rest and lines[at].body.startswith(place.path)
        if starts_line and lines[at].kind in (Kind.FRAME, Kind.DETAIL):
            return Clarity.ERROR, at
    for kind in (Kind.DETAIL, Kind.SUMMARY, Kind.ALARM):
        if found := [at for at in end if lines[at].kind is kind and lines[at].alike <= 10]:
            return Clarity.HINT, found[0]
    said = [at for at in end if lines[at].kind not in (Kind.VERDICT, Kind.RELAY)]
    introduces = (at for at in said[:4] if lines[at].body.endswith(":"))
    return Clarity.NOTHING, next(chain(introduces, said), None)


def _up_to_first_time(lines: Sequence[Line], errors: list[int], last: list[int]) -> list[int]:
    """Where a step ends by failing again and again, what led to the first time explains it."""
    final = lines[last[-1]]
    recent = [at for at in errors if final.number - lines[at].number <= _STALE]
    first = next(at for at in recent if lines[at].shape == final.shape)
    return last if first in last else [at for at in recent if at <= first]


def _is_diagnostic(lines: Sequence[Line], at: int) -> bool:
    """A compiler's or linter's error, whose place is on its line or pointed to from the next."""
    if location := lines[at].location:
        return bool(location.rest) and not re.match(r"line \d|\S+: line \d", lines[at].body)
    if re.match(r"\S+:\d+:\d+: (?:fatal )?error", lines[at].body):  # In a library's header.
        return True
    return at + 1 < len(lines) and lines[at + 1].body.startswith(("-->", "╭", "┌"))


def _location_of(lines: Sequence[Line], at: int) -> Location | None:
    near = [*lines[at : at + 2], *lines[max(at - 1, 0) : at]]
    return next((it.location for it in near if it.location), None)


def places(step: Transcript, diagnosis: Diagnosis) -> list[tuple[str, int, str]]:
    """The lines of the project that errors name, then the frames nearest to the key lines."""
    lines = step.lines
    found: dict[tuple[str, int], str] = {}

    def add(location: Location | None, message: str) -> None:
        if location and len(found) < MOST:
            found.setdefault((relative(location.path), location.line), message)

    for at in step.of_kind(Kind.ERROR) if not diagnosis.tests else ():
        if len(found) < MOST and _is_diagnostic(lines, at):
            own = lines[at].location
            add(_location_of(lines, at), own.rest if own else lines[at].body)
    reports = [(at, diagnosis.headline) for at in diagnosis.key_lines if not diagnosis.tests]
    for name, mentions in _failed_tests(step).items():
        message, ats = _message_of(lines, mentions)
        reports += [(at, f"{name}: {message or 'failed'}") for at in (*ats[1:], *mentions[-3:])]
    for at, message in reports if diagnosis.clarity >= Clarity.ERROR else ():
        near = [at, *_block(lines, range(at + 1, min(at + _LONGEST_REPORT, len(lines))))]
        if not diagnosis.tests or lines[at].body.startswith("--- FAIL"):
            near = [*near[:_CLUSTER], *_block(lines, range(at - 1, max(at - 12, -1), -1))]
        frames = [lines[it] for it in near if lines[it].location]
        for line in [it for it in frames if it.kind not in (Kind.WARNING, Kind.RELAY)][:3]:
            add(line.location, message)
    return [(path, line, message) for (path, line), message in found.items()]


def signature(step: Transcript, diagnosis: Diagnosis, headline: str) -> str:
    """Covers every failed test and located error, so that one more makes another failure."""
    lines = step.lines
    parts: Iterable[str]
    if diagnosis.tests:
        parts = [_VERSION.sub("", it) + _stable(why) for it, why in diagnosis.tests.items()]
        if len(diagnosis.tests) == MOST:
            parts += (_VERSION.sub("", lines[at].test) for at in step.of_kind(Kind.FAILED_TEST))
    elif diagnosis.clarity is Clarity.LOCATED:
        located = (at for at in step.of_kind(Kind.ERROR) if _is_diagnostic(lines, at))
        parts = (
            _stable(f"{(_location_of(lines, at) or [''])[0]} {lines[at].body}") for at in located
        )
    else:
        parts = [_stable(headline)]
    return hashlib.sha256("\n".join(sorted(set(parts))).encode()).hexdigest()[:16]


def _stable(text: str) -> str:
    return " ".join(_VARIES.sub("", text[:300]).split())
