"""Named locks that belong to a lease, so a crashed worker's lock lapses with it."""

from collections.abc import Iterator
from contextlib import contextmanager

from sqlalchemy import bindparam, update
from sqlalchemy.exc import IntegrityError
from tenacity import Retrying, retry_if_exception_type, stop_after_delay, wait_random_exponential

from controller.domain.errors import LeaseLost, Transient
from controller.domain.work import Lease
from controller.store.database import Database
from controller.store.queue_statements import OWNED, owner
from controller.store.schema import queue

_PATIENCE_SECONDS = 5
_HOLD = update(queue).where(OWNED).values(holding=bindparam("name"))


class LockBusy(Transient):
    pass


class Locks:
    def __init__(self, database: Database) -> None:
        self._database = database
        lapsed = (queue.c.holding == bindparam("name")) & (queue.c.due <= database.now())
        self._end_lapsed = update(queue).where(lapsed).values(holding=None, token=None)

    @contextmanager
    def holding(self, lease: Lease, name: str) -> Iterator[None]:
        try:
            self._take(lease, name)
        except LockBusy:
            self._take_when_free(lease, name)
        try:
            yield
        finally:
            with self._database.write() as connection:
                connection.execute(_HOLD, {**owner(lease), "name": None})

    def _take_when_free(self, lease: Lease, name: str) -> None:
        Retrying(
            retry=retry_if_exception_type(LockBusy),
            wait=wait_random_exponential(multiplier=0.01, max=0.2),
            stop=stop_after_delay(_PATIENCE_SECONDS),
            reraise=True,
        )(self._take, lease, name, is_contested=True)

    def _take(self, lease: Lease, name: str, *, is_contested: bool = False) -> None:
        try:
            with self._database.write() as connection:
                if is_contested:
                    connection.execute(self._end_lapsed, {"name": name})
                if not connection.execute(_HOLD, {**owner(lease), "name": name}).rowcount:
                    raise LeaseLost(str(lease.work.key))
        except IntegrityError:
            raise LockBusy(f"another worker holds {name}") from None
