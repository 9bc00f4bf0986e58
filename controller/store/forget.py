"""Forgetting a repository or a pull request: the only way that rows leave the audit trail.

An erasure is announced in the trail, carried out in small transactions, and closed with a second
entry. Any process can finish one that another began. Nothing is written back, because:

- a reconcile that starts while it is under way is put off, by `last`;
- one that started earlier loses its lease in the first stage, and so can save nothing;
- what that one still has for the trail is dropped, by `append_unless_forgotten`.

What was spent stays, so that the caps still bind.
"""

import json
import re
import time
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from typing import Any, NamedTuple

from sqlalchemy import (
    ColumnElement,
    Connection,
    Row,
    Table,
    bindparam,
    delete,
    func,
    insert,
    or_,
    select,
    update,
)

from controller.domain.audit import Entry, Kind
from controller.domain.errors import LeaseLost
from controller.domain.frozen import Frozen
from controller.domain.last_seen import LastSeen
from controller.domain.pull_request import PullRequest
from controller.domain.text import counted
from controller.domain.work import Lease, NotifyKey, PullKey, parse_key
from controller.store import schema
from controller.store.audit import AuditTrail, Origin
from controller.store.database import Database
from controller.store.queue import fence
from controller.store.records import the
from controller.store.schema import audit, erasures, held, installed, open_pulls, queue

WHOLE_REPOSITORY = 0  # In the place of a pull request's number.

_BATCH = 500
_REST_SECONDS = 0.1  # SQLite has one writer, and a waiting process looks only this often.
_COVERING = select(erasures.c.entry, erasures.c.at, erasures.c.finished).where(
    erasures.c.repository_id == bindparam("of"),
    (erasures.c.number == WHOLE_REPOSITORY) | (erasures.c.number == bindparam("pull")),
)
_NOUNS = {
    "records": "record",
    "held": "held item",
    "ended_holds": "ended held item",
    "previews": "preview",
    "lessons": "proposed lesson",
    "audit": "trail row",
    "transcripts": "transcript",
    "queue": "queued key",
    "intents": "intent",
    "set_aside": "set-aside message",
}


class BeingForgotten(Exception):
    """Work on the pull request must wait until the erasure has finished."""


class Erased(NamedTuple):
    entry: int = 0
    at: float = 0


class Scope(Frozen, frozen=True):
    repository_id: int
    name: str
    former_names: tuple[str, ...] = ()  # Less any that another repository has taken.
    number: int = WHOLE_REPOSITORY

    def __str__(self) -> str:
        return f"{self.name}#{self.number}" if self.number else self.name

    @property
    def names(self) -> tuple[str, ...]:
        return self.name, *self.former_names

    def rows_of(self, table: Table) -> ColumnElement[bool]:
        ours = table.c.repository_id == self.repository_id
        if table is held:  # An earlier release listed these by name alone.
            ours |= (held.c.repository_id == 0) & held.c.repository.in_(self.names)
        if table is audit:
            ours &= audit.c.kind != Kind.ERASURE
        return ours & (table.c.number == self.number) if self.number else ours

    def keys_of(self, table: Table) -> ColumnElement[bool]:
        endings = (f"#{self.number}/",) if self.number else ("#", "@")
        key = table.c.key
        return or_(
            key.in_([f"{name}#{self.number}" for name in self.names]),
            *(key.startswith(it + end, autoescape=True) for it in self.names for end in endings),
        )


class Erasure(Frozen, frozen=True):
    """It is stored, with each batch."""

    scope: Scope
    by: str
    history_only: bool = False  # Retention leaves commands, lessons and set-aside messages.
    removed: dict[str, int] = {}  # Rows, by table.

    @property
    def summary(self) -> str:
        counts = (counted(n, noun) for it, noun in _NOUNS.items() if (n := self.removed.get(it)))
        return ", ".join(counts) or "nothing"

    @property
    def origin(self) -> Origin:
        return Origin(self.scope.repository_id, self.scope.name, self.scope.number, "", "")


@dataclass(frozen=True)
class Erasures:
    database: Database
    audit: AuditTrail

    def holders(self, name: str) -> list[int]:
        """The repositories that have had this name, the latest first."""
        with self.database.read() as connection:
            return _holders(connection, name)

    def scope(self, repository_id: int, number: int = WHOLE_REPOSITORY) -> Scope | None:
        """None if the store has never known the repository."""
        with self.database.read() as connection:
            if not (names := _names(connection, repository_id)):
                return None
            own = [it for it in names if _holders(connection, it)[0] == repository_id]
        # Keys go by name, so where another repository has taken its name, it goes by its id.
        name, *former = own or [f"repository {repository_id}"]
        return Scope(
            repository_id=repository_id, name=name, former_names=tuple(former), number=number
        )

    def forget(self, scope: Scope, by: str, reason: str = "") -> Erasure:
        """Where an earlier erasure was cut short, this finishes that one."""
        this = _row_of(scope)
        with self.database.write() as connection:
            stored = select(erasures.c.finished).where(this).with_for_update()
            if connection.scalar(stored) is not False:
                self.announce(connection, Erasure(scope=scope, by=by), reason)
        return self.finish(scope)

    def finish_interrupted(self) -> None:
        with self.database.read() as connection:
            begun = connection.scalars(select(erasures.c.progress).where(~erasures.c.finished))
            scopes = [Erasure.model_validate_json(it).scope for it in begun]
        for scope in scopes:
            self.finish(scope)

    def last(self, pull: PullRequest) -> Erased:
        """The last erasure that covered it, or zeros. Raises BeingForgotten during one."""
        with self.database.read() as connection:
            rows = connection.execute(_COVERING, the(pull)).all()
        if not all(row.finished for row in rows):
            raise BeingForgotten
        return max((Erased(row.entry, row.at) for row in rows), default=Erased())

    def of_repositories(self) -> list[tuple[int, int, float]]:
        """Each forgotten repository's id, the entry that announced it, and the seconds since."""
        age = self.database.now() - erasures.c.at
        query = select(erasures.c.repository_id, erasures.c.entry, age)
        with self.database.read() as connection:
            rows = connection.execute(query.where(erasures.c.number == WHOLE_REPOSITORY))
            return [(repository_id, entry, age) for repository_id, entry, age in rows]

    def append_unless_forgotten(
        self,
        lease: Lease,
        since: Erased,
        origin: Origin,
        entries: Sequence[Entry],
        also: Callable[[Connection], None] | None = None,
    ) -> None:
        """A worker that lost its lease for any other reason still tells what it did."""
        if not entries:
            return
        with self.database.write() as connection:
            try:
                fence(connection, lease)  # An erasure then waits for these rows, and finds them.
            except LeaseLost:
                pull = {"of": origin.repository_id, "pull": origin.number}
                if any(it.entry > since.entry for it in connection.execute(_COVERING, pull).all()):
                    return
            self.audit.append_within(connection, origin, entries)
            if also:
                also(connection)

    def announce(self, connection: Connection, erasure: Erasure, reason: str) -> None:
        scope = erasure.scope
        entry = Entry(Kind.ERASURE, f"Began to forget {scope}. {reason}".strip(), actor=erasure.by)
        self.audit.append_within(connection, erasure.origin, [entry])
        ours = audit.c.repository_id == scope.repository_id, audit.c.number == scope.number
        announced = select(audit.c.id, audit.c.at).where(*ours, audit.c.kind == Kind.ERASURE)
        entry_id, at = connection.execute(announced.order_by(audit.c.id.desc()).limit(1)).one()
        row = {"repository_id": scope.repository_id, "number": scope.number, "entry": entry_id}
        state = {"at": at, "finished": False, "progress": erasure.model_dump_json()}
        connection.execute(self.database.replacing(erasures), row | state)

    def finish(self, scope: Scope) -> Erasure:
        """Carries out the erasure that was announced."""
        this = _row_of(scope)
        # Its lock makes processes that finish the same erasure take turns.
        state = select(erasures).where(this).with_for_update()
        stage = 0
        while True:
            with self.database.write() as connection:
                row = connection.execute(state).one()
                erasure = Erasure.model_validate_json(row.progress)
                if row.finished:
                    return erasure
                stages = _HISTORY if erasure.history_only else _STAGES
                if stage == len(stages):
                    self._close(connection, erasure)
                    return erasure
                removed = stages[stage](_Batch(connection, erasure.scope, row.entry))
                total = erasure.changed(removed=dict(Counter(erasure.removed) + Counter(removed)))
                connection.execute(
                    update(erasures).where(this).values(progress=total.model_dump_json())
                )
            if max(removed.values()) < _BATCH:
                stage += 1
            elif self.database.is_sqlite:
                time.sleep(_REST_SECONDS)

    def _close(self, connection: Connection, erasure: Erasure) -> None:
        scope = erasure.scope
        text = f"Forgot {scope}, and removed {erasure.summary}."
        entry = Entry(Kind.ERASURE, text, {"removed": erasure.removed}, erasure.by)
        self.audit.append_within(connection, erasure.origin, [entry])
        connection.execute(update(erasures).where(_row_of(scope)).values(finished=True))
        if scope.number == WHOLE_REPOSITORY:  # Or the sweep would forget it again.
            is_gone = installed.c.removed_at.is_not(None)
            connection.execute(
                delete(installed).where(installed.c.repository_id == scope.repository_id, is_gone)
            )


@dataclass(frozen=True)
class _Batch:
    """One transaction. Each stage removes some rows, and returns how many from each table."""

    connection: Connection
    scope: Scope
    entry: int

    def queued_keys(self) -> dict[str, int]:
        keys = [row.key for row in self._take(queue, self.scope.keys_of(queue))]
        for key in keys:
            with suppress(ValueError):  # A newer release may have queued it.
                if isinstance(parsed := parse_key(key), PullKey):
                    self._revise(parsed.number, _stale)
        return {"queue": len(keys)}

    def intents(self) -> dict[str, int]:
        return {"intents": len(self._take(schema.intents, self.scope.keys_of(schema.intents)))}

    def held_items(self) -> dict[str, int]:
        rows = self._take(held, self.scope.rows_of(held), "number")
        for row in rows:
            self._revise(row.number, _stale)  # Its check says that it awaits a maintainer.
        notices = queue.c.key.in_([str(NotifyKey(row.id)) for row in rows])
        return {"held": len(rows), "queue": len(self._take(queue, notices))}

    def ended_holds(self) -> dict[str, int]:
        return self._plain(schema.ended_holds)

    def records(self) -> dict[str, int]:
        rows = self._take(schema.records, self.scope.rows_of(schema.records))
        for row in rows:
            self._revise(row.number, LastSeen.forgetting, row.step)
        return {"records": len(rows)}

    def finding_outcomes(self) -> dict[str, int]:
        return self._plain(schema.finding_outcomes)

    def closed_pulls(self) -> dict[str, int]:
        return self._plain(schema.closed_pulls)

    def listed_pulls(self) -> dict[str, int]:
        if self.scope.number == WHOLE_REPOSITORY:
            self._plain(schema.repository_names)
        return self._plain(schema.pulls)

    def previews(self) -> dict[str, int]:
        return self._plain(schema.previews)

    def lessons(self) -> dict[str, int]:
        return self._plain(schema.lessons)

    def failures(self) -> dict[str, int]:
        return {"failures": 0} if self.scope.number else self._plain(schema.failures)

    def set_aside(self) -> dict[str, int]:
        """Those whose source is one of its keys, or whose body is an event of the repository."""
        table, scope = schema.set_aside, self.scope
        names = "|".join(map(re.escape, scope.names))
        key = re.compile(rf" (?:{names})" + (rf"#{scope.number}\b" if scope.number else "[#@]"))
        event = re.compile(rf'"full_name"\s*:\s*"(?:{names})"'.encode(), re.IGNORECASE)
        bodies = select(table.c.source, table.c.body).execution_options(yield_per=_BATCH)
        with self.connection.execute(bodies) as rows:
            ours = (
                source
                for source, body in rows
                if key.search(source) or (not scope.number and event.search(body))
            )
            sources = list(islice(ours, _BATCH))
        return {"set_aside": len(self._take(table, table.c.source.in_(sources)))}

    def trail(self) -> dict[str, int]:
        permits = schema.erasure_permits
        self.connection.execute(insert(permits).values(entry=self.entry))
        rows = self._take(audit, self.scope.rows_of(audit), "details")
        self.connection.execute(delete(permits).where(permits.c.entry == self.entry))
        digests = {json.loads(row.details).get("transcript") for row in rows} - {None}
        return {"audit": len(rows), "transcripts": self._transcripts(digests)}

    def _transcripts(self, digests: Iterable[str]) -> int:
        table, uses, run = schema.transcripts, schema.transcript_uses, self.connection.execute
        named = list(digests)
        ours = table.c.digest.in_(named)
        # Locked first, so that a use which another repository is adding is seen below.
        run(select(table.c.digest).where(ours).order_by(table.c.digest).with_for_update()).all()
        run(delete(uses).where(uses.c.digest.in_(named), self.scope.rows_of(uses)))
        is_shared = select(uses).where(uses.c.digest == table.c.digest).exists()
        return run(delete(table).where(ours, ~is_shared)).rowcount

    def _plain(self, table: Table) -> dict[str, int]:
        """For a table on whose rows nothing else depends."""
        return {table.name: len(self._take(table, self.scope.rows_of(table)))}

    def _take(self, table: Table, where: ColumnElement[bool], *also: str) -> Sequence[Row[Any]]:
        """Deletes one batch, and returns its primary keys with any other columns asked for."""
        key = list(table.primary_key)
        found = select(*key, *(table.c[name] for name in also)).where(where).limit(_BATCH)
        rows = self.connection.execute(found).all()
        # One by one and in order, as workers lock the queue, so that PostgreSQL cannot deadlock.
        one = delete(table).where(*(column == bindparam(column.name) for column in key))
        if rows:
            self.connection.execute(one, [row._asdict() for row in sorted(rows, key=tuple)])
        return rows

    def _revise(self, number: int, change: Callable[..., LastSeen], *arguments: str) -> None:
        """Changes what was last seen of a pull request, if it is open."""
        this = open_pulls.c.repository_id == self.scope.repository_id, open_pulls.c.number == number
        stored = select(open_pulls.c.watch).where(*this).with_for_update()
        if payload := self.connection.scalar(stored):
            seen = change(LastSeen.model_validate_json(payload), *arguments)
            watch = seen.model_dump_json(exclude_defaults=True)
            self.connection.execute(update(open_pulls).where(*this).values(watch=watch))


# The keys go first, since that ends the leases.
_STAGES = (
    _Batch.queued_keys,
    _Batch.intents,
    _Batch.held_items,
    _Batch.ended_holds,
    _Batch.records,
    _Batch.finding_outcomes,
    _Batch.previews,
    _Batch.lessons,
    _Batch.failures,
    _Batch.set_aside,
    _Batch.closed_pulls,
    _Batch.listed_pulls,
    _Batch.trail,
)
_HISTORY = (
    _Batch.ended_holds,
    _Batch.records,
    _Batch.finding_outcomes,
    _Batch.listed_pulls,
    _Batch.trail,
)


def _stale(seen: LastSeen) -> LastSeen:
    """The sweep will come back to it, and bring its checks to an end."""
    return seen.changed(fingerprint="")


def _row_of(scope: Scope) -> ColumnElement[bool]:
    return (erasures.c.repository_id == scope.repository_id) & (erasures.c.number == scope.number)


def _holders(connection: Connection, name: str) -> list[int]:
    listed = select(installed.c.repository_id).where(installed.c.name == name)
    in_trail = select(audit.c.repository_id).where(audit.c.repository == name)
    in_trail = in_trail.group_by(audit.c.repository_id)
    # An erasure's own entries must not make a repository the latest to have had the name.
    last_active = func.coalesce(func.max(audit.c.id).filter(audit.c.kind != Kind.ERASURE), 0)
    queries = (
        select(open_pulls.c.repository_id).where(open_pulls.c.repository == name).distinct(),
        select(schema.repositories.c.id).where(schema.repositories.c.name == name),
        # GitHub's ids rise, so a repository that was made anew has the higher one.
        listed.order_by(installed.c.repository_id.desc()),
        in_trail.order_by(last_active.desc()),
    )
    return list(dict.fromkeys(it for query in queries for it in connection.scalars(query).all()))


def _names(connection: Connection, repository_id: int) -> list[str]:
    """Those that the repository has had, the latest first."""
    listed = select(installed.c.name).where(installed.c.repository_id == repository_id)
    watched = select(open_pulls.c.repository).where(open_pulls.c.repository_id == repository_id)
    in_trail = select(audit.c.repository).where(audit.c.repository_id == repository_id)
    in_trail = in_trail.group_by(audit.c.repository).order_by(func.max(audit.c.id).desc())
    queries = listed, in_trail, watched.distinct()
    return list(dict.fromkeys(it for query in queries for it in connection.scalars(query).all()))
