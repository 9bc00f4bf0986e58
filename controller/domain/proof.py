"""A test that a model wrote for a finding, and what the host saw when it ran it."""

from enum import StrEnum

from controller.domain.frozen import Frozen


class ProofStatus(StrEnum):
    REPRODUCED = "reproduced"  # It fails on the head twice, and passes on the merge base.
    DEMONSTRATED = "demonstrated"  # It fails on the head twice, and passes with the suggestion.
    PASSES = "passes"  # On the head, where a control that must fail did fail.
    INCONCLUSIVE = "inconclusive"


class Doubt(StrEnum):
    """Why a test shows nothing either way."""

    TIMED_OUT = "timed-out"
    KILLED = "killed"
    NO_COMMAND = "no-command"
    SANDBOX_FAULT = "sandbox-fault"
    NOT_LOADED = "not-loaded"
    SKIPPED = "skipped"
    FLAKY = "flaky"
    FAILS_BEFORE = "fails-before"  # Nothing was found that it passes on.
    RIGGED = "rigged"  # It passed, but so did the control.
    OUT_OF_RUNS = "out-of-runs"


class Proof(Frozen, frozen=True):
    """Only the host makes one. Its test and output are masked and bounded, but still untrusted."""

    status: ProofStatus
    doubt: Doubt | None = None  # Set when it is inconclusive.
    test_path: str
    test: str
    command: str = ""  # As it was run.
    output: str = ""  # Of its run on the head.
    commit: str = ""  # That head.
    suggestion_passes: bool | None = None  # None if no suggestion was tried.
    problem: str = ""  # If a run met a fault or a limit: our own words for the cause and remedy.

    @property
    def holds(self) -> bool:
        return self.status in (ProofStatus.REPRODUCED, ProofStatus.DEMONSTRATED)
