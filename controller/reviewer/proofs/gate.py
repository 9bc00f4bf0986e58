"""Which findings a review leaves out because of their tests, for want of one, or for a lesson."""

from controller.domain.finding import Finding, Severity
from controller.domain.hold import is_grave_vulnerability
from controller.domain.policy import ReviewPolicy
from controller.domain.proof import ProofStatus
from controller.reviewer.result import Review


def is_disproved(finding: Finding) -> bool:
    """The change's code could cheat a control, and one failed exploit does not show safety."""
    passes = finding.proof is not None and finding.proof.status is ProofStatus.PASSES
    is_too_grave = finding.severity is Severity.CRITICAL or finding.category == "security"
    return passes and not is_too_grave and not finding.diagnostic


def is_unproved(finding: Finding, policy: ReviewPolicy) -> bool:
    is_exempt = bool(finding.diagnostic) or is_grave_vulnerability(finding) or finding.is_excused
    needs_proof = policy.proofs == "require" and finding.category == "correctness" and not is_exempt
    return needs_proof and not (finding.proof and finding.proof.holds) and not is_disproved(finding)


def stands(finding: Finding, policy: ReviewPolicy) -> bool:
    return not (is_disproved(finding) or is_unproved(finding, policy) or finding.is_excused)


def applied(review: Review, policy: ReviewPolicy) -> Review:
    """Only when a try ends: until then, any skill may yet bring a better test."""
    findings = reopened(review).findings
    return review.changed(
        findings=tuple(it for it in findings if stands(it, policy)),
        disproved=tuple(filter(is_disproved, findings)),
        unproved=tuple(it for it in findings if is_unproved(it, policy)),
        excused=tuple(it for it in findings if it.is_excused and not is_disproved(it)),
    )


def reopened(review: Review) -> Review:
    """For another try, whose reports must merge with those that the last one left out."""
    # A marker keeps only their names. The skills then run again, and may find them anew.
    left_out = (it for it in (*review.disproved, *review.unproved, *review.excused) if it.quote)
    findings = (*review.findings, *left_out)
    return review.changed(findings=findings, disproved=(), unproved=(), excused=())
