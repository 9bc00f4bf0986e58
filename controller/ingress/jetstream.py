"""Consumes CloudEvents from NATS JetStream. A message is acknowledged only after its commit."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

import nats
import structlog
from nats.aio.client import Client
from nats.aio.msg import Msg
from nats.js import JetStreamContext
from nats.js.api import ConsumerConfig

from controller.domain.errors import Permanent, Transient
from controller.ingress import envelopes
from controller.ingress.intake import Intake
from controller.store.poison import PoisonQueue

log = structlog.get_logger()

CONNECT_SECONDS = 10  # To connect and subscribe, and again to close.
BATCH_SECONDS = 90  # To fetch, store and acknowledge. It outlasts a store that is timing out.
_BATCH = 64
_FETCH_SECONDS = 2
_RETRY_SECONDS = 2


@dataclass(frozen=True)
class JetStreamConsumer:
    url: Callable[[], str]
    stream: str
    name: str
    intake: Intake
    poison: PoisonQueue

    async def run(self) -> None:
        """Until cancelled, through outages of the broker."""
        while not _is_cancelled():
            try:
                await self._consume()
            except (nats.errors.Error, OSError, Permanent) as error:
                log.warning("JetStream is unavailable", stream=self.stream, error=repr(error))
                await asyncio.sleep(_RETRY_SECONDS)

    async def _consume(self) -> None:
        # Reconnecting is left to `run`, which also reads a rotated URL and remakes the consumer.
        client = Client()
        try:
            async with asyncio.timeout(CONNECT_SECONDS):
                await client.connect(
                    self.url(),
                    name="pullwarden",
                    allow_reconnect=False,
                    max_reconnect_attempts=1,
                    error_cb=_note,
                )
                subscription = await client.jetstream().pull_subscribe(
                    "", self.name, self.stream, ConsumerConfig(ack_wait=30)
                )
            log.info("consuming", stream=self.stream)
            while not _is_cancelled():
                async with asyncio.timeout(BATCH_SECONDS):
                    await asyncio.gather(*map(self._take, await _fetch(subscription)))
        finally:
            async with asyncio.timeout(CONNECT_SECONDS):  # It first sends what is still unsent.
                await client.close()

    async def _take(self, message: Msg) -> None:
        try:
            try:
                if event := envelopes.from_relay(message.headers or {}, message.data):
                    await self.intake.accept(event)
            except envelopes.Malformed as error:
                source = f"{self.stream}:{message.metadata.sequence.stream}"
                await asyncio.to_thread(self.poison.put, source, str(error), message.data)
                log.warning("message set aside", source=source, reason=str(error))
                await message.term()
            else:
                await message.ack()
        except Transient:
            await message.nak(delay=_RETRY_SECONDS)


async def _fetch(subscription: JetStreamContext.PullSubscription) -> list[Msg]:
    with suppress(TimeoutError):
        if messages := await subscription.fetch(_BATCH, _FETCH_SECONDS):
            return messages
    # A deleted consumer or a dead connection is as silent as an idle stream. This raises for both.
    await subscription.consumer_info()
    return []


def _is_cancelled() -> bool:
    """The client can swallow a cancellation that comes together with a message."""
    task = asyncio.current_task()
    return task is not None and task.cancelling() > 0


async def _note(error: Exception) -> None:
    log.debug("NATS reported an error", error=repr(error))
