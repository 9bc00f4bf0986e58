"""Named locks that belong to a lease, so a crashed worker's lock lapses with it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from sqlalchemy import Connection, bindparam, delete, select, update
from sqlalchemy.exc import IntegrityError
from tenacity import Retrying, retry_if_exception_type, stop_after_delay, wait_random_exponential

from controller.domain.budget import SECONDS_PER_DAY
from controller.domain.errors import LeaseLost, Transient
from controller.domain.pull_request import digest
from controller.domain.work import Lease
from controller.store.database import Database
from controller.store.queue_statements import OWNED, owner
from controller.store.schema import lock_versions, queue

UNKNOWN_VERSION = ""

_PATIENCE_SECONDS = 5
_HOLD = update(queue).where(OWNED).values(holding=bindparam("name"))
_VERSION = select(lock_versions.c.version).where(lock_versions.c.name == bindparam("name"))


class LockBusy(Transient):
    pass


class Locks:
    def __init__(self, database: Database) -> None:
        self._database = database
        lapsed = (queue.c.holding == bindparam("name")) & (queue.c.due <= database.now())
        self._end_lapsed = update(queue).where(lapsed).values(holding=None, token=None)
        noted = database.upsert(lock_versions).values(at=database.now())
        self._note_version = noted.on_conflict_do_update(
            index_elements=["name"],
            set_={"version": noted.excluded.version, "at": noted.excluded.at},
        )

    @contextmanager
    def holding(
        self, lease: Lease, name: str, version: Callable[[], str] = lambda: UNKNOWN_VERSION
    ) -> Iterator[str | None]:
        """`version` is asked at the end how the thing that the lock guards was left.

        The next holder is told, and so knows whether what it read beforehand is still true. It is
        told None if there has been no holder for a day, and UNKNOWN_VERSION after one that crashed.
        """
        try:
            left = self._take(lease, name)
        except LockBusy:
            left = self._take_when_free(lease, name)
        try:
            yield left
        finally:
            with self._database.write(flush=False) as connection:
                if connection.execute(_HOLD, {**owner(lease), "name": None}).rowcount:
                    self._note(connection, name, version())

    def forget_old_versions(self) -> None:
        is_old = lock_versions.c.at < self._database.now() - SECONDS_PER_DAY
        with self._database.write() as connection:
            connection.execute(delete(lock_versions).where(is_old))

    def _note(self, connection: Connection, name: str, version: str) -> None:
        connection.execute(self._note_version, {"name": _hidden(name), "version": version})

    def _take_when_free(self, lease: Lease, name: str) -> str | None:
        return Retrying(
            retry=retry_if_exception_type(LockBusy),
            wait=wait_random_exponential(multiplier=0.01, max=0.2),
            stop=stop_after_delay(_PATIENCE_SECONDS),
            reraise=True,
        )(self._take, lease, name, is_contested=True)

    def _take(self, lease: Lease, name: str, *, is_contested: bool = False) -> str | None:
        try:
            with self._database.write(flush=False) as connection:
                if is_contested:
                    connection.execute(self._end_lapsed, {"name": name})
                if not connection.execute(_HOLD, {**owner(lease), "name": name}).rowcount:
                    raise LeaseLost(str(lease.work.key))
                left: str | None = connection.scalar(_VERSION, {"name": _hidden(name)})
                self._note(connection, name, UNKNOWN_VERSION)
                return left
        except IntegrityError:
            raise LockBusy(f"another worker holds {name}") from None


def _hidden(name: str) -> str:
    return digest(name)[:32]
