"""The confidence gate: what is posted, what is withheld, and what waits for a person."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

from controller.domain.finding import Finding
from controller.domain.hold import HoldReason, is_grave_vulnerability
from controller.domain.policy import GatePolicy


@dataclass(frozen=True)
class Decision:
    passed: tuple[Finding, ...]  # All posted, or with `hold` all held.
    withheld: tuple[Finding, ...]
    hold: HoldReason | None


def decide(
    findings: Sequence[Finding],
    policy: GatePolicy,
    *,
    is_private: bool,
    guards_secret: bool = False,
) -> Decision:
    """`guards_secret`: the reviewers were told of a held vulnerability, and might mention it."""
    passed = tuple(it for it in findings if it.confidence >= policy.min_confidence)
    withheld = tuple(it for it in findings if it.confidence < policy.min_confidence)
    holds_security = not is_private or policy.hold_private_security
    hold = None
    if holds_security and any(map(is_grave_vulnerability, passed)):
        hold = HoldReason.SECURITY
    elif passed and guards_secret:
        hold = HoldReason.BESIDE_SECURITY
    # Rounded, so that three findings at exactly the threshold do not fall a hair below it.
    elif passed and round(fmean(it.confidence for it in passed), 9) < policy.min_mean_confidence:
        hold = HoldReason.CONFIDENCE
    return Decision(passed, withheld, hold)
