"""Takes one pull request through every step that is due, on a queue that `serve` may share."""

import time
from contextlib import closing
from dataclasses import dataclass, replace

from controller.app import logs, wiring
from controller.app.settings import Settings
from controller.domain.check import Check
from controller.domain.errors import Gone, Permanent
from controller.domain.pull_request import PullRequest
from controller.domain.work import FIRST_STEP, Lease, PullKey, Work
from controller.github.client import RepositoryClient
from controller.reconcile.loop import Reconciler
from controller.reconcile.pool import Runner
from controller.reconcile.worker import Worker
from controller.steps.ci.step import CiStep
from controller.steps.validate.step import ValidateStep
from controller.store.database import Database
from controller.telemetry import traces


@dataclass(frozen=True)
class Reconciled:
    key: PullKey  # Under the repository's current name.
    is_open: bool
    checks: list[Check]


def reconcile_once(key: PullKey, *, dry_run: bool) -> Reconciled:
    """A dry run previews the check of the key's step."""
    settings = Settings.load()
    level = "error" if settings.log_level == "info" else settings.log_level
    logs.configure(level, settings.secrets())
    traces.export_if_asked()
    with closing(Database(settings.database())) as database:
        clients = wiring.build_clients(settings, database)
        live = read_pull(clients.github.repository(key.repository), key)
        key = replace(key, repository=live.repository)
        worker = wiring.build_worker(settings, clients)
        if dry_run:
            return Reconciled(key.at(FIRST_STEP), live.is_open, [preview(worker.reconciler, key)])
        database.migrate()
        return Reconciled(key, live.is_open, _run_once(worker, key))


def explain_ci(key: PullKey) -> Reconciled:
    return reconcile_once(key.at(CiStep.name), dry_run=True)


def read_pull(github: RepositoryClient, key: PullKey) -> PullRequest:
    """Call it first: a wrong number should fail now, not after the queue's retries."""
    try:
        return github.pulls.read(key.number)
    except Gone:
        name = key.at(FIRST_STEP)
        raise Gone(f"{name} does not exist, or these credentials cannot see it") from None


def preview(reconciler: Reconciler, key: PullKey) -> Check:
    """The check that a real pass would write. It touches no store."""
    ctx = reconciler.dry_run(key)
    assert isinstance(ctx.step, ValidateStep | CiStep)
    return ctx.step.preview(ctx)


def _run_once(worker: Worker, key: PullKey) -> list[Check]:
    """Waits out any other worker on it, and returns our checks as GitHub then shows them."""
    clients, steps = worker.clients, worker.reconciler.steps
    queue, keys = clients.store.queue, [key.at(step.name) for step in steps]

    def claim() -> Lease | None:
        return next(filter(None, map(queue.claim_key, keys)), None)

    queue.enqueue([Work(key, causes=(f"command-{clients.clock()}\tthe reconcile command",))])
    with closing(Runner(worker)) as runner:
        for outcome in runner.outcomes(claim, lambda: any(map(queue.is_leased, keys))):
            if outcome.error:
                raise Permanent(outcome.error)
            time.sleep(outcome.back_in)
    github = clients.github.repository(key.repository)
    head = github.pulls.read(key.number).head_sha
    names = [step.check.name for step in steps if step.check]
    observed = clients.store.previews.observed(key)
    runs = (github.checks.newest(head, name) for name in names if name not in observed)
    return [*(run.check for run in runs if run), *observed.values()]
