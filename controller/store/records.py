"""What we remember of each pull request. Only the holder of a step's lease writes its record."""

from typing import TypeVar

from pydantic import BaseModel
from sqlalchemy import ColumnElement, Table, delete, select

from controller.domain.pull_request import PullRequest
from controller.domain.work import Lease, Step, Work
from controller.store.database import Database
from controller.store.queue import Queue, fence
from controller.store.schema import notes, open_pulls, records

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
            fence(connection, lease)
            connection.execute(
                insert.on_conflict_do_update(
                    index_elements=records.primary_key, set_={"payload": payload}
                )
            )
            self._queue.enqueue_within(connection, wake)
        self._queue.announce(work.key.step for work in wake)

    def may_have_missed(self, pull: PullRequest) -> bool:
        """Whether the pull request is older than this store, so that no record proves nothing."""
        with self._database.read() as connection:
            created_at = connection.scalar(
                select(notes.c.value).where(notes.c.name == "created_at")
            )
        return pull.created_at < int(created_at or 0)

    def left_behind(self, pull: PullRequest) -> list[int]:
        """The open pull requests on a commit that this one shared, and has now left."""
        with self._database.read() as connection:
            last_head = connection.scalar(
                select(open_pulls.c.head_sha).where(about(open_pulls, pull))
            )
            if last_head is None or (pull.is_open and last_head == pull.head_sha):
                return []
            others = select(open_pulls.c.number).where(
                open_pulls.c.repository_id == pull.repository_id,
                open_pulls.c.head_sha == last_head,
                open_pulls.c.number != pull.number,
            )
            return list(connection.scalars(others))

    def note_reported(self, lease: Lease, pull: PullRequest, *wake: Work) -> None:
        row = {"head_sha": pull.head_sha}
        with self._database.write() as connection:
            fence(connection, lease)
            if pull.is_open:
                connection.execute(
                    self._database.upsert(open_pulls)
                    .values(repository_id=pull.repository_id, number=pull.number, **row)
                    .on_conflict_do_update(index_elements=open_pulls.primary_key, set_=row)
                )
            else:
                connection.execute(delete(open_pulls).where(about(open_pulls, pull)))
            self._queue.enqueue_within(connection, wake)
        self._queue.announce(work.key.step for work in wake)
