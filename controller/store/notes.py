"""Named points in time that every replica shares."""

from dataclasses import dataclass

from sqlalchemy import delete, select

from controller.store.database import Database
from controller.store.schema import notes

CREATED = "created_at"
SWEPT = "swept:"
MISSING_MODEL = "missing-model:"


@dataclass(frozen=True)
class Notes:
    database: Database

    def get(self, name: str) -> float | None:
        with self.database.read() as connection:
            value: float | None = connection.scalar(
                select(notes.c.value).where(notes.c.name == name)
            )
        return value

    def under(self, prefix: str) -> dict[str, float]:
        with self.database.read() as connection:
            rows = connection.execute(select(notes).where(notes.c.name.startswith(prefix)))
            return {name.removeprefix(prefix): value for name, value in rows}

    def put(self, name: str, value: float) -> None:
        insert = self.database.upsert(notes).values(name=name, value=value)
        with self.database.write() as connection:
            connection.execute(
                insert.on_conflict_do_update(
                    index_elements=notes.primary_key, set_={"value": value}
                )
            )

    def drop(self, name: str) -> None:
        if self.get(name) is not None:
            with self.database.write() as connection:
                connection.execute(delete(notes).where(notes.c.name == name))
