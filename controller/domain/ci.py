"""What the repository's own CI says of a commit. Its names and texts are all untrusted."""

from dataclasses import dataclass
from enum import StrEnum

from controller.domain.frozen import Frozen

ACTIONS_APP = "github-actions"


class State(StrEnum):
    RUNNING = "running"  # Or queued.
    AWAITING_APPROVAL = "awaiting-approval"
    PASSED = "passed"
    SKIPPED = "skipped"  # Or neutral.
    CANCELLED = "cancelled"  # Or left unfinished until GitHub called it stale.
    FAILED = "failed"
    TIMED_OUT = "timed-out"
    STARTUP_FAILURE = "startup-failure"  # No job began, as when the workflow's file is invalid.

    @property
    def is_red(self) -> bool:
        return self in (State.FAILED, State.TIMED_OUT, State.STARTUP_FAILURE)

    @property
    def is_green(self) -> bool:
        return self in (State.PASSED, State.SKIPPED)


class Source(StrEnum):
    JOB = "job"  # Of GitHub Actions. Only these have logs.
    RUN = "run"  # A workflow's run, where none of its jobs accounts for its state.
    CHECK = "check"  # Another system's Check Run.
    STATUS = "status"  # A commit status.


@dataclass(frozen=True)
class JobStep:
    name: str
    state: State


@dataclass(frozen=True)
class Job:
    """One result of CI, from whichever source. Each attempt at a job has an id of its own."""

    source: Source
    id: int
    name: str
    state: State
    sha: str
    url: str = ""  # Its page on GitHub. For a status, whatever address the other system gave.
    system: str = ""  # The name of the App that reported it.
    changed_at: float = 0  # When it ended, or else began.
    output: str = ""  # A status's description, or the output of a check that is not green.
    annotation_count: int = 0
    # The rest is for GitHub Actions. All but `run` need the permission Actions: read.
    run: int = 0
    attempt: int = 1
    workflow: str = ""
    workflow_id: int = 0
    workflow_path: str = ""
    event: str = ""  # On `pull_request`, a run tests the head merged into the base.
    steps: tuple[JobStep, ...] = ()  # Read only for runs with a failure or a re-run.
    earlier: tuple["Job", ...] = ()  # Its earlier attempts at this commit, the newest first.

    @property
    def failed_step(self) -> str:
        return next((step.name for step in self.steps if step.state.is_red), "")


class CiSeen(Frozen, frozen=True):
    """A step's last look at a commit's CI. It is stored, for the sweep to compare with GitHub."""

    sha: str = ""
    is_settled: bool = False  # Whether only news from CI could change what the step says.
    changed_at: float = 0
    runs: tuple[str, ...] = ()  # For each workflow run, its id, attempt and whether it had ended.


@dataclass(frozen=True)
class CommitCi:
    """The latest attempt at everything, less pullwarden's own checks and jobs."""

    sha: str
    jobs: tuple[Job, ...]
    runs: tuple[str, ...] = ()  # As `CiSeen` has them.
    can_read_actions: bool = True  # If not, jobs have no logs, and runs with no job are unseen.
    can_read_statuses: bool = True

    @property
    def failed(self) -> tuple[Job, ...]:
        return tuple(job for job in self.jobs if job.state.is_red)

    @property
    def is_running(self) -> bool:
        return any(job.state is State.RUNNING for job in self.jobs)

    @property
    def seen(self) -> CiSeen:
        """A commit with no results is unsettled too, since its CI may be about to begin."""
        return CiSeen(
            sha=self.sha,
            is_settled=bool(self.jobs) and not self.is_running,
            changed_at=max((job.changed_at for job in self.jobs), default=0),
            runs=self.runs,
        )


class LogProblem(StrEnum):
    EXPIRED = "expired"
    MISSING = "missing"  # As it can be for a moment after the job has ended.
    TOO_LARGE = "too-large"
    NO_PERMISSION = "no-permission"
    UNREACHABLE = "unreachable"  # The storage failed, or was too slow.

    @property
    def may_pass(self) -> bool:
        return self in (LogProblem.MISSING, LogProblem.UNREACHABLE)


class NoLog(Exception):
    def __init__(self, problem: LogProblem) -> None:
        super().__init__(f"the job's log cannot be read: {problem}")
        self.problem = problem
