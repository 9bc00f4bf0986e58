"""Anyone can open a connection to the public port, and then send a byte now and again."""

import asyncio
from contextlib import suppress

import pytest
from aiohttp.test_utils import TestServer

from controller.ingress import server

HEAD = b"POST /webhooks/github HTTP/1.1\r\nHost: us\r\nContent-Length: 9999\r\n"


@pytest.mark.parametrize(
    ("start", "answer"), [(HEAD + b"Padding: ", b""), (HEAD + b"\r\n", b"HTTP/1.1 408")]
)
async def test_a_request_that_drips_is_ended(monkeypatch, start, answer):
    monkeypatch.setattr(server, "BODY_SECONDS" if answer else "IDLE_SECONDS", 0.2)
    ingress = server.Ingress(None, None, [lambda: "secret"], None)

    async def drip():
        writer.write(start)
        while not writer.is_closing():
            writer.write(b"x")
            await asyncio.sleep(0.02)

    async with TestServer(ingress.application()) as running, asyncio.timeout(20):
        reader, writer = await asyncio.open_connection(running.host, running.port)
        dripping, heard = asyncio.create_task(drip()), b""
        with suppress(ConnectionError):
            heard = await reader.read(12)
        writer.close()
        await dripping
    assert heard == answer
