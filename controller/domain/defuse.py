"""Makes a model's prose harmless: it may describe things, but not do them.

A description often becomes a commit message, where Markdown means nothing and other tools read
the raw text. So each rule changes the characters themselves, inside code spans too.
"""

import re
from collections.abc import Callable

from controller.domain.markdown import printable

_BREAK = "\u200b"  # Draws nothing, but no parser reads across it.
_ISSUE = r"(?:[\w.-]{1,39}/[\w.-]{1,100})?\\?#\d+|GH-\d+|https?://\S{1,200}/(?:issues|pull)/\d+"
_Rule = tuple[re.Pattern[str], str]


def _rules(*rules: tuple[str, str]) -> tuple[_Rule, ...]:
    return tuple((re.compile(pattern, re.I | re.M), safe) for pattern, safe in rules)


_IMAGE = re.compile(r"!\[([^\[\]\n]*)\]\([^()\n]*\)")  # Every reader would fetch it.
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
    (r"(?<![a-z0-9])@(\w[\w/-]*)", rf"@{_BREAK}\1"),
    (r"^([ \t]*)(/[a-z][\w/-]*)", r"\1`\2`"),
)  # fmt: skip


def defuse(text: str) -> str:
    """Disarm HTML, images, links, closing keywords, CI-skip tags, trailers, mentions, commands."""
    text = _IMAGE.sub(r"\1", printable(text))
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
