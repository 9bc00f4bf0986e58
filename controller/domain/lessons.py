"""The lessons file: Markdown in which a heading names paths, and each bullet below is a lesson.

People edit it freely, so it is read generously. The one thing never guessed is a lesson's scope:
where that is in doubt, the lesson is not used, and a problem says why.
"""

import re
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import chain, pairwise
from typing import NamedTuple
from urllib.parse import quote

from markdown_it import MarkdownIt

from controller.domain.defuse import defuse_line
from controller.domain.markdown import code
from controller.domain.paths import is_code, is_prose, matcher
from controller.domain.text import shorten, visible, without_comments

LESSONS_FILE = ".github/pullwarden/lessons.md"
MAX_BYTES = 64_000
EVERYWHERE = ("**",)
_MAX_HEADING = 500
_MAX_SOURCE = 500

_NEW_FILE = """\
# Lessons

<!-- A heading names paths, or says "Everywhere". Each bullet below it is one lesson. -->
"""
_BLOCKS = MarkdownIt("commonmark").disable(["inline", "reference"])
_TITLE = re.compile(r"(?:(?:our|code|review|team|pullwarden) )*lessons(?: learn\w+)?", re.I)
_ALL = re.compile(r"everywhere|general|global|(?:all|any|every)(?: files?| paths?|thing)?", re.I)
_INTRODUCTION = re.compile(r"\A(?:(?:lessons|paths?|files?|for|in|under):? )+", re.I)
_WORD = re.compile(r"(`+) ?(.+?) ?\1(?!`)|[^\s,;`]+")
_EMPHASIS = re.compile(r"(\*\*|__)(?!/)(.+)(?<!/)\1:?|(\*\*)(?!/)(.+/)\*\*:?")
_TYPED_BULLET = re.compile(r"^( *)(?:[•\u2013\u2014] ?|-(?=[A-Z]))", re.M)  # None to Markdown.
_HTML_HEADING = re.compile(r"<(?:h[1-6]|summary)\b", re.I)
_SOURCE = re.compile(
    r"(?:(?<=[.!?]) | (?=\(|\[source\]))\(?(?:\[[^][]*\]\(|<)?(https?://[^\s()<>]+)[>)]*\.?\Z", re.I
)
_BELOW_HEADINGS = 7  # The level of a line that is typed like a heading, but is none in Markdown.


@dataclass(frozen=True)
class Lesson:
    text: str
    paths: tuple[str, ...] = EVERYWHERE  # Files, folders or globs. See `literal`.
    source_url: str = ""

    def covers(self, *paths: str) -> bool:
        """Whether it is for any of these files."""
        return any(map(Files(paths).has_match, self.paths))


class Files:
    """Paths to try many patterns on. Most are ruled out by a search for their plain parts."""

    def __init__(self, paths: Iterable[str]) -> None:
        self._paths = list(paths)
        self._joined = "\n".join(self._paths)

    def has_match(self, pattern: str) -> bool:
        parts = sorted(set(re.split(r"[*?/\\\s]", pattern)), key=len, reverse=True)
        if not all(part in self._joined for part in parts):
            return False
        likely = (it for it in self._paths if parts[0] in it and all(p in it for p in parts))
        first = next(likely, None)
        return first is not None and any(map(matcher([_anchored(pattern)]), chain([first], likely)))


class Parsed(NamedTuple):
    lessons: tuple[Lesson, ...] = ()
    problems: tuple[str, ...] = ()  # What was not used, and why. Plain text, not Markdown.


def literal(path: str) -> str:
    """The pattern that covers this file or folder alone, even if its name holds a `*`."""
    return re.sub(r"[*?\\]|^!", r"\\\g<0>", path)


def decode(content: bytes) -> str:
    is_utf16 = content.startswith((BOM_UTF16_LE, BOM_UTF16_BE))
    return content.decode("utf-16" if is_utf16 else "utf-8", errors="replace")


def parse(text: str) -> Parsed:
    if "\0" in text:
        return Parsed(problems=("it is not text; save it as UTF-8",))
    text = re.sub(r"\r\n?", "\n", text.removeprefix("\ufeff"))
    if len(text.encode()) <= MAX_BYTES:
        return _parse(text)
    # Half a lesson could say the opposite of the whole, so the cut is made where one begins.
    start = text.encode()[:MAX_BYTES].decode(errors="ignore")
    line = max((block.line for block in _blocks(start)), default=1)
    lessons, problems = _parse("\n".join(start.split("\n")[: line - 1]))
    cut = f"it is over {MAX_BYTES:,} bytes, so nothing from line {line} on was read; shorten it"
    return Parsed(lessons, (cut, *problems))


def with_added(text: str, lessons: Iterable[Lesson]) -> str:
    """Append each lesson that the file lacks, and change none of what is there.

    The result is read back. A lesson that would not come out as itself, for the same paths, is
    left out: one that is empty or past `MAX_BYTES`, say, or whose path has a line break.
    """
    newline = "\r\n" if "\r\n" in text else "\n"
    known = parse(text).lessons
    for lesson in sorted(lessons, key=lambda it: it.paths):
        bullet = _bullet(lesson)
        heading = "Everywhere" if _is_everywhere(lesson) else ", ".join(map(code, lesson.paths))
        alone = _parse(f"## {heading}\n{bullet}").lessons
        wanted = tuple(map(_normalised, lesson.paths or EVERYWHERE))
        if [it.paths for it in alone] != [wanted]:
            continue
        if any((it.text, it.paths) == (alone[0].text, wanted) for it in known):
            continue
        for addition in _ways_to_add(text, heading, bullet):
            longer = text + addition.replace("\n", newline)
            if len(longer.encode()) <= MAX_BYTES and parse(longer).lessons == (*known, *alone):
                text, known = longer, (*known, *alone)
                break
    return text


def _is_everywhere(lesson: Lesson) -> bool:
    return lesson.paths in ((), EVERYWHERE)


def _bullet(lesson: Lesson) -> str:
    """One line, in which nothing opens a block, hides text or mentions anyone."""
    text = re.sub(r"\A(?=[#>+*_=~-])|\A\d+(?=[.)])", r"\g<0>\\", defuse_line(visible(lesson.text)))
    source = f" ([source]({quote(lesson.source_url, safe=':/#?=&%')}))" if lesson.source_url else ""
    return f"- {text}{source}\n" if text else ""


def _ways_to_add(text: str, heading: str, bullet: str) -> Iterator[str]:
    start = "" if text.endswith("\n") else "\n"
    if not visible(text):
        start = _NEW_FILE
    elif re.findall(r"^#+ (.*?)\r?$", text, re.M)[-1:] == [heading]:
        yield start + bullet
    left_open = re.findall(r"^ {0,3}(`{3,}|~{3,})", text, re.M)[-1:]
    for closing in ("", "-->\n", *(f"{fence}\n" for fence in left_open)):
        for level in ("##", "#"):  # The second, where a top-level heading names other paths.
            yield f"{start}{closing}\n{level} {heading}\n\n{bullet}"


@dataclass(frozen=True)
class _Block:
    kind: str  # heading, item, paragraph, code or html.
    line: int
    text: str = ""
    level: int = _BELOW_HEADINGS


@dataclass(frozen=True)
class _Section:
    level: int = 0
    paths: tuple[str, ...] = ()  # Empty until a heading says.
    topic: str = ""  # Headings in words, which the lessons below may need to make sense.
    problem: str = ""


def _parse(text: str) -> Parsed:
    lessons, problems, sections = [], [], [_Section()]
    for block, following in pairwise([*_blocks(text), _Block("end", 0)]):
        if _is_heading(block, following):
            sections = [it for it in sections if it.level < block.level]
            sections.append(_section(block, sections[-1]))
            continue
        section = sections[-1]
        said, source_url = _without_source(block.text)
        if block.kind in ("code", "html"):
            problems.append(f"line {block.line} opens code, HTML or a comment with no end")
        elif section.problem:
            problems.append(section.problem)
        elif not section.paths and _mentions_a_path(said):
            problems.append(
                f"line {block.line} mentions a path, but no heading says which paths it is for; "
                'put it under one that names them, or under "Everywhere"'
            )
        elif "\ufffd" in "".join((said, *section.paths)):
            problems.append(f"the lesson on line {block.line} is not UTF-8; save the file as that")
        else:
            lessons.append(Lesson(section.topic + said, section.paths or EVERYWHERE, source_url))
    return Parsed(tuple(dict.fromkeys(lessons)), tuple(dict.fromkeys(problems)))


def _blocks(text: str) -> list[_Block]:
    """A bullet takes in all that is nested in it, but for a heading, which counts anywhere."""
    blocks: list[_Block] = []
    tokens = _BLOCKS.parse(_TYPED_BULLET.sub(r"\1- ", text.replace("\u00a0", " ")))
    for before, token in zip([None, *tokens], tokens, strict=False):
        line = token.map[0] + 1 if token.map else 0
        is_code_block = token.type in ("fence", "code_block")
        words = visible(token.content if is_code_block else without_comments(token.content))
        is_in_item = token.level > 1 and bool(blocks) and blocks[-1].kind == "item"
        if before and before.type == "heading_open":
            blocks.append(_Block("heading", line, words, int(before.tag[1])))
        elif token.type == "html_block" and _HTML_HEADING.search(words):
            blocks.append(_Block("heading", line, words))
        elif token.type == "html_block" and token.content.rpartition("-->")[2].count("<!--"):
            blocks.append(_Block("html", line, "<!--"))  # Never closed, so it hides all the rest.
        elif token.type == "list_item_open" and (token.level == 1 or not is_in_item):
            blocks.append(_Block("item", line))
        elif words and is_in_item:
            words = code(words) if is_code_block else words
            blocks[-1] = replace(blocks[-1], text=f"{blocks[-1].text} {words}".lstrip())
        elif words:
            kind = "code" if is_code_block else "paragraph" if token.type == "inline" else "html"
            blocks.append(_Block(kind, line, words))
    return [block for block in blocks if block.text or block.kind == "heading"]


def _is_heading(block: _Block, following: _Block) -> bool:
    """People also type `##src`, `**Frontend**` or `In src/api:` above a list."""
    if block.kind != "paragraph":
        return block.kind == "heading"
    if len(block.text) > _MAX_HEADING:
        return block.text.startswith("#") or (following.kind == "item" and block.text[-1] == ":")
    is_label = block.text.endswith(":") or _EMPHASIS.fullmatch(block.text) or " " not in block.text
    return (
        block.text.startswith("#")
        or bool(is_label and following.kind == "item")
        or (_mentions_a_path(block.text) and bool(_paths(_plain(block.text))))
    )


def _section(heading: _Block, parent: _Section) -> _Section:
    def in_doubt(cause: str) -> _Section:
        named = f'"{shorten(heading.text, 60)}" on line {heading.line}'
        return _Section(heading.level, problem=f"the lessons under {named}: {cause}")

    if len(heading.text) > _MAX_HEADING:
        return in_doubt(f"it is over {_MAX_HEADING} characters; split it")
    name = _plain(heading.text)
    if paths := EVERYWHERE if _ALL.fullmatch(name) else _paths(name):
        if parent.paths and not all(map(Lesson("", parent.paths).covers, _examples(paths))):
            return in_doubt("its paths are outside those of the heading above; give both one level")
        return _Section(heading.level, paths)
    if _mentions_a_path(name) or _HTML_HEADING.search(name):
        return in_doubt("it is not just a list of paths; name only paths, each in backticks")
    if parent.paths not in ((), EVERYWHERE) and not heading.text.startswith("#"):
        return _Section(heading.level, parent.paths, f"{parent.topic}{name}: " if name else "")
    if parent.paths == EVERYWHERE and heading.level == _BELOW_HEADINGS and heading.text[-1] == ":":
        return _Section(heading.level, EVERYWHERE, f"{name}: ")
    if _TITLE.fullmatch(name):
        return replace(parent, level=heading.level)
    return in_doubt('it names no path; name paths in backticks, or write "Everywhere"')


def _examples(patterns: tuple[str, ...]) -> Iterator[str]:
    """For each pattern, a path that stands for all that it covers."""
    for pattern in patterns:
        yield _anchored(pattern).lstrip("/").replace("**", "*/*")


def _plain(heading: str) -> str:
    name = heading.lstrip("# ")
    if emphasised := _EMPHASIS.fullmatch(name):
        name = emphasised[2] or emphasised[4]
    return name.rstrip(": ")


def _paths(name: str) -> tuple[str, ...]:
    """The paths that a heading lists, or none if it says anything else, such as "except"."""
    paths = []
    for word in _WORD.finditer(_INTRODUCTION.sub("", name)):
        if word[0] in ("and", "or", "&"):
            continue
        path = word[2] or word[0].strip("\"'\u201c\u201d\u2018\u2019")
        # A word alone is a folder if it is written like one: `docs`, but not `Style`.
        is_folder = path == name and re.fullmatch(r"[a-z][\w-]*|[A-Z][a-z]+file", path)
        is_path = word[2] or is_folder or re.fullmatch(r"[^<>()]*(?:[/\\*]|\.\w)[^<>]*", path)
        if not is_path or path.startswith("!") or re.search(r"[{}]|://|(?:^|/)\.\./", path):
            return ()
        paths.append(_normalised(path))
    return tuple(paths) if all(paths) and not _TITLE.fullmatch(name) else ()


def _normalised(path: str) -> str:
    if path in (".", "./", "/", "*", "**/*"):
        return "**"
    if "/" not in path:  # As Windows writes it.
        path = re.sub(r"(?<!\\)\\(?![*?!\\_])", "/", path)
    path = re.sub(r"\A\.?/+", "/", path.strip())
    return path if re.fullmatch(r"/[^/]*[*?][^/]*", path) else path.lstrip("/")


def _anchored(pattern: str) -> str:
    """As a `.gitignore` line. Only a bare glob, such as `*.py`, reaches into every folder."""
    pattern = re.sub(r"(\\[*?!\\_])|([\[\]#\\])", lambda it: it[1] or f"\\{it[2]}", pattern)
    is_bare_glob = "/" not in pattern and re.search(r"(?<!\\)[*?]", pattern)
    return f"**/{pattern}" if is_bare_glob else f"/{pattern.lstrip('/')}"


def _mentions_a_path(text: str) -> bool:
    words = re.findall(r"[^\s`'\",;()]+", re.sub(r"https?://\S+|\band/or\b", "", text))
    return any(
        re.search(r"\w/|/\w|\*\.\w", it) or is_code(name := it.rstrip(".:*")) or is_prose(name)
        for it in words
    )


def _without_source(text: str) -> tuple[str, str]:
    text = re.sub(r"\A\[[ xX]\] |\A(\d*)\\(?=[#>+*_=~.)-])", r"\1", text)
    found = _SOURCE.search(text, max(0, len(text) - _MAX_SOURCE))
    return (text[: found.start()], found[1]) if found else (text, "")
