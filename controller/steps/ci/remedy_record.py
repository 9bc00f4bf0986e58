"""What the step remembers of causes and mends. It is stored: only add fields with defaults."""

from enum import StrEnum
from typing import Self

from controller.domain.frozen import Frozen
from controller.domain.secrets import mask
from controller.steps.ci.patch import Edit
from controller.steps.ci.patch_rules import Breach

MAX_CAUSES = 10  # In a pull request's life.
MAX_CAUSES_A_COMMIT = 3
MAX_MENDS = 2  # In a pull request's life.


class Cause(Frozen, frozen=True):
    signature: str
    tries: int = 0
    is_over: bool = False  # With no `quotes`, the model gave none that was true.
    words: str = ""  # Masked, but not yet defused.
    quotes: tuple[str, ...] = ()  # The excerpt's own lines.
    model: str = ""
    is_withheld: bool = False  # Until we have seen that no review is held.


class Stage(StrEnum):
    STARTED = "started"
    REPRODUCED = "reproduced"
    UNFIXED = "unfixed"  # The policy's fixer has had its turn, and a model may have one.
    # The rest are ends.
    MENDED = "mended"
    UNMENDED = "unmended"
    PASSES_HERE = "passes-here"
    FAILS_OTHERWISE = "fails-otherwise"
    UNFINISHED = "unfinished"  # It timed out, was killed or lacked a program.
    NO_SANDBOX = "no-sandbox"  # A fault of ours, which costs the pull request no try.
    OUT_OF_RUNS = "out-of-runs"


class Mend(Frozen, frozen=True):
    """One try, at one failure on one commit."""

    signature: str
    job: str
    command: str
    fixer: str = ""
    stage: Stage = Stage.STARTED
    runs: int = 0  # In the sandbox. Each is saved before it starts.
    model_tries: int = 0
    problem: str = ""  # The sandbox's own words.
    breach: Breach | None = None  # Of the last patch that was refused.
    edits: tuple[Edit, ...] = ()
    model: str = ""  # Empty if the edits are the fixer's.
    words: str = ""  # The model's. Masked, but not yet defused.
    is_withheld: bool = False
    is_suggested: bool = False  # Whether the suggestions have been seen to.

    def masked(self) -> Self:
        return self.changed(command=mask(self.command), fixer=mask(self.fixer))


class NoMend(StrEnum):
    """Why none is tried on this commit, though the policy asks for mends."""

    NO_SANDBOX = "no-sandbox"
    NO_COMMAND = "no-command"
    NO_FIXER = "no-fixer"
    UNASKED = "unasked"
    UNASKED_FORK = "unasked-fork"
    OWN_COMMIT = "own-commit"
    OUT_OF_TRIES = "out-of-tries"


class Application(Frozen, frozen=True):
    """One request to commit a mend, and what came of it."""

    head: str
    by: str
    commit: str = ""
    outcome: str = ""  # Markdown. Empty until it is over.


class Remedies(Frozen, frozen=True):
    labelled_head: str = ""
    asked_head: str = ""
    answered: tuple[str, ...] = ()  # The latest intents taken in, so a retry takes none twice.
    causes_bought: int = 0
    mends_tried: int = 0
    application: Application | None = None
    own_commit: str = ""
    # The rest is of one commit.
    head: str = ""
    causes: tuple[Cause, ...] = ()
    mends: tuple[Mend, ...] = ()
    failing: tuple[str, ...] = ()  # The signatures that may be mended. A re-run can end one.
    no_mend: NoMend | None = None

    def at(self, head: str) -> Self:
        if head == self.head:
            return self
        return self.changed(head=head, causes=(), mends=(), failing=(), no_mend=None)

    def cause(self, signature: str) -> Cause | None:
        return next((it for it in self.causes if it.signature == signature), None)

    def mend(self, signature: str) -> Mend | None:
        return next((it for it in self.mends if it.signature == signature), None)

    def with_cause(self, cause: Cause) -> Self:
        others = (it for it in self.causes if it.signature != cause.signature)
        return self.changed(causes=(*others, cause))

    def with_mend(self, mend: Mend) -> Self:
        others = (it for it in self.mends if it.signature != mend.signature)
        return self.changed(mends=(*others, mend))

    @property
    def current_mends(self) -> list[Mend]:
        return [it for it in self.mends if it.signature in self.failing]

    @property
    def offer(self) -> Mend | None:
        """A commit has at most one, since two patches were never tested together."""
        return next((it for it in self.current_mends if it.edits and not it.is_withheld), None)

    @property
    def is_applying(self) -> bool:
        return self.application is not None and not self.application.outcome

    @property
    def withholds(self) -> bool:
        return any(it.is_withheld for it in self.causes) or any(it.is_withheld for it in self.mends)

    def released(self) -> Self:
        return self.changed(
            causes=tuple(it.changed(is_withheld=False) for it in self.causes),
            mends=tuple(it.changed(is_withheld=False) for it in self.mends),
        )

    def published(self) -> Self:
        """For the check and its marker, which anyone can read."""
        return self.changed(
            answered=(),
            causes=tuple(it for it in self.causes if not it.is_withheld),
            mends=tuple(it.masked() for it in self.mends if not it.is_withheld),
        )
