"""What we remember of each pull request. Only the holder of a step's lease writes its record."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TypeVar

from pydantic import BaseModel
from sqlalchemy import ColumnElement, Connection, Table, select

from controller.domain.pull_request import PullRequest
from controller.domain.work import Lease, Step, Work
from controller.store.database import Database
from controller.store.queue import Queue, fence
from controller.store.schema import records

_Record = TypeVar("_Record", bound=BaseModel)


def about(table: Table, pull: PullRequest) -> ColumnElement[bool]:
    # The id, unlike the name, survives a rename or a transfer.
    return (table.c.repository_id == pull.repository_id) & (table.c.number == pull.number)


@dataclass(frozen=True)
class Records:
    database: Database
    queue: Queue

    def load(self, pull: PullRequest, step: Step, kind: type[_Record]) -> _Record | None:
        with self.database.read() as connection:
            query = select(records.c.payload).where(about(records, pull), records.c.step == step)
            payload = connection.scalar(query)
        return None if payload is None else kind.model_validate_json(payload)

    def save(self, lease: Lease, pull: PullRequest, record: BaseModel, *wake: Work) -> None:
        with self.saving(lease, pull, record, wake):
            pass

    @contextmanager
    def saving(
        self, lease: Lease, pull: PullRequest, record: BaseModel, wake: Sequence[Work]
    ) -> Iterator[Connection]:
        """The record, `wake` and whatever the block writes are committed together."""
        payload = record.model_dump_json(exclude_defaults=True)
        key = {
            "repository_id": pull.repository_id,
            "number": pull.number,
            "step": lease.work.key.step,
        }
        insert = self.database.upsert(records).values(**key, payload=payload)
        with self.database.write() as connection:
            # In the order of their keys, as everywhere, so that PostgreSQL cannot deadlock.
            self.queue.enqueue_within(connection, wake)
            fence(connection, lease)
            connection.execute(
                insert.on_conflict_do_update(
                    index_elements=records.primary_key, set_={"payload": payload}
                )
            )
            yield connection
        self.queue.announce(work.key.step for work in wake)
