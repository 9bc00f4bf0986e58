"""Whose fault a failure is. docs/ci.md gives the reasons for the order."""

from controller.steps.ci.change import Change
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


def compared(ours: Excerpt, on_base: Excerpt, change: Change) -> OnBase:
    if not (ours.signature and on_base.signature):
        return OnBase.NOT_COMPARED
    if ours.signature != on_base.signature:
        return OnBase.DIFFERENT
    if ours.failed_tests or ours.infrastructure:
        return OnBase.ALIKE
    # A signature misses a second error with the first one's words, and a formatter's second file.
    new_files = set(change.files_named_in(ours)) - set(change.files_named_in(on_base))
    has_more = new_files or len(ours.places) > len(on_base.places)
    return OnBase.DIFFERENT if has_more else OnBase.ALIKE
