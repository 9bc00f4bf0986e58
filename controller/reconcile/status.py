"""The status manager: the only writer of Check Runs, and the reader of the markers in them."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from typing import Generic, Self, TypeVar

import structlog
from pydantic import BaseModel

from controller.domain.audit import Entry, Kind, timeline_path
from controller.domain.check import (
    PASSING,
    Check,
    CheckRun,
    Conclusion,
    Mode,
    OtherCheck,
    read_marker,
    write_marker,
)
from controller.domain.errors import Forbidden, Gone
from controller.domain.frozen import Frozen
from controller.domain.markdown import paragraphs
from controller.domain.pull_read import PullRead
from controller.domain.pull_request import PullRequest
from controller.domain.work import Lease
from controller.github.client import RepositoryClient
from controller.reconcile.override import Override, Overrides
from controller.reconcile.trail import Trail
from controller.store.locks import UNKNOWN_VERSION
from controller.store.previews import Preview
from controller.store.store import Store
from controller.telemetry import metrics

log = structlog.get_logger()

_COMMITS_SEARCHED = 10
_MAX_MARKER_BYTES = 60_000
_OBSERVED = "pullwarden only observes this repository now, and writes nothing more here."
_WORST_FIRST = (
    None,
    Conclusion.FAILURE,
    Conclusion.ACTION_REQUIRED,
    Conclusion.NEUTRAL,
    Conclusion.SUCCESS,
)


class Report(Frozen, frozen=True):
    """All that a check says of one pull request. It is stored: only add fields with defaults."""

    number: int
    override: Override | None = None  # The status manager sets it.

    @property
    def conclusion(self) -> Conclusion | None:
        """None while the check runs."""
        raise NotImplementedError

    @property
    def failing_rules(self) -> tuple[str, ...]:
        """What would fail the check if it were enforced."""
        return ()

    @property
    def rank(self) -> int:
        """The worst is the lowest."""
        rank = _WORST_FIRST.index(self.conclusion)
        return len(_WORST_FIRST) if self.override and self.override.is_granted else rank

    def trimmed(self, items: int) -> Self:
        """With lists of about this length, so that it fits in a marker. The conclusion stays."""
        return self


T = TypeVar("T", bound=Report)


class Marker(BaseModel, Generic[T], frozen=True):
    """The state that is hidden in a check's text, from which a lost record is recovered."""

    pulls: tuple[T, ...] = ()  # Each open pull request on the commit, the worst first.
    rerun: str = ""  # The last re-run request that was answered.

    @classmethod
    def of(cls, reports: Iterable[T], rerun: str) -> Self:
        ordered = sorted(reports, key=lambda it: (it.rank, it.number))
        for pulls, items in ((30, 150), (30, 60), (10, 20), (3, 5), (1, 1)):
            marker = cls(pulls=tuple(it.trimmed(items) for it in ordered[:pulls]), rerun=rerun)
            if len(write_marker(marker)) <= _MAX_MARKER_BYTES:
                break
        return marker

    def report_on(self, pull: PullRequest) -> T | None:
        return next((it for it in self.pulls if it.number == pull.number), None)


@dataclass(frozen=True)
class CheckType(Generic[T]):
    """A step's Check Run."""

    name: str
    marker: type[Marker[T]]
    render: Callable[[T, str], Check]  # Given one report, and the name.
    judges_text: bool = False  # Then an edit of the title or description ends an override.
    is_informational: bool = False  # It cannot block, so it is never required or enforced.

    def showing(self, marker: Marker[T]) -> Check:
        """Checks belong to commits, so pull requests on one commit share one. The worst wins."""
        checks = {it.number: self._rendered(it) for it in marker.pulls}
        number, check = next(iter(checks.items()))
        if len(checks) > 1:
            opening = "These pull requests share this commit, so they share this check."
            sections = (f"## #{n}: {it.title}\n\n{it.summary}" for n, it in checks.items())
            summary = paragraphs(opening, *sections)
            check = replace(check, title=f"#{number}: {check.title}", summary=summary)
        return replace(check, external_id=",".join(map(str, checks)))

    def _rendered(self, report: T) -> Check:
        check = self.render(report, self.name)
        return report.override.shown_on(check) if report.override else check


@dataclass
class StatusManager:
    """It lasts one reconcile, and remembers the runs that it has read or written."""

    github: RepositoryClient
    store: Store
    lease: Lease
    # None of these is there for a merge queue's commit that names no pull request.
    trail: Trail | None = None
    overrides: Overrides | None = None
    dashboard_url: str = ""
    _runs: dict[tuple[str, str], CheckRun | None] = field(default_factory=dict)
    _pretended: dict[tuple[str, str], CheckRun] = field(default_factory=dict)
    _others: dict[tuple[str, str], tuple[OtherCheck, ...]] = field(default_factory=dict)

    def remember(self, read: PullRead) -> None:
        self._runs |= {(read.pull.head_sha, name): run for name, run in read.runs.items()}

    @contextmanager
    def editing(
        self, check: CheckType[T], sha: str, mode: Mode, *, survey: bool = False
    ) -> Iterator["Status[T]"]:
        """Writers of one check on one commit take turns.

        A run that was read before our turn is read again, unless it is as the last writer left it.
        With `survey`, that request lists other tools' checks too.
        """
        key, lock = (sha, check.name), f"{self.github.name}@{sha} {check.name}"
        self._pretended.pop(key, None)
        with self.store.locks.holding(self.lease, lock, lambda: self._version(key)) as left:
            if left not in (None, self._version(key)):
                self._runs.pop(key, None)
            if survey and key not in self._runs:
                self._runs[key], self._others[key] = self.github.checks.survey(*key)
            yield Status(self, check, sha, mode, self.marker(check.name, check.marker, sha))

    def run(self, name: str, sha: str) -> CheckRun | None:
        if pretended := self._pretended.get((sha, name)):
            return pretended
        if (sha, name) not in self._runs:
            self._runs[sha, name] = self.github.checks.newest(sha, name)
        return self._runs[sha, name]

    def other_checks(self, name: str, sha: str) -> tuple[OtherCheck, ...]:
        if (sha, name) not in self._others:
            self._others[sha, name] = self.github.checks.survey(sha, name)[1]
        return self._others[sha, name]

    def marker(self, name: str, kind: type[Marker[T]], sha: str) -> Marker[T]:
        run = self.run(name, sha)
        return (run and read_marker(run.check.text, kind)) or kind()

    def history(
        self, name: str, kind: type[Marker[T]], pull: PullRequest, earlier_head: str
    ) -> Iterator[T]:
        """Its reports on its last commits, the newest first. A force-push hides earlier ones."""

        def commits() -> Iterator[str]:
            yield from filter(None, (pull.head_sha, earlier_head))
            if pull.commit_count > 1:
                recent = self.github.pulls.commits(pull.number)[-_COMMITS_SEARCHED:]
                yield from (it.sha for it in reversed(recent) if it.sha != pull.head_sha)

        return filter(None, (self.marker(name, kind, sha).report_on(pull) for sha in commits()))

    def write(self, sha: str, check: Check, marker: Marker[T], *, afresh: bool = False) -> None:
        """Make GitHub show `check`. A write whose reply was lost is found by the next read."""
        checks = self.github.checks
        wanted = check.linking_to(self._timelines(marker)).carrying(marker)
        run = None if afresh else self.run(check.name, sha)
        if run and run.check == wanted and run.annotation_count == len(wanted.annotations):
            return
        self._runs.pop((sha, check.name), None)  # Unknown, unless GitHub confirms the write.
        self._pretended.pop((sha, check.name), None)
        # GitHub cannot take an annotation back, nor reliably reopen a completed run.
        if run is None or run.annotation_count or (run.check.conclusion and not wanted.conclusion):
            run = checks.create(sha, wanted)
        else:
            try:
                run = checks.update(sha, run.id, wanted)
            except Forbidden:  # Octo STS may have given us another App of its pool this time.
                run = checks.create(sha, wanted)
        self._runs[sha, check.name] = run
        metrics.CHECKS_WRITTEN.labels(check.name, check.conclusion or "running").inc()
        log.info("check written", check=check.name, conclusion=check.conclusion, sha=sha)

    def pretend(self, sha: str, check: Check, marker: BaseModel) -> None:
        """The rest of this reconcile reads `check` as if it had been written."""
        self._pretended[sha, check.name] = CheckRun(0, check.carrying(marker), 0)

    def _timelines(self, marker: Marker[T]) -> dict[int, str]:
        """The marker decides, so that pull requests on one commit all want the same check."""
        if not (self.dashboard_url and self.trail):
            return {}
        origin = self.trail.origin
        numbers = [it.number for it in marker.pulls] or [origin.number]
        return {it: self.dashboard_url + timeline_path(origin.repository, it) for it in numbers}

    def _version(self, key: tuple[str, str]) -> str:
        if key not in self._runs:
            return UNKNOWN_VERSION
        return run.version if (run := self._runs[key]) else "no run"


@dataclass
class Status(Generic[T]):
    """One check on one commit, while its lock is held."""

    manager: StatusManager
    check: CheckType[T]
    sha: str
    mode: Mode
    marker: Marker[T]

    @property
    def other_checks(self) -> tuple[OtherCheck, ...]:
        """The first use may cost a request."""
        return self.manager.other_checks(self.check.name, self.sha)

    @property
    def is_running(self) -> bool:
        run = self.manager.run(self.check.name, self.sha)
        return run is not None and run.check.conclusion is None

    def report(self, pull: PullRequest, report: T | None) -> None:
        """Show this report beside those of the commit's other pull requests. None withdraws it."""
        if report and self.mode is not Mode.ENFORCE and self.sha == pull.head_sha:
            self._keep_preview(pull, report)
        if self.mode is Mode.OBSERVE:
            self.conclude(Conclusion.NEUTRAL, "Only observed", _OBSERVED)
            if report:
                alone = self.check.marker(pulls=(report,))
                self.manager.pretend(
                    self.sha, Check(self.check.name, Conclusion.NEUTRAL, "", ""), alone
                )
            return
        others = [it for it in self.marker.pulls if it.number != pull.number and self._is_here(it)]
        if reports := [*others, *([self._with_override(pull, report)] if report else [])]:
            rerun = self.manager.lease.last_rerun(self.check.name, self.marker.rerun)
            # A re-run gets a new run, as people expect of that button: once, even across a crash.
            afresh = rerun != self.marker.rerun and not self.is_running
            self.marker = self.check.marker.of(reports, rerun)
            self.manager.write(
                self.sha, self.check.showing(self.marker), self.marker, afresh=afresh
            )

    def conclude(self, conclusion: Conclusion, title: str, summary: str) -> None:
        """End the check with no report. An observed one is written only if it was left running."""
        if self.is_running or self.mode is not Mode.OBSERVE:
            check = Check(self.check.name, conclusion, title, summary)
            self.manager.write(self.sha, check, self.marker)

    def _with_override(self, pull: PullRequest, report: T) -> T:
        manager, check = self.manager, self.check
        # A merge queue's commit passes on the override that let the pull request enter.
        is_unneeded = self.sha != pull.head_sha and report.conclusion in PASSING
        if manager.overrides is None or is_unneeded:
            return report
        shown = manager.marker(check.name, check.marker, pull.head_sha).report_on(pull)
        override = shown.override if shown else None
        return report.changed(
            override=manager.overrides.current(override, judges_text=check.judges_text)
        )

    def _keep_preview(self, pull: PullRequest, report: T) -> None:
        if report.conclusion is None:
            return
        check, rules = self.check.render(report, self.check.name), report.failing_rules
        preview = Preview(
            check=check.name,
            mode=self.mode,
            head=pull.head_sha,
            title=check.title,
            summary=check.summary,
            failing_rules=rules,
        )
        manager = self.manager
        is_news = manager.store.previews.put(manager.lease, pull, preview)
        if is_news and manager.trail and self.mode is Mode.OBSERVE:
            outcome = f"fail ({', '.join(rules)})" if rules else "pass"
            text = f"Observed only. Enforced, {check.name} would {outcome}: {check.title}."
            if self.check.is_informational:
                text = f"Observed only. {check.name} would say: {check.title}."
            manager.trail.add(Entry(Kind.DECISION, text, {"summary": check.summary}))

    def _is_here(self, report: T) -> bool:
        with suppress(Gone):
            live = self.manager.github.pulls.read(report.number)
            return live.is_open and live.head_sha == self.sha
        return False
