"""What the queue holds: keys that name something to reconcile, and intents that ride along."""

import re
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import Annotated, Self

from controller.domain.frozen import Frozen, stored_as
from controller.domain.pull_request import Version

# A name of dots alone would climb out of an API path.
REPOSITORY_PATTERN = r"[\w-][\w.-]*/\.*[\w-][\w.-]*"
SHA_PATTERN = r"[0-9a-f]{40,64}"
UNKNOWN_INSTALLATION = 0
MAX_TRIES = 10

# The names of steps are stored in keys. These three have keys of a form of their own.
FIRST_STEP, SWEEP, NOTIFY = "validate", "sweep", "notify"


@dataclass(frozen=True)
class PullKey:
    repository: str
    number: int
    step: str = FIRST_STEP

    def at(self, step: str) -> Self:
        return replace(self, step=step)

    def __str__(self) -> str:
        suffix = "" if self.step == FIRST_STEP else f"/{self.step}"
        return f"{self.repository}#{self.number}{suffix}"


@dataclass(frozen=True)
class CommitKey:
    """Whichever open pull requests have this head. Check events from forks name no more.

    One for a later step is never queued: it first becomes the keys of those pull requests.
    """

    repository: str
    sha: str
    step: str = FIRST_STEP

    def __str__(self) -> str:
        return f"{self.repository}@{self.sha}"


@dataclass(frozen=True)
class MergeGroupKey:
    """A merge queue's commit, and the pull request that its branch is named after (or 0)."""

    repository: str
    sha: str
    number: int
    step = FIRST_STEP

    def __str__(self) -> str:
        return f"{self.repository}@{self.sha}/merge-group/{self.number}"


@dataclass(frozen=True)
class SweepKey:
    """One installation (under Octo STS, one owner); or, with no scope, the list of them."""

    scope: str = ""
    step = SWEEP

    def __str__(self) -> str:
        return f"sweep:{self.scope}"


@dataclass(frozen=True)
class NotifyKey:
    id: str  # Of a held item or a budget warning.
    step = NOTIFY

    def __str__(self) -> str:
        return f"notify:{self.id}"


RepositoryKey = PullKey | CommitKey | MergeGroupKey
Key = RepositoryKey | SweepKey | NotifyKey


def parse_key(text: str) -> Key:
    """The inverse of `str(key)`."""
    if text.startswith("notify:"):
        return NotifyKey(text.removeprefix("notify:"))
    if text.startswith("sweep:"):
        return SweepKey(text.removeprefix("sweep:"))
    if found := re.fullmatch(r"(.+)#(\d+)(?:/(\w+))?", text):
        return PullKey(found[1], int(found[2]), found[3] or FIRST_STEP)
    repository, _, commit = text.partition("@")
    sha, _, number = commit.partition("/merge-group/")
    return MergeGroupKey(repository, sha, int(number)) if number else CommitKey(repository, sha)


class IntentKind(StrEnum):
    """Those that any step may be handed. The other kinds are the names of steps' commands."""

    RERUN = "rerun"
    RETRY = "retry"  # The operator has revived a dead letter.
    DECIDE = "decide"  # On a held review.
    LABEL = "label"


class Intent(Frozen, frozen=True):
    """Something only an event knows, which reading the live pull request would not show."""

    kind: Annotated[str, stored_as("wish")]
    delivery: str = ""
    by: str = ""
    head: str = ""  # The commit that the person was looking at.
    subject: str = ""  # The check, label or finding. For a re-run, empty means every check.
    comment: int = 0  # The comment that asked.
    reply_to: int = 0  # The comment that began its thread, which may be itself. Else 0.
    in_review: bool = False  # Whether `comment` is the id of a review, whose body asked.
    findings: tuple[str, ...] = ()  # Those of a held review to publish.
    dismissed: tuple[str, ...] = ()  # And those to dismiss.
    note: str = ""
    written_at: float = 0  # Of a comment, by GitHub's clock. Of a decision, by the store's.

    @property
    def anchor(self) -> str:
        """What follows the pull request's address in a link to the comment."""
        kind = "discussion_r" if self.reply_to else "issuecomment-"
        return f"#{'pullrequestreview-' if self.in_review else kind}{self.comment}"


@dataclass(frozen=True)
class Work:
    key: Key
    installation: int = UNKNOWN_INSTALLATION
    delivery: str = ""
    intents: tuple[Intent, ...] = ()
    background: bool = False  # No one is waiting: it yields to events, and spares the quota.
    # For each delivery that was merged into it: its id, a tab, its event.
    causes: tuple[str, ...] = ()
    expected: Version | None = None  # The newest that an event or an earlier step has seen.
    active_at: float = 0  # Of background keys, the most recently active goes first.
    # What the first step read, packed. It serves one try, and other work on the key discards it.
    pull_read: str | None = field(default=None, repr=False)


@dataclass(frozen=True)
class Lease:
    """The right to work on one key, until another worker is given a new token for it."""

    work: Work
    token: str
    tries: int
    waited: float = 0

    def follow_up(self, key: Key, *intents: Intent) -> Work:
        return replace(self.work, key=key, intents=intents, expected=None, pull_read=None)

    def intents(self, *kinds: str) -> tuple[Intent, ...]:
        return tuple(intent for intent in self.work.intents if intent.kind in kinds)

    def reruns(self, check: str) -> tuple[Intent, ...]:
        return tuple(
            intent for intent in self.intents(IntentKind.RERUN) if intent.subject in ("", check)
        )

    def last_rerun(self, check: str, default: str) -> str:
        """The delivery that last asked for this check to be run again."""
        asked = self.reruns(check)
        return asked[-1].delivery if asked else default


@dataclass(frozen=True)
class Result:
    """How a reconcile ended.

    `then` is enqueued, and the lease's intents are used up, in the transaction that ends the
    lease. `again_in` runs this key again after that many seconds, and counts as no failure.
    """

    then: tuple[Work, ...] = ()
    again_in: float | None = None
    keeps_intents: bool = False
    is_provisional: bool = False  # The check lacks something, so the sweep should come back.

    def again_within(self, seconds: float | None) -> Self:
        waits = [it for it in (self.again_in, seconds) if it is not None]
        return replace(self, again_in=min(waits, default=None))
