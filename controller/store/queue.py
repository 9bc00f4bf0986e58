"""The workqueue: one row per key, so duplicates merge and one worker owns a key at a time."""

import secrets
import threading
from collections.abc import Iterable, Sequence
from itertools import product

from sqlalchemy import (
    ColumnElement,
    Connection,
    Executable,
    Select,
    and_,
    case,
    delete,
    func,
    null,
    select,
    update,
)

from controller.domain.errors import LeaseLost
from controller.domain.markdown import printable
from controller.domain.work import MAX_TRIES, Intent, Key, Lease, Result, Step, Work, parse_key
from controller.store.database import Database
from controller.store.schema import installations, intents, queue

# GitHub can redeliver for a week; a used intent must outlive that to be recognised.
_INTENT_RETENTION_SECONDS = 30 * 86_400
_MAX_CAUSES_LENGTH = 8_000


def owned_by(lease: Lease) -> ColumnElement[bool]:
    return and_(queue.c.key == str(lease.work.key), queue.c.token == lease.token)


def fence(connection: Connection, lease: Lease) -> None:
    """Fail the transaction unless the lease stands, and keep it standing until the commit."""
    if not connection.execute(
        update(queue).where(owned_by(lease)).values(token=lease.token)
    ).rowcount:
        raise LeaseLost(str(lease.work.key))


class Queue:
    def __init__(self, database: Database, lease_seconds: float = 60) -> None:
        self.lease_seconds = lease_seconds
        self._database = database
        self._last_served = dict.fromkeys(Step, -1)
        self._arrivals = {step: threading.Event() for step in Step}

    def enqueue(self, work: Sequence[Work]) -> None:
        if not work:
            return
        with self._database.write() as connection:
            self.enqueue_within(connection, work)
        self.announce(item.key.step for item in work)

    def enqueue_within(self, connection: Connection, work: Sequence[Work]) -> None:
        """Make each key due now. One that is running runs once more; a dead letter revives."""
        if not work:
            return
        now = self._database.now()
        # A fixed order of keys keeps PostgreSQL from deadlocking.
        rows = [
            {
                "key": str(item.key),
                "step": item.key.step,
                "installation": item.installation,
                "delivery": item.delivery,
                "background": item.background,
                "causes": "".join(f"{cause}\n" for cause in item.causes),
            }
            for item in sorted(work, key=lambda item: str(item.key))
        ]
        connection.execute(self._merge(), rows)
        wishes = [
            {"key": str(item.key), "delivery": intent.delivery, "payload": intent.model_dump_json()}
            for item in work
            for intent in item.intents
        ]
        if wishes:
            record = self._database.upsert(intents).values(created_at=now, used=False)
            connection.execute(record.on_conflict_do_nothing(), wishes)

    def claim(self, step: Step) -> Lease | None:
        """The longest-due key of the next installation in turn, so that none starves another.

        Background keys wait until no other is due.
        """
        with self._database.read() as connection:
            if connection.scalar(self._claimable(step).limit(1)) is None:
                return None
        in_turn = self._claimable(step).order_by(queue.c.installation, queue.c.due).limit(1)
        with self._database.write() as connection:
            for background, after in product((False, True), (self._last_served[step], -1)):
                first = in_turn.where(
                    queue.c.background == background, queue.c.installation > after
                ).with_for_update(skip_locked=True)
                if key := connection.scalar(first):
                    lease = self._lease(connection, key)
                    self._last_served[step] = lease.work.installation
                    return lease
        return None

    def claim_key(self, key: Key) -> Lease | None:
        """Claim one key out of turn, if it is due."""
        due = select(queue.c.key).where(
            queue.c.key == str(key), queue.c.due <= self._database.now()
        )
        with self._database.write() as connection:
            found = connection.scalar(due.with_for_update(skip_locked=True))
            return self._lease(connection, found) if found else None

    def is_leased(self, key: Key) -> bool:
        with self._database.read() as connection:
            return (
                connection.scalar(select(queue.c.token).where(queue.c.key == str(key))) is not None
            )

    def renew(self, leases: Iterable[Lease]) -> None:
        with self._database.write() as connection:
            expiry = self._database.now() + self.lease_seconds
            for lease in sorted(leases, key=lambda lease: str(lease.work.key)):
                connection.execute(update(queue).where(owned_by(lease)).values(due=expiry))

    def finish(self, lease: Lease, result: Result) -> None:
        with self._database.write() as connection:
            done = delete(queue).where(owned_by(lease), ~queue.c.dirty)
            if result.again_in is not None or not connection.execute(done).rowcount:
                self._release(connection, lease, result.again_in or 0, tries=0, error=None)
            if lease.work.intents and not result.keeps_intents:
                deliveries = [intent.delivery for intent in lease.work.intents]
                ours = (intents.c.key == str(lease.work.key)) & intents.c.delivery.in_(deliveries)
                connection.execute(update(intents).where(ours).values(used=True))
            self.enqueue_within(connection, result.then)
        self.announce([lease.work.key.step, *(item.key.step for item in result.then)])

    def fail(self, lease: Lease, error: str, retry_in: float | None) -> None:
        """With no `retry_in`, the key becomes a dead letter."""
        with self._database.write() as connection:
            self._release(connection, lease, retry_in, error=printable(error))
        self.announce([lease.work.key.step])

    def hand_back(self, lease: Lease) -> None:
        """End the lease without counting a try."""
        with self._database.write() as connection:
            self._release(connection, lease, 0, tries=_one_try_fewer())

    def pause(self, lease: Lease, installation: int, seconds: float) -> None:
        """Hand the key back, and let nothing of this installation be claimed for a while."""
        with self._database.write() as connection:
            self._release(connection, lease, 0, tries=_one_try_fewer(), installation=installation)
            until = self._database.now() + seconds
            connection.execute(
                self._database.upsert(installations)
                .values(id=installation, paused_until=until)
                .on_conflict_do_update(
                    index_elements=[installations.c.id],
                    set_={"paused_until": until},
                    where=installations.c.paused_until < until,
                )
            )

    def paused_for(self, installation: int) -> float:
        left = select(installations.c.paused_until - self._database.now())
        with self._database.read() as connection:
            return max(0.0, connection.scalar(left.where(installations.c.id == installation)) or 0)

    def forget_old_intents(self) -> None:
        with self._database.write() as connection:
            horizon = self._database.now() - _INTENT_RETENTION_SECONDS
            connection.execute(
                delete(intents).where(intents.c.used, intents.c.created_at < horizon)
            )

    def announce(self, steps: Iterable[Step]) -> None:
        """Wake this process's idle workers. Other processes find the work when they poll."""
        for step in set(steps):
            self._arrivals[step].set()

    def await_arrival(self, step: Step, timeout: float) -> None:
        self._arrivals[step].wait(timeout)
        self._arrivals[step].clear()

    def _merge(self) -> Executable:
        now = self._database.now()
        insert = self._database.upsert(queue).values(due=now, enqueued_at=now, dirty=True, tries=0)
        new, old = insert.excluded, queue.c
        # Background work does not cut a back-off short, and gives a dead letter one try only.
        backing_off = new.background & (old.tries > 0) & old.due.is_not(None)
        background_tries = case((old.due.is_(None), MAX_TRIES - 1), else_=old.tries)
        return insert.on_conflict_do_update(
            index_elements=[old.key],
            set_={
                "due": case(
                    (old.token.is_not(None) | (old.due < now) | backing_off, old.due), else_=now
                ),
                "enqueued_at": case((old.dirty & ~old.background, old.enqueued_at), else_=now),
                "causes": case(
                    (~old.dirty & old.error.is_(None), new.causes),
                    (func.length(old.causes) < _MAX_CAUSES_LENGTH, old.causes + new.causes),
                    else_=old.causes,
                ),
                "dirty": True,
                "background": new.background & (old.background | old.due.is_(None)),
                "tries": case((new.background, background_tries), else_=0),
                "delivery": new.delivery,
                "installation": case(
                    (new.installation > 0, new.installation), else_=old.installation
                ),
            },
        )

    def _claimable(self, step: Step) -> Select[str]:
        now = self._database.now()
        paused = select(installations.c.id).where(installations.c.paused_until > now)
        return select(queue.c.key).where(
            queue.c.step == step, queue.c.due <= now, queue.c.installation.not_in(paused)
        )

    def _lease(self, connection: Connection, key: str) -> Lease:
        # The try is counted now, so a key that kills its worker runs out of tries too.
        row = connection.execute(
            update(queue)
            .where(queue.c.key == key)
            .values(
                token=secrets.token_hex(12),
                due=self._database.now() + self.lease_seconds,
                dirty=False,
                tries=queue.c.tries + 1,
                holding=None,
            )
            .returning(queue, (self._database.now() - queue.c.enqueued_at).label("waited"))
        ).one()
        payloads = connection.scalars(
            select(intents.c.payload)
            .where(intents.c.key == key, ~intents.c.used)
            .order_by(intents.c.created_at, intents.c.delivery)
        )
        pending = tuple(map(Intent.model_validate_json, payloads))
        causes = tuple(dict.fromkeys(filter(None, row.causes.split("\n"))))
        work = Work(parse_key(key), row.installation, row.delivery, pending, row.background, causes)
        return Lease(work, row.token, row.tries, row.waited)

    def _release(
        self, connection: Connection, lease: Lease, delay: float | None, **values: object
    ) -> None:
        now = self._database.now()
        due = case((queue.c.dirty, now), else_=null() if delay is None else now + delay)
        release = update(queue).where(owned_by(lease))
        if not connection.execute(
            release.values(token=None, holding=None, due=due, **values)
        ).rowcount:
            raise LeaseLost(str(lease.work.key))


def _one_try_fewer() -> ColumnElement[int]:
    return case((queue.c.tries > 0, queue.c.tries - 1), else_=0)
