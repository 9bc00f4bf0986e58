"""Holds urllib3's connections, and so every library built on them, to the `Deadline` in force.

Before each wait, the socket's timeout is set to the time that is left. That takes no thread and no
timer.
"""

import http.client
import io
import math
import socket
from functools import cache
from typing import Any

from urllib3 import BaseHTTPResponse, HTTPConnectionPool, PoolManager
from urllib3.connection import HTTPConnection
from urllib3.exceptions import HTTPError

from controller.network.deadline import ends_at, seconds_until

_CONNECT_SECONDS = (
    10  # For each of a host's addresses, so that a dead one leaves time for the next.
)
_SEND_BYTES = 2**14  # One TLS record. A larger write would get its timeout anew for each.
_FRAMING_BYTES = 2**20  # Room for the headers, and for the sizes of chunks.


class ReplyTooLarge(HTTPError):
    def __init__(self, max_bytes: int) -> None:
        super().__init__(f"the reply is larger than {max_bytes:,} bytes")


def bound_pool(pool: HTTPConnectionPool, max_bytes: int) -> None:
    """Call it before the pool's first request, and make each request within a `Deadline`."""
    pool.ConnectionCls = _bounded_connection(type(pool).ConnectionCls, max_bytes)


def bound_manager(manager: PoolManager, max_bytes: int) -> None:
    """Likewise, for a library that makes its own pools."""
    manager.pool_classes_by_scheme = {
        scheme: _bounded_pool(kind, max_bytes)
        for scheme, kind in manager.pool_classes_by_scheme.items()
    }


def read_body(response: BaseHTTPResponse, max_bytes: int) -> bytes:
    """The connection counts bytes as they arrive. This counts them once they are decompressed."""
    body = response.read(max_bytes + 1, decode_content=True)
    if len(body) > max_bytes:
        response.close()
        response.release_conn()
        raise ReplyTooLarge(max_bytes)
    return body


# The classes are derived, since plain HTTP, TLS and SOCKS each have their own.
@cache
def _bounded_connection(kind: type, max_bytes: int) -> Any:
    return type(kind.__name__, (_Connection, kind), {"max_bytes": max_bytes})


@cache
def _bounded_pool(kind: Any, max_bytes: int) -> Any:
    connection = _bounded_connection(kind.ConnectionCls, max_bytes)
    return type(kind.__name__, (kind,), {"ConnectionCls": connection})


def _deadline() -> float:
    moment = ends_at()
    assert moment is not None, "a request was made outside any Deadline"
    return moment


class _Connection(HTTPConnection):
    max_bytes: int

    def _new_conn(self) -> socket.socket:
        self.timeout = min(_CONNECT_SECONDS, seconds_until(_deadline()))
        sock = super()._new_conn()
        try:
            sock.settimeout(seconds_until(_deadline()))  # Python holds a whole TLS handshake to it.
        except TimeoutError:
            sock.close()
            raise
        return sock

    def send(self, data: Any) -> None:
        if self.sock is None:
            self.connect()
        for start in range(0, len(data), _SEND_BYTES):
            self.sock.settimeout(seconds_until(_deadline()))
            super().send(data[start : start + _SEND_BYTES])

    def response_class(  # type: ignore[override]
        self, sock: socket.socket, *arguments: Any, **options: Any
    ) -> http.client.HTTPResponse:
        """http.client reads every reply through this, a proxy's too."""
        reader: Any = _Reader(sock, _deadline(), self.max_bytes)
        return http.client.HTTPResponse(reader, *arguments, **options)


class _Reader(io.RawIOBase):
    """One reply's bytes. It keeps its deadline, so a body may be read after the block has ended."""

    def __init__(self, sock: socket.socket, deadline: float, max_bytes: int) -> None:
        self._socket, self._deadline, self._max_bytes = sock, deadline, max_bytes
        self._file = sock.makefile("rb", buffering=0)  # It keeps a closed socket open until read.
        self._size = 0
        self._longest_silence = sock.gettimeout() or math.inf  # The caller's own `timeout`.

    def makefile(self, _mode: str) -> io.BufferedReader:
        return io.BufferedReader(self)

    def readable(self) -> bool:
        return True

    def fileno(self) -> int:
        return self._file.fileno()

    def readinto(self, buffer: Any) -> int:
        self._socket.settimeout(min(self._longest_silence, seconds_until(self._deadline)))
        size = self._file.readinto(buffer) or 0
        self._size += size
        if self._size > self._max_bytes + _FRAMING_BYTES:
            raise ReplyTooLarge(self._max_bytes)
        return size

    def close(self) -> None:
        self._file.close()
        super().close()
