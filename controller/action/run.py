"""`pullwarden action`: the reconcile loop for one event, on a store that ends with the job."""

import os
from contextlib import chdir, closing, suppress
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from tenacity import retry, retry_if_exception_type, stop_after_attempt, wait_exponential

from controller.action.job import (
    Job,
    as_job_runs_it,
    branch_of_run,
    earlier_head,
    gets_no_secrets,
    reply_asked,
    work_asked,
)
from controller.action.report import Report, passes_as_status
from controller.action.worker import SetUpFaults, drain
from controller.app import logs, wiring
from controller.app.once import preview, read_pull
from controller.app.settings import Settings
from controller.domain.check import CI_CHECK, VALIDATE_CHECK, Check, Conclusion
from controller.domain.errors import (
    CannotWriteChecks,
    InvalidConfiguration,
    Permanent,
    RateLimited,
    Transient,
)
from controller.domain.pull_request import PullRequest
from controller.domain.secrets import mask
from controller.domain.work import FIRST_STEP, CommitKey, Key, MergeGroupKey, PullKey, Work
from controller.github.client import RepositoryClient
from controller.reconcile.loop import Reconciler
from controller.reconcile.observe import Clients, Deployment
from controller.reconcile.step import Record, Step
from controller.steps.review.step import ReviewStep
from controller.store.database import Database
from controller.telemetry import traces

_JOB_LOGIN = "github-actions[bot]"
_PERIODIC_CAPS = {"per_day_usd", "per_installation_day_usd", "per_month_usd", "per_team_month_usd"}
_NO_PERIODIC_CAPS = (
    "A monthly or daily cap needs a store, so here it limits only this run."
    " `budget.perPullRequestUsd` holds across runs."
)
_READ_ONLY = (
    "This job's token cannot write checks, so nothing was posted, repaired or reviewed."
    " Give the job `checks: write`; for forks and Dependabot, run on `workflow_run` or"
    " `pull_request_target`."
)
_MEND = "Mend the workflow's secrets, inputs or `permissions`, and re-run the job."
_CI_IS_OFF = "This event is news of CI, and `ci.enabled` is off in the policy, so nothing was done."
_NO_SECRET = (
    "set the marker-secret input to a random secret: every workflow writes as the same bot,"
    " so unsigned state could be forged"
)


def run() -> bool:
    job, report = Job.read(os.environ), Report()
    try:
        if work := work_asked(job):
            # Nothing that we start may find a pull request's checkout as its working directory.
            with TemporaryDirectory(prefix="pullwarden-") as scratch, chdir(scratch):
                _reconcile(job, work, Path(scratch), report)
    except (Permanent, Transient, RateLimited) as error:
        report.error = mask(str(error))
        report.publish(job)
        raise
    report.publish(job)
    return report.passed


def _reconcile(job: Job, work: Work, scratch: Path, report: Report) -> None:
    settings = job.settings()
    if isinstance(work.key, CommitKey) and not _may_explain_ci(job, settings):
        report.warnings.append(_CI_IS_OFF)
        return
    read_only = not (settings.secret("marker_secret") or settings.secret("github_app_private_key"))
    if read_only and not gets_no_secrets(job):
        raise InvalidConfiguration(_NO_SECRET)
    settings = job.settings(read_only=read_only)
    settings = settings.model_copy(update={"cache_dir": settings.cache_dir or scratch / "cache"})
    # Whatever LOG_LEVEL says: lower levels quote the model, and a job's log may be public.
    logs.configure("error", settings.secrets())
    traces.export_if_asked()

    with closing(Database(f"sqlite:///{scratch / 'job.db'}")) as database:
        clients = _clients(job, settings, database)
        reconciler = Reconciler(clients, _steps(job, settings))
        if read_only:
            _preview(job, reconciler, work.key, report)
            return
        budget = clients.policies().resolve(job.github_repository).policy.budget
        if _PERIODIC_CAPS & budget.model_fields_set:
            report.warnings.append(_NO_PERIODIC_CAPS)
        database.migrate()
        try:
            if isinstance(work.key, CommitKey):
                _explain_ci(job, reconciler, work, report)
            else:
                _work_off(job, reconciler, work, report)
        except CannotWriteChecks:
            _preview(job, reconciler, work.key, report)
        finally:
            report.cost = clients.store.spend.total()


def _may_explain_ci(job: Job, settings: Settings) -> bool:
    resolved = job.policy_layers(settings).resolve(job.github_repository)
    return resolved.policy.ci.enabled or resolved.stack.opens("ci.enabled")


def _explain_ci(job: Job, reconciler: Reconciler, work: Work, report: Report) -> None:
    """The check is informational, so it is not repeated as a status for anyone to require."""
    commit, faults = work.key, SetUpFaults()
    assert isinstance(commit, CommitKey)
    github = reconciler.clients.github.repository(commit.repository)
    numbers = github.pulls.open_with_head(commit.sha, branch_of_run(job))
    keys = [PullKey(commit.repository, number, commit.step) for number in numbers]
    drain(reconciler, [replace(work, key=key) for key in keys], faults, lambda: None)
    report.checks = _shown(github, [CI_CHECK], commit.sha, None) if keys else []
    report.warnings += faults.of_models


def _work_off(job: Job, reconciler: Reconciler, work: Work, report: Report) -> None:
    clients = reconciler.clients
    github, faults = clients.github.repository(job.github_repository), SetUpFaults()
    _, first_head = _subject(github, work.key)
    names = _check_names(job, clients)

    def observed() -> dict[str, Check]:
        return clients.store.previews.observed(work.key) if isinstance(work.key, PullKey) else {}

    def repeat(which: list[str]) -> None:
        written = [name for name in which if name not in observed()]
        with suppress(Permanent, Transient, RateLimited):
            _repeat_as_statuses(job, github, {first_head}, written)

    def before_review() -> None:
        repeat([name for name in names if name == VALIDATE_CHECK])

    keys = [as_job_runs_it(job, work), *reply_asked(job)]
    try:
        drain(reconciler, keys, faults, before_review)
    except Permanent:
        repeat(names)  # An earlier green status must not outlive its check.
        raise
    pull, head = _subject(github, work.key)
    names = [name for name in names if name not in observed()]
    report.checks = [*observed().values(), *_shown(github, names, head, first_head)]
    _repeat_as_statuses(job, github, {first_head, head}, names)
    # An advisory check is neutral when nothing ran, so only the job can show such a fault.
    if pull and (stopped_by := faults.that_stopped_work(reconciler, pull)):
        raise Permanent(" ".join([*stopped_by, _MEND]))
    report.warnings += faults.of_models


@retry(
    retry=retry_if_exception_type(Transient),
    stop=stop_after_attempt(4),
    wait=wait_exponential(multiplier=0.5),
    reraise=True,
)
def _repeat_as_statuses(
    job: Job, github: RepositoryClient, heads: set[str | None], names: list[str]
) -> None:
    """A job's Check Run joins the commit's oldest Actions suite, which the merge box may drop."""
    for sha in filter(None, heads):
        for run in filter(None, (github.checks.newest(sha, name) for name in names)):
            url = f"{job.github_server_url}/{job.github_repository}/runs/{run.id}"
            check = run.check
            if passes_as_status(check):
                check = replace(check, conclusion=Conclusion.SUCCESS)
            github.checks.repeat_as_status(sha, check, url)


def _clients(job: Job, settings: Settings, database: Database) -> Clients:
    layers = job.policy_layers(settings)
    lent, ours = settings.secret("sandbox_github_token"), settings.secret("github_token")
    if lent and ours and lent() == ours():
        raise InvalidConfiguration("sandbox-token must be a separate, read-only token")
    clients = wiring.build_clients(settings, database)
    may_have_a_patch = settings.enable_review or _may_explain_ci(job, settings)
    deployment = Deployment(
        stateless=True,
        can_push=may_have_a_patch and _is_an_app(clients),
        earlier_head=earlier_head(job),
        ci_results=job.ci_results() if settings.enable_review else (),
    )
    return replace(clients, policies=lambda: layers, deployment=deployment)


class _Unchecked(Step[Record]):
    """Takes the event in validation's place, and only hands it on."""

    name = FIRST_STEP
    record = Record


def _steps(job: Job, settings: Settings) -> list[Step[Any]]:
    steps = wiring.build_steps(settings, job.input_check_name)
    if not job.only_reviews:
        return steps
    return [_Unchecked(), *(step for step in steps if isinstance(step, ReviewStep))]


def _is_an_app(clients: Clients) -> bool:
    try:
        return not clients.github.credentials.writes_as(_JOB_LOGIN)
    except (Transient, RateLimited):  # Only GraphQL can say, and validation must not wait for it.
        return False


def _preview(job: Job, reconciler: Reconciler, key: Key, report: Report) -> None:
    """The job's own result then stands in for the validate check."""
    # A job that passed with nothing to show for it would be green for work not done.
    if job.only_reviews or not isinstance(key, PullKey):
        raise Permanent(_READ_ONLY)
    report.warnings.append(_READ_ONLY)
    report.checks = [preview(reconciler, key)]


def _check_names(job: Job, clients: Clients) -> list[str]:
    reviews = clients.policies().environment.review.enabled
    return [VALIDATE_CHECK] * (not job.only_reviews) + [job.input_check_name] * reviews


def _shown(
    github: RepositoryClient, names: list[str], head: str | None, first_head: str | None
) -> list[Check]:
    """A commit that came during the job, such as `apply`'s, may have no checks until its own."""
    if head is None:
        return []
    shown = []
    for name in names:
        run = github.checks.newest(head, name)
        if run is None and first_head and first_head != head:
            run = github.checks.newest(first_head, name)
        if run:
            shown.append(run.check)
    return shown


def _subject(github: RepositoryClient, key: Key) -> tuple[PullRequest | None, str | None]:
    """The pull request, if any, and the commit that carries the checks, unless it is closed."""
    if isinstance(key, MergeGroupKey):
        return None, key.sha
    assert isinstance(key, PullKey)
    pull = read_pull(github, key)
    return pull, pull.head_sha if pull.is_open else None
