"""Named points in time that every replica shares."""

from collections.abc import Collection
from dataclasses import dataclass

from sqlalchemy import bindparam, delete, select

from controller.store.database import Database
from controller.store.schema import notes

CREATED = "created_at"
SWEPT = "swept:"
SWEEP_ASKED = "sweep-asked:"  # Until the repositories have been listed again.
MISSING_MODEL = "missing-model:"
SUSPENDED = "suspended:"  # Policies, for `status`, which may run where it cannot see them.

_GET = select(notes.c.value).where(notes.c.name == bindparam("name"))


@dataclass(frozen=True)
class Notes:
    database: Database

    def get(self, name: str) -> float | None:
        value: float | None = self.database.scalar(_GET, {"name": name})
        return value

    def under(self, prefix: str) -> dict[str, float]:
        with self.database.read() as connection:
            rows = connection.execute(select(notes).where(notes.c.name.startswith(prefix)))
            return {name.removeprefix(prefix): value for name, value in rows}

    def put(self, name: str, value: float) -> None:
        with self.database.write() as connection:
            connection.execute(self.database.replacing(notes), {"name": name, "value": value})

    def keep_only(self, prefix: str, names: Collection[str], now: float) -> None:
        known = self.under(prefix).keys()
        for name in set(names) - known:
            self.put(f"{prefix}{name}", now)
        for name in known - set(names):
            self.drop(f"{prefix}{name}")

    def drop(self, name: str) -> None:
        if self.get(name) is not None:
            with self.database.write() as connection:
                connection.execute(delete(notes).where(notes.c.name == name))
