"""What we remember of each pull request. Only the holder of a step's lease writes its record."""

from typing import TypeVar

from pydantic import BaseModel
from sqlalchemy import ColumnElement, Table, select

from controller.domain.pull_request import PullRequest
from controller.domain.work import Lease, Step, Work
from controller.store.database import Database
from controller.store.queue import Queue, fence
from controller.store.schema import records

_Record = TypeVar("_Record", bound=BaseModel)


def about(table: Table, pull: PullRequest) -> ColumnElement[bool]:
    # The id, unlike the name, survives a rename or a transfer.
    return (table.c.repository_id == pull.repository_id) & (table.c.number == pull.number)


class Records:
    def __init__(self, database: Database, queue: Queue) -> None:
        self._database = database
        self._queue = queue

    def load(self, pull: PullRequest, step: Step, kind: type[_Record]) -> _Record | None:
        with self._database.read() as connection:
            query = select(records.c.payload).where(about(records, pull), records.c.step == step)
            payload = connection.scalar(query)
        return None if payload is None else kind.model_validate_json(payload)

    def save(self, lease: Lease, pull: PullRequest, record: BaseModel, *wake: Work) -> None:
        """`wake` is enqueued in the same transaction, so no crash can hide the change from it."""
        payload = record.model_dump_json(exclude_defaults=True)
        insert = self._database.upsert(records).values(
            repository_id=pull.repository_id,
            number=pull.number,
            step=lease.work.key.step,
            payload=payload,
        )
        with self._database.write() as connection:
            # In the order of their keys, as everywhere, so that PostgreSQL cannot deadlock.
            self._queue.enqueue_within(connection, wake)
            fence(connection, lease)
            connection.execute(
                insert.on_conflict_do_update(
                    index_elements=records.primary_key, set_={"payload": payload}
                )
            )
        self._queue.announce(work.key.step for work in wake)
