"""Makes a model's prose harmless: it may describe things, but not do them.

A description often becomes a commit message, where Markdown means nothing and other tools read
the raw text. So each rule changes the characters themselves, inside code spans too. A comment is
only ever shown as Markdown, so there code is left as it is.
"""

import re
from collections.abc import Callable
from textwrap import dedent

from markdown_it import MarkdownIt

from controller.domain.markdown import fenced, paragraphs, printable

_BREAK = "\u200b"  # Draws nothing, but no parser reads across it.
_ISSUE = r"(?:[\w.-]{1,39}/[\w.-]{1,100})?\\?#\d+|GH-\d+|https?://\S{1,200}/(?:issues|pull)/\d+"
_Rule = tuple[re.Pattern[str], str]


def _rules(*rules: tuple[str, str]) -> tuple[_Rule, ...]:
    return tuple((re.compile(pattern, re.I | re.M), safe) for pattern, safe in rules)


_IMAGE = re.compile(r"!\[([^\[\]\n]*)\]\([^()\n\0]*\)")  # Every reader would fetch it.
_MARKUP = _rules(
    (r"<(?=[a-z/!?])", f"<{_BREAK}"),
    (r"\](?=[(:])", f"]{_BREAK}"),  # A link could hide where it leads.
    (r"&(?=#?\w+;)", f"&{_BREAK}"),  # An entity could spell any of the effects.
)
_EFFECTS = _rules(
    (rf"(?<![a-z])((?:close[sd]?|fix(?:e[sd])?|resolve[sd]?)[\s:*_~`]{{0,40}}?)\s*({_ISSUE})",
     r"\1 issue \2"),
    (r"\[\s*((?:skip|no)[ _-]\w+|\w+[ _-]skip)\s*\]", r"(\1)"),
    (r"(BEGIN)_(COMMIT_OVERRIDE|NESTED_COMMIT)", r"\1 \2"),  # release-please reads these.
    (r"\*{3}NO_CI\*{3}", "(no CI)"),
    (r"BREAKING[ -]CHANGE(S?[*_ ]*:)|(?-i:BREAKING[ -]CHANGE)", r"Incompatible change\1"),
    (r"\b(skip|release|co-authored|signed-off|reviewed|acked)-(checks|as|by)(\s*:.*)",
     rf"\1{_BREAK}-\2\3"),
    (r"^([ \t]*)(/[a-z][\w/-]*)", r"\1`\2`"),
    (r"(?<![a-z0-9])@(\w[\w/-]*)", rf"@{_BREAK}\1"),  # Last: `/a@b` has become a mention.
)  # fmt: skip

_BLOCKS = MarkdownIt("commonmark").disable(["inline", "html_block", "reference"])
_LANGUAGE = re.compile(r"(?!suggestion|mermaid|math|geojson|topojson|stl)[\w+#-]+", re.I)
_ESCAPE = r"\\[!-/:-@\[-`{-~]"
_SPAN = re.compile(rf"{_ESCAPE}|(?P<span>(`++)(?:(?!\n\s*\n).)+?(?<!`)\2(?!`))|`+", re.DOTALL)
_STRAY = re.compile(rf"({_ESCAPE})|`|~(?=~~)")
_HIDDEN = "\0"  # Stands for a code span. `printable` lets none through.
# An escape, another span, an address or a formula would take in the backtick that opens a span.
_SWALLOWS = re.compile(r"[\\`$]\Z|(?:://|www\.|<|mailto:|xmpp:)\S*\Z", re.I)
_TABLE_RULE = re.compile(r"^(?=.*[|:])([ \t>|:]*)(?=-[ \t|:-]*$)", re.M)


def defuse(text: str) -> str:
    """Disarm HTML, images, links, closing keywords, CI-skip tags, trailers, mentions, commands."""
    return _disarmed(_IMAGE.sub(r"\1", printable(text)))


def defuse_comment(markdown: str, caption: str = "") -> str:
    """As `defuse`, but code can still be copied. Its own result passes through unharmed.

    GitHub must not take for prose what we took for code. So each code block is written anew,
    closed and outside any list or quote, and whatever else could open one is escaped.
    `caption` is our own Markdown, which goes above each.
    """
    lines = printable(markdown).split("\n")
    blocks, done = [], 0
    for token in _BLOCKS.parse("\n".join(lines)):
        if token.type in ("fence", "code_block") and token.map:
            language = _LANGUAGE.match(token.info.strip())
            blocks.append(_with_spans("\n".join(lines[done : token.map[0]])))
            blocks.append(caption)
            blocks.append(
                fenced(token.content.removesuffix("\n"), language[0] if language else "text")
            )
            done = token.map[1]
    return paragraphs(*blocks, _with_spans("\n".join(lines[done:])))


def defuse_line(markdown: str) -> str:
    """As `defuse_comment`, for a place that has room for one line."""
    return _with_spans(" ".join(printable(markdown).split()))


def _with_spans(prose: str) -> str:
    spans: list[str] = []

    def hide(found: re.Match[str]) -> str:
        if not found["span"]:
            return found[0]
        spans.append(re.sub(r"\n\s*", " ", found[0]))
        return _HIDDEN

    prose = _IMAGE.sub(r"\1", _SPAN.sub(hide, dedent(prose).strip()))
    prose = _disarmed(_STRAY.sub(lambda found: found[1] or f"\\{found[0]}", prose))
    prose = prose.replace("[^", f"[{_BREAK}^")  # An unknown footnote is shown as raw text.
    if any("|" in span for span in spans):  # A table would cut that span in two.
        prose = _TABLE_RULE.sub(rf"\1{_BREAK}", prose)
    text, *pieces = prose.split(_HIDDEN)
    for span, piece in zip(spans, pieces, strict=True):
        text += " " * bool(_SWALLOWS.search(text)) + span + piece
    return text


def _disarmed(text: str) -> str:
    for pattern, safe in (*_EFFECTS, *_MARKUP):  # Markup last: the others can form new links.
        text = pattern.sub(safe, text)
    return text


def defuse_title(title: str, authors_title: str) -> str:
    """A title is not Markdown, and goes into history: it gets no invisible characters.

    An effect that the author's title has, word for word, is kept, since ours replaces it.
    """
    title = printable(title)
    for pattern, safe in _EFFECTS:
        authors_own = {found[0] for found in pattern.finditer(authors_title)}
        title = pattern.sub(_replacement(safe, keep=authors_own), title)
    return title.replace(f"@{_BREAK}", "").replace(f"{_BREAK}-", " ")


def _replacement(safe: str, keep: set[str]) -> Callable[[re.Match[str]], str]:
    return lambda found: found[0] if found[0] in keep else found.expand(safe)
