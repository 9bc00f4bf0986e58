"""The `@pullwarden` commands that people write in comments."""

import re

from markdown_it import MarkdownIt

from controller.domain.pull_request import MAX_BODY_LENGTH
from controller.domain.work import Wish

_MENTION = "@pullwarden"
_BLOCKS = MarkdownIt("commonmark").disable("inline")
_COMMAND = re.compile(
    rf"{_MENTION}[:,]? (review full|review|dismiss|apply|undo)(?:[.!]?|[ :] ?(.*))"
)
_FINDING_ID = re.compile(r"`?([0-9a-f]{6})\b")


def mentions_us(comment: str) -> bool:
    return _MENTION in comment.casefold()


def parse(comment: str) -> tuple[Wish, str] | None:
    """The first command, and the finding that it names. Quoting a command does not give it."""
    if not mentions_us(comment):
        return None
    for token in _BLOCKS.parse(comment[:MAX_BODY_LENGTH]):
        if token.type == "inline" and token.level == 1:
            for line in token.content.split("\n"):
                if found := _COMMAND.fullmatch(" ".join(line.casefold().split())):
                    finding = _FINDING_ID.match(found[2] or "")
                    wish = Wish.FULL_REVIEW if found[1] == "review full" else Wish(found[1])
                    return wish, finding[1] if finding else ""
    return None
