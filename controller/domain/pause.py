"""An operator's order to stop edits and paid work."""

import re
from datetime import UTC, datetime
from fnmatch import fnmatchcase
from typing import Self

from controller.domain.errors import InvalidConfiguration
from controller.domain.frozen import Frozen
from controller.domain.markdown import code, printable
from controller.domain.secrets import mask
from controller.domain.stop import Stopped

PAUSED_SECONDS = 3_600  # Resuming wakes a key at once. This is in case that was cut short.
MAX_REASON = 300


def parse_pattern(text: str) -> str:
    pattern = text.strip().casefold()
    if not re.fullmatch(r"\*|[\w.*-]{1,100}/[\w.*-]{1,100}", pattern):
        raise InvalidConfiguration(
            f"{pattern!r} is not a pattern of repositories; write OWNER/REPO, 'OWNER/*' or '*'"
        )
    return pattern


def one_line(text: str) -> str:
    """Checks show it, to anyone who can read the repository."""
    return printable(mask(" ".join(text.split())))


class Pause(Frozen, frozen=True):
    pattern: str
    by: str
    reason: str
    at: float

    @classmethod
    def of(cls, pattern: str, by: str, reason: str, at: float) -> Self:
        """From what a person typed."""
        by, reason = one_line(by), one_line(reason)
        if len(reason) > MAX_REASON or len(by) > MAX_REASON:
            raise InvalidConfiguration(f"a reason or a name has at most {MAX_REASON} characters")
        return cls(pattern=parse_pattern(pattern), by=by, reason=reason, at=at)

    def covers(self, repository: str) -> bool:
        return fnmatchcase(repository.casefold(), self.pattern)

    @property
    def markdown(self) -> str:
        when = datetime.fromtimestamp(self.at, UTC)
        reason = f": {code(self.reason)}" if self.reason else ""
        return f"{code(self.by)} paused pullwarden at {when:%H:%M} UTC on {when:%Y-%m-%d}{reason}."


class Paused(Stopped):
    """With no `pause`, it is the policy that is suspended."""

    def __init__(self, pause: Pause | None) -> None:
        super().__init__("pullwarden is paused." if pause else "The policy is suspended.")
        self.pause = pause
