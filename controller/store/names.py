"""The names that repositories have had. A rename keeps the id, and frees the name for another."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache

from sqlalchemy import Connection, Executable, Select, select

from controller.store.database import Database
from controller.store.schema import charges, installed, repository_names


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
    """None stands for all."""
    with database.read() as connection:
        return _directory(connection, repository_ids)


def current_names(connection: Connection, repository_ids: Collection[int]) -> dict[int, str]:
    """As the directory has them. Of one that was forgotten, only its last charge still knows."""
    known = _directory(connection, repository_ids) if repository_ids else ()
    names = {it.id: it.name for it in known}
    for it in set(repository_ids) - names.keys():
        charged = select(charges.c.repository).where(charges.c.repository_id == it)
        last = charged.order_by(charges.c.day.desc(), charges.c.id.desc()).limit(1)
        if found := connection.scalar(last):
            names[it] = found
    return names


def note_names(database: Database, connection: Connection, names: Mapping[int, str]) -> None:
    """GitHub has just called these repositories so."""
    rows = [{"repository_id": it, "name": name} for it, name in sorted(names.items())]
    connection.execute(_seen_again(database), rows)


@lru_cache(maxsize=1)  # Each event runs it, and building it costs more than that.
def _seen_again(database: Database) -> Executable:
    insert = database.upsert(repository_names).values(seen_at=database.now())
    return insert.on_conflict_do_update(
        index_elements=repository_names.primary_key, set_={"seen_at": insert.excluded.seen_at}
    )


def ids_named_like(text: str) -> Select[int]:
    """For a condition: the repositories that have had a name with this text in it."""
    seen = repository_names.c
    return select(seen.repository_id).where(seen.name.contains(text, autoescape=True))


def _directory(connection: Connection, repository_ids: Collection[int] | None) -> Directory:
    """The sweep's list adds those that an earlier release saw, or that were since forgotten."""
    seen, listed = repository_names.c, installed.c
    noted = select(seen.repository_id, seen.name).order_by(seen.seen_at, seen.repository_id)
    swept = select(listed.repository_id, listed.name).where(listed.removed_at.is_(None))
    if repository_ids is not None:
        noted = noted.where(seen.repository_id.in_(repository_ids))
        swept = swept.where(listed.repository_id.in_(repository_ids))
    rows = [*connection.execute(noted), *connection.execute(swept)]
    return Directory((repository_id, name) for repository_id, name in rows)
