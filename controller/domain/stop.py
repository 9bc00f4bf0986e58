"""Why paid work stops before it has ended, through no fault of its own."""

from enum import StrEnum

from controller.domain.budget import SpendRefused


class Stopped(SpendRefused):
    """A pause or a cancellation. What was bought is kept, and the try does not count."""


class CancelReason(StrEnum):
    CLOSED = "closed"
    SUPERSEDED = "superseded"


class Cancelled(Stopped):
    """No one would read the result."""

    def __init__(self, reason: CancelReason) -> None:
        change = "was closed" if reason is CancelReason.CLOSED else "has changed since it began"
        super().__init__(f"The work was cancelled, because the pull request {change}.")
        self.reason = reason
