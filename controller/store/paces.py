"""Each installation's pace of background work, which every replica shares."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass

from sqlalchemy import Connection, bindparam, select, update

from controller.domain.pace import Pace, SecondaryLimits, Usage
from controller.store.database import Database
from controller.store.schema import paces

_ITS = paces.c.installation == bindparam("whose")
_SAVE = update(paces).where(_ITS)


@dataclass
class _Row:
    pace: Pace
    now: float


class Paces:
    def __init__(self, database: Database, limits: SecondaryLimits) -> None:
        self.limits = limits
        self._database = database
        # It changes nothing in a row that is there, but locks it, as SELECT could not a new one.
        self._lock = (
            database.upsert(paces)
            .values(installation=bindparam("whose"), next_start=0, payload="{}")
            .on_conflict_do_update(
                index_elements=[paces.c.installation], set_={"payload": paces.c.payload}
            )
            .returning(paces.c.payload)
        )
        self._now = select(database.now())

    @property
    def is_on(self) -> bool:
        return self.limits is not SecondaryLimits.OFF

    def start_within(self, connection: Connection, installation: int) -> bool:
        """Whether a background key may start. Another replica may just have taken the room."""
        if not self.is_on:
            return True
        with self._editing(connection, installation) as row:
            if may_start := row.pace.next_start <= row.now:
                row.pace = row.pace.key_started(row.now, self.limits)
            return may_start

    def charge(self, sent: Mapping[int, Usage], ended: Mapping[int, Usage]) -> None:
        """`ended` has what a background key that has just ended cost. Both are by installation."""
        with self._database.write() as connection:
            for installation in sorted({*sent, *ended}):
                with self._editing(connection, installation) as row:
                    if installation in sent:
                        row.pace = row.pace.after(sent[installation], row.now, self.limits)
                    if installation in ended:
                        row.pace = row.pace.key_ended(ended[installation], row.now, self.limits)

    def hold(self, installation: int, seconds: float) -> None:
        with self._database.write() as connection, self._editing(connection, installation) as row:
            row.pace = row.pace.changed(held_until=row.now + seconds)

    @contextmanager
    def _editing(self, connection: Connection, installation: int) -> Iterator[_Row]:
        payload = connection.execute(self._lock, {"whose": installation}).scalar_one()
        row = _Row(Pace.model_validate_json(payload), connection.execute(self._now).scalar_one())
        yield row
        values = {"next_start": row.pace.next_start, "payload": row.pace.model_dump_json()}
        connection.execute(_SAVE, {"whose": installation, **values})
