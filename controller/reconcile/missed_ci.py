"""The sweep's search for news of CI that no event brought.

CI does not change a pull request, so the list of them shows none of it. Asking about each would
cost too much. The repository's newest workflow runs, which are one request, show most.
They are read only when a check suite has changed.
"""

import zlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from controller.domain.budget import SECONDS_PER_DAY
from controller.domain.ci import CiSeen
from controller.domain.last_seen import LastSeen
from controller.domain.work import PullKey
from controller.reconcile.observe import Clients
from controller.reconcile.step import Step
from controller.store.sweeps import DueRepository


@dataclass(frozen=True)
class MissedCi:
    clients: Clients
    steps: Sequence[Step[Any]]

    def keys(
        self,
        repository: DueRepository,
        installation: int,
        pulls: Mapping[int, LastSeen],
        stamp: str,
        now: float,
    ) -> Iterator[PullKey]:
        """The runs are not read while `stamp` is one under which they held no news."""
        followers = [
            (step, following)
            for step in self.steps
            if (following := {n: it for n, it in pulls.items() if step.name in it.following_ci})
        ]
        runs: Mapping[str, set[str]] = {}
        if followers and not (stamp and stamp == repository.memory.ci_stamp):
            github = self.clients.github.repository(repository.name, installation)
            read = github.actions.recent_runs()
            runs, stamp = ({}, "") if read is None else (read, stamp)
        for step, following in followers:
            records = self.clients.store.records.of_open_pulls(
                repository.id, step.name, step.record
            )
            for number, pull in following.items():
                key = PullKey(repository.name, number, step.name)
                seen = step.ci_seen(records[number]) if number in records else CiSeen()
                if not runs.get(pull.head, set()).issubset(seen.runs):
                    stamp = ""
                    yield key
                elif _is_unsettled(pull, seen, now) or _has_its_turn(key, repository.swept_at, now):
                    yield key
        repository.memory = repository.memory.changed(ci_stamp=stamp)


def _is_unsettled(pull: LastSeen, seen: CiSeen, now: float) -> bool:
    """After a day with no change, CI that is still pending is unlikely ever to end."""
    changed_at = max(seen.changed_at, pull.moved_at, pull.first_seen_at)
    is_awaited = seen.sha != pull.head or not seen.is_settled
    return is_awaited and now - changed_at < SECONDS_PER_DAY


def _has_its_turn(key: PullKey, since: float | None, now: float) -> bool:
    """Once a day, each at its own time. It finds re-runs of old runs, and other systems' too."""
    offset = zlib.crc32(str(key).encode())
    return (
        since is not None
        and (since + offset) // SECONDS_PER_DAY != (now + offset) // SECONDS_PER_DAY
    )
