"""`pullwarden action`: the reconcile loop for one event, on a store that ends with the job."""

import os
from contextlib import chdir, closing
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from controller.cli import action_event, logs, wiring
from controller.cli.action_job import Job
from controller.cli.action_report import Report
from controller.cli.one_pass import read_pull
from controller.cli.settings import Settings
from controller.domain.check import VALIDATE_CHECK, Check
from controller.domain.errors import InvalidConfiguration, Permanent, RateLimited, Transient
from controller.domain.secrets import mask
from controller.domain.work import Key, MergeGroupKey, PullKey, Work
from controller.github import checks
from controller.github.session import Session
from controller.reconcile.validate import step as validate
from controller.reconcile.world import World
from controller.runtime.job import drain
from controller.store.database import Database
from controller.store.overview import Overview
from controller.store.tallies import SPEND_BY_MODEL
from controller.telemetry import traces

_JOB_LOGIN = "github-actions[bot]"
_DAILY_CAPS = {"per_day_usd", "per_installation_day_usd"}
_NO_DAILY_CAPS = (
    "A daily cap needs a store, so here it limits only this run."
    " `budget.perPullRequestUsd` holds across runs."
)
_READ_ONLY = (
    "This job's token cannot write checks, so nothing was posted, repaired or reviewed."
    " Give the job `checks: write`; for forks and Dependabot, run on `pull_request_target`."
)
_NO_SECRET = (
    "set the marker-secret input to a random secret: every workflow writes as the same bot,"
    " so unsigned state could be forged"
)


def run() -> bool:
    job, report = Job.read(os.environ), Report()
    try:
        if work := action_event.work_asked(job):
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
    read_only = not (settings.secret("marker_secret") or settings.secret("github_app_private_key"))
    if read_only and not action_event.gets_no_secrets(job):
        raise InvalidConfiguration(_NO_SECRET)
    settings = job.settings(read_only=read_only)
    settings = settings.model_copy(update={"cache_dir": settings.cache_dir or scratch / "cache"})
    # Whatever LOG_LEVEL says: lower levels quote the model, and a job's log may be public.
    logs.configure("error", settings.secrets())
    traces.export_if_asked()

    with closing(Database(f"sqlite:///{scratch / 'job.db'}")) as database:
        world = _world(job, settings, database)
        if read_only:
            _preview(job, world, work.key, report)
            return
        budget = world.policies().resolve(job.github_repository).policy.budget
        if _DAILY_CAPS & budget.model_fields_set:
            report.warnings.append(_NO_DAILY_CAPS)
        session = world.github.session(job.github_repository)
        first_head = _head(session, work.key)
        database.migrate()
        try:
            keys = [action_event.as_job_runs_it(job, session, work)]
            drain(wiring.build_worker(settings, world), Overview(database), keys)
        except checks.CannotWriteChecks:
            _preview(job, world, work.key, report)
        else:
            report.checks = _shown(job, world, session, _head(session, work.key), first_head)
        finally:
            report.cost = world.tallies.by_key(SPEND_BY_MODEL).total()


def _world(job: Job, settings: Settings, database: Database) -> World:
    layers = job.policy_layers(settings)
    lent, ours = settings.secret("sandbox_github_token"), settings.secret("github_token")
    if lent and ours and lent() == ours():
        raise InvalidConfiguration("sandbox-token must be a separate, read-only token")
    world = wiring.build_world(settings, database)
    deployment = replace(
        world.deployment,
        review_check=job.input_check_name,
        stateless=True,
        can_push=not world.github.credentials.writes_as(_JOB_LOGIN),
        earlier_head=action_event.earlier_head(job),
    )
    return replace(world, policies=lambda: layers, deployment=deployment)


def _preview(job: Job, world: World, key: Key, report: Report) -> None:
    """The job's own result then stands in for the validate check."""
    # A job that passed with nothing to show for it would be green for work not done.
    if job.only_reviews or not isinstance(key, PullKey):
        raise Permanent(_READ_ONLY)
    report.warnings.append(_READ_ONLY)
    report.checks = [validate.preview(world, key)]


def _shown(
    job: Job, world: World, session: Session, head: str | None, first_head: str | None
) -> list[Check]:
    """A commit that came during the job, such as `apply`'s, may have no checks until its own."""
    if head is None:
        return []
    reviews = world.policies().environment.review.enabled
    names = [VALIDATE_CHECK] * (not job.only_reviews) + [job.input_check_name] * reviews
    shown = []
    for name in names:
        run = checks.newest(session, head, name)
        if run is None and first_head and first_head != head:
            run = checks.newest(session, first_head, name)
        if run:
            shown.append(run.check)
    return shown


def _head(session: Session, key: Key) -> str | None:
    """The commit that carries the checks. None for a pull request that is closed."""
    if isinstance(key, MergeGroupKey):
        return key.sha
    assert isinstance(key, PullKey)
    pull = read_pull(session, key)
    return pull.head_sha if pull.is_open else None
