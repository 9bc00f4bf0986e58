"""What a replica has seen fail, and which success shows that it is over."""

from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple


class Component(StrEnum):
    """Something that must work. The values are stored."""

    GITHUB = "github"
    GIT = "git"
    APP = "app"
    TOKEN = "token"
    OCTO_STS = "octo-sts"
    PERMISSION = "permission"
    RATE_LIMIT = "rate-limit"
    MODEL = "model"
    SANDBOX = "sandbox"
    SWEEP = "sweep"
    BUDGET = "budget"


class Access(StrEnum):
    """What a permission lets the App do. The values are stored."""

    READ_PULLS = "read pull requests"
    READ_CONTENTS = "read repositories' files"
    WRITE_CHECKS = "write checks"
    WRITE_PULLS = "edit or review pull requests"
    COMMENT = "post comments"
    WRITE_CONTENTS = "push commits"


class Subject(NamedTuple):
    component: Component
    name: str = ""  # Which model, sandbox image or access.
    installation: int = 0  # Whose work it was. 0 is the App's own, or unknown.
    repository_id: int = 0

    @property
    def scope(self) -> "Subject":
        """A success ends the failures in its scope. Models and sandboxes serve everyone alike."""
        is_shared = self.component in (Component.MODEL, Component.SANDBOX)
        return self._replace(installation=0) if is_shared else self


@dataclass(frozen=True)
class Failure:
    """One or more in a row, with no success between them."""

    subject: Subject
    detail: str  # Of the latest.
    since: float
    last_seen: float
    ends_at: float | None = None  # If it ends by itself.
