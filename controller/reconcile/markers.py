"""Reads state back from the markers in our own checks."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Protocol, TypeVar

from pydantic import BaseModel

from controller.domain.errors import Gone
from controller.domain.pull_request import PullRequest
from controller.github import pulls
from controller.reconcile import status
from controller.reconcile.observe import Observation
from controller.reconcile.world import World
from controller.store import notes

_COMMITS_SEARCHED = 10


class _AboutPull(Protocol):
    @property
    def number(self) -> int: ...


_State = TypeVar("_State", bound=BaseModel)
_Report = TypeVar("_Report", bound=_AboutPull)


def may_know_more(world: World, pull: PullRequest) -> bool:
    """Whether the pull request is older than our store, so that having no record proves nothing."""
    return world.deployment.stateless or pull.created_at < int(world.notes.get(notes.CREATED) or 0)


def newest_first(
    seen: Observation, name: str, kind: type[_State], *, skip_head: bool = False
) -> Iterator[_State]:
    """The markers on the pull request's last commits. A force-push hides the earlier ones."""

    def commits() -> Iterator[str]:
        if not skip_head:
            yield seen.pull.head_sha
        if seen.deployment.earlier_head:
            yield seen.deployment.earlier_head
        if seen.pull.commit_count > 1:
            recent = pulls.commits(seen.session, seen.pull.number)[-_COMMITS_SEARCHED:]
            yield from (it.sha for it in reversed(recent) if it.sha != seen.pull.head_sha)

    return filter(None, (status.read(seen.session, sha, name, kind).state for sha in commits()))


def others_on_commit(seen: Observation, reports: Iterable[_Report]) -> list[_Report]:
    """The reports of the other pull requests in a marker, less those that closed or moved on."""
    others = []
    for other in reports:
        if other.number != seen.pull.number:
            with suppress(Gone):
                live = pulls.read(seen.session, other.number)
                if live.is_open and live.head_sha == seen.pull.head_sha:
                    others.append(other)
    return others
