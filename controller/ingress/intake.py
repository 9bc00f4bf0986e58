"""The one path from a CloudEvent to the queue."""

import asyncio
from dataclasses import dataclass, field

from cloudevents.core.v1.event import CloudEvent

from controller.domain.work import Work
from controller.ingress.routing import Router
from controller.store.queue import Queue

_TURNS_TO_GATHER = 4


@dataclass
class _Batch:
    work: list[Work] = field(default_factory=list)
    commit: asyncio.Task[None] | None = None


class Intake:
    """Events that arrive during a commit share the next one, so a burst costs few disk flushes."""

    def __init__(self, queue: Queue, router: Router) -> None:
        self._queue = queue
        self._router = router
        self._filling = _Batch()
        self._committing = asyncio.Lock()

    async def accept(self, event: CloudEvent) -> None:
        """Returns once the event's work is on disk. Raises Malformed or StoreUnavailable."""
        work = self._router.route(event)
        if not work:
            return
        batch = self._filling
        batch.work += work
        batch.commit = batch.commit or asyncio.create_task(self._commit(batch))
        # One sender hanging up must not cancel the commit that others wait for.
        await asyncio.shield(batch.commit)

    async def _commit(self, batch: _Batch) -> None:
        async with self._committing:
            # Requests that have already been read off their sockets get to join this commit.
            for _ in range(_TURNS_TO_GATHER):
                await asyncio.sleep(0)
            self._filling = _Batch()
            await asyncio.to_thread(self._queue.enqueue, batch.work)
