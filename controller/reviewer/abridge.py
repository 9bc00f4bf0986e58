"""Leaves machine-made text out of what a model reads. Every line keeps its number."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from itertools import groupby, islice
from typing import NamedTuple

import re2

from controller.domain.diff import Hunk, Line
from controller.reviewer.lines import each_line
from controller.reviewer.notebook import cell_sources

_LONG = 500  # Characters. Anything shorter costs little to show.
_WRAPPED_LINES = 60  # More than a key or a certificate has: those are worth seeing.
_MOST_TAGS = 200_000  # On one line. Each may become a piece of text of its own.
_SCRIPTS = (".js", ".mjs", ".cjs")

# Only a whole word, since half of a token would no longer be recognised and masked.
_BASE64 = re.compile(rf"(?<![\w+/.-])[A-Za-z0-9+/]{{{_LONG},}}+={{0,2}}+(?![\w.-])")
# These two start at the end of the line before, which is quick to find.
_LONG_LINE = re.compile(rf"\n(.{{{_LONG},}}+)")
_BASE64_LINE = re.compile(
    r"""\n([^\S\n]*+b?["']?[A-Za-z0-9+/]{60,}+={0,2}["']?(?:[^\S\n]|[,+\\])*+)(?=\n|\Z)"""
)
_SCRIPT_URL = re.compile(r"(?i)data:[\w/+-]{0,30}(script|html|wasm)[\w;=-]{0,40};base64,\Z")
_PATH_DATA = re.compile(rf"(?<=\bd=[\"'])[\d ,.eMmLlHhVvCcSsQqTtAaZz+-]{{{_LONG},}}+(?=[\"'])")
# Drawing tags whose values are too plain to be code, in SVG or in a string of the host language.
_VALUE = r"""(?:[\d ,.eMmLlHhVvCcSsQqTtAaZz+-]*|[\w#%.:/-]*|(?:[a-z-]+: ?[\w#.%]+;? ?)+
|(?:(?:translate|rotate|scale|matrix|rgba?|url)\([\w# .,%-]*\) ?)+)""".replace("\n", "")
_TAGS = "svg|g|path|rect|circle|ellipse|line|polyline|polygon|defs|stop|clipPath|[a-z]+Gradient"
_DRAWING = re2.compile(rf"""(?:</?(?:{_TAGS})(?: +[\w:-]+=(?:"{_VALUE}"|'{_VALUE}'))* */?> *)+""")
# What lets an image run code or fetch something.
_ACTIVE = re.compile(
    r"""script\b | \bon[a-z]{1,30}\s*+= | foreignObject | <!ENTITY | <\?xml-style | @import | &\#
      | [<:](?:set|iframe|embed|object|form)\b | attributeName\s*+=\s*+["'][\w:]{0,20}href
      | href\s*+=\s*+["'](?!\#|data:image/(?:png|jpeg|gif|webp);)
    """,
    re.VERBOSE | re.IGNORECASE,
)


class Omission(StrEnum):
    """What is left out, as the check lists it."""

    NOTEBOOK = "notebook outputs and metadata"
    BASE64 = "base64 data"
    SVG = "SVG drawing"
    STYLES = "minified styles"
    SCRIPT = "minified script"
    ENCODED_SCRIPT = "base64-encoded script"

    @property
    def may_run(self) -> bool:
        return self in (Omission.SCRIPT, Omission.ENCODED_SCRIPT)


class Shown(NamedTuple):
    text: str | None  # None if none of the line is shown.
    omissions: tuple[Omission, ...] = ()


@dataclass(frozen=True)
class Abridged:
    """How what is shown of one version of a file differs from its text."""

    lines: dict[int, Shown] = field(default_factory=dict)
    other_lines: Omission | None = None  # Why every other line is left out, if it is.

    def __bool__(self) -> bool:
        return bool(self.lines or self.other_lines)

    def shown(self, number: int, text: str) -> Shown:
        default = Shown(None, (self.other_lines,)) if self.other_lines else Shown(text)
        return self.lines.get(number, default)


def abridged(path: str, content: bytes) -> Abridged:
    name, text = path.casefold(), content.decode(errors="replace")
    if name.endswith(".ipynb") and (sources := cell_sources(text)) is not None:
        lines = {number: _without_blobs(line) for number, line in sources.items()}
        return Abridged(lines, Omission.NOTEBOOK)
    if name.endswith(".svg") and _is_only_a_drawing(text):
        return Abridged(other_lines=Omission.SVG)
    long = ((number, _without_blobs(line)) for number, line in _matching(_LONG_LINE, text))
    lines = {number: it for number, it in long if it.omissions}
    lines.update(_wrapped_base64(text))
    if name.endswith((*_SCRIPTS, ".css")):
        rows = enumerate(each_line(text), start=1)
        rest = (lines[number].text or "" if number in lines else it for number, it in rows)
        if _is_minified(name, rest):
            is_script = name.endswith(_SCRIPTS)
            return Abridged(other_lines=Omission.SCRIPT if is_script else Omission.STYLES)
    return Abridged(lines)


def abridged_hunks(
    hunks: Sequence[Hunk], old: Abridged, new: Abridged
) -> tuple[tuple[Hunk, ...], set[Omission]]:
    """The hunks as they are shown, and what that leaves out of the lines that changed."""
    kept: list[Hunk] = []
    omitted: set[Omission] = set()
    for hunk in hunks:
        lines: list[Line] = []
        for line in hunk.lines:
            side, number = (old, line.old) if line.sign == "-" else (new, line.new)
            text, omissions = side.shown(number, line.text)
            if line.sign != " ":
                omitted.update(omissions)
            if text is not None:
                lines.append(line._replace(text=text))
        if any(line.sign != " " for line in lines):
            kept.append(Hunk(tuple(lines)))
    return tuple(kept), omitted


def _is_only_a_drawing(text: str) -> bool:
    is_svg = text.lstrip("\ufeff \t\r\n").startswith("<") and text.rstrip().endswith("</svg>")
    return is_svg and not _ACTIVE.search(text)


def _is_minified(name: str, lines: Iterable[str]) -> bool:
    """A name alone is not believed."""
    size = spaces = dense = 0
    has_long = False
    for line in lines:
        size, spaces = size + len(line), spaces + line.count(" ")
        if len(line) >= _LONG:
            has_long, dense = True, dense + len(line) * _is_dense(line)
    if re.search(r"[.-]min\.\w+$", name):
        return has_long or spaces < size / 20
    return dense > size / 2


def _is_dense(line: str) -> bool:
    """Prose has more spaces, and a long string has less punctuation."""
    return line.count(" ") < len(line) / 10 and sum(map(line.count, ";,({")) > len(line) / 100


def _without_blobs(line: str) -> Shown:
    omissions: list[Omission] = []

    def left_out(blob: str, omission: Omission) -> str:
        omissions.append(omission)
        return f"[{omission} left out, {len(blob):,} characters]"

    def base64(found: re.Match[str]) -> str:
        if _SCRIPT_URL.search(found.string[max(0, found.start() - 100) : found.start()]):
            return left_out(found[0], Omission.ENCODED_SCRIPT)
        return left_out(found[0], Omission.BASE64) if _is_mixed(found[0]) else found[0]

    def drawing(tags: str) -> str:
        is_shown = len(tags) < _LONG or _ACTIVE.search(tags)
        return tags if is_shown else left_out(tags, Omission.SVG)

    if len(line) >= _LONG:
        if line.count("<") <= _MOST_TAGS:
            line = _DRAWING.sub(lambda found: drawing(found[0]), line)
        line = _PATH_DATA.sub(lambda found: left_out(found[0], Omission.SVG), line)
        line = _BASE64.sub(base64, line)
    return Shown(line, tuple(omissions))


def _matching(pattern: re.Pattern[str], text: str) -> Iterator[tuple[int, str]]:
    """The lines that match, with their numbers. No other line becomes an object."""
    text, number, counted = f"\n{text}", 0, 0
    for found in pattern.finditer(text):
        number += text.count("\n", counted, found.start(1))
        counted = found.start(1)
        yield number, found[1]


def _wrapped_base64(text: str) -> Iterator[tuple[int, Shown]]:
    hidden = Shown(None, (Omission.BASE64,))
    # Within a run of lines, a line's number and its place among the matches rise together.
    for _, run in groupby(enumerate(_matching(_BASE64_LINE, text)), lambda it: it[1][0] - it[0]):
        start = [row for _, row in islice(run, 2)]
        first, count = start[0][0], len(start) + sum(1 for _ in run)
        if count >= _WRAPPED_LINES and _is_mixed(start[0][1] + start[1][1]):
            yield first, Shown(f"[{Omission.BASE64} left out, {count:,} lines]", hidden.omissions)
            yield from ((number, hidden) for number in range(first + 1, first + count))


def _is_mixed(text: str) -> bool:
    """Unlike a hash, a number or a long word."""
    return text not in (text.lower(), text.upper())
