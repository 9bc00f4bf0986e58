"""Reads a commit's CI: GitHub Actions' runs, jobs and logs, and other systems' results.

Nothing here writes, and no job is ever re-run.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import islice
from typing import Any, TypeVar

from controller.domain.check import MARKER_OPENING, OtherCheck, is_our_name
from controller.domain.ci import (
    ACTIONS_APP,
    CommitCi,
    Job,
    JobStep,
    LogProblem,
    NoLog,
    Source,
    State,
)
from controller.domain.errors import Expired, Forbidden, Gone
from controller.domain.markdown import paragraphs
from controller.domain.pull_request import CiResult, PullRequest
from controller.domain.text import shorten
from controller.github import log_storage
from controller.github.checks import Checks
from controller.github.pages import PER_PAGE, PageCache
from controller.github.session import Session

_SYSTEM = "GitHub Actions"
_JOB_PAGE = re.compile(r"/actions/runs/(\d+)/jobs?/\d+")
_MAX_OUTPUT = 16_000
_MAX_LISTED = 2_000  # Of each list. A matrix has at most 256 jobs an attempt.
_BASE_RUNS_SEARCHED = 10
_CONCLUSIONS = {
    "success": State.PASSED,
    "neutral": State.SKIPPED,
    "skipped": State.SKIPPED,
    "cancelled": State.CANCELLED,
    "stale": State.CANCELLED,
    "timed_out": State.TIMED_OUT,
    "startup_failure": State.STARTUP_FAILURE,
    "action_required": State.AWAITING_APPROVAL,
}
_STATUSES = {"success": State.PASSED, "pending": State.RUNNING}

_Item = TypeVar("_Item")


@dataclass(frozen=True)
class _Run:
    whole: Job
    branch: str

    @property
    def mark(self) -> str:
        run = self.whole
        return f"{run.id}.{run.attempt}.{run.state}"

    def owning(self, job: Job) -> Job:
        run = self.whole
        return replace(
            job,
            workflow=run.workflow,
            workflow_id=run.workflow_id,
            workflow_path=run.workflow_path,
            event=run.event,
        )


@dataclass(frozen=True)
class _Check:
    job: Job
    started_at: float
    is_ours: bool


class Actions:
    """One repository's CI, for the length of one reconcile."""

    def __init__(self, session: Session, pages: PageCache, clock: Callable[[], float]) -> None:
        self._session = session
        self._pages = pages
        self._clock = clock
        self._on_base: dict[Hashable, Sequence[Job]] = {}

    def results(self, sha: str) -> CommitCi:
        """Three conditional requests, and one more for each run with a failure or a re-run."""
        checks = self._checks(sha)
        statuses = self._if_allowed(f"/commits/{sha}/status", _status, "statuses")
        runs = self._if_allowed("/actions/runs", _run, "workflow_runs", head_sha=sha)
        jobs = _latest_checks(checks)
        if runs is not None:
            listed = {run.whole.id for run in runs}
            of_runs = [job for run in _current(runs) for job in self._results_of(run, jobs)]
            jobs = [*of_runs, *(job for job in jobs if job.run not in listed)]
        # The Action repeats each of its checks as a status, whatever the check is named.
        repeated = {check.job.name for check in checks if check.is_ours}
        jobs += (replace(it, sha=sha) for it in statuses or () if it.name not in repeated)
        theirs = (job for job in jobs if not is_our_name(job.name))
        return CommitCi(
            sha,
            tuple(sorted(theirs, key=lambda job: (job.workflow, job.name, job.id))),
            runs=tuple(sorted(run.mark for run in runs or ())),
            can_read_actions=runs is not None,
            can_read_statuses=statuses is not None,
        )

    def on_base(self, job: Job, pull: PullRequest) -> Job | None:
        """The base branch's latest verdict on the same job. With none, nothing is known."""
        key = (pull.base_ref, job.workflow_id or job.source is Source.STATUS)
        if key not in self._on_base:
            self._on_base[key] = self._base_results(job, pull)
        same = [
            it
            for it in self._on_base[key]
            if (it.source, it.system, it.name) == (job.source, job.system, job.name)
        ]
        verdicts = (it for it in same if _is_verdict(it))
        return max(verdicts, key=lambda it: it.state.is_red, default=None)

    def annotations(self, job: Job) -> tuple[CiResult, ...]:
        """The first 100. It costs a request only if the job has some."""
        check = OtherCheck(job.id, job.name, job.state, job.annotation_count)
        return Checks(self._session).annotations([check])

    def log(self, job: Job) -> Iterator[bytes]:
        """The log as it arrives. Reading it raises NoLog, at the start or partway through."""
        if job.source is not Source.JOB:
            raise NoLog(LogProblem.MISSING)
        try:
            url = self._session.send("GET", f"/actions/jobs/{job.id}/logs", is_link=True).data
        except Expired:
            raise NoLog(LogProblem.EXPIRED) from None
        except Gone:
            raise NoLog(LogProblem.MISSING) from None
        except Forbidden:
            raise NoLog(LogProblem.NO_PERMISSION) from None
        yield from log_storage.download(str(url), self._clock)

    def recent_runs(self) -> dict[str, set[str]] | None:
        """The repository's newest runs by commit, as `CiSeen` has them, if we may read them."""
        runs = self._if_allowed("/actions/runs", _run, "workflow_runs", limit=PER_PAGE)
        marks = defaultdict(set)
        for run in runs or ():
            marks[run.whole.sha].add(run.mark)
        return None if runs is None else dict(marks)

    def _results_of(self, run: _Run, checks: Sequence[Job]) -> list[Job]:
        """Each job is a Check Run too, which says enough unless something has gone wrong."""
        whole = run.whole
        jobs = [run.owning(job) for job in checks if job.run == whole.id]
        has_failed = whole.state in (State.FAILED, State.TIMED_OUT)
        if has_failed or whole.attempt > 1 or any(job.state.is_red for job in jobs):
            counts = {job.id: job.annotation_count for job in jobs}
            jobs = [replace(it, annotation_count=counts.get(it.id, 0)) for it in self._jobs(run)]
        return _accounting_for(whole, jobs)

    def _jobs(self, run: _Run) -> list[Job]:
        """GitHub's `latest` can leave out the jobs that were not re-run, so this asks for all."""
        path = f"/actions/runs/{run.whole.id}/jobs"
        try:
            jobs = _latest_attempts(map(run.owning, self._list(path, _job, "jobs", filter="all")))
        except Gone:  # Someone has just deleted the run.
            return []
        if not run.whole.state.is_green:
            return jobs
        # A re-run need not have the same jobs, since a matrix can be computed.
        return [job for job in jobs if job.state.is_green or job.attempt == run.whole.attempt]

    def _base_results(self, job: Job, pull: PullRequest) -> list[Job]:
        try:
            if job.workflow_id:
                run = self._base_run(job.workflow_id, pull.base_ref)
                return [run.whole, *self._jobs(run)] if run else []
            if job.source is Source.STATUS:
                statuses = self._list(f"/commits/{pull.base_sha}/status", _status, "statuses")
                return [replace(it, sha=pull.base_sha) for it in statuses]
            return _latest_checks(self._checks(pull.base_sha))
        except (Forbidden, Gone):
            return []

    def _base_run(self, workflow: int, branch: str) -> _Run | None:
        """Only pushes count: a fork's branch can have the same name."""
        listed = self._session.get(
            f"/actions/workflows/{workflow}/runs",
            branch=branch,
            event="push",
            status="completed",
            per_page=_BASE_RUNS_SEARCHED,
        )
        return next(
            (it for it in map(_run, listed["workflow_runs"]) if _is_verdict(it.whole)), None
        )

    def _checks(self, sha: str) -> list[_Check]:
        """GitHub's `latest` goes by completion, and would hide a re-run that is under way."""
        return self._list(f"/commits/{sha}/check-runs", _check, "check_runs", filter="all")

    def _if_allowed(
        self, path: str, parse: Callable[[dict[str, Any]], _Item], within: str, **options: Any
    ) -> list[_Item] | None:
        try:
            return self._list(path, parse, within, **options)
        except (Forbidden, Gone):  # An Enterprise Server without Actions answers 404.
            return None

    def _list(
        self,
        path: str,
        parse: Callable[[dict[str, Any]], _Item],
        within: str,
        limit: int = _MAX_LISTED,
        **query: Any,
    ) -> list[_Item]:
        path = f"/repos/{self._session.repository}{path}"
        return list(islice(self._pages.read(self._session, path, parse, within, **query), limit))


def _is_verdict(job: Job) -> bool:
    return job.state.is_red or job.state is State.PASSED


def _current(runs: Iterable[_Run]) -> list[_Run]:
    """A workflow can run twice on one commit, as after a label. The newer run stands."""
    oldest_first = sorted(runs, key=lambda run: run.whole.id)
    newest = {(run.whole.workflow_id, run.whole.event, run.branch): run for run in oldest_first}
    return [run for run in newest.values() if not is_our_name(run.whole.workflow)]


def _accounting_for(run: Job, jobs: list[Job]) -> list[Job]:
    """The jobs, and the run itself if they would make it look better than it is."""
    if run.state is State.RUNNING:  # A job that needs another is not listed until that has ended.
        is_shown = any(job.state is State.RUNNING for job in jobs)
    elif run.state.is_red:
        is_shown = any(job.state.is_red for job in jobs)
    else:
        is_shown = run.state.is_green or any(job.state is run.state for job in jobs)
    return jobs if is_shown else [*jobs, run]


def _latest_checks(checks: Iterable[_Check]) -> list[Job]:
    """Of a system's Check Runs with one name, the newest stands."""
    groups: defaultdict[Hashable, list[_Check]] = defaultdict(list)
    for check in sorted(checks, key=lambda it: -it.job.id):
        if not check.is_ours:
            groups[check.job.system, check.job.run, check.job.name].append(check)
    latest: list[Job] = []
    for newest, *older in groups.values():
        # Two jobs that ran side by side merely share a name.
        beside = [it.job for it in older if it.job.run and it.job.changed_at >= newest.started_at]
        earlier = tuple(it.job for it in older if it.job not in beside)
        latest += (replace(newest.job, earlier=earlier), *beside)
    return latest


def _latest_attempts(jobs: Iterable[Job]) -> list[Job]:
    by_name = defaultdict(list)
    for job in sorted(jobs, key=lambda it: (it.attempt, it.id)):
        by_name[job.name].append(job)
    latest: list[Job] = []
    for namesakes in by_name.values():
        # An attempt can list a copy of a job that it did not run again. The original stands.
        first: dict[Hashable, int] = {}
        for job in namesakes:
            first.setdefault((job.changed_at, job.state), job.attempt)
        ran = [job for job in namesakes if first[job.changed_at, job.state] == job.attempt]
        current = [job for job in ran if job.attempt == ran[-1].attempt]
        earlier = ran[: -len(current)]
        # Where jobs share a name, nothing says whose earlier attempt is whose.
        is_clear = len(current) == 1 and len({job.attempt for job in earlier}) == len(earlier)
        latest += (replace(it, earlier=tuple(earlier[::-1]) if is_clear else ()) for it in current)
    return latest


def _state(data: dict[str, Any]) -> State:
    """A conclusion that GitHub adds later counts as a failure, and never as a pass."""
    if data["conclusion"]:
        return _CONCLUSIONS.get(data["conclusion"], State.FAILED)
    is_held = data["status"] in ("waiting", "action_required")
    return State.AWAITING_APPROVAL if is_held else State.RUNNING


def _changed_at(data: dict[str, Any]) -> float:
    return _seconds(data.get("completed_at") or data.get("updated_at") or data.get("started_at"))


def _seconds(text: str | None) -> float:
    return datetime.fromisoformat(text).timestamp() if text else 0


def _run(data: dict[str, Any]) -> _Run:
    name = data.get("name") or data["path"]
    whole = Job(
        source=Source.RUN,
        id=data["id"],
        name=name,
        state=_state(data),
        sha=data["head_sha"],
        url=data["html_url"],
        system=_SYSTEM,
        changed_at=_changed_at(data),
        run=data["id"],
        attempt=data.get("run_attempt", 1),
        workflow=name,
        workflow_id=data["workflow_id"],
        workflow_path=data["path"],
        event=data["event"],
    )
    return _Run(whole, data["head_branch"] or "")


def _job(data: dict[str, Any]) -> Job:
    return Job(
        source=Source.JOB,
        id=data["id"],
        name=data["name"],
        state=_state(data),
        sha=data["head_sha"],
        url=data["html_url"] or "",
        system=_SYSTEM,
        changed_at=_changed_at(data),
        run=data["run_id"],
        attempt=data.get("run_attempt", 1),
        steps=tuple(JobStep(step["name"], _state(step)) for step in data.get("steps") or ()),
    )


def _check(data: dict[str, Any]) -> _Check:
    app, output, state = data["app"] or {}, data["output"], _state(data)
    # A workflow can also make Check Runs through the API. Only a job's links to a job's page.
    page = app.get("slug") == ACTIONS_APP and _JOB_PAGE.search(data["details_url"] or "")
    if not page and data["conclusion"] == "action_required":  # Other systems fail a check so.
        state = State.FAILED
    said = paragraphs(*(output[part] or "" for part in ("title", "summary", "text")))
    job = Job(
        source=Source.JOB if page else Source.CHECK,
        id=data["id"],
        name=data["name"],
        state=state,
        sha=data["head_sha"],
        url=data["html_url"] or "",
        system=_SYSTEM if page else app.get("name", ""),
        changed_at=_changed_at(data),
        output="" if state.is_green else shorten(said, _MAX_OUTPUT),
        annotation_count=output["annotations_count"],
        run=int(page[1]) if page else 0,
    )
    is_ours = MARKER_OPENING in (output["text"] or "")
    return _Check(job, _seconds(data["started_at"]), is_ours)


def _status(data: dict[str, Any]) -> Job:
    return Job(
        source=Source.STATUS,
        id=data["id"],
        name=data["context"],
        state=_STATUSES.get(data["state"], State.FAILED),
        sha="",  # The list does not repeat it.
        url=data["target_url"] or "",
        changed_at=_changed_at(data),
        output=data["description"] or "",
    )
