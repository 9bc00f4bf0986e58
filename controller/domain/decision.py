"""A person's decision on a held review, and what came of it. It is carried out whole, or not."""

from collections.abc import Collection
from enum import StrEnum
from typing import Self

from controller.domain.errors import InvalidConfiguration
from controller.domain.finding import Severity
from controller.domain.frozen import Frozen
from controller.domain.hold import Hold
from controller.domain.text import counted
from controller.domain.work import Intent, IntentKind

MAX_REASON = 1_000


class TooLate(InvalidConfiguration):
    """The item is no longer what the person was looking at."""


class Outcome(StrEnum):
    PENDING = "pending"
    PUBLISHED = "published"
    DISMISSED = "dismissed"
    OBSERVED = "observed"  # Carried out, where the mode keeps everything off GitHub.
    REFUSED = "refused"  # By GitHub.
    OVERTAKEN = "overtaken"  # By a push, a later review or a close.


class Decision(Frozen, frozen=True):
    id: str  # The delivery of its intent.
    hold: str
    by: str
    at: float = 0
    publish: tuple[str, ...] = ()
    dismiss: tuple[str, ...] = ()
    note: str = ""
    outcome: Outcome = Outcome.PENDING
    why: str = ""  # Why it failed.

    @classmethod
    def of(cls, intent: Intent) -> Self:
        return cls(
            id=intent.delivery,
            hold=intent.subject,
            by=intent.by,
            at=intent.written_at,
            publish=intent.findings,
            dismiss=intent.dismissed,
            note=intent.note,
        )

    @property
    def intent(self) -> Intent:
        return Intent(
            kind=IntentKind.DECIDE,
            delivery=self.id,
            subject=self.hold,
            by=self.by,
            written_at=self.at,
            findings=self.publish,
            dismissed=self.dismiss,
            note=self.note,
        )

    @property
    def has_failed(self) -> bool:
        return self.outcome in (Outcome.REFUSED, Outcome.OVERTAKEN)

    @property
    def choice(self) -> str:
        """What follows "decided to"."""
        verbs = {"publish": self.publish, "dismiss": self.dismiss}
        parts = (f"{verb} {counted(len(ids), 'finding')}" for verb, ids in verbs.items() if ids)
        return " and ".join(parts) or "dismiss the item"

    @property
    def result(self) -> str:
        until = "GitHub has the review" if self.publish else "pullwarden has carried it out"
        nothing = "Nothing was published or dismissed"
        return {
            Outcome.PENDING: f"It is pending until {until}.",
            Outcome.PUBLISHED: "GitHub has the review.",
            Outcome.DISMISSED: "Nothing was posted.",
            Outcome.OBSERVED: "Nothing was posted, because this repository is only observed.",
            Outcome.REFUSED: f"{nothing}, because GitHub refused the review ({self.why}).",
            Outcome.OVERTAKEN: f"{nothing}, because {self.why}.",
        }[self.outcome]

    @property
    def account(self) -> str:
        return f"{self.by} decided to {self.choice}. {self.result}"

    @property
    def details(self) -> dict[str, object]:
        """For an entry of the trail, which has its own time and actor."""
        return self.model_dump(exclude={"id", "at", "by"})

    def dismissing_the_rest(self, hold: Hold) -> Self:
        rest = (it.id for it in hold.open_findings if it.id not in self.publish)
        return self.changed(dismiss=tuple(rest))

    def repeats(self, earlier: Self) -> bool:
        """As the second half of a double click does."""
        is_same = (self.by, self.note) == (earlier.by, earlier.note)
        return is_same and set(self.publish) == set(earlier.publish)


def accepted(
    decision: Decision, hold: Hold, earlier: Decision | None, *, may_slip: bool = True
) -> Decision:
    """The decision that stands, which is `earlier` if this one repeats it. Or it says why not.

    A form `may_slip`. A command that names the findings to keep is deliberate, and may be scripted.
    """
    if earlier:
        if decision.repeats(earlier):
            return earlier
        raise TooLate(f"{earlier.by} already decided to {earlier.choice}")
    if why := hold.why_outdated((*decision.publish, *decision.dismiss)):
        raise TooLate(why)
    decision = decision.dismissing_the_rest(hold)
    if len(decision.note) > MAX_REASON:
        raise InvalidConfiguration(f"a reason has at most {MAX_REASON:,} characters")
    if may_slip and not decision.note and (critical := _critical(hold, decision.dismiss)):
        raise InvalidConfiguration(f"give a reason for dismissing a critical finding ({critical})")
    if not decision.note and not decision.publish:
        raise InvalidConfiguration("give a reason for dismissing it")
    return decision


def _critical(hold: Hold, among: Collection[str]) -> str:
    findings = (it for it in hold.findings if it.id in among)
    return ", ".join(it.id for it in findings if it.severity is Severity.CRITICAL)
