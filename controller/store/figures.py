"""Read-only queries for the dashboard. None of them scans the audit trail or the ledger."""

from dataclasses import dataclass

from sqlalchemy import func, select, union

from controller.store.database import Database
from controller.store.schema import audit, open_pulls, repositories

_RECENT_ENTRIES = 2_000


@dataclass(frozen=True)
class Activity:
    repository: str
    number: int
    at: float
    text: str


@dataclass(frozen=True)
class Figures:
    database: Database

    def installations(self) -> dict[str, int]:
        """By repository."""
        both = union(
            select(repositories.c.name, repositories.c.installation),
            select(open_pulls.c.repository, open_pulls.c.installation),
        )
        with self.database.read() as connection:
            return dict(connection.execute(both).all())

    def recent_activity(self, limit: int) -> list[Activity]:
        """The last entry of each pull request near the trail's end, the newest first."""
        tail = select(audit.c.id, audit.c.repository_id, audit.c.number).order_by(audit.c.id.desc())
        recent = tail.limit(_RECENT_ENTRIES).subquery()
        last = select(func.max(recent.c.id)).group_by(recent.c.repository_id, recent.c.number)
        query = select(audit.c.repository, audit.c.number, audit.c.at, audit.c.text)
        query = query.where(audit.c.id.in_(last)).order_by(audit.c.id.desc()).limit(limit)
        with self.database.read() as connection:
            return [Activity(*row) for row in connection.execute(query)]
