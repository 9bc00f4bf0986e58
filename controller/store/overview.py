"""Read-only answers for operators: the status command, the metrics and a policy's status."""

from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import func, select

from controller.store.database import Database
from controller.store.schema import (
    installations,
    open_pulls,
    queue,
    set_aside,
)


@dataclass(frozen=True)
class Backlog:
    waiting: int = 0
    running: int = 0
    deferred: int = 0
    dead: int = 0
    oldest_seconds: float = 0


@dataclass(frozen=True)
class SetAside:
    at: float
    source: str
    reason: str


@dataclass(frozen=True)
class Overview:
    database: Database
    steps: Sequence[str]

    def backlogs(self) -> dict[str, Backlog]:
        now, leased = self.database.now(), queue.c.token.is_not(None)
        waiting = queue.c.due <= now
        query = select(
            queue.c.step,
            func.count().filter(waiting),
            func.count().filter(leased, queue.c.due > now),
            func.count().filter(~leased, queue.c.due > now),
            func.count().filter(queue.c.due.is_(None)),
            func.coalesce(func.max(now - queue.c.due).filter(waiting, ~queue.c.background), 0),
        ).group_by(queue.c.step)
        with self.database.read() as connection:
            found = {row[0]: Backlog(*row[1:]) for row in connection.execute(query)}
        return {step: found.get(step, Backlog()) for step in self.steps}

    def set_aside(self, limit: int) -> list[SetAside]:
        query = select(set_aside.c.at, set_aside.c.source, set_aside.c.reason)
        with self.database.read() as connection:
            rows = connection.execute(query.order_by(set_aside.c.at.desc()).limit(limit))
            return [SetAside(*row) for row in rows]

    def paused(self) -> dict[int, float]:
        """Seconds left, by installation."""
        left = installations.c.paused_until - self.database.now()
        with self.database.read() as connection:
            return dict(connection.execute(select(installations.c.id, left).where(left > 0)).all())

    def open_pull_count(self) -> int:
        return int(self.database.scalar(select(func.count()).select_from(open_pulls)))
