"""Pauses. They are read before each paid request and each edit, so they bind every replica."""

from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Any

from sqlalchemy import ColumnElement, delete, select

from controller.domain.audit import Entry, Kind
from controller.domain.pause import Pause
from controller.domain.work import FIRST_STEP, PullKey, Work, parse_key
from controller.store.audit import AuditTrail, Origin
from controller.store.database import Database
from controller.store.queue import Queue
from controller.store.schema import pauses, queue

_ALL = select(pauses).order_by(pauses.c.at, pauses.c.pattern)


@dataclass(frozen=True)
class Pauses:
    database: Database
    queue: Queue
    audit: AuditTrail

    def all(self) -> list[Pause]:
        with self.database.read() as connection:
            return [Pause(**row) for row in connection.execute(_ALL).mappings()]

    def covering(self, repository: str) -> Pause | None:
        return next((pause for pause in self.all() if pause.covers(repository)), None)

    def pause(self, pause: Pause) -> None:
        """It takes the place of any pause with the same pattern."""
        self._put(self.database.replacing(pauses), pause)

    def pause_unless_paused(self, pause: Pause) -> bool:
        """False if its pattern is paused already, in which case nothing changes."""
        return self._put(self.database.upsert(pauses).on_conflict_do_nothing(), pause)

    def resume(self, pattern: str, by: str) -> list[Pause]:
        """Lifts each pause whose own pattern lies within this one, and returns them."""
        within = [it.pattern for it in self.all() if fnmatchcase(it.pattern, pattern)]
        lifted = self._lift(pauses.c.pattern.in_(within), by)
        self._wake(pattern)
        return lifted

    def resume_exactly(self, pattern: str, at: float, by: str) -> bool:
        """Lifts the pause that was made at that time, and no later or narrower one."""
        if lifted := self._lift((pauses.c.pattern == pattern) & (pauses.c.at == at), by):
            self._wake(pattern)
        return bool(lifted)

    def _put(self, insert: Any, pause: Pause) -> bool:
        entry = Entry(Kind.HUMAN, f"Paused {pause.pattern}. {pause.reason}".strip(), actor=pause.by)
        with self.database.write() as connection:
            if not connection.execute(insert.returning(pauses.c.at), pause.model_dump()).all():
                return False
            self.audit.append_within(connection, Origin.of_fleet(), [entry])
        self._wake(pause.pattern)
        return True

    def _lift(self, which: ColumnElement[bool], by: str) -> list[Pause]:
        """Of two people who lift one pause at once, only one is put on the trail."""
        with self.database.write() as connection:
            rows = connection.execute(delete(pauses).where(which).returning(pauses)).mappings()
            lifted = sorted((Pause(**row) for row in rows), key=lambda it: (it.at, it.pattern))
            entries = [Entry(Kind.HUMAN, f"Resumed {it.pattern}.", actor=by) for it in lifted]
            self.audit.append_within(connection, Origin.of_fleet(), entries)
        return lifted

    def _wake(self, pattern: str) -> None:
        """Work that a pause stops stays in the queue, so only these pull requests are affected.

        This comes after the commit: a key that is queued later is sure to see the change.
        """
        waiting = select(queue.c.key, queue.c.installation, queue.c.background)
        waiting = waiting.where(queue.c.due.is_not(None)).order_by(queue.c.background.desc())
        with self.database.read() as connection:
            rows = connection.execute(waiting.where(queue.c.key.contains("#"))).all()
        woken = {
            at: Work(at, installation, background=background)
            for stored, installation, background in rows
            if isinstance(key := parse_key(stored), PullKey)
            and fnmatchcase(key.repository, pattern)
            for at in (key, key.at(FIRST_STEP))
        }
        self.queue.enqueue(list(woken.values()))
