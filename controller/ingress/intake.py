"""The one path from a CloudEvent to the queue."""

import asyncio
from collections.abc import Awaitable
from dataclasses import dataclass, field

from cloudevents.core.v1.event import CloudEvent

from controller.domain.work import Work
from controller.ingress.routing import Router, revoked_by
from controller.store.store import Store

_MOST_TURNS_TO_GATHER = 16


@dataclass
class _Batch:
    work: list[Work] = field(default_factory=list)
    commit: asyncio.Task[None] | None = None


class Intake:
    """Events that arrive during a commit share the next one, so a burst costs few disk flushes."""

    def __init__(self, store: Store, router: Router) -> None:
        self._store = store
        self._router = router
        self._filling = _Batch()
        self._last_size = 0
        self._committing = asyncio.Lock()

    def accept(self, event: CloudEvent) -> Awaitable[None]:
        """Done once the event's work is on disk. Raises Malformed or StoreUnavailable.

        It is no coroutine, so that the payload is freed before the wait and not after it.
        """
        if account := revoked_by(event):
            return asyncio.to_thread(self._store.sessions.end_all_of, account)
        work = self._router.route(event)
        if not work:
            return asyncio.sleep(0)
        batch = self._filling
        batch.work += work
        batch.commit = batch.commit or asyncio.create_task(self._commit(batch))
        # One sender hanging up must not cancel the commit that others wait for.
        return asyncio.shield(batch.commit)

    async def _commit(self, batch: _Batch) -> None:
        async with self._committing:
            # In a burst, requests that are on their way in get to join. A lone one does not wait.
            for _ in range(min(self._last_size - 1, _MOST_TURNS_TO_GATHER)):
                await asyncio.sleep(0)
            self._filling, self._last_size = _Batch(), len(batch.work)
            await asyncio.to_thread(self._store.inventory.enqueue_events, batch.work)
