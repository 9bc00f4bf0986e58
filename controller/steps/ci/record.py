"""What the CI step remembers of a pull request's head. All text from CI is masked already."""

from enum import StrEnum
from typing import Self

from controller.domain.ci import CiSeen, LogProblem, Source, State
from controller.domain.frozen import Frozen
from controller.reconcile.context import Context
from controller.reconcile.step import Record
from controller.steps.ci.log.excerpt import Excerpt
from controller.steps.ci.remedy_record import Remedies


class Fault(StrEnum):
    """Whose fault a failure is. A check lists them in this order, the author's own first."""

    CHANGE = "change"
    UNKNOWN = "unknown"
    INFRASTRUCTURE = "infrastructure"
    FLAKY = "flaky"
    BASE = "base"


class Standing(StrEnum):
    """What has become of a failure since."""

    RED = "red"
    RERUNNING = "rerunning"
    PASSED = "passed"


class OnBase(StrEnum):
    """How the same job does on the base branch."""

    ALIKE = "alike"
    ALIKE_BUT_FIXED = "alike-but-fixed"  # It failed alike, and has passed since.
    DIFFERENT = "different"
    NOT_COMPARED = "not-compared"  # It fails, but one of the two says too little of how.
    PASSES = "passes"


class Reading(Frozen, frozen=True):
    """What one attempt at a job says of itself."""

    excerpt: Excerpt = Excerpt()  # Of its log, or else of its output and annotations.
    problem: LogProblem | None = None  # Why a job of GitHub Actions has no log.
    is_over_limit: bool = False  # The commit's allowance was used up, so nothing was read.
    size: int = 0  # The bytes downloaded, in all tries.


class JobLink(Frozen, frozen=True):
    name: str
    url: str = ""  # Only ever a page on GitHub.
    attempt: int = 1


class BaseResult(Frozen, frozen=True):
    outcome: OnBase
    job: JobLink
    sha: str


class ChangedLine(Frozen, frozen=True):
    """A line that the pull request changed, and a failure points at."""

    path: str
    line: int  # In the head commit.
    message: str
    logged_path: str = ""  # Set if the log gave only the end of the path.


class Evidence(Frozen, frozen=True):
    """What is known of a failure besides its own text."""

    base: BaseResult | None = None
    passed: JobLink | None = None  # Another attempt at this commit.
    times_failed: int = 1  # The most attempts at one job that were red.
    lines: tuple[ChangedLine, ...] = ()
    files: tuple[str, ...] = ()  # Changed files that the failure names, at any line or none.
    changes_workflow: bool = False  # The workflow could not start, and its file was changed.


class Failure(Frozen, frozen=True):
    """One thing that went wrong, in however many jobs."""

    key: str  # It stays the same across re-runs of this commit.
    jobs: tuple[JobLink, ...]  # The reading is that of the first.
    job_count: int  # A report lists only the first few.
    source: Source
    state: State
    standing: Standing
    reading: Reading
    evidence: Evidence
    fault: Fault

    @property
    def excerpt(self) -> Excerpt:
        return self.reading.excerpt

    @property
    def signature(self) -> str:
        return self.excerpt.signature

    @property
    def is_excused(self) -> bool:
        """The evidence lays it on the base branch, a flake or the runner."""
        return self.fault not in (Fault.CHANGE, Fault.UNKNOWN)


class CiRecord(Record, frozen=True):
    remedies: Remedies = Remedies()
    seen: CiSeen = CiSeen()
    head: str = ""  # The commit that the fields below are about.
    readings: dict[str, Reading] = {}  # By attempt, so that no log is read twice.
    base_readings: dict[str, Reading] = {}
    failures: tuple[Failure, ...] = ()  # In the order of the check.

    def at(self, head: str) -> Self:
        """A push leaves nothing of the last commit's CI."""
        if head == self.head:
            return self
        return self.changed(head=head, readings={}, base_readings={}, failures=())

    def failure(self, key: str) -> Failure | None:
        return next((it for it in self.failures if it.key == key), None)

    @property
    def remediable(self) -> list[Failure]:
        """Those that are still red, and say enough for a cause or a mend to go on."""
        return [it for it in self.failures if it.standing is Standing.RED and it.signature]

    def with_remedies(self, **fields: object) -> Self:
        return self.changed(remedies=self.remedies.changed(**fields))


CiContext = Context[CiRecord]
