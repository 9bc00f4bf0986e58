"""Heals what events missed: finds each open pull request whose checks are not known to be true.

The sweep is itself queued work. One key lists the installations and enqueues a key for each, so
one replica sweeps an installation at a time, and a rate limit pauses it like anything else.
That key takes a batch of repositories at a time, and any replica can take the next.
It also finds the repositories that the App has been removed from.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import structlog

from controller.domain.errors import Permanent, RateLimited, Transient
from controller.domain.failure import Component, Subject
from controller.domain.health import UNCONFIRMED_SECONDS
from controller.domain.work import Lease, Result, SweepKey, Work
from controller.github.credentials import AppCredentials
from controller.github.listing import Listings
from controller.reconcile.observe import Clients
from controller.reconcile.stale import StaleFinder
from controller.reconcile.step import Step
from controller.store import notes

log = structlog.get_logger()

_RETRY_SECONDS = 30
_BATCH = 50  # Repositories.
_REST_A_POINT = 0.3  # Seconds. That is 200 of GitHub's 900 REST points a minute.
_REST_A_SECOND = 2  # GitHub also limits the time that it spends on an installation's requests.


@dataclass
class Sweeper:
    clients: Clients
    steps: Sequence[Step[Any]]
    period: float
    transcript_days: float
    forget_after_days: float | None = None
    retention_days: float | None = None

    def __post_init__(self) -> None:
        self._listings = Listings(self.clients.github)
        self._finder = StaleFinder(self.clients, self.steps, self._listings)
        self._started = self.clients.clock()

    def run(self, lease: Lease) -> Result:
        key = lease.work.key
        assert isinstance(key, SweepKey)
        if key.scope:
            return self._sweep(key.scope, lease.work.installation)
        try:
            self.clients.store.erasures.finish_interrupted()
            suspended = self.clients.policies().suspended
            self.clients.store.notes.keep_only(notes.SUSPENDED, suspended, self.clients.clock())
            work = self._scopes()
            self._forget_removed()
        except (Transient, Permanent) as error:  # A dead letter here would end all healing.
            log.warning("cannot list the installations", error=str(error))
            self.clients.health.failed(Subject(Component.SWEEP), f"It met this error: {error}")
            return Result(again_in=min(self.period, _RETRY_SECONDS))
        self.clients.health.succeeded(Subject(Component.SWEEP))
        self._expire_failures()
        self.clients.store.queue.forget_old_intents()
        self.clients.store.held.forget_old_endings()
        self.clients.store.locks.forget_old_versions()
        self.clients.store.sessions.expire()
        self.clients.store.audit.expire_transcripts(self.transcript_days)
        if self.retention_days and (
            count := self.clients.store.retention.prune(self.retention_days)
        ):
            log.info("pruned", pull_requests=count)
        self.clients.store.notes.put(notes.SWEPT, self.clients.clock())
        return Result(then=tuple(work), again_in=self.period)

    def _expire_failures(self) -> None:
        """A repository's own file may name a model or an image too, so one tried lately is kept."""
        clients = self.clients
        named = map(str, clients.models.named_by(clients.policies().model_choices()))
        untried_for = min(clients.clock() - self._started, UNCONFIRMED_SECONDS)
        clients.store.failures.forget_models(list(named), untried_for)
        images = clients.policies().sandbox_images()
        clients.store.failures.forget_unused(Component.SANDBOX, images, untried_for)
        clients.store.failures.expire()

    def _scopes(self) -> list[Work]:
        store, scopes = self.clients.store, self._listings.scopes(self.clients.policies())
        installations = [scope.installation for scope in scopes]
        store.installed.note_accounts({it.installation: it.account for it in scopes if it.account})
        store.installed.note_active()
        self._note_removals(store.installed.outside(installations))
        store.inventory.keep_only(installations)
        active, swept = [it for it in scopes if not it.is_suspended], store.notes.under(notes.SWEPT)
        if isinstance(self.clients.github.credentials, AppCredentials):  # No other list is whole.
            store.failures.keep_only([it.installation for it in active])
        for scope in active:
            if scope.name not in swept:
                since = scope.covered_since or store.notes.get(notes.CREATED) or 0
                store.notes.put(f"{notes.SWEPT}{scope.name}", since)
        store.notes.keep_only(notes.SWEEP_ASKED, [it.name for it in active], self.clients.clock())
        return [Work(SweepKey(it.name), it.installation, background=True) for it in active]

    def _sweep(self, scope: str, installation: int) -> Result:
        """One batch. The key then rests in proportion to what that cost, and comes back."""
        clients, store = self.clients, self.clients.store
        started, before = clients.clock(), clients.github.quotas.sent_by_this_thread()
        is_asked = store.notes.get(f"{notes.SWEEP_ASKED}{scope}") is not None
        if is_asked or not store.sweeps.due(installation, 1):
            self._begin(scope, installation)
        self._finder.sweep(installation, store.sweeps.due(installation, _BATCH))
        if not store.sweeps.due(installation, 1):
            return Result()
        points = clients.github.quotas.sent_by_this_thread().points - before.points
        rest = max(_REST_A_SECOND * (clients.clock() - started), _REST_A_POINT * points)
        return Result(again_in=rest if store.queue.paces.is_on else 0)

    def _begin(self, scope: str, installation: int) -> None:
        store, started = self.clients.store, self.clients.clock()
        covered = self._listings.repositories(scope, installation, self.clients.policies())
        names = {it.id: it.name for it in covered}
        self._note_removals(store.installed.note_listed(installation, names))
        active = [repository for repository in covered if not repository.archived]
        # A repository that is new to us was added after the last sweep, or with the installation.
        since = store.notes.get(f"{notes.SWEPT}{scope}") or 0
        store.inventory.cover(installation, {it.id: it.name for it in active}, since)
        store.notes.put(f"{notes.SWEPT}{scope}", started)
        store.sweeps.begin(
            installation, {it.id: (it.default_branch, it.pushed_at) for it in active}
        )
        store.notes.drop(f"{notes.SWEEP_ASKED}{scope}")

    def _note_removals(self, unlisted: Mapping[int, str]) -> None:
        """A listing can miss a repository, as when its pages shift, so it proves nothing alone."""
        for repository_id, is_uninstalled in self._ask_about(unlisted):
            if is_uninstalled:
                self.clients.store.installed.note_removed(repository_id)
                log.info("uninstalled", repository=unlisted[repository_id])

    def _forget_removed(self) -> None:
        if self.forget_after_days is None:
            return
        store = self.clients.store
        reason = f"The App was removed, and FORGET_AFTER_DAYS is {self.forget_after_days:g}."
        overdue = store.installed.removed(self.forget_after_days)
        for repository_id, is_uninstalled in self._ask_about(overdue):
            if not is_uninstalled:
                store.installed.note_returned(repository_id)
            elif scope := store.erasures.scope(repository_id):
                store.erasures.forget(scope, "pullwarden", reason)
                log.info("forgotten", repository=scope.name)

    def _ask_about(self, repositories: Mapping[int, str]) -> Iterator[tuple[int, bool]]:
        """Whether each is uninstalled. One with no clear answer is left for the next sweep."""
        for repository_id, name in repositories.items():
            try:
                yield repository_id, self._listings.is_uninstalled(name)
            except (Transient, Permanent) as error:
                log.warning("cannot tell if it is installed", repository=name, error=str(error))
            except RateLimited:
                return
