"""Running totals by day, so that a chart costs the same however long the history is."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

from sqlalchemy import Connection, func, select

from controller.store.database import Database
from controller.store.schema import tallies

ACCEPTANCE, REVIEWS = "acceptance", "reviews"
_ALL_TIME = (ACCEPTANCE,)


@dataclass(frozen=True)
class Tallies:
    database: Database

    def add(self, connection: Connection, day: int, amounts: Mapping[tuple[str, str], int]) -> None:
        insert = self.database.upsert(tallies)
        total = {"amount": tallies.c.amount + insert.excluded.amount}
        rows = [
            {"name": name, "day": 0 if name in _ALL_TIME else day, "key": key, "amount": amount}
            for (name, key), amount in sorted(amounts.items())  # One order, so no deadlock.
            if amount
        ]
        if rows:
            connection.execute(
                insert.on_conflict_do_update(index_elements=tallies.primary_key, set_=total), rows
            )

    def by_key(self, name: str, first_day: int = 0) -> Counter[str]:
        """Keys whose amounts have cancelled out are left out."""
        query = select(tallies.c.key, func.sum(tallies.c.amount)).group_by(tallies.c.key)
        query = query.where(tallies.c.name == name, tallies.c.day >= first_day)
        with self.database.read() as connection:
            rows = connection.execute(query)
            return Counter({key: int(amount) for key, amount in rows if amount})
