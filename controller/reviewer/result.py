"""What one review of one patch has found, covered and cost. It is stored in the step's record."""

from collections import Counter
from enum import StrEnum
from typing import Any

from pydantic import BaseModel, model_validator

from controller.domain.budget import Usage
from controller.domain.finding import Finding
from controller.domain.frozen import Frozen
from controller.domain.proof import Proof

# The first release stored this note, and no `secret_found`.
_V0_1_SECRET_NOTE = (
    "The panel reviewed this in place of the managed agent, because a secret was found, which its"
    " sandbox would show unmasked."
)


class Snapshot(BaseModel, frozen=True):
    """A change, named by its two ends."""

    merge_base: str
    head: str


class Skipped(BaseModel, frozen=True):
    path: str
    reason: str


class Label(BaseModel, frozen=True):
    """The kind of change that it is."""

    name: str
    reason: str


class Spend(BaseModel, frozen=True):
    models: tuple[str, ...] = ()
    usage: Usage = Usage()
    cost: int = 0
    by_skill: dict[str, int] = {}

    def __add__(self, other: "Spend") -> "Spend":
        models = tuple(sorted({*self.models, *other.models}))
        return Spend(
            models=models,
            usage=self.usage + other.usage,
            cost=self.cost + other.cost,
            by_skill=dict(Counter(self.by_skill) + Counter(other.by_skill)),
        )


class Coverage(Frozen, frozen=True):
    files: int = 0
    excluded: tuple[Skipped, ...] = ()
    uncovered: tuple[Skipped, ...] = ()
    unread_scripts: tuple[str, ...] = ()  # Those of the excluded files in which code could hide.
    gaps: tuple[str, ...] = ()  # Markdown: each other reason that the review is incomplete.
    notes: tuple[str, ...] = ()
    analysers: tuple[str, ...] = ()
    verified: bool = True  # Whether the host saw what the reviewer read.
    secret_found: bool = False  # Whether one, now in the history, keeps the managed agent away.

    @model_validator(mode="before")
    @classmethod
    def _from_v0_1(cls, stored: Any) -> Any:
        has_note = isinstance(stored, dict) and _V0_1_SECRET_NOTE in stored.get("notes", ())
        return {"secret_found": True, **stored} if has_note else stored

    @property
    def complete(self) -> bool:
        return not self.gaps and not self.uncovered


class Sandbox(BaseModel, frozen=True):
    """Where a managed agent's last review left off."""

    agent: str
    interaction: str
    environment: str = ""


class Stage(StrEnum):
    RUNNING = "running"
    SAVED = "saved"
    GATED = "gated"  # All that is left in it may be posted.
    SENT = "sent"  # Saved before the POST, whose reply may be lost.
    PUBLISHED = "published"


class Review(Frozen, frozen=True):
    """One review of one patch. It may take several tries, and keeps what each has bought."""

    patch: str
    at: Snapshot
    base_ref: str = ""
    policy: str = ""
    lessons: str = ""  # A digest of those that covered the change when the review began.
    request: str = ""  # The delivery that asked for it. Empty when it is automatic.
    since: Snapshot | None = None  # Set for a follow-up.
    stage: Stage = Stage.RUNNING
    tries: int = 0
    posted: int = 0  # Findings in the diff that an earlier try of this review posted.
    is_refundable: bool = False  # It counts against `maxAutomatic`, unless a push replaces it.
    finished_skills: tuple[str, ...] = ()
    # By skill: the files that it read for a review that this one replaced, and need not again.
    already_read: dict[str, tuple[str, ...]] = {}
    findings: tuple[Finding, ...] = ()  # Not yet published.
    fixed: dict[str, str] = {}  # The evidence, by the id of an earlier finding.
    challenged: tuple[str, ...] = ()  # Findings that the second pass has ruled on.
    refuted: tuple[Finding, ...] = ()
    withheld: tuple[Finding, ...] = ()
    disproved: tuple[Finding, ...] = ()  # Withdrawn, because their test passes on the head.
    unproved: tuple[Finding, ...] = ()  # Left out under `require`, and listed in the check.
    excused: tuple[Finding, ...] = ()  # Left out because of a lesson, and listed in the check.
    unlisted: tuple[str, ...] = ()  # The ids of those that the gate keeps off GitHub.
    sandbox_runs: int = 0  # Counted before each run, so that a crash cannot buy more.
    sandbox_problem: str = ""  # Markdown: why some test could not be judged, and the remedy.
    proofs: dict[str, Proof] = {}  # By a digest of what was run, so that none is run twice.
    rechecked: dict[str, bool] = {}  # By an earlier finding's id: whether its test still fails.
    sandbox: Sandbox | None = None
    category: Label | None = None
    coverage: Coverage = Coverage()
    spend: Spend = Spend()

    @property
    def listed_as_excused(self) -> tuple[Finding, ...]:
        return tuple(it for it in self.excused if it.id not in self.unlisted)

    def still_fails(self, finding: Finding) -> bool:
        return self.rechecked.get(finding.id, False)

    def following(self, previous: "Review | None") -> "Review":
        """A new review replaces the last in the record, so it carries what must outlive that."""
        if previous is None or self.tries or self.spend.models:
            return self
        if previous.coverage.secret_found:
            return self.changed(coverage=self.coverage.changed(secret_found=True))
        same_rules = (previous.policy, previous.base_ref) == (self.policy, self.base_ref)
        return self.changed(sandbox=previous.sandbox) if same_rules else self
