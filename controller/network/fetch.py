"""Occasional requests, through `requests`, each with a deadline and a bound on its reply."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import requests
from requests.adapters import HTTPAdapter
from urllib3.exceptions import HTTPError

from controller.network.deadline import Deadline
from controller.network.pools import bound_pool, read_body

MAX_BYTES = 2**20


class Reply(NamedTuple):
    status: int
    body: bytes

    def json(self) -> Any:
        return json.loads(self.body)


def fetch(method: str, url: str, seconds: float, **options: Any) -> Reply:
    """Takes the options of `requests`, and raises its RequestException."""
    with stream(method, url, seconds, **options) as response:
        return Reply(response.status_code, read_body(response.raw, MAX_BYTES))


@contextmanager
def stream(
    method: str, url: str, seconds: float, max_bytes: int = MAX_BYTES, **options: Any
) -> Iterator[requests.Response]:
    """Likewise, with the body left unread. Reading it counts against the same deadline."""
    try:
        with bound_session(requests.Session(), max_bytes) as session:
            with Deadline(seconds):
                response = session.request(method, url, stream=True, **options)
            with response:
                yield response
    except HTTPError as error:
        raise requests.ConnectionError(error) from None


def bound_session(session: requests.Session, max_bytes: int = MAX_BYTES) -> requests.Session:
    """For a library that sends through a session. Make each request within a `Deadline`."""
    for scheme in ("http://", "https://"):
        session.mount(scheme, _Adapter(max_bytes))
    return session


class _Adapter(HTTPAdapter):
    def __init__(self, max_bytes: int) -> None:
        super().__init__()
        self._max_bytes = max_bytes

    def get_connection_with_tls_context(self, *arguments: Any, **options: Any) -> Any:
        pool: Any = super().get_connection_with_tls_context(*arguments, **options)
        bound_pool(pool, self._max_bytes)
        return pool
