"""The workqueue: one row per key, so duplicates merge and one worker owns a key at a time."""

import secrets
import threading
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from pydantic import ValidationError
from sqlalchemy import Connection, Executable, delete, select, update

from controller.domain.budget import SECONDS_PER_DAY
from controller.domain.documents import describe
from controller.domain.errors import LeaseLost
from controller.domain.fairness import AtLimit, Subqueue, in_turn
from controller.domain.markdown import printable
from controller.domain.pace import SecondaryLimits
from controller.domain.pull_request import Version
from controller.domain.work import MAX_TRIES, SWEEP, Intent, Key, Lease, Result, Work, parse_key
from controller.store.database import Database
from controller.store.paces import Paces
from controller.store.poison import PoisonQueue
from controller.store.queue_statements import FENCE, HAS_OTHERS, STEPS_QUEUED, Statements, owner
from controller.store.schema import installations, intents, queue

# GitHub can redeliver for a week; a used intent must outlive that to be recognised.
_INTENT_RETENTION_SECONDS = 30 * SECONDS_PER_DAY


def fence(connection: Connection, lease: Lease) -> None:
    """Fail the transaction unless the lease stands, and keep it standing until the commit."""
    if not connection.execute(FENCE, owner(lease)).rowcount:
        raise LeaseLost(str(lease.work.key))


def _unless_alone(connection: Connection, at_limit: AtLimit) -> AtLimit:
    """No worker is kept free for others where there are none."""
    whose = {"repository": at_limit.repository, "own": at_limit.installation}
    other_repository, other_installation = connection.execute(HAS_OTHERS, whose).one()
    return AtLimit(
        at_limit.repository if other_repository else None,
        at_limit.installation if other_installation else None,
    )


class Queue:
    def __init__(
        self,
        database: Database,
        lease_seconds: float = 60,
        limits: SecondaryLimits = SecondaryLimits.STRICT,
    ) -> None:
        self.lease_seconds = lease_seconds
        self.paces = Paces(database, limits)
        self._database = database
        self._poison = PoisonQueue(database)
        self._sql = Statements(database, lease_seconds)
        self._last_served = defaultdict[str, int](lambda: -1)
        self._arrivals: dict[str, threading.Event] = {}

    def enqueue(self, work: Sequence[Work]) -> None:
        if work:
            with self._database.write() as connection:
                self.enqueue_within(connection, work)
            self.announce(item.key.step for item in work)

    def enqueue_within(self, connection: Connection, work: Sequence[Work]) -> None:
        """Make each key due now. One that is running runs once more; a dead letter revives."""
        rows = [
            {
                "key": str(item.key),
                "step": item.key.step,
                "installation": item.installation,
                "delivery": item.delivery,
                "background": item.background,
                # The longest-due key is claimed first, so the most recent gets the earliest time.
                "place": -item.active_at if item.background and item.active_at else None,
                "causes": "".join(f"{cause}\n" for cause in item.causes),
                "expected_at": item.expected and item.expected.updated_at,
                "expected_state": item.expected and item.expected.state,
                "pull_read": item.pull_read,
            }
            # A fixed order of keys keeps PostgreSQL from deadlocking.
            for item in sorted(work, key=lambda item: str(item.key))
        ]
        asked = [
            {"key": str(item.key), "delivery": intent.delivery, "payload": intent.model_dump_json()}
            for item in work
            for intent in item.intents
        ]
        if rows:
            connection.execute(self._sql.merge, rows)
        if asked:
            connection.execute(self._sql.add_intent, asked)

    def claim(self, step: str, at_limit: AtLimit = AtLimit()) -> Lease | None:  # noqa: B008
        """The longest-due key of the next installation in turn. If more are due, it says so."""
        with self._database.write(flush=False) as connection:
            due = self._due_subqueues(connection, step)
            if due and at_limit:
                at_limit = _unless_alone(connection, at_limit)
            due = [it for it in due if it.installation != at_limit.installation]
            for subqueue in in_turn(due, self._last_served[step]):
                turn = {
                    "step": step,
                    "passed_over": at_limit.repository or "",
                    **subqueue._asdict(),
                }
                while stored := connection.scalar(self._sql.longest_due, turn):
                    if key := self._readable_key(connection, stored, step):
                        if not self._may_start(connection, step, subqueue):
                            break
                        self._last_served[step] = subqueue.installation
                        if len(due) > 1 or subqueue.has_several:
                            self.announce([step])
                        return self._lease(connection, key)
        return None

    def claim_key(self, key: Key) -> Lease | None:
        """Claim one key out of turn, if it is due."""
        is_due = (queue.c.key == str(key)) & (queue.c.due <= self._database.now())
        with self._database.write() as connection:
            found = connection.scalar(
                select(queue.c.key).where(is_due).with_for_update(skip_locked=True)
            )
            return self._lease(connection, key) if found else None

    def expect(self, keys: Iterable[Key], version: Version) -> None:
        """Tell those of the keys that are queued that their pull request is at least this new."""
        is_older = queue.c.expected_at.is_(None) | (queue.c.expected_at < version.updated_at)
        newer = update(queue).values(expected_at=version.updated_at, expected_state=version.state)
        with self._database.write() as connection:
            for key in sorted(map(str, keys)):
                connection.execute(newer.where(queue.c.key == key, is_older))

    def is_leased(self, key: Key) -> bool:
        return bool(self._database.scalar(select(queue.c.token).where(queue.c.key == str(key))))

    def renew(self, leases: Iterable[Lease]) -> None:
        in_order = sorted(leases, key=lambda lease: str(lease.work.key))
        with self._database.write() as connection:
            connection.execute(self._sql.renew, list(map(owner, in_order)))

    def finish(self, lease: Lease, result: Result) -> None:
        steps = [item.key.step for item in result.then]
        earlier = [item for item in result.then if str(item.key) < str(lease.work.key)]
        later = [item for item in result.then if item not in earlier]
        with self._database.write(flush=False) as connection:  # If undone, the key runs again.
            self.enqueue_within(connection, earlier)  # Rows are locked in the order of their keys.
            if result.again_in is not None or not self._remove_unless_dirty(connection, lease):
                delay = result.again_in or 0
                _release(connection, self._sql.succeed, lease, delay, tries_back=lease.tries)
                steps.append(lease.work.key.step)
                # It has to look again, so what it read may be out of date already.
                later = [replace(item, pull_read=None) for item in later]
            if lease.work.intents and not result.keeps_intents:
                deliveries = [intent.delivery for intent in lease.work.intents]
                ours = (intents.c.key == str(lease.work.key)) & intents.c.delivery.in_(deliveries)
                connection.execute(update(intents).where(ours).values(used=True))
            self.enqueue_within(connection, later)
        self.announce(steps)

    def fail(self, lease: Lease, error: str, retry_in: float | None) -> None:
        """With no `retry_in`, the key becomes a dead letter."""
        # A lease past the last try is only for giving up, so nothing was tried under it.
        statement = self._sql.fail if lease.tries <= MAX_TRIES else self._sql.release
        with self._database.write() as connection:
            _release(connection, statement, lease, retry_in, error=printable(error))
        self.announce([lease.work.key.step])

    def hand_back(self, lease: Lease, delay: float = 0) -> None:
        """End the lease without counting a try. The earlier tries stay counted."""
        with self._database.write() as connection:
            _release(connection, self._sql.release, lease, delay, tries_back=1)

    def pause(self, lease: Lease, installation: int, seconds: float) -> None:
        """Hand the key back, and let nothing of this installation be claimed for a while."""
        with self._database.write() as connection:
            _release(connection, self._sql.release, lease, 0, tries_back=1)
            whose = update(queue).where(queue.c.key == str(lease.work.key))
            connection.execute(whose.values(installation=installation))
            connection.execute(self._sql.pause, {"id": installation, "seconds": seconds})

    def paused_for(self, installation: int) -> float:
        left = select(installations.c.paused_until - self._database.now())
        return max(0.0, self._database.scalar(left.where(installations.c.id == installation)) or 0)

    def forget_old_intents(self) -> None:
        is_old = intents.c.created_at < self._database.now() - _INTENT_RETENTION_SECONDS
        with self._database.write() as connection:
            connection.execute(delete(intents).where(intents.c.used, is_old))

    def announce(self, steps: Iterable[str]) -> None:
        """Wake this process's idle workers. Other processes find the work when they poll."""
        for step in set(steps):
            self._arrival(step).set()

    def poll(self, steps: Iterable[str]) -> None:
        """Announce what no one has: keys whose delay has ended, and those of other processes."""
        with self._database.read() as connection:
            queued = connection.scalars(STEPS_QUEUED).all()
            due = [it for it in steps if it in queued and self._due_subqueues(connection, it)]
        self.announce(due)

    def await_arrival(self, step: str) -> None:
        arrival = self._arrival(step)
        arrival.wait()
        arrival.clear()

    def _arrival(self, step: str) -> threading.Event:
        # A defaultdict could give two threads an event each, and the waiter would never wake.
        return self._arrivals.setdefault(step, threading.Event())

    def _due_subqueues(self, connection: Connection, step: str) -> list[Subqueue]:
        return [Subqueue(*it) for it in connection.execute(self._sql.due_subqueues, {"step": step})]

    def _may_start(self, connection: Connection, step: str, subqueue: Subqueue) -> bool:
        """The sweep creates nothing, and keeps a pace of its own."""
        is_paced = subqueue.background and step != SWEEP
        return not is_paced or self.paces.start_within(connection, subqueue.installation)

    def _lease(self, connection: Connection, key: Key) -> Lease:
        row = connection.execute(
            self._sql.lease, {"wanted": str(key), "fresh": secrets.token_hex(12)}
        ).one()
        pending = tuple(self._readable_intents(connection, str(key)))
        causes = tuple(dict.fromkeys(filter(None, row.causes.split("\n"))))
        expected = None if row.expected_at is None else Version(row.expected_at, row.expected_state)
        read = row.pull_read if row.tries == 1 else None  # A try that crashed did not clear it.
        work = Work(key, row.installation, row.delivery, pending, row.background, causes, expected)
        return Lease(replace(work, pull_read=read), row.token, row.tries, row.waited)

    def _readable_key(self, connection: Connection, stored: str, step: str) -> Key | None:
        """What a newer release queued is set aside, or it would block the work behind it."""
        with suppress(ValueError):
            if str(key := parse_key(stored)) == stored and key.step == step:
                return key
        self._poison.put_unknown(f"key {stored}", "it is of an unknown form", "", connection)
        connection.execute(delete(queue).where(queue.c.key == stored))
        return None

    def _readable_intents(self, connection: Connection, key: str) -> Iterator[Intent]:
        for row in connection.execute(self._sql.pending_intents, {"wanted": key}).all():
            try:
                yield Intent.model_validate_json(row.payload)
            except ValidationError as error:
                source = f"intent {row.delivery} for {key}"
                self._poison.put_unknown(source, describe(error), row.payload, connection)
                this = (intents.c.key == key) & (intents.c.delivery == row.delivery)
                connection.execute(update(intents).where(this).values(used=True))

    def _remove_unless_dirty(self, connection: Connection, lease: Lease) -> bool:
        return connection.execute(self._sql.remove, owner(lease)).rowcount > 0


def _release(
    connection: Connection,
    statement: Executable,
    lease: Lease,
    delay: float | None,
    *,
    tries_back: int = 0,
    error: str | None = None,
) -> None:
    values = {**owner(lease), "delay": delay, "tries_back": tries_back, "reason": error}
    if not connection.execute(statement, values).rowcount:
        raise LeaseLost(str(lease.work.key))
