"""A review that waits for a person. Nothing in one reaches GitHub unless that person says so."""

from collections.abc import Iterable
from enum import StrEnum
from typing import Self

from controller.domain.finding import Finding, FindingState, Severity, still_open
from controller.domain.frozen import Frozen

AWAITING = "Awaiting a maintainer"  # All that the check says of a held review.


class HoldReason(StrEnum):
    """The most urgent first."""

    SECURITY = "security"
    BESIDE_SECURITY = "beside-security"
    CONFIDENCE = "confidence"
    COST_CAP = "cost-cap"

    @property
    def explanation(self) -> str:
        return {
            HoldReason.SECURITY: "A comment would disclose a critical security finding.",
            HoldReason.BESIDE_SECURITY: "Its reviewers knew of a held security finding.",
            HoldReason.CONFIDENCE: "The reviewers were not confident enough.",
            HoldReason.COST_CAP: "The pull request's cost cap has stopped its reviews.",
        }[self]


class Resolution(StrEnum):
    PUBLISHED = "published"
    DISMISSED = "dismissed"
    FIXED = "fixed"
    SUPERSEDED = "superseded"


class Hold(Frozen, frozen=True):
    id: str
    reason: HoldReason
    created_at: float
    patch: str
    head: str
    findings: tuple[Finding, ...] = ()
    stale: bool = False  # The code has changed since.
    sent: bool = False  # Saved before the POST that publishes it.
    resolution: Resolution | None = None
    decided_by: str = ""
    note: str = ""

    @property
    def priority(self) -> int:
        """Lower is sooner: by reason, then by its gravest finding."""
        gravest = min((finding.severity.rank for finding in self.findings), default=0)
        return list(HoldReason).index(self.reason) * len(Severity) + gravest

    @property
    def open_findings(self) -> list[Finding]:
        return still_open(self.findings)

    @property
    def guards_secret(self) -> bool:
        return self.resolution is None and self.reason is HoldReason.SECURITY

    @property
    def withholds_verdict(self) -> bool:
        return self.resolution is None and self.reason is not HoldReason.COST_CAP

    @property
    def remembered(self) -> tuple[Finding, ...]:
        """What later reviews must not raise again. The rest of a stale hold can be found anew."""
        if self.guards_secret:
            return tuple(filter(is_grave_vulnerability, self.findings))
        return tuple(it for it in self.findings if it.state is FindingState.DISMISSED)

    def why_outdated(self, findings: Iterable[str] = ()) -> str:
        """Why a decision on these findings comes too late, as a clause. Empty if it does not."""
        if self.resolution is Resolution.FIXED:
            return "a later review verified that the vulnerability is fixed"
        if self.resolution and self.stale and not self.decided_by:
            return "a push changed the code that was reviewed"
        if self.resolution is Resolution.SUPERSEDED:
            return "a later review took this one's place, or the pull request closed"
        if self.resolution:
            return f"{self.decided_by} already decided on it"
        gone = ", ".join(sorted(set(findings) - {it.id for it in self.open_findings}))
        if gone and self.stale:
            return (
                f"a push changed the code, and this item no longer has finding {gone}"
                " (the next review reports whatever still applies)"
            )
        return gone and f"this item has no open finding {gone}"

    def outdated(self) -> Self:
        """After a push. Only a vulnerability outlives the code that it was found in."""
        if not self.withholds_verdict:
            return self
        if self.guards_secret:
            return self.changed(stale=True, findings=self.remembered)
        return self.changed(stale=True).superseded()

    def superseded(self) -> Self:
        return self.changed(resolution=Resolution.SUPERSEDED)

    def less_fixed(self, evidence: dict[str, str]) -> Self:
        if not self.guards_secret:
            return self
        findings = tuple(
            it.closed(FindingState.FIXED, evidence[it.id]) if it.id in evidence else it
            for it in self.findings
        )
        is_safe = not any(
            is_grave_vulnerability(it) and it.state is FindingState.OPEN for it in findings
        )
        return self.changed(findings=findings, resolution=Resolution.FIXED if is_safe else None)

    def decided(self, publish: tuple[str, ...], by: str, note: str) -> Self:
        """Whatever is not chosen for publishing is dismissed."""
        findings = tuple(
            it if it.id in publish else it.closed(FindingState.DISMISSED, note)
            for it in self.findings
        )
        resolution = Resolution.PUBLISHED if publish else Resolution.DISMISSED
        return self.changed(findings=findings, resolution=resolution, decided_by=by, note=note)


def is_grave_vulnerability(finding: Finding) -> bool:
    is_security = finding.category == "security" or "security-review" in finding.skills
    return is_security and finding.severity is Severity.CRITICAL
