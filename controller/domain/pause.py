"""An operator's order to stop edits and paid work."""

from datetime import UTC, datetime
from fnmatch import fnmatchcase

from controller.domain.frozen import Frozen
from controller.domain.markdown import code
from controller.domain.stop import Stopped

PAUSED_SECONDS = 3_600  # Resuming wakes a key at once. This is in case that was cut short.


class Pause(Frozen, frozen=True):
    pattern: str
    by: str
    reason: str
    at: float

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
