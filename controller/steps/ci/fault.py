"""Whose fault a failure is. docs/ci.md gives the reasons for the order."""

from controller.steps.ci.log.excerpt import Excerpt
from controller.steps.ci.log.infrastructure import Reason
from controller.steps.ci.record import Evidence, Fault, OnBase


def whose_fault(excerpt: Excerpt, evidence: Evidence) -> Fault:
    """What other runs did outweighs what this one printed."""
    if evidence.passed:
        return Fault.FLAKY
    if evidence.base and evidence.base.outcome in (OnBase.ALIKE, OnBase.ALIKE_BUT_FIXED):
        return Fault.BASE
    trouble = excerpt.infrastructure
    if trouble and trouble.reason is Reason.RUNNER_LOST:
        return Fault.INFRASTRUCTURE
    # New code can fill the memory or the disk, or call the wrong address.
    if evidence.lines or evidence.changes_workflow:
        return Fault.CHANGE
    return Fault.INFRASTRUCTURE if trouble else Fault.UNKNOWN


def compared(ours: Excerpt, on_base: Excerpt) -> OnBase:
    if not (ours.signature and on_base.signature):
        return OnBase.NOT_COMPARED
    # A signature ignores line numbers, so it misses a second error with the first one's words.
    has_more = not ours.failed_tests and len(ours.places) > len(on_base.places)
    is_alike = ours.signature == on_base.signature and not has_more
    return OnBase.ALIKE if is_alike else OnBase.DIFFERENT
