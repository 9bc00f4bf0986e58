"""Heals what events missed: finds each open pull request whose checks are not known to be true.

The sweep is itself queued work. One key lists the installations and enqueues a key for each, so
one replica sweeps an installation at a time, and a rate limit pauses it like anything else.
It also finds the repositories that the App has been removed from.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import structlog

from controller.domain.errors import Permanent, RateLimited, Transient
from controller.domain.last_seen import LastSeen
from controller.domain.pull_request import digest
from controller.domain.work import Lease, PullKey, Result, SweepKey, Work
from controller.github.listing import ListedPull, ListedRepository, Listings
from controller.reconcile.missed_ci import MissedCi
from controller.reconcile.observe import Clients
from controller.reconcile.step import Step
from controller.store import notes

log = structlog.get_logger()

_RETRY_SECONDS = 30


@dataclass
class Sweeper:
    clients: Clients
    steps: Sequence[Step[Any]]
    period: float
    transcript_days: float
    forget_after_days: float | None = None
    retention_days: float | None = None
    _bases: dict[int, tuple[str, str]] = field(default_factory=dict)  # When pushed; its digest.
    _swept_at: dict[int, float] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self._listings = Listings(self.clients.github)
        self._missed_ci = MissedCi(self.clients, self.steps)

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
            return Result(again_in=min(self.period, _RETRY_SECONDS))
        self.clients.store.queue.forget_old_intents()
        self.clients.store.audit.expire_transcripts(self.transcript_days)
        if self.retention_days and (
            count := self.clients.store.retention.prune(self.retention_days)
        ):
            log.info("pruned", pull_requests=count)
        self.clients.store.notes.put(notes.SWEPT, self.clients.clock())
        return Result(then=tuple(work), again_in=self.period)

    def _scopes(self) -> list[Work]:
        store, scopes = self.clients.store, self._listings.scopes(self.clients.policies())
        installations = [scope.installation for scope in scopes]
        store.installed.note_active()
        self._note_removals(store.installed.outside(installations))
        store.inventory.keep_only(installations)
        active, swept = [it for it in scopes if not it.is_suspended], store.notes.under(notes.SWEPT)
        for scope in active:
            if scope.name not in swept:
                since = scope.covered_since or store.notes.get(notes.CREATED) or 0
                store.notes.put(f"{notes.SWEPT}{scope.name}", since)
        return [Work(SweepKey(it.name), it.installation, background=True) for it in active]

    def _sweep(self, scope: str, installation: int) -> Result:
        clients, started = self.clients, self.clients.clock()
        covered = self._listings.repositories(scope, installation, clients.policies())
        names = {it.id: it.name for it in covered}
        self._note_removals(clients.store.installed.note_listed(installation, names))
        active = [repository for repository in covered if not repository.archived]
        # A repository that is new to us was added after the last sweep, or with the installation.
        since = clients.store.notes.get(f"{notes.SWEPT}{scope}") or 0
        clients.store.inventory.cover(installation, {it.id: it.name for it in active}, since)
        clients.store.notes.put(f"{notes.SWEPT}{scope}", started)
        # Longest unswept first, or a quota that runs out each time would strand the last ones.
        for repository in sorted(active, key=lambda it: self._swept_at.get(it.id, 0)):
            if wait := clients.github.quotas.background_wait(installation):
                return Result(again_in=wait)
            between = self._swept_at.get(repository.id, since), started
            self._swept_at[repository.id] = started
            try:
                self._sweep_repository(repository, installation, between)
            except (Transient, Permanent) as error:
                log.warning("repository not swept", repository=repository.name, error=str(error))
        return Result()

    def _sweep_repository(
        self, repository: ListedRepository, installation: int, between: tuple[float, float]
    ) -> None:
        def enqueue(keys: Iterable[PullKey], why: str) -> None:
            causes = (f"sweep-{between[1]:.0f}\tword from the sweep that {why}",)
            work = [
                Work(key, installation, "sweep", background=True, causes=causes) for key in keys
            ]
            self.clients.store.queue.enqueue(work)

        known = self.clients.store.inventory.all_last_seen(repository.id)
        stale = self._stale(repository, installation, known)
        enqueue((PullKey(repository.name, number) for number in stale), "the check is stale")
        current = {number: known[number] for number in known.keys() - stale}
        missed = self._missed_ci.keys(repository, installation, current, between=between)
        enqueue(missed, "CI may have changed")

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

    def _stale(
        self, repository: ListedRepository, installation: int, known: Mapping[int, LastSeen]
    ) -> list[int]:
        listed = self._listings.open_pulls(repository.name, installation)
        policy = self.clients.policies().fingerprint(repository.name)
        base = self._base_digest(repository, installation) if listed else ""

        def is_current(pull: ListedPull) -> bool:
            seen = known.get(pull.number)
            if seen is None or seen.fingerprint != digest(pull.state, policy):
                return False
            # Watching every other base branch would cost a request for each stacked PR.
            return pull.base_ref != repository.default_branch or base in ("", seen.base)

        closed = known.keys() - {pull.number for pull in listed}
        return [*(pull.number for pull in listed if not is_current(pull)), *closed]

    def _base_digest(self, repository: ListedRepository, installation: int) -> str:
        pushed_at, known = self._bases.get(repository.id, (None, ""))
        if pushed_at != repository.pushed_at:
            github = self.clients.github.repository(repository.name, installation)
            try:
                fresh = github.branch_afresh(repository.default_branch)
            except Permanent:  # The checks say so themselves.
                return ""
            if fresh.digest != known:
                self.clients.github.base_branches.forget(repository.id)
            known = fresh.digest
            self._bases[repository.id] = repository.pushed_at, known
        return known
