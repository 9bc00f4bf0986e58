"""GitHub Actions: workflow runs, their attempts and their jobs."""

from dataclasses import dataclass, field, replace

from . import workflow_shapes
from .records import CheckRun, atomic
from .shapes import ACTIONS_APP_ID, stable_id

BOT = "github-actions[bot]"


@dataclass
class Job:
    """A job as a test describes it. GitHub fills in the last fields."""

    conclusion: str | None = "success"  # None while it runs.
    log: str | bytes | None = ""  # None until GitHub has stored it.
    step: str = "Run tests"  # The one that decides the conclusion.
    annotations: list[dict] = field(default_factory=list)
    name: str = ""
    attempt: int = 0
    check: CheckRun | None = None  # A job is also a Check Run, with the same id.
    is_log_expired: bool = False

    @property
    def id(self):
        return self.check.id


def failed(log="", **fields):
    return Job("failure", log, **fields)


class WorkflowRun:
    def __init__(self, repo, on, jobs, workflow, event, conclusion):
        self.repo, self.hub, self.workflow = repo, repo.hub, workflow
        self.pull = None if isinstance(on, str) else on
        self.branch = self.pull.branch if self.pull else on
        self.head_sha = self.pull.head_sha if self.pull else repo.branches[on]
        self.event = event or ("pull_request" if self.pull else "push")
        self.id, self.suite_id = self.hub.next_id(), self.hub.next_id()
        self.workflow_id = stable_id(f"{repo.id}/{workflow}")
        self.created_at = self.updated_at = self.hub.clock()
        self.attempt, self.status, self.conclusion = 1, "queued", None
        self.all_jobs = []  # Of every attempt.
        repo.workflow_runs.append(self)
        self._announce("requested")
        if conclusion:
            self._complete(conclusion)
        else:
            self._start(jobs)

    @property
    def jobs(self):
        """Each job's latest attempt, by name."""
        return {job.name: job for job in self.all_jobs}

    @atomic
    def finish(self, jobs):
        """End jobs that are running. The run ends with the last of them."""
        for name, given in _described(jobs):
            job = self.jobs[name]
            assert job.conclusion is None, f"{name} has ended already"
            job.conclusion, job.log, job.step = given.conclusion, given.log, given.step
            job.annotations = given.annotations
            self._end(job)
        self._complete_if_done()

    @atomic
    def rerun(self, jobs, *, copies=False):
        """Start a new attempt at these jobs. With `copies`, it lists the others again as well."""
        assert self.status == "completed", "GitHub re-runs nothing while a job still runs"
        self.attempt += 1
        for name, job in self.jobs.items():
            if copies and name not in jobs:
                copy = replace(job, attempt=self.attempt, log=None)
                copy.check = replace(job.check, id=self.hub.next_id())
                self._add(copy)
        self._start(jobs)  # A re-run is not announced as `requested`.

    @atomic
    def expire_logs(self):
        for job in self.all_jobs:
            job.is_log_expired = True

    def _start(self, jobs):
        self.status, self.conclusion, self.updated_at = "in_progress", None, self.hub.clock()
        self._announce("in_progress")
        for name, given in _described(jobs):
            job = replace(given, name=name, attempt=self.attempt)
            job.check = CheckRun(self.hub.next_id(), ACTIONS_APP_ID, name, self.head_sha, self._now)
            job.check.status, job.check.suite_id = "in_progress", self.suite_id
            self._add(job)
            self.repo.announce_check(job.check, "created", BOT)
            if job.conclusion:
                self._end(job)
        self._complete_if_done()

    @property
    def _now(self):
        """Attempts never share a second, even when a test's clock stands still."""
        return self.hub.clock() + self.attempt - 1

    def _add(self, job):
        job.check.details_url = f"{self.repo.html_url}/actions/runs/{self.id}/job/{job.id}"
        self.all_jobs.append(job)
        self.repo.runs.append(job.check)

    def _end(self, job):
        check = job.check
        check.status, check.conclusion, check.completed_at = "completed", job.conclusion, self._now
        check.annotations = job.annotations
        self.repo.announce_check(check, "completed", BOT)

    def _complete_if_done(self):
        found = {job.conclusion for job in self.all_jobs if job.attempt == self.attempt}
        found |= {job.conclusion for job in self.jobs.values()}
        if found & {"failure", "timed_out"} and None not in found:
            self._complete("failure")
        elif None not in found:
            self._complete("cancelled" if "cancelled" in found else "success")

    def _complete(self, conclusion):
        self.status, self.conclusion, self.updated_at = "completed", conclusion, self.hub.clock()
        self.repo.emit("check_suite", BOT, action="completed", **workflow_shapes.suite_event(self))
        self._announce("completed")

    def _announce(self, action):
        by = self.pull.author if self.pull else "alice"
        self.repo.emit("workflow_run", by, action=action, **workflow_shapes.run_event(self))


def _described(jobs):
    """Jobs are given by name, as a dict or as pairs. A conclusion alone stands for a Job."""
    pairs = jobs.items() if isinstance(jobs, dict) else jobs
    return [(name, it if isinstance(it, Job) else Job(it)) for name, it in pairs]
