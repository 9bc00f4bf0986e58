"""Pauses. They are read before each paid request and each edit, so they bind every replica."""

from dataclasses import dataclass
from fnmatch import fnmatchcase

from sqlalchemy import delete, select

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
        entry = Entry(Kind.HUMAN, f"Paused {pause.pattern}. {pause.reason}".strip(), actor=pause.by)
        with self.database.write() as connection:
            connection.execute(self.database.replacing(pauses), pause.model_dump())
            self.audit.append_within(connection, Origin.of_fleet(), [entry])
        self._wake(pause.pattern)

    def resume(self, pattern: str, by: str) -> list[Pause]:
        """Lifts each pause whose own pattern lies within this one, and returns them."""
        lifted = [pause for pause in self.all() if fnmatchcase(pause.pattern, pattern)]
        entries = [Entry(Kind.HUMAN, f"Resumed {it.pattern}.", actor=by) for it in lifted]
        with self.database.write() as connection:
            patterns = [pause.pattern for pause in lifted]
            connection.execute(delete(pauses).where(pauses.c.pattern.in_(patterns)))
            self.audit.append_within(connection, Origin.of_fleet(), entries)
        self._wake(pattern)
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
