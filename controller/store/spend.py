"""What models have cost, for reports. A repository goes by its id, which a rename keeps."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any, Self

from sqlalchemy import ColumnElement, func, select

from controller.domain.budget import NO_TEAM, Month, in_cents
from controller.domain.statement import Line, Statement
from controller.store.database import Database
from controller.store.names import current_names
from controller.store.schema import daily_spend, repositories

_END_OF_DAYS = 2**31


@dataclass(frozen=True)
class Spend:
    database: Database
    repository_ids: Collection[int] | None = None  # None is the whole fleet.

    def of(self, repository_ids: Collection[int] | None) -> Self:
        return replace(self, repository_ids=repository_ids)

    def total(self) -> int:
        """Without what was recovered from markers, which falls on no day."""
        return self.by("day", range(1, _END_OF_DAYS)).total()

    def on(self, day: int) -> int:
        return self.by("day", range(day, day + 1)).total()

    def by(self, column: str, days: range) -> Counter[Any]:
        """Amounts by a column of `daily_spend`. Those that came to nothing are left out."""
        key = daily_spend.c[column]
        query = select(key, func.sum(daily_spend.c.amount)).where(self._within(days)).group_by(key)
        with self.database.read() as connection:
            rows = connection.execute(query.order_by(key))
            return Counter({value: int(amount) for value, amount in rows if amount})

    def statement(self, by: str, month: Month) -> Statement:
        key = daily_spend.c["repository_id" if by == "repository" else by]
        query = select(key, func.sum(daily_spend.c.requests), func.sum(daily_spend.c.amount))
        query = query.where(self._within(month.days))
        with self.database.read() as connection:
            rows = connection.execute(query.group_by(key)).all()
            names = current_names(connection, [row[0] for row in rows if by == "repository"])
        groups = [
            (names.get(it, it) or NO_TEAM, it if it in names else None, int(requests), int(amount))
            for it, requests, amount in rows
        ]
        groups.sort(key=lambda group: (-group[3], group[0], group[1] or 0))
        rounded = in_cents([amount for *_, amount in groups])
        lines = [Line(*group, cents) for group, cents in zip(groups, rounded, strict=True)]
        return Statement(month, by, lines)

    def installations(self, month: Month) -> dict[int, int]:
        """Of each repository that is covered, or has spent in that month, by its id."""
        spent = select(daily_spend.c.repository_id, daily_spend.c.installation).distinct()
        covered = select(repositories.c.id, repositories.c.installation)
        if self.repository_ids is not None:
            covered = covered.where(repositories.c.id.in_(self.repository_ids))
        with self.database.read() as connection:
            rows = connection.execute(spent.where(self._within(month.days))).all()
            return dict(rows) | dict(connection.execute(covered).all())

    def names(self, repository_ids: Collection[int]) -> dict[int, str]:
        with self.database.read() as connection:
            return current_names(connection, repository_ids)

    def _within(self, days: range) -> ColumnElement[bool]:
        within = daily_spend.c.day.between(days.start, days.stop - 1)
        if self.repository_ids is None:
            return within
        return within & daily_spend.c.repository_id.in_(self.repository_ids)
