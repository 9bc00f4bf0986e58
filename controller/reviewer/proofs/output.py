"""Turns what a test printed into plain text that is short enough to show."""

import re
from collections.abc import Callable

import regex

from controller.domain.text import INVISIBLE, shorten

MAX_SHOWN = 4_000
_MAX_LINE = 400
_LINES_BEFORE = 3
_ESCAPE = re.compile(
    r"""
      (?:\x1b\[|\x9b) [0-?]*+ [ -/]*+ [@-~]                  # Colours and cursor movements.
    | \x1b[]PX^_] [^\x07\x1b\n]*+ (?:\x07|\x1b\\)?           # Titles, links and other strings.
    | \x1b [ -/]*+ [0-~]
    """,
    re.VERBOSE,
)
_LINE_END = re.compile("\r\n|[\r\v\f\x85\u2028\u2029]")
_INVISIBLE = regex.compile(f"[{INVISIBLE}]+")
# Where a runner starts on a failure, and the lines that state one.
_FAILURE = re.compile(r"=+ (FAILURES|ERRORS) =|\s*not ok |✖ failing tests|=== RUN ")
_CAUSE = re.compile(r"E   |\s*error: |\s*\w*Error\b|panic: |\s+\S+_test\.go:\d+: ")


def plain(output: str) -> str:
    return _INVISIBLE.sub("", _LINE_END.sub("\n", _ESCAPE.sub("", output)))


def excerpt(output: str, masked: Callable[[str], str]) -> str:
    """The part that shows the failure, and the runner's last words."""
    # An escape can split a secret, or set it off from a word. Half of one is no longer recognised.
    text = masked(plain(masked(output))).strip("\n")
    lines = [shorten(line.rstrip(), _MAX_LINE) for line in text.split("\n")]
    if _fitting(lines, MAX_SHOWN) == len(lines):
        return "\n".join(lines)
    room = MAX_SHOWN - 100  # The rest is for saying what was left out.
    start = _first(_FAILURE, lines, 0) or 0
    cause = _first(_CAUSE, lines, start)
    if cause is not None and start + _fitting(lines[start:], room // 2) <= cause:
        start = max(start, cause - _LINES_BEFORE)
    end = start + _fitting(lines[start:], room * 3 // 4)
    room -= sum(len(line) + 1 for line in lines[start:end])
    tail = len(lines) - _fitting(lines[end:][::-1], room)
    return "\n".join([*_gap(start), *lines[start:end], *_gap(tail - end), *lines[tail:]])


def _first(pattern: re.Pattern[str], lines: list[str], start: int) -> int | None:
    return next((n for n in range(start, len(lines)) if pattern.match(lines[n])), None)


def _fitting(lines: list[str], room: int) -> int:
    for count, line in enumerate(lines):
        if (room := room - len(line) - 1) < 0:
            return count
    return len(lines)


def _gap(lines: int) -> list[str]:
    return [f"[{lines:,} of its lines left out]"] if lines else []
