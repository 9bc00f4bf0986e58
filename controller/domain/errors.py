"""Failures, sorted by what the queue should do about them."""


class Transient(Exception):
    """Trying again may work: the key backs off."""


class Unauthorized(Transient):
    """GitHub's 401. It sends these in passing, too, so they are retried."""


class RateLimited(Exception):
    """GitHub asked for a pause. It applies to one installation and counts as no failure."""

    def __init__(self, seconds: float, installation: int, detail: str = "") -> None:
        super().__init__(f"GitHub's rate limit asks for a pause of {seconds:.0f} s")
        self.seconds = seconds
        self.installation = installation
        self.detail = detail  # Which limit refused what. It is empty if no request was sent.


class Busy(Exception):
    """Another worker holds what this key needs. It comes back shortly, and no try is counted."""

    held_seconds: float = 0  # So far.


class Permanent(Exception):
    """Trying again cannot work until a person acts. The message says how."""


class Gone(Permanent):
    """What the key names does not exist, or we may no longer see it."""


class Expired(Gone):
    """GitHub's 410: it did exist."""


class InvalidConfiguration(Permanent):
    """A setting, policy or argument cannot be used. The message names it."""


class LeaseLost(Exception):
    """Another worker now owns the key, so this one must write nothing more."""


class Forbidden(Permanent):
    """GitHub's 403, other than a rate limit."""


class Unprocessable(Permanent):
    """GitHub's 422."""


class CannotWriteChecks(Forbidden):
    pass
