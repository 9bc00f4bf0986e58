"""Keys that the queue has given up on, and people's retries of them."""

import secrets
from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import ColumnElement, func, select

from controller.domain.work import Intent, IntentKind, Work, parse_key
from controller.store.database import Database
from controller.store.queue import Queue
from controller.store.schema import intents, queue

_RETRY = "retry-"


@dataclass(frozen=True)
class DeadLetter:
    key: str
    installation: int
    tries: int  # That have failed in a row.
    error: str
    # An earlier release kept no times, and its count may be too high.
    failing_since: float | None
    failed_at: float | None


@dataclass(frozen=True)
class Retry:
    by: str
    at: float


@dataclass(frozen=True)
class DeadLetters:
    """`search` is words in any order, each of which must be in the key or the error."""

    database: Database
    queue: Queue
    steps: Sequence[str]

    def listed(
        self, search: str = "", limit: int | None = None, offset: int = 0
    ) -> list[DeadLetter]:
        """The latest to fail comes first."""
        row = queue.c
        tries = func.coalesce(func.nullif(row.failures, 0), row.tries)
        query = (
            select(row.key, row.installation, tries, row.error, row.failing_since, row.failed_at)
            .where(*self._matching(search))
            .order_by(row.failed_at.desc().nulls_last(), row.key)
        )
        with self.database.read() as connection:
            return [DeadLetter(*it) for it in connection.execute(query.limit(limit).offset(offset))]

    def count(self, search: str = "") -> int:
        query = select(func.count()).select_from(queue).where(*self._matching(search))
        return int(self.database.scalar(query))

    def retry(self, by: str, keys: Sequence[str] | None = None, search: str = "") -> list[str]:
        """Revives these keys, or else all that match, and returns those that were still dead."""
        dead = select(queue.c.key, queue.c.installation).where(*self._matching(search))
        if keys is not None:
            dead = dead.where(queue.c.key.in_(keys))
        # In the order in which everyone locks the queue, whatever PostgreSQL's collation.
        order = queue.c.key if self.database.is_sqlite else queue.c.key.collate("C")
        with self.database.write() as connection:
            rows = connection.execute(dead.order_by(order).with_for_update()).all()
            work = [_revival(key, installation, by) for key, installation in rows]
            self.queue.enqueue_within(connection, work)
        self.queue.announce(it.key.step for it in work)
        return [row.key for row in rows]

    def last_retry(self, key: str) -> Retry | None:
        query = select(intents.c.payload, intents.c.created_at).where(
            intents.c.key == key, intents.c.delivery.startswith(_RETRY)
        )
        with self.database.read() as connection:
            row = connection.execute(query.order_by(intents.c.created_at.desc()).limit(1)).first()
        return Retry(Intent.model_validate_json(row.payload).by, row.created_at) if row else None

    def _matching(self, search: str) -> list[ColumnElement[bool]]:
        text = queue.c.key + " " + func.coalesce(queue.c.error, "")
        words = (text.icontains(word, autoescape=True) for word in search.split())
        return [queue.c.due.is_(None), queue.c.step.in_(self.steps), *words]


def _revival(key: str, installation: int, by: str) -> Work:
    intent = Intent(kind=IntentKind.RETRY, delivery=f"{_RETRY}{secrets.token_hex(8)}", by=by)
    return Work(parse_key(key), installation, intent.delivery, (intent,))
