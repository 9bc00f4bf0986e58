"""The names that repositories have had. A rename keeps the id, and frees the name for another."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass

from sqlalchemy import select

from controller.store.database import Database
from controller.store.schema import installed, repository_names


@dataclass(frozen=True)
class Repository:
    id: int
    name: str
    is_replaced: bool = False  # Another has taken its name, so only its id leads to it.


class Directory:
    """Some repositories, under all of their names."""

    def __init__(self, named: Iterable[tuple[int, str]]) -> None:
        """Takes ids with names, the oldest first."""
        self.named = list(dict.fromkeys(named))
        self._names = dict(self.named)
        current = ((name, it) for it, name in self.named if self._names[it] == name)
        self._holders = {name: it for it, name in self.named} | dict(current)

    def __iter__(self) -> Iterator[Repository]:
        return iter(sorted(filter(None, map(self.get, self._names)), key=lambda it: it.name))

    def get(self, repository_id: int) -> Repository | None:
        name = self._names.get(repository_id)
        if name is None:
            return None
        return Repository(repository_id, name, self._holders[name] != repository_id)

    def holder_of(self, name: str) -> Repository | None:
        """The one that has this name, or else the last that had it."""
        return self.get(self._holders[name]) if name in self._holders else None


def directory(database: Database, repository_ids: Collection[int] | None) -> Directory:
    """None stands for all. A name that only the sweep has seen is newer than any event's."""
    seen, listed = repository_names.c, installed.c
    by_events = select(seen.repository_id, seen.name).order_by(seen.seen_at, seen.repository_id)
    by_sweep = select(listed.repository_id, listed.name).where(listed.removed_at.is_(None))
    if repository_ids is not None:
        by_events = by_events.where(seen.repository_id.in_(repository_ids))
        by_sweep = by_sweep.where(listed.repository_id.in_(repository_ids))
    with database.read() as connection:
        rows = [*connection.execute(by_events), *connection.execute(by_sweep)]
    return Directory((repository_id, name) for repository_id, name in rows)
