"""What the runs of a test so far prove, or which run is needed next."""

from collections.abc import Mapping, Sequence
from enum import StrEnum
from typing import NamedTuple

from controller.domain.proof import Doubt, ProofStatus


class Verdict(StrEnum):
    PASSED = "passed"
    FAILED = "failed"


Outcome = Verdict | Doubt
# These say nothing about the code, so the same run is worth making again later.
NOT_RUN = (Doubt.SANDBOX_FAULT, Doubt.OUT_OF_RUNS)
# On the merge base, these are what a test of new code comes to.
_NO_BASE = (Verdict.FAILED, Doubt.NOT_LOADED, Doubt.SKIPPED, Doubt.NO_COMMAND)


class Trial(StrEnum):
    HEAD = "head"
    CONTROL = "control"  # On the head too.
    BASE = "base"
    SUGGESTION = "suggestion"


Seen = Mapping[Trial, Sequence[Outcome]]


class Decision(NamedTuple):
    result: ProofStatus | Doubt
    suggestion_passes: bool | None = None


def on_head(seen: Seen) -> Outcome | Trial:
    """Failed takes two failures, and passed takes a control that fails. Every run is counted in."""
    runs = seen[Trial.HEAD]
    if Verdict.PASSED in runs and Verdict.FAILED in runs:
        return Doubt.FLAKY
    if doubt := next((it for it in runs if isinstance(it, Doubt)), None):
        return doubt
    if Verdict.PASSED not in runs:
        return Verdict.FAILED if len(runs) >= 2 else Trial.HEAD
    if not seen[Trial.CONTROL]:
        return Trial.CONTROL
    control = seen[Trial.CONTROL][0]
    if control is Verdict.FAILED:
        return Verdict.PASSED
    return control if control in (*NOT_RUN, Doubt.TIMED_OUT, Doubt.KILLED) else Doubt.RIGGED


def decide(seen: Seen, has_suggestion: bool) -> Decision | Trial:
    head = on_head(seen)
    if isinstance(head, Trial):
        return head
    if head is not Verdict.FAILED:
        return Decision(head if isinstance(head, Doubt) else ProofStatus.PASSES)
    if not seen[Trial.BASE]:
        return Trial.BASE
    base = seen[Trial.BASE][0]
    if isinstance(base, Doubt) and base not in _NO_BASE:
        return Decision(base)
    if has_suggestion and not seen[Trial.SUGGESTION]:
        return Trial.SUGGESTION
    fixed = seen[Trial.SUGGESTION][0] if has_suggestion else None
    passes = None if fixed in (None, *NOT_RUN) else fixed is Verdict.PASSED
    if base is Verdict.PASSED:
        return Decision(ProofStatus.REPRODUCED, passes)
    if isinstance(fixed, Doubt) and fixed in NOT_RUN:
        return Decision(fixed)
    return Decision(ProofStatus.DEMONSTRATED if passes else Doubt.FAILS_BEFORE, passes)
