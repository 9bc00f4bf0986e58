import asyncio
from types import SimpleNamespace

import nats
import pytest

from controller.ingress import jetstream
from tests.harness.servers import Nats

HEADERS = {"ce-id": "d-1", "ce-source": "relay", "ce-type": "dev.pullwarden.github.ping"}


@pytest.fixture
async def rig(monkeypatch):
    """A stream, and a consumer that only notes what it takes."""
    monkeypatch.setattr(jetstream, "_FETCH_SECONDS", 0.1)
    monkeypatch.setattr(jetstream, "_RETRY_SECONDS", 0.1)
    with Nats() as broker:
        async with await nats.connect(broker.url) as client:
            streams, taken = client.jetstream(), asyncio.Queue()
            await streams.add_stream(name="GITHUB", subjects=["github"])
            intake = SimpleNamespace(accept=taken.put)
            consumer = jetstream.JetStreamConsumer(lambda: broker.url, "GITHUB", "c", intake, None)

            async def pass_one_through():
                await streams.publish("github", b"{}", headers=HEADERS)
                return (await asyncio.wait_for(taken.get(), 20)).get_id()

            yield SimpleNamespace(streams=streams, run=consumer.run, pass_one=pass_one_through)


async def test_a_stream_that_is_made_anew_gets_a_new_consumer(rig):
    running = asyncio.create_task(rig.run())
    assert await rig.pass_one() == "d-1"
    await rig.streams.delete_stream("GITHUB")
    await rig.streams.add_stream(name="GITHUB", subjects=["github"])
    assert await rig.pass_one() == "d-1"
    running.cancel()
    await asyncio.wait([running])


async def test_it_stops_at_whichever_turn_of_the_loop_it_is_cancelled(rig):
    for turns in range(12):
        running = asyncio.create_task(rig.run())
        await rig.pass_one()
        await asyncio.gather(
            *(rig.streams.publish("github", b"{}", headers=HEADERS) for _ in range(20))
        )
        for _ in range(turns):
            await asyncio.sleep(0)
        running.cancel()
        _, unfinished = await asyncio.wait([running], timeout=10)
        assert not unfinished
