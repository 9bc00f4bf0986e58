"""Prunes the history of pull requests that closed long ago, through `forget`'s audited path."""

from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import ColumnElement, Select, Table, Text, cast, delete, select

from controller.domain.budget import SECONDS_PER_DAY
from controller.store.database import Database
from controller.store.forget import Erasure, Erasures, Scope
from controller.store.schema import audit, closed_pulls, held, installed, open_pulls, queue

_PER_SWEEP = 1_000


@dataclass(frozen=True)
class Retention:
    database: Database
    erasures: Erasures
    steps: Sequence[str]

    def prune(self, days: float) -> int:
        """Returns how many it pruned, the oldest first. The rest wait for the next sweep."""
        overdue = self._overdue(days)
        with self.database.read() as connection:
            rows = connection.execute(overdue.order_by(closed_pulls.c.at).limit(_PER_SWEEP)).all()
        reason, pruned = f"It is closed, and RETENTION_DAYS is {days:g}.", 0
        for repository_id, name, number in rows:
            scope = Scope(repository_id=repository_id, name=name, number=number)
            with self.database.write() as connection:
                # Asked again: it may have been reopened since, or pruned by another replica.
                is_overdue = overdue.where(scope.rows_of(closed_pulls)).correlate(None).exists()
                taken = delete(closed_pulls).where(scope.rows_of(closed_pulls), is_overdue)
                if not connection.execute(taken).rowcount:
                    continue
                erasure = Erasure(scope=scope, by="pullwarden", history_only=True)
                self.erasures.announce(connection, erasure, reason)
            self.erasures.finish(scope)
            pruned += 1
        return pruned

    def _overdue(self, days: float) -> Select[int, str, int]:
        """Closed, with nothing held or queued, and with no entry in its trail for that long."""
        horizon = self.database.now() - days * SECONDS_PER_DAY
        key = installed.c.name + "#" + cast(closed_pulls.c.number, Text)
        keys = [key, *(key + f"/{step}" for step in self.steps)]
        return (
            select(closed_pulls.c.repository_id, installed.c.name, closed_pulls.c.number)
            .join(installed, installed.c.repository_id == closed_pulls.c.repository_id)
            .where(
                closed_pulls.c.at <= horizon,
                ~_has_row(open_pulls),
                ~_has_row(held),
                ~_has_row(audit, audit.c.at > horizon),
                ~select(queue.c.key).where(queue.c.key.in_(keys)).exists(),
            )
        )


def _has_row(table: Table, *conditions: ColumnElement[bool]) -> ColumnElement[bool]:
    same = (table.c[name] == closed_pulls.c[name] for name in ("repository_id", "number"))
    return select(table.c.number).where(*same, *conditions).exists()
