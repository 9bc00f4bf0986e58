"""What autofix has tried and done on one pull request, and whether it may do more."""

from enum import StrEnum
from typing import Self

from pydantic import BaseModel

from controller.domain import description
from controller.domain.frozen import Frozen
from controller.domain.policy import LIFETIME_FIX_ATTEMPTS, AutofixPolicy
from controller.domain.pull_request import PullRequest, any_label
from controller.domain.validation import Field, Validator, Verdict
from controller.reconcile.step import Cause, Record

# Rule repairs cost no attempt, so this is what ends a war with a bot that varies its title.
LIFETIME_EDITS = 12
_BY_RULE = "a rule"


class Fix(BaseModel, frozen=True):
    field: Field
    text: str
    by: str  # A model's name, or _BY_RULE.
    previous_title: str = ""

    @property
    def model(self) -> str | None:
        return None if self.by == _BY_RULE else self.by

    def shows_in(self, pull: PullRequest) -> bool:
        if self.field is Field.TITLE:
            return pull.title == self.text
        return self.text in (description.own_block(pull.body) or "")

    def was_undone(self, pull: PullRequest, verdict: Verdict) -> bool:
        """Improving on our text is no revert. Going back to the old title, or to no text, is."""
        if self.field is Field.TITLE:
            return pull.title.strip() == self.previous_title.strip() and not self.shows_in(pull)
        return self.field in verdict.failing and not self.shows_in(pull)


class Proposal(Frozen, frozen=True):
    generation: str
    fixes: tuple[Fix, ...]
    sent: bool = False  # Saved before the PATCH, so a lost reply can be told from a stale proposal.


class AutofixRecord(Record, frozen=True):
    attempts: dict[str, int] = {}  # By generation.
    lifetime_attempts: int = 0
    running: bool = False
    proposal: Proposal | None = None
    edits: tuple[Fix, ...] = ()
    edited_at: float = 0
    reverted: bool = False
    undo: str = ""  # The delivery that last asked for one, so that its retry is not refused.
    model: str = ""
    reasoning: str = ""
    failure: str = ""  # Why the last attempt left something unmended.

    def attempts_left(self, generation: str, policy: AutofixPolicy) -> int:
        for_generation = policy.max_attempts - self.attempts.get(generation, 0)
        return max(0, min(for_generation, LIFETIME_FIX_ATTEMPTS - self.lifetime_attempts))

    def resumed(self, *, is_asked_again: bool) -> Self:
        """At the start of a pass. A try that is still marked as running has crashed."""
        record = (
            self.changed(running=False, failure="It was interrupted.") if self.running else self
        )
        may_be_mended = is_asked_again and self.blocker and not self.blocker.retry_at
        return record.changed(blocker=None) if may_be_mended else record

    def charged(self, generation: str) -> Self:
        attempts = {**self.attempts, generation: self.attempts.get(generation, 0) + 1}
        return self.changed(attempts=attempts, lifetime_attempts=self.lifetime_attempts + 1)

    def proposing(self, pull: PullRequest, field: Field, text: str, model: str | None) -> Self:
        previous = pull.title if field is Field.TITLE else ""
        kept = [it for it in self.proposal.fixes if it.field is not field] if self.proposal else []
        fix = Fix(field=field, text=text, by=model or _BY_RULE, previous_title=previous)
        proposal = Proposal(generation=pull.generation, fixes=(*kept, fix))
        return self.changed(proposal=proposal, model=model or self.model)

    def applied_to(self, pull: PullRequest) -> Self:
        """The proposal is on the pull request, whose new generation inherits the attempts."""
        assert self.proposal is not None
        spent = self.attempts.get(self.proposal.generation, 0)
        return self.changed(
            attempts={**self.attempts, pull.generation: spent} if spent else self.attempts,
            edits=(*self.edits, *self.proposal.fixes),
            edited_at=pull.updated_at,
            proposal=None,
        )

    @property
    def is_in_doubt(self) -> bool:
        return self.proposal is not None and self.proposal.sent

    def or_marked(self, marked: "AutofixRecord | None") -> "AutofixRecord":
        """An edit whose reply was lost may have been reported, and undone, in the meantime."""
        if self.is_in_doubt and marked and len(marked.edits) > len(self.edits):
            return marked
        return self

    def seeing(self, pull: PullRequest, verdict: Verdict) -> Self:
        """This record, brought up to date with the live pull request."""
        record = self
        if self.proposal and self.proposal.generation != pull.generation:
            arrived = self.proposal.sent and any(fix.shows_in(pull) for fix in self.proposal.fixes)
            record = self.applied_to(pull) if arrived else self.changed(proposal=None)
        # A read from a lagging replica can still show the text from before our edit.
        fresh = pull.updated_at >= record.edited_at
        if fresh and any(edit.was_undone(pull, verdict) for edit in record.edits):
            record = record.changed(reverted=True)
        return record


class Phase(StrEnum):
    """Where autofix stands on a pull request. It works only when DUE."""

    IDLE = "idle"
    UNLABELLED = "unlabelled"
    DUE = "due"
    OBSERVED = "observed"  # Its proposal is saved, and waits for observe mode to end.
    BLOCKED = "set-back"
    NO_MODEL = "no-model"
    EXHAUSTED = "exhausted"
    REVERTED = "reverted"


def phase(
    pull: PullRequest,
    verdict: Verdict,
    record: AutofixRecord,
    policy: AutofixPolicy,
    validator: Validator,
    *,
    has_model: bool,
    now: float,
) -> Phase:
    unwanted = not policy.enabled or not pull.is_open or validator.belongs_to_release_tool(pull)
    if unwanted or verdict.valid:
        return Phase.IDLE
    if record.reverted:
        return Phase.REVERTED
    if not any_label(pull.labels, policy.labels):
        return Phase.UNLABELLED
    blocker = record.blocker and record.blocker.holding(pull.generation, now)
    # What stops a model does not stop a rule's fix from being applied.
    stops_only_model = record.proposal and blocker and blocker.cause in (Cause.SET_UP, Cause.BUDGET)
    if blocker and blocker.retry_at is None and not stops_only_model:
        return Phase.BLOCKED
    if record.running or record.proposal:
        return Phase.DUE
    if not record.attempts_left(pull.generation, policy) or len(record.edits) >= LIFETIME_EDITS:
        return Phase.EXHAUSTED
    if verdict.suggested_title:
        return Phase.DUE
    if not has_model:
        return Phase.NO_MODEL
    return Phase.BLOCKED if blocker else Phase.DUE
