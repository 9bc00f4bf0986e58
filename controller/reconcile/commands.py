"""The `@pullwarden` commands that people write in comments.

A command is a whole line: the verb, its arguments, and then at most `please`, a full stop or
`: reason`. Anything else is talk, such as "@pullwarden apply would break this".
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from markdown_it import MarkdownIt

from controller.domain.markdown import printable
from controller.domain.pull_request import MAX_BODY_LENGTH
from controller.domain.secrets import mask
from controller.domain.text import shorten
from controller.domain.work import Intent

_MENTION = "@pullwarden"
_ENDING = "(?:,? please)?(?:[.!]| ?: ?(?P<reason>.*))?"
_MAX_REASON = 1_000
_BLOCKS = MarkdownIt("commonmark").disable("inline")


@dataclass(frozen=True)
class Command:
    """Something that people with write permission may ask of a step."""

    name: str  # The kind of the intent that it becomes, and the identifier of its button.
    syntax: str  # A regular expression. A group named `subject` is what it is about.
    has_button: bool = False
    author_may: bool = False  # Whether the pull request's author needs no permission.
    usage: str = ""  # What follows the mention, such as `dismiss ID: reason`, if not the name.
    description: str = ""  # One sentence, for the list of what may be asked.

    @property
    def example(self) -> str:
        return f"{_MENTION} {self.usage or self.name}"

    @property
    def mention(self) -> str:
        """The example without its placeholders."""
        return re.split(r":| [A-Z]", self.example)[0]

    def read(self, line: str) -> Intent | None:
        found = re.fullmatch(f"{_MENTION}[:,]? {self.syntax}{_ENDING}", line, re.I | re.ASCII)
        if found is None:
            return None
        said = found.groupdict("")
        reason = shorten(printable(mask(said["reason"])), _MAX_REASON)
        return Intent(kind=self.name, subject=said.get("subject", "").lower(), note=reason)


def mentions_us(comment: str) -> bool:
    return _MENTION in comment.casefold()


def parse(comment: str, commands: Sequence[Command]) -> Intent | None:
    """The first command in a comment. Quoting a command does not give it."""
    if not mentions_us(comment):
        return None
    blocks = _BLOCKS.parse(comment[:MAX_BODY_LENGTH])
    paragraphs = (it.content for it in blocks if it.type == "inline" and it.level == 1)
    lines = (" ".join(line.split()) for text in paragraphs for line in text.split("\n"))
    return next(filter(None, (command.read(line) for line in lines for command in commands)), None)
