"""Every pull request that has been seen, open or not, so that people can find one again."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, Select, func, select, tuple_

from controller.domain.budget import SECONDS_PER_DAY
from controller.domain.markdown import printable
from controller.domain.pull_request import PullRequest
from controller.domain.pull_search import folded
from controller.store.database import Database
from controller.store.names import note_names
from controller.store.records import about, the
from controller.store.schema import charges, pulls

# No index finds part of a title, so one search reads only this much, however long the history.
SEARCHED_DAYS = 180

_NOTED = ("repository", "title", "author", "state", "url", "updated_at")
_STORED = select(*pulls.c[_NOTED]).where(about(pulls))
_ORDER = pulls.c.updated_at, pulls.c.repository_id, pulls.c.number
_NEWEST_FIRST = [it.desc() for it in _ORDER]


class State(StrEnum):
    OPEN = "open"
    MERGED = "merged"
    CLOSED = "closed"


class Position(NamedTuple):
    """A place in the list, which new activity does not shift as it would a page's number."""

    updated_at: int
    repository_id: int = 0
    number: int = 0


class KnownPull(NamedTuple):
    """Of one that only an earlier release saw, any of the texts may be empty."""

    repository_id: int
    number: int
    title: str
    author: str
    state: str
    url: str
    updated_at: int

    @property
    def position(self) -> Position:
        return Position(self.updated_at, self.repository_id, self.number)


_KNOWN = select(*pulls.c[KnownPull._fields])
_ONE = _KNOWN.where(about(pulls))


@dataclass(frozen=True)
class Filter:
    repository_ids: Collection[int] | None  # None stands for all.
    number: int | None = None
    state: str = ""
    # Each folded word, with the repositories that it names. Theirs match it whatever their titles.
    words: Mapping[str, Collection[int]] = field(default_factory=dict)


@dataclass(frozen=True)
class Found:
    pulls: Sequence[KnownPull] = ()
    older: Position | None = None  # Where to go on from.
    searched_since: int | None = None  # Set if the search stopped there, with room on the page.


class Cost(NamedTuple):
    step: str | None  # None in the charges of earlier releases.
    model: str
    amount: int


@dataclass(frozen=True)
class Pulls:
    database: Database

    def note(self, connection: Connection, pull: PullRequest) -> None:
        """In a transaction that the reconcile makes anyway."""
        state = State.OPEN if pull.is_open else State.MERGED if pull.is_merged else State.CLOSED
        title, author = printable(pull.title), pull.author.login
        now = pull.repository, title, author, state, pull.url, int(pull.updated_at)
        stored = connection.execute(_STORED, the(pull)).first()
        if stored == now:
            return
        key = {"repository_id": pull.repository_id, "number": pull.number}
        row = key | dict(zip(_NOTED, now, strict=True)) | {"words": folded(f"{title} {author}")}
        connection.execute(self.database.replacing(pulls), row)
        if stored is None or stored.repository != pull.repository:
            note_names(self.database, connection, {pull.repository_id: pull.repository})

    def get(self, repository_id: int, number: int) -> KnownPull | None:
        with self.database.read() as connection:
            row = connection.execute(_ONE, {"of": repository_id, "pull": number}).first()
        return KnownPull(*row) if row else None

    def find(self, wanted: Filter, before: Position | None, limit: int) -> Found:
        """The most recently updated first."""
        matching = _matching(wanted)
        with self.database.read() as connection:
            since = 0
            if matching and wanted.number is None:
                if (newest := connection.execute(_listed(wanted, before).limit(1)).first()) is None:
                    return Found()
                since = max(0, newest.updated_at - SEARCHED_DAYS * SECONDS_PER_DAY)
            page = _listed(wanted, before, since).where(*matching).limit(limit + 1)
            rows = [KnownPull(*row) for row in connection.execute(page)]
            if len(rows) > limit:
                return Found(rows[:limit], rows[limit - 1].position)
            if since and connection.execute(_listed(wanted, Position(since)).limit(1)).first():
                return Found(rows, Position(since), since)
            return Found(rows)

    def costs(self, repository_id: int, number: int) -> list[Cost]:
        """The dearest first."""
        groups, amount = (charges.c.step, charges.c.model), func.sum(charges.c.amount)
        query = select(*groups, amount).where(about(charges)).group_by(*groups)
        with self.database.read() as connection:
            rows = connection.execute(
                query.order_by(amount.desc()), {"of": repository_id, "pull": number}
            )
            return [Cost(step, model, int(total)) for step, model, total in rows if total]


def _listed(wanted: Filter, before: Position | None, since: int = 0) -> Select[*tuple[Any, ...]]:
    """With the conditions that an index serves. Of two lower bounds, SQLite seeks by only one."""
    conditions: list[ColumnElement[bool]] = []
    if wanted.repository_ids is not None:
        conditions.append(pulls.c.repository_id.in_(wanted.repository_ids))
    if wanted.number is None:  # Without a range, SQLite takes the primary key and sorts it all.
        conditions.append(pulls.c.updated_at >= since)
    else:
        conditions.append(pulls.c.number == wanted.number)
    if before:
        conditions += (pulls.c.updated_at <= before.updated_at, tuple_(*_ORDER) < tuple(before))
    return _KNOWN.where(*conditions).order_by(*_NEWEST_FIRST)


def _matching(wanted: Filter) -> list[ColumnElement[bool]]:
    conditions = [pulls.c.state == wanted.state] if wanted.state else []
    for word, named in wanted.words.items():
        in_words = pulls.c.words.contains(word, autoescape=True)
        conditions.append(in_words | pulls.c.repository_id.in_(named) if named else in_words)
    return conditions
