"""Puts other people's text into our Markdown so that it stays text."""

import re

_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
# GitHub's parser, cmark-gfm, counts backticks only up to 80 in a span, and up to 255 in a fence.
_TOO_LONG_FOR_A_SPAN = re.compile("`{79}(?=`)")
_TOO_LONG_FOR_A_FENCE = re.compile("`{254}(?=`)")
_BROKEN_UP = "\\g<0>\u200b"


def printable(text: str) -> str:
    """Replace what would steer a terminal or reverse the reading, or is not Unicode."""
    return _CONTROLS.sub("\ufffd", text.replace("\r\n", "\n"))


def code(text: str) -> str:
    """An inline code span, on one line."""
    text = _TOO_LONG_FOR_A_SPAN.sub(_BROKEN_UP, printable(text).replace("\n", " ") or " ")
    ticks = "`" * (_longest_backtick_run(text) + 1)
    padding = " " if "`" in (text[0], text[-1]) else ""
    return f"{ticks}{padding}{text}{padding}{ticks}"


def fenced(text: str, language: str = "text") -> str:
    """A code block, which GitHub shows with a copy button."""
    text = _TOO_LONG_FOR_A_FENCE.sub(_BROKEN_UP, text)
    fence = "`" * max(3, _longest_backtick_run(text) + 1)
    return f"{fence}{language}\n{text}\n{fence}"


def quoted(markdown: str) -> str:
    """A block quote. A fence left open inside it ends where the quote does."""
    return "\n".join(f"> {line}" if line else ">" for line in printable(markdown).split("\n"))


def folded(summary: str, markdown: str) -> str:
    """`summary` is HTML, so it must be our own words."""
    return f"<details><summary>{summary}</summary>\n\n{markdown}\n\n</details>"


def paragraphs(*blocks: str) -> str:
    return "\n\n".join(block for block in blocks if block)


def _longest_backtick_run(text: str) -> int:
    return max(map(len, re.findall("`+", text)), default=0)
