"""Gathers the evidence on a failure: other attempts, the base branch, and the change itself."""

from collections.abc import Sequence

from controller.domain.ci import Job, Source, State
from controller.domain.lazy import lazy_property
from controller.domain.pull_request import ChangedFile
from controller.steps.ci.change import Change
from controller.steps.ci.failures import Read
from controller.steps.ci.fault import compared
from controller.steps.ci.log.excerpt import Excerpt
from controller.steps.ci.reading import Reader
from controller.steps.ci.record import BaseResult, CiContext, Evidence, OnBase

MAX_FILES = 1_000
_MAX_FILES_NAMED = 5
_BASE_LOGS_A_FAILURE = 3


class Gatherer:
    """It lasts one reconcile, and asks GitHub only for what a failure makes it need."""

    def __init__(self, ctx: CiContext, reader: Reader) -> None:
        self._ctx = ctx
        self._reader = reader

    def evidence(self, key: str, group: Sequence[Read]) -> Evidence:
        job, excerpt = group[0][0].red, group[0][1].excerpt
        attempts = [failed.attempts for failed, _ in group]
        passed = next((it for each in attempts for it in each if it.state is State.PASSED), None)
        files = self._change.files_named_in(excerpt) if excerpt.text else ()
        is_merge = bool(files) and job.event == "pull_request"
        merged_with = self._new_on_base if is_merge else ()
        return Evidence(
            base=None if passed else self._on_base(key, [it.red for it, _ in group], excerpt),
            passed=passed and self._reader.link(passed),
            times_failed=max(sum(it.state.is_red for it in each) for each in attempts),
            lines=self._change.lines(excerpt.places, merged_with) if files else (),
            files=files[:_MAX_FILES_NAMED],
            changes_workflow=job.source is Source.RUN
            and any(it.path == job.workflow_path for it in self._change.files),
        )

    def _on_base(self, key: str, jobs: Sequence[Job], excerpt: Excerpt) -> BaseResult | None:
        actions, pull = self._ctx.github.actions, self._ctx.pull
        theirs = [it for job in jobs if (it := actions.on_base(job, pull))]
        passing = next((it for it in theirs if it.state is State.PASSED), None)

        # The base branch moves on, but what it did when this commit was tested stays true.
        earlier = self._reader.record.failure(key)
        known = earlier.evidence.base if earlier and earlier.job_count >= len(jobs) else None
        if known and known.outcome in (OnBase.ALIKE, OnBase.ALIKE_BUT_FIXED):
            return known.changed(outcome=OnBase.ALIKE_BUT_FIXED if passing else OnBase.ALIKE)

        if passing:  # Even if the rest of its matrix fails there, this job is newly broken.
            return self._result(OnBase.PASSES, passing)
        results = []
        for job in theirs[:_BASE_LOGS_A_FAILURE]:
            on_base = self._reader.read_on_base(job).excerpt if excerpt.signature else Excerpt()
            results.append(self._result(compared(excerpt, on_base, self._change), job))
            if results[-1].outcome is OnBase.ALIKE:
                return results[-1]
        return next(iter(results), None)

    def _result(self, outcome: OnBase, job: Job) -> BaseResult:
        return BaseResult(outcome=outcome, job=self._reader.link(job), sha=job.sha)

    @lazy_property
    def _change(self) -> Change:
        return Change(self._ctx.github.pulls.changed_files(self._ctx.pull.number, MAX_FILES))

    @lazy_property
    def _new_on_base(self) -> Sequence[ChangedFile]:
        pull = self._ctx.pull
        return self._ctx.github.pulls.files_changed_since(pull.head_sha, pull.base_sha)
