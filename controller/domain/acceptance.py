"""What became of findings, and how much of a group of them people accepted."""

from collections import Counter
from dataclasses import dataclass
from enum import StrEnum
from typing import Self

from controller.domain.finding import Finding, FindingState

IGNORED_AFTER_DAYS = 7


class Outcome(StrEnum):
    """The values are stored."""

    FIXED = "fixed"
    FIXED_WHILE_HELD = "held-fixed"
    LIKED = "liked"
    DISMISSED = "dismissed"
    DISMISSED_WHILE_HELD = "held-dismissed"
    DISLIKED = "disliked"
    UNANSWERED = "open"  # In a report, those that are still waiting are counted apart.
    WAITING = "waiting"  # Never stored, since time alone ends it.


ACCEPTED = (Outcome.FIXED, Outcome.FIXED_WHILE_HELD, Outcome.LIKED)
WHILE_HELD = {
    FindingState.FIXED: Outcome.FIXED_WHILE_HELD,
    FindingState.DISMISSED: Outcome.DISMISSED_WHILE_HELD,
}

Counts = Counter[tuple[str, Outcome]]  # By group and outcome.


@dataclass(frozen=True)
class FindingOutcome:
    groups: tuple[str, ...]  # Each is a kind and a name, such as "skill docs".
    outcome: Outcome

    @classmethod
    def of_posted(cls, finding: Finding) -> Self:
        up, down = finding.thumbs
        if finding.state is not FindingState.OPEN or up == down:
            return cls(_groups(finding), Outcome(finding.state))
        return cls(_groups(finding), Outcome.LIKED if up > down else Outcome.DISLIKED)

    @classmethod
    def of_held(cls, finding: Finding) -> Self:
        """Of one that was closed before it could be posted."""
        return cls(_groups(finding), WHILE_HELD[finding.state])

    @property
    def tally_keys(self) -> list[str]:
        return [f"{group} {self.outcome}" for group in self.groups]


def _groups(finding: Finding) -> tuple[str, ...]:
    band = min(9, int(round(finding.confidence * 10, 6))) / 10
    proof = "reproduced" if finding.is_reproduced else "other"
    return *(f"skill {name}" for name in finding.skills), f"band {band:.1f}", f"proof {proof}"


def accepted_range(outcomes: Counter[Outcome]) -> tuple[float, float]:
    """The share that is accepted now, and what it would be if all that are waiting were too."""
    accepted = sum(outcomes[it] for it in ACCEPTED)
    return accepted / outcomes.total(), (accepted + outcomes[Outcome.WAITING]) / outcomes.total()
