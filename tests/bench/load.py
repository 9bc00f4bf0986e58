"""Sends ready-made webhooks over raw sockets, so that the sender is not what is measured."""

import asyncio
import itertools
import time

from tests.standins.github import Delivery

CONNECTIONS = 32


def webhooks(template, numbers, size=25_000):
    for number in numbers:
        pull = template.payload["pull_request"] | {"number": number}
        delivery = Delivery(
            f"d-{number}", template.event, template.payload | {"pull_request": pull}
        )
        # More of the same fields, since one long string would be cheaper to parse.
        while len(delivery.body) < size:
            delivery.payload[f"more{len(delivery.payload)}"] = template.payload["sender"]
        headers = delivery.headers | {"Host": "localhost", "Content-Length": len(delivery.body)}
        head = "".join(f"{name}: {value}\r\n" for name, value in headers.items())
        yield f"POST /webhooks/github HTTP/1.1\r\n{head}\r\n".encode() + delivery.body


def send(url, requests, count):
    """Acknowledgements a second."""
    due = itertools.islice(itertools.cycle(requests), count)

    async def connection():
        reader, writer = await asyncio.open_connection("127.0.0.1", int(url.rpartition(":")[2]))
        for request in due:
            writer.write(request)
            answer = await reader.readuntil(b"\r\n\r\n")
            assert answer.startswith(b"HTTP/1.1 202"), answer
        writer.close()

    async def run():
        await asyncio.gather(*(connection() for _ in range(CONNECTIONS)))

    started = time.perf_counter()
    asyncio.run(run())
    return count / (time.perf_counter() - started)
