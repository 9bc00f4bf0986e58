"""Why a command cannot be carried out: the reasons that any step can have, and their words.

A reason is a typed value until `reply_to` words it. Anyone who can see the pull request reads
those words, so they hold nothing that is unpublished: no held finding, and no pause's reason.
"""

from dataclasses import dataclass
from datetime import UTC, datetime
from enum import Enum, auto
from typing import TYPE_CHECKING, Protocol

from controller.domain.markdown import code, paragraphs
from controller.reconcile.commands import Command

if TYPE_CHECKING:
    from controller.reconcile.step import Blocker

# The kind of the intent that the step which replies is handed. It is the command's own intent,
# with the command's name as its `subject` and the whole reply, in Markdown, as its `note`.
REFUSED = "refused"


@dataclass(frozen=True)
class Explanation:
    """Each part is whole sentences of our own Markdown."""

    cause: str
    remedy: str
    waits: bool = False  # The command is kept, and runs by itself when the cause has gone.


class Reason(Protocol):
    def explain(self) -> Explanation: ...


class Unavailable(Enum):
    NO_PERMISSION = auto()
    NOT_THE_AUTHOR = auto()  # Of a command that the author may give without permission.
    CLOSED = auto()
    OFF = auto()
    OBSERVING = auto()
    SUSPENDED = auto()  # For a command that is not kept. `Halted` is for one that is.

    def explain(self) -> Explanation:
        return _UNAVAILABLE[self]


_UNAVAILABLE = {
    Unavailable.NO_PERMISSION: Explanation(
        "It needs write permission on this repository.",
        "Ask someone who has that permission to give the command.",
    ),
    Unavailable.NOT_THE_AUTHOR: Explanation(
        "It is for this pull request's author, and for people with write permission.",
        "Ask one of them to give the command.",
    ),
    Unavailable.CLOSED: Explanation(
        "This pull request is closed.", "Reopen it and ask again, or ask on an open one."
    ),
    Unavailable.OFF: Explanation(
        "It is switched off for this repository.",
        "Whoever runs pullwarden can switch it on in the policy.",
    ),
    Unavailable.OBSERVING: Explanation(
        "pullwarden only observes this repository, and changes nothing in it.",
        "Whoever runs pullwarden can change the policy's mode.",
    ),
    Unavailable.SUSPENDED: Explanation(
        "Whoever runs pullwarden has suspended its policy.", "Ask again when that is lifted."
    ),
}


@dataclass(frozen=True)
class Halted:
    """The operator has paused pullwarden, or suspended its policy."""

    is_paused: bool
    stateless: bool  # A job keeps nothing for later.

    def explain(self) -> Explanation:
        what = "paused its work" if self.is_paused else "suspended its policy"
        cause = f"Whoever runs pullwarden has {what}."
        if self.stateless:
            return Explanation(cause, "Ask again when that is lifted.")
        return Explanation(cause, "The command will run by itself when that is lifted.", waits=True)


@dataclass(frozen=True)
class Blocked:
    """A budget, a provider or the set-up has stopped the work."""

    blocker: "Blocker"
    stateless: bool

    def explain(self) -> Explanation:
        cause, retry_at = self.blocker.message, self.blocker.retry_at
        if retry_at is None:  # Then the message ends with what must be done.
            return Explanation(cause, "When that is dealt with, ask again.")
        when = f"{datetime.fromtimestamp(retry_at, UTC):%H:%M UTC on %Y-%m-%d}"
        if self.stateless:
            return Explanation(cause, f"Ask again after {when}.")
        resets = ", when that budget resets" if self.blocker.is_for_money else ""
        return Explanation(cause, f"The command will run by itself at {when}{resets}.", waits=True)


def reply_to(command: Command, reason: Reason) -> str:
    """The command is shown as code, so the reply does not give it again."""
    why = reason.explain()
    outcome = "has to wait" if why.waits else "could not be carried out"
    return paragraphs(f"{code(command.mention)} {outcome}. {why.cause}", why.remedy)
