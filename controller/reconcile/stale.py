"""The sweep's look at a batch of repositories: it queues each pull request that may be stale."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import structlog

from controller.domain.errors import Permanent, Transient
from controller.domain.last_seen import LastSeen
from controller.domain.pull_request import digest
from controller.domain.repository_files import stamp_of
from controller.domain.work import PullKey, Work
from controller.github.listing import Listings
from controller.github.surveys import ListedPull, Question, Survey
from controller.reconcile.missed_ci import MissedCi
from controller.reconcile.observe import Clients
from controller.reconcile.step import Step
from controller.store.sweeps import DueRepository

log = structlog.get_logger()


class StaleFinder:
    def __init__(self, clients: Clients, steps: Sequence[Step[Any]], listings: Listings) -> None:
        self._clients = clients
        self._listings = listings
        self._missed_ci = MissedCi(clients, steps)

    def sweep(self, installation: int, batch: Sequence[DueRepository]) -> None:
        """It stops early if the quota runs low. What it has not reached stays due."""
        store, started = self._clients.store, self._clients.clock()
        known = {it.id: store.inventory.all_last_seen(it.id) for it in batch}
        questions = [_question(it.name, known[it.id]) for it in batch]
        surveys = self._listings.surveys(installation, questions)
        swept, found = [], list[Work]()
        try:
            for repository in batch:
                try:
                    name = repository.name
                    survey = surveys.get(name) or self._listings.survey_by_rest(name, installation)
                    found.extend(
                        self._work(repository, installation, survey, known[repository.id], started)
                    )
                except (Transient, Permanent) as error:
                    log.warning("repository not swept", repository=name, error=str(error))
                swept.append(repository)
                if self._clients.github.quotas.background_wait(installation):
                    break
        finally:
            store.queue.enqueue(found)
            store.sweeps.note_swept(swept, started)

    def _work(
        self,
        repository: DueRepository,
        installation: int,
        survey: Survey,
        known: Mapping[int, LastSeen],
        now: float,
    ) -> Iterator[Work]:
        listed = {pull.number: pull for pull in survey.pulls}

        def work(key: PullKey, why: str) -> Work:
            causes = (f"sweep-{now:.0f}\tword from the sweep that {why}",)
            active_at = listed[key.number].updated_at if key.number in listed else now
            return Work(key, installation, "sweep", (), True, causes, active_at=active_at)

        policy = self._clients.policies().fingerprint(repository.name)
        base = self._base(repository, installation, survey) if known.keys() & listed else ""

        def is_current(pull: ListedPull) -> bool:
            seen = known.get(pull.number)
            if seen is None or seen.fingerprint != digest(pull.state, policy):
                return False
            # Watching every other base branch would cost a request for each stacked PR.
            return pull.base_ref != repository.default_branch or base in ("", seen.base)

        current = {number: known[number] for number, it in listed.items() if is_current(it)}
        for number in (listed.keys() | known.keys()) - current.keys():
            yield work(PullKey(repository.name, number), "the check is stale")
        # Runs that were not compared with every pull request must be read again next time.
        stamp = survey.ci if len(current) == len(listed) else ""
        for key in self._missed_ci.keys(repository, installation, current, stamp, now):
            yield work(key, "CI may have changed")

    def _base(self, repository: DueRepository, installation: int, survey: Survey) -> str:
        """The digest of the default branch's policy file and templates."""
        memory, root = repository.memory, survey.root
        stamp = repository.pushed_at if root is None else stamp_of(root)
        if stamp != memory.base_stamp:
            github = self._clients.github
            session, branches = github.session(repository.name, installation), github.base_branches
            try:
                if root is None:
                    fresh = branches.read_afresh(session, repository.default_branch)
                else:
                    fresh = branches.parse(session, root)
            except Permanent:  # The checks say so themselves.
                return ""
            if fresh.digest != memory.base:
                branches.forget(repository.id)
            repository.memory = memory.changed(base_stamp=stamp, base=fresh.digest)
        return repository.memory.base


def _question(repository: str, known: Mapping[int, LastSeen]) -> Question:
    follows_ci = any(it.following_ci for it in known.values())
    return Question(repository, len(known) + 1, root=bool(known), ci=follows_ci)
