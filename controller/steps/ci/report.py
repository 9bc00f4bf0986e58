"""All that the CI check says of one pull request. It is kept in the check's marker."""

from collections.abc import Sequence
from typing import Self

from controller.domain.check import Conclusion
from controller.domain.ci import CommitCi, State
from controller.domain.pull_request import PullRequest
from controller.reconcile.status import Marker, Report
from controller.steps.ci.record import Failure, JobLink
from controller.steps.ci.remedy_record import Remedies

MAX_IN_FULL = 10  # Further failures get a line each.
MAX_ANNOTATIONS = 50  # They fit in the request that makes the check, so none is sent twice.
_MAX_LISTED = 60
_MAX_NAMES = 5
_ITEMS_FOR_A_PATCH = 20
_BYTES_AN_ITEM = 160  # For excerpts: 24,000 in all, in a report that need not be trimmed.


class CiReport(Report, frozen=True):
    head: str
    base_ref: str
    repository_url: str
    failures: tuple[Failure, ...] = ()
    omitted: int = 0  # Failures that there was no room for.
    gates: tuple[JobLink, ...] = ()
    cancelled: int = 0
    is_unfinished: bool = False
    can_read_statuses: bool = True
    remedies: Remedies = Remedies()
    may_apply: bool = False
    stopped: str = ""  # Why a cause or a mend has to wait.
    fetch_problem: str = ""

    @classmethod
    def of(
        cls, pull: PullRequest, ci: CommitCi, failures: Sequence[Failure], gates: Sequence[JobLink]
    ) -> Self:
        states = [job.state for job in ci.jobs]
        return cls(
            number=pull.number,
            head=pull.head_sha,
            base_ref=pull.base_ref,
            repository_url=pull.url.rpartition("/pull/")[0],
            failures=tuple(failures),
            gates=tuple(gates[:_MAX_NAMES]),
            cancelled=states.count(State.CANCELLED),
            is_unfinished=ci.is_running or State.AWAITING_APPROVAL in states,
            can_read_statuses=ci.can_read_statuses,
        )

    @property
    def conclusion(self) -> Conclusion:
        """Always: then it never blocks, and no lost event can leave it green or running."""
        return Conclusion.NEUTRAL

    def trimmed(self, items: int) -> Self:
        listed = self.failures[: min(items, _MAX_LISTED)]
        share = items * _BYTES_AN_ITEM // max(1, min(len(listed), MAX_IN_FULL))
        failures, room = [], min(items, MAX_ANNOTATIONS)
        for index, failure in enumerate(listed):
            lines = failure.evidence.lines[: max(1, room)]
            room -= len(lines)
            shown = failure.excerpt.changed(
                text=_without_middle(failure.excerpt.text, share) if index < MAX_IN_FULL else "",
                failed_tests=failure.excerpt.failed_tests[:1],
                places=(),
            )
            failures.append(
                failure.changed(
                    jobs=failure.jobs[:_MAX_NAMES],
                    reading=failure.reading.changed(excerpt=shown, size=0),
                    evidence=failure.evidence.changed(lines=lines),
                )
            )
        omitted = self.omitted + len(self.failures) - len(listed)
        remedies = self.remedies if items >= _ITEMS_FOR_A_PATCH else self.remedies.changed(mends=())
        return self.changed(failures=tuple(failures), omitted=omitted, remedies=remedies)


CiMarker = Marker[CiReport]


def _without_middle(text: str, limit: int) -> str:
    """An excerpt opens with the step and the first error, and ends with the tool's summary."""
    encoded, gap = text.encode(), "\n…\n"
    if len(encoded) <= limit:
        return text
    half = (limit - len(gap.encode())) // 2
    start, end = (it.decode(errors="ignore") for it in (encoded[:half], encoded[-half:]))
    return start.rpartition("\n")[0] + gap + end.partition("\n")[2]
