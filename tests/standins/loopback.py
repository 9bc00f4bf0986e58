"""The HTTP server under both stand-ins: a loopback port, and a thread for each connection."""

import contextlib
import gzip
import json
import math
import select
import socket
import socketserver
import threading
import traceback
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler
from urllib.parse import parse_qsl, unquote, urlsplit

from requests.structures import CaseInsensitiveDict


@dataclass
class Request:
    method: str
    path: str
    query: dict[str, str]
    headers: CaseInsensitiveDict
    content: bytes


@dataclass(frozen=True)
class Pace:
    """How slowly a reply is sent. Sending ends early if the client hangs up."""

    delay: float = 0  # Before the first byte.
    gap: float = 0  # Before each byte of the body.
    from_head: bool = False  # The status line and the headers drip too.


SILENT = Pace(delay=math.inf)
DRIPPING_HEAD = Pace(gap=0.02, from_head=True)
DRIPPING_BODY = Pace(gap=0.02)


@dataclass
class Response:
    status: int
    body: object = None  # Bytes are sent as they are, and anything else but None as JSON.
    headers: dict[str, str] = field(default_factory=dict)
    pace: Pace | None = None


class LoopbackServer(socketserver.ThreadingTCPServer):
    """Answers each request with `respond(request)`, or hangs up when that returns None."""

    daemon_threads = True
    request_queue_size = 256
    host = "127.0.0.1"  # `make e2e` changes it to the address of the stand-ins' pod.

    def __init__(self, respond):
        super().__init__((self.host, 0), _Connection)
        self.respond = respond
        self.origin = f"http://{self.host}:{self.server_address[1]}"
        self.stopping = threading.Event()
        self.connections = set()
        self.crashes = []

    def start(self):
        threading.Thread(target=self.serve_forever, args=(0.1,), daemon=True).start()

    def stop(self):
        """Close everything, then raise the first error from a handler or a test's callback.

        The client saw only a 500, which it may well have retried and got away with.
        """
        self.stopping.set()
        with contextlib.suppress(OSError):  # On Linux this ends the wait for the next poll.
            self.socket.shutdown(socket.SHUT_RDWR)
        self.shutdown()
        self.server_close()
        for connection in self.connections.copy():
            with contextlib.suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)
        if self.crashes:
            raise self.crashes[0]


class _Connection(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        self.server.connections.add(self.connection)
        try:
            with contextlib.suppress(ConnectionError):  # Tests kill clients on purpose.
                super().handle()
        finally:
            self.server.connections.discard(self.connection)

    def log_message(self, *_):
        """Stay quiet: each stand-in keeps a log of its own."""

    def _exchange(self):
        url = urlsplit(self.path)
        query = dict(parse_qsl(url.query, keep_blank_values=True))
        headers = CaseInsensitiveDict(self.headers.items())
        request = Request(self.command, unquote(url.path), query, headers, self._read_content())
        try:
            response = self.server.respond(request)
        except Exception as error:  # noqa: BLE001 (raised again when the server stops)
            self.server.crashes.append(error)
            traceback.print_exception(error)
            response = Response(500, {"message": f"The stand-in crashed: {error!r}"})
        if response is None:
            self.close_connection = True
        else:
            self._send(response)

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = _exchange  # noqa: N815

    def _read_content(self):
        if self.headers["Transfer-Encoding"] == "chunked":
            content = b""
            while size := int(self.rfile.readline().strip() or b"0", 16):
                content += self._read_exactly(size)
                self.rfile.readline()
            self.rfile.readline()
        else:
            content = self._read_exactly(int(self.headers["Content-Length"] or 0))
        return gzip.decompress(content) if self.headers["Content-Encoding"] == "gzip" else content

    def _read_exactly(self, size):
        content = self.rfile.read(size)
        if len(content) < size:
            raise ConnectionAbortedError("the client left in the middle of its request")
        return content

    def _send(self, response):
        content = response.body
        if not isinstance(content, bytes):
            content = b"" if content is None else json.dumps(content).encode()
        headers = CaseInsensitiveDict({"Content-Type": "application/json; charset=utf-8"})
        headers["Date"] = self.date_time_string()
        headers.update(response.headers)
        headers["Content-Length"] = len(content)
        lines = [
            f"HTTP/1.1 {response.status} {self.responses.get(response.status, [''])[0]}",
            *(f"{name}: {value}" for name, value in headers.items()),
        ]
        head = "\r\n".join([*lines, "", ""]).encode("latin-1")
        self.close_connection |= headers.get("Connection") == "close"
        if response.pace:
            self._send_slowly(head, content, response.pace)
        else:
            self.wfile.write(head + content)

    def _send_slowly(self, head, content, pace):
        self._pause(pace.delay)
        whole = head + content
        at_once = len(whole) if not pace.gap else 0 if pace.from_head else len(head)
        self.wfile.write(whole[:at_once])
        for index in range(at_once, len(whole)):
            self._pause(pace.gap)
            self.wfile.write(whole[index : index + 1])

    def _pause(self, seconds):
        """A client that awaits a reply sends nothing, so a readable socket is a closed one."""
        watch = select.poll()
        watch.register(self.connection, select.POLLIN)
        if watch.poll(None if seconds == math.inf else seconds * 1_000):
            raise ConnectionAbortedError("the client stopped waiting")
