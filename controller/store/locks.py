"""Named locks that belong to a lease, so a crashed worker's lock lapses with it."""

from collections.abc import Iterator
from contextlib import contextmanager

from sqlalchemy import update
from sqlalchemy.exc import IntegrityError
from tenacity import Retrying, retry_if_exception_type, stop_after_delay, wait_random_exponential

from controller.domain.errors import LeaseLost, Transient
from controller.domain.work import Lease
from controller.store.database import Database
from controller.store.queue import owned_by
from controller.store.schema import queue

_PATIENCE_SECONDS = 5


class LockBusy(Transient):
    pass


class Locks:
    def __init__(self, database: Database) -> None:
        self._database = database

    @contextmanager
    def holding(self, lease: Lease, name: str) -> Iterator[None]:
        Retrying(
            retry=retry_if_exception_type(LockBusy),
            wait=wait_random_exponential(multiplier=0.01, max=0.2),
            stop=stop_after_delay(_PATIENCE_SECONDS),
            reraise=True,
        )(self._take, lease, name)
        try:
            yield
        finally:
            with self._database.write() as connection:
                connection.execute(update(queue).where(owned_by(lease)).values(holding=None))

    def _take(self, lease: Lease, name: str) -> None:
        try:
            with self._database.write() as connection:
                lapsed = (queue.c.holding == name) & (queue.c.due <= self._database.now())
                connection.execute(update(queue).where(lapsed).values(holding=None, token=None))
                take = update(queue).where(owned_by(lease)).values(holding=name)
                if not connection.execute(take).rowcount:
                    raise LeaseLost(str(lease.work.key))
        except IntegrityError:
            raise LockBusy(f"another worker holds {name}") from None
