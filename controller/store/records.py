"""What we remember of each pull request. Only the holder of a step's lease writes its record."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TypeVar

from pydantic import BaseModel
from sqlalchemy import ColumnElement, Connection, Table, bindparam, select

from controller.domain.pull_request import PullRequest
from controller.domain.work import Lease, Work
from controller.store.database import Database
from controller.store.queue import Queue, fence
from controller.store.schema import open_pulls, records

_Record = TypeVar("_Record", bound=BaseModel)


def about(table: Table) -> ColumnElement[bool]:
    """The rows of the pull request that `the` names when the statement runs."""
    # The id, unlike the name, survives a rename or a transfer.
    return (table.c.repository_id == bindparam("of")) & (table.c.number == bindparam("pull"))


def the(pull: PullRequest) -> dict[str, int]:
    return {"of": pull.repository_id, "pull": pull.number}


# Building a statement costs more than running it, so those of every reconcile are built once.
_LOAD = select(records.c.payload).where(about(records), records.c.step == bindparam("step"))


@dataclass(frozen=True)
class Records:
    database: Database
    queue: Queue

    def load(self, pull: PullRequest, step: str, kind: type[_Record]) -> _Record | None:
        payload = self.database.scalar(_LOAD, {**the(pull), "step": step})
        return None if payload is None else kind.model_validate_json(payload)

    def of_open_pulls(
        self, repository_id: int, step: str, kind: type[_Record]
    ) -> dict[int, _Record]:
        is_open = (open_pulls.c.repository_id == repository_id) & (
            open_pulls.c.number == records.c.number
        )
        query = select(records.c.number, records.c.payload).join(open_pulls, is_open)
        query = query.where(records.c.repository_id == repository_id, records.c.step == step)
        with self.database.read() as connection:
            rows = connection.execute(query)
            return {number: kind.model_validate_json(payload) for number, payload in rows}

    @contextmanager
    def saving(
        self, lease: Lease, pull: PullRequest, record: BaseModel, wake: Sequence[Work]
    ) -> Iterator[Connection]:
        """The record, `wake` and whatever the block writes are committed together."""
        row = {
            "repository_id": pull.repository_id,
            "number": pull.number,
            "step": lease.work.key.step,
            "payload": record.model_dump_json(exclude_defaults=True),
        }
        with self.database.write() as connection:
            # In the order of their keys, as everywhere, so that PostgreSQL cannot deadlock.
            self.queue.enqueue_within(connection, wake)
            fence(connection, lease)
            connection.execute(self.database.replacing(records), row)
            yield connection
        self.queue.announce(work.key.step for work in wake)
