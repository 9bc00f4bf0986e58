"""The sandbox's requests to the API server, each with a deadline. Objects are plain JSON."""

import json
import socket
import ssl
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import datetime
from email.utils import parsedate_to_datetime
from http import HTTPStatus
from typing import Any, NamedTuple

from kubernetes.client import ApiClient, ApiException, Configuration
from kubernetes.stream.ws_client import (
    CLOSE_CHANNEL,
    ERROR_CHANNEL,
    STDERR_CHANNEL,
    STDIN_CHANNEL,
    STDOUT_CHANNEL,
    V5_CHANNEL_PROTOCOL,
    websocket_proxycare,
)
from urllib3.exceptions import HTTPError
from websocket import (
    ABNF,
    WebSocket,
    WebSocketBadStatusException,
    WebSocketException,
    WebSocketTimeoutException,
)

from controller.network.deadline import Deadline, seconds_until
from controller.network.pools import bound_manager
from controller.sandbox.run import MAX_PRINTED_BYTES, Ending, Output

TIMEOUT_SECONDS = 10
_MAX_REPLY_BYTES = 16 * 2**20

Object = dict[str, Any]

_GROUPS = {
    "jobs": "/apis/batch/v1",
    "networkpolicies": "/apis/networking.k8s.io/v1",
    "pods": "/api/v1",
    "events": "/api/v1",
}
_REMEDIES: dict[int, str] = {
    HTTPStatus.UNAUTHORIZED: "The login was refused: check KUBECONFIG or the pod's token.",
    HTTPStatus.FORBIDDEN: "Check SANDBOX_NAMESPACE, and the ServiceAccount's Role there.",
    HTTPStatus.UNPROCESSABLE_ENTITY: "Check `sandbox.image` and the SANDBOX settings.",
}
FULL_QUOTA = (
    "The quota of the sandbox's namespace is full. Raise it, or lower SANDBOX_CONCURRENT_RUNS."
)


class Stopped(Exception):
    """Ends a run without an exit status. `detail` is in Kubernetes' words, or a program's."""

    def __init__(self, problem: str, detail: str = "", ending: Ending = Ending.FAULT) -> None:
        super().__init__(problem)
        self.problem, self.detail, self.ending = problem, detail, ending


class Listing(NamedTuple):
    items: list[Object]
    at: datetime  # By the API server's clock, which also dates the objects.


class Api:
    def __init__(
        self, log_in: Callable[[], Configuration], namespace: str, timeout: float = TIMEOUT_SECONDS
    ) -> None:
        self._log_in, self._namespace, self._timeout = log_in, namespace, timeout
        self._client = self._connect()

    def create_job(self, job: Object) -> None:
        self._call("create jobs", "POST", "jobs", body=job)

    def delete_job(self, name: str) -> None:
        # Without this policy, the API leaves a Job's pods running.
        self._call("delete jobs", "DELETE", f"jobs/{name}", {"propagationPolicy": "Background"})

    def list(self, resource: str, **selectors: str) -> Listing:
        response = self._call(f"list {resource}", "GET", resource, selectors)
        items = json.loads(response.data)["items"]
        return Listing(items, parsedate_to_datetime(response.headers["Date"]))

    def exec(
        self,
        pod: str,
        container: str,
        command: Sequence[str],
        seconds: float,
        output: Output,
        given: Iterable[bytes] | None = None,
    ) -> int | None:
        """The exit status, or None if the stream ended with none. Raises TimeoutError."""
        query = [("container", container), *(("command", it) for it in command)]
        query += [("stdout", "true"), ("stderr", "true")]
        query += [] if given is None else [("stdin", "true")]
        deadline = time.monotonic() + seconds
        with self._stream(f"pods/{pod}/exec", query) as stream, _cut_off(stream, deadline):
            try:
                if given is not None:
                    # A program that ends early closes the stream, after it has said why.
                    with suppress(ConnectionError, ssl.SSLError):
                        _send(stream, given, deadline)
                return _receive(stream, output, deadline)
            except (TimeoutError, WebSocketTimeoutException):
                raise TimeoutError from None
            except (OSError, WebSocketException):
                if time.monotonic() >= deadline:
                    raise TimeoutError from None
                return None

    def _connect(self) -> ApiClient:
        client = ApiClient(self._log_in())
        bound_manager(client.rest_client.pool_manager, _MAX_REPLY_BYTES)
        return client

    def _call(
        self,
        action: str,
        method: str,
        path: str,
        query: dict[str, str] | None = None,
        body: Object | None = None,
    ) -> Any:
        url, headers = self._address(path, (query or {}).items())
        try:
            with Deadline(self._timeout):
                response = self._client.call_api(method, url, headers, body)
            content = response.read()  # type: ignore[no-untyped-call]
        except (HTTPError, ApiException) as error:
            raise _unreachable(action, error) from None
        is_gone = method == "DELETE" and response.status == HTTPStatus.NOT_FOUND
        if response.status >= HTTPStatus.MULTIPLE_CHOICES and not is_gone:
            raise self._refusal(action, response.status, content)
        return response

    @contextmanager
    def _stream(self, path: str, query: Iterable[tuple[str, str]]) -> Iterator[WebSocket]:
        """The client's own `stream` connects with no timeout, and buffers output without bound."""
        action, configuration = "exec in pods", self._client.configuration
        url, headers = self._address(path, query)
        url = url.replace("http", "ws", 1)
        stream = WebSocket(sslopt=_tls(configuration))
        try:
            with _cut_off(stream, time.monotonic() + self._timeout):
                stream.connect(
                    url,
                    header=headers,
                    subprotocols=[V5_CHANNEL_PROTOCOL],  # The first that can close standard input.
                    timeout=self._timeout,
                    suppress_origin=True,
                    redirect_limit=0,
                    **websocket_proxycare({}, configuration, url, headers),  # type: ignore[no-untyped-call]
                )
        except WebSocketBadStatusException as error:
            raise self._refusal(action, error.status_code, error.resp_body or b"") from None
        except (OSError, WebSocketException) as error:
            raise _unreachable(action, error) from None
        try:
            yield stream
        finally:
            # A closing handshake would wait behind unread output.
            stream.shutdown()  # type: ignore[no-untyped-call]

    def _address(self, path: str, query: Iterable[tuple[str, str]]) -> tuple[str, dict[str, str]]:
        group = _GROUPS[path.partition("/")[0]]
        _, url, headers, _, _ = self._client.param_serialize(
            "GET",
            f"{group}/namespaces/{self._namespace}/{path}",
            query_params=[*query],
            header_params={"Content-Type": "application/json"},
            auth_settings=["BearerToken"],
        )
        return url, headers

    def _refusal(self, action: str, status: int, content: bytes) -> Stopped:
        detail = content.decode(errors="replace")
        with suppress(ValueError, KeyError, TypeError):
            detail = json.loads(detail)["message"]
        if "exceeded quota" in detail:
            return Stopped(FULL_QUOTA, detail)
        if status == HTTPStatus.UNAUTHORIZED:
            self._client = self._connect()  # The token may have been rotated.
        remedy = _REMEDIES.get(status, "Check the cluster's health, and that it is 1.30 or later.")
        problem = f"Kubernetes refused to {action} in {self._namespace} (HTTP {status}). {remedy}"
        return Stopped(problem, detail)


def _unreachable(action: str, error: Exception) -> Stopped:
    problem = f"The Kubernetes API did not answer a request to {action}. Check that it is up."
    return Stopped(problem, str(error))


def _tls(configuration: Configuration) -> dict[str, Any]:
    options = {
        "ca_certs": configuration.ssl_ca_cert,
        "certfile": configuration.cert_file,
        "keyfile": configuration.key_file,
        "server_hostname": configuration.tls_server_name,
    }
    checks = ssl.CERT_REQUIRED if configuration.verify_ssl else ssl.CERT_NONE
    return {name: value for name, value in options.items() if value} | {"cert_reqs": checks}


@contextmanager
def _cut_off(stream: WebSocket, deadline: float) -> Iterator[None]:
    """The library reads a header or a frame in many waits, and gives each the whole timeout."""

    def cut() -> None:
        with suppress(OSError):
            if sock := stream.sock:
                socket.socket.shutdown(sock, socket.SHUT_RDWR)  # Under TLS, which is in use.

    timer = threading.Timer(deadline - time.monotonic(), cut)
    timer.daemon = True
    timer.start()
    try:
        yield
    finally:
        timer.cancel()


def _until(stream: WebSocket, deadline: float) -> WebSocket:
    stream.settimeout(seconds_until(deadline))
    return stream


def _send(stream: WebSocket, chunks: Iterable[bytes], deadline: float) -> None:
    for chunk in chunks:
        _until(stream, deadline).send_binary(bytes([STDIN_CHANNEL]) + chunk)
    _until(stream, deadline).send_binary(bytes([CLOSE_CHANNEL, STDIN_CHANNEL]))


def _receive(stream: WebSocket, output: Output, deadline: float) -> int | None:
    while True:
        # One frame at a time, or the server's pings would put the deadline off for ever.
        kind, frame = _until(stream, deadline).recv_data(control_frame=True)
        if kind == ABNF.OPCODE_CLOSE:
            return None
        if kind != ABNF.OPCODE_BINARY or len(frame) < 2:
            continue
        channel, content = frame[0], frame[1:]
        if channel in (STDOUT_CHANNEL, STDERR_CHANNEL):
            output.add(content)
            if output.size > MAX_PRINTED_BYTES:
                problem = f"It printed more than {MAX_PRINTED_BYTES // 1_000_000} MB."
                raise Stopped(problem, ending=Ending.KILLED)
        elif channel == ERROR_CHANNEL:
            return _exit_status(json.loads(content), output)


def _exit_status(status: Object, output: Output) -> int | None:
    if status.get("status") == "Success":
        return 0
    for cause in status.get("details", {}).get("causes", []):
        if cause.get("reason") == "ExitCode":
            return int(cause["message"])
    output.add(status.get("message", "").encode())
    return None
