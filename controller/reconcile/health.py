"""Notes how models, budgets and the sandbox fare, and shares all that this replica has noted."""

import asyncio
from dataclasses import dataclass, replace

import structlog

from controller.domain.budget import Balance, Month, next_day
from controller.domain.failure import Component, Subject
from controller.domain.markdown import printable
from controller.domain.model_name import ModelName
from controller.domain.secrets import mask
from controller.domain.text import shorten
from controller.llm.failures import Declined, Misconfigured, NotResumed, ReplyLost, TooLong
from controller.reconcile.observe import Clients
from controller.sandbox.run import Ending, Run, RunResult, Sandbox
from controller.telemetry.health import HealthRecorder

log = structlog.get_logger()

SHARE_SECONDS = 2
_MAX_DETAIL = 500


async def keep_sharing(clients: Clients) -> None:
    while True:
        await asyncio.sleep(SHARE_SECONDS)
        await asyncio.to_thread(share, clients)


def share(clients: Clients) -> None:
    """What cannot be stored now is kept for the next time."""
    recent = clients.health.recent()
    if not (recent.successes or recent.failures):
        return
    try:
        known = clients.secrets() if recent.failures else ()
        failures = [
            replace(it, detail=shorten(printable(mask(it.detail, known)), _MAX_DETAIL))
            for it in recent.failures
        ]
        if failures and (accounts := clients.health.accounts.copy()):
            clients.store.installed.note_accounts(accounts)
        clients.store.failures.merge(recent.successes, failures, clients.clock())
    except Exception as error:  # noqa: BLE001 (a service that dies stops the process)
        log.warning("health not shared", error=str(error))
    else:
        clients.health.mark_shared(recent)


def note_fetch(recorder: HealthRecorder, installation: int, why_failed: str) -> None:
    subject = Subject(Component.GIT, installation=installation)
    if why_failed:
        recorder.failed(subject, why_failed)
    else:
        recorder.succeeded(subject)


@dataclass(frozen=True)
class PaidHealth:
    """For the paid work on one repository."""

    clients: Clients
    installation: int
    repository_id: int

    def note_model(self, model: ModelName, failure: Exception | None) -> None:
        """A failure that lies with one task, such as a prompt too long, shows nothing."""
        subject = Subject(Component.MODEL, str(model), self.installation)
        if failure is None:
            self.clients.health.succeeded(subject)
        elif isinstance(failure, Declined | Misconfigured | ReplyLost) and not isinstance(
            failure, TooLong | NotResumed
        ):
            self.clients.health.failed(subject, str(failure))

    def note_reserved(self) -> None:
        self.clients.health.succeeded(self._budget)

    def note_over_budget(self, balance: Balance) -> None:
        """The cap on one pull request is its author's concern, and its check tells them."""
        cap, now = balance.cap, self.clients.clock()
        if cap.resets_daily or cap.resets_monthly:
            ends_at = next_day(now) if cap.resets_daily else Month.of(now).end
            detail = f"Paid work has stopped: the budget for {cap} cannot cover another request."
            self.clients.health.failed(self._budget, detail, ends_at)

    @property
    def _budget(self) -> Subject:
        return Subject(Component.BUDGET, "", self.installation, self.repository_id)


@dataclass(frozen=True)
class WatchedSandbox:
    sandbox: Sandbox
    recorder: HealthRecorder
    installation: int

    def run(self, run: Run) -> RunResult:
        """However the code fares, the sandbox works if it ran that code."""
        result = self.sandbox.run(run)
        subject = Subject(Component.SANDBOX, run.image, self.installation)
        if result.ending is Ending.FAULT:
            self.recorder.failed(subject, result.problem)
        else:
            self.recorder.succeeded(subject)
        return result
