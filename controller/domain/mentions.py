"""Finds where a comment speaks to us, as opposed to quoting or showing our name."""

import re
from collections import defaultdict, deque
from collections.abc import Iterator
from typing import NamedTuple

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock
from markdown_it.token import Token

from controller.domain.pull_request import MAX_BODY_LENGTH

HANDLE = "@pullwarden"
# Not part of an address, a longer login or a team's name.
MENTION = re.compile(rf"(?<![\w/@+-]){HANDLE}(?:\[bot\])?(?![\w@-]|[/.]\w)", re.I | re.ASCII)

_MAX_STEPS = 7_000  # A line of prose takes two, a list item four, and a whole code block one.
_OPENER = re.compile(r"\\[\\`<]|`+|<!--|<(pre|code|blockquote)(?=[\s>])", re.I | re.ASCII)
_BLANK = "\ufffc"


class Line(NamedTuple):
    """A line of a comment's own prose, with single spaces."""

    written: str
    spoken: str  # The same, with code, HTML quotes and HTML comments blanked out.
    is_plain: bool  # Whether it is outside any list or HTML block.
    block: int  # The lines of one paragraph have the same.


class _TooIntricate(Exception):
    def __init__(self, so_far: list[Token]) -> None:
        self.so_far = so_far


def _count_step(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """A rule that matches nothing. The parser tries it wherever a block could start or end."""
    state.env["steps"] += 1
    if state.env["steps"] > _MAX_STEPS:
        raise _TooIntricate(state.tokens)
    return False


# Its inline parser can take seconds over a hostile comment, so `_blanked` does that part.
_BLOCKS = MarkdownIt("commonmark").disable("inline")
_BLOCKS.block.ruler.before(
    "code", "count", _count_step, {"alt": ["paragraph", "reference", "blockquote", "list"]}
)


def has_handle(comment: str) -> bool:
    """The quick test, which a workflow's `if` makes too."""
    return HANDLE in comment.casefold()


def prose(comment: str) -> Iterator[Line]:
    """The lines that are in no quote and no code block."""
    quotes = 0
    for block, token in enumerate(_blocks(comment[:MAX_BODY_LENGTH].removeprefix("\ufeff"))):
        quotes += token.nesting * (token.tag == "blockquote")
        if token.type in ("inline", "html_block") and not quotes:
            is_plain = token.type == "inline" and token.level == 1
            both = zip(token.content.split("\n"), _blanked(token.content).split("\n"), strict=True)
            for written, spoken in both:
                if written.strip():
                    yield Line(" ".join(written.split()), " ".join(spoken.split()), is_plain, block)


def _blocks(markdown: str) -> list[Token]:
    """Anyone can comment, and other events wait while this runs. So it reads only so far."""
    try:
        return _BLOCKS.parse(markdown, {"steps": 0})
    except _TooIntricate as stop:
        return stop.so_far


def _blanked(text: str) -> str:
    runs = defaultdict[str, deque[int]](deque)  # Where each length of backticks ends.
    for run in re.finditer("`+", text):
        runs[run[0]].append(run.end())
    pieces, done, at = [], 0, 0
    while found := _OPENER.search(text, at):
        at = found.end()
        if found[0].startswith("<"):
            closer = re.compile(f"</{found[1]}>" if found[1] else "-->", re.I).search(text, at)
            at = closer.end() if closer else len(text)
        else:
            ends = runs[found[0]]
            while ends and ends[0] <= at:
                ends.popleft()
            if not ends:  # An escape, or backticks that nothing closes.
                continue
            at = ends[0]
        hidden = text[found.start() : at]
        pieces += [text[done : found.start()], _BLANK + f"\n{_BLANK}" * hidden.count("\n")]
        done = at
    return "".join([*pieces, text[done:]])
