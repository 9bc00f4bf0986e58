"""The `@pullwarden` commands that people write in comments.

A command is a whole line: the verb, its arguments, and then at most `please`, a full stop or
`: reason`, which may wrap. Anything else is talk, such as "@pullwarden apply would break this",
and a near miss is never carried out.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from enum import StrEnum
from itertools import takewhile

from controller.domain.markdown import printable
from controller.domain.mentions import HANDLE, MENTION, Line, has_handle, prose
from controller.domain.secrets import mask
from controller.domain.text import shorten
from controller.domain.work import Intent

_ENDING = "(?:,? please)?(?:[.!]| ?: ?(?P<reason>.*))?"
_MAX_REASON = 1_000
_MAX_MENTIONS = 100  # Lines of one comment. Each is compared with every command.
_ONE_WORD = re.compile(
    rf"{HANDLE}(?:\[bot\])?[:,]?(?: [/`-]{{0,2}}(?P<word>[\w-]{{1,40}})`?)?"
    rf"(?:(?P<asks> ?\?+)|{_ENDING})",
    re.I | re.ASCII,
)
_NEAR = 0.7  # "hlep" is near "help", and "hello" is not.
_OUR_MARKER = "<!-- pullwarden:"


class Talk(StrEnum):
    """The kinds of intent for a mention that is no command. The step that replies takes them."""

    MISTYPED = "mistyped"  # Its subject is the nearest command, if any is near.
    QUESTION = "question"


@dataclass(frozen=True)
class Command:
    """Something that people with write permission may ask of a step."""

    name: str  # The kind of the intent that it becomes, and the identifier of its button.
    syntax: str  # A regular expression. A group named `subject` is what it is about.
    has_button: bool = False
    author_may: bool = False  # Whether the pull request's author needs no permission.
    is_exclusive: bool = False  # Whether only one of the steps that declare it is handed it.
    usage: str = ""  # What follows the mention, such as `dismiss ID: reason`, if not the name.
    description: str = ""  # One sentence, for the list of what may be asked.

    @property
    def example(self) -> str:
        return f"{HANDLE} {self.usage or self.name}"

    @property
    def mention(self) -> str:
        """The example without its placeholders."""
        return re.split(r":| [A-Z]", self.example)[0]

    @property
    def verb(self) -> str:
        return re.split("[^a-z]", self.syntax)[0]

    def lacks_colon(self, line: str) -> bool:
        """As in "@pullwarden remember to use cents", to which a model could only pretend."""
        takes_text = self.usage.startswith(f"{self.verb}: ")
        return takes_text and bool(re.fullmatch(f"{HANDLE}[:,]? {self.verb},? [^?]+", line, re.I))

    def read(self, line: str, rest: str = "") -> Intent | None:
        """`rest` is what follows the line in its paragraph."""
        found = re.fullmatch(f"{HANDLE}[:,]? {self.syntax}{_ENDING}", line, re.I | re.ASCII)
        if found is None:
            return None
        said = found.groupdict("")
        whole = said["reason"] and f"{said['reason']} {rest}".rstrip()
        reason = shorten(printable(mask(whole)), _MAX_REASON)
        return Intent(kind=self.name, subject=said.get("subject", "").lower(), note=reason)


HELP = Command("help", "help", description="List what you can ask for.")


def parse(comment: str, commands: Sequence[Command]) -> Intent | None:
    """Its first command, or else what it says to us. None if it does not speak to us."""
    lines = _lines(comment)
    places = [n for n, line in enumerate(lines) if MENTION.search(line.spoken)][:_MAX_MENTIONS]
    if not places:
        return None
    given = (intent for place in places if (intent := _command_at(place, lines, commands)))
    if first := min(given, key=lambda it: it.kind == HELP.name, default=None):  # Help hides none.
        return first
    mentions = [lines[place] for place in places]
    for command in commands:
        if any(command.lacks_colon(line.written) for line in mentions):
            return Intent(kind=Talk.MISTYPED, subject=command.usage)
    verbs = [command.verb for command in commands]
    for found in filter(None, (_ONE_WORD.fullmatch(line.written) for line in mentions)):
        word = found["word"] or ""
        if nearest := get_close_matches(word.lower(), verbs, n=1, cutoff=_NEAR):
            return Intent(kind=Talk.MISTYPED, subject=nearest[0])
        if len(lines) == 1 and not (word and (found["reason"] or found["asks"])):
            return Intent(kind=Talk.MISTYPED if word else HELP.name)
    return Intent(kind=Talk.QUESTION)


def _lines(comment: str) -> list[Line]:
    # Under a personal token we are a User like any other, so only the marker tells.
    is_ours = comment.rstrip().rpartition("\n")[2].startswith(_OUR_MARKER)
    return list(prose(comment)) if has_handle(comment) and not is_ours else []


def _command_at(place: int, lines: Sequence[Line], commands: Sequence[Command]) -> Intent | None:
    line = lines[place]
    if not (line.is_plain and MENTION.match(line.spoken)):
        return None
    wrapped = takewhile(
        lambda it: it.block == line.block and not MENTION.match(it.spoken), lines[place + 1 :]
    )
    rest = " ".join(it.written for it in wrapped)
    return next(filter(None, (command.read(line.written, rest) for command in commands)), None)
