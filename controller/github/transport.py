"""One request to GitHub, sent once, with its failure sorted for the queue."""

import json
import re
import threading
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlencode

from github import Github
from github.Requester import Requester
from urllib3.exceptions import HTTPError

from controller.domain.errors import (
    Expired,
    Forbidden,
    Gone,
    Permanent,
    RateLimited,
    Transient,
    Unauthorized,
    Unprocessable,
)
from controller.domain.text import shorten
from controller.github.connection import Connection
from controller.github.health import RequestHealth, action_of
from controller.github.quotas import Quotas
from controller.telemetry import metrics, traces
from controller.telemetry.health import HealthRecorder

API_VERSION = "2022-11-28"
_DEFAULT_PAUSE_SECONDS = 60  # What GitHub asks for when a limit names no time.


@dataclass(frozen=True)
class Response:
    status: int
    headers: Mapping[str, str]
    data: Any

    @property
    def next_page(self) -> str | None:
        found = re.search(r'<([^>]+)>;\s*rel="next"', self.headers.get("link", ""))
        return found[1] if found else None


class Transport:
    def __init__(
        self, api_url: str, clock: Callable[[], float], health: HealthRecorder | None = None
    ) -> None:
        self.api_url = api_url.rstrip("/")
        self._clock = clock
        self._per_thread = threading.local()
        self.quotas = Quotas(clock)
        self.health = RequestHealth(health or HealthRecorder(clock))

    @property
    def graphql_url(self) -> str:
        return self._client()[0].graphql_url

    def send(
        self,
        method: str,
        path: str,
        token: str,
        *,
        installation: int = 0,
        query: dict[str, Any] | None = None,
        body: object = None,
        etag: str = "",
        is_link: bool = False,
    ) -> Response:
        """With `is_link`, the answer is a 302, whose address is returned as the data."""
        request = f"{method} {path.removeprefix(self.api_url)}"
        route = request.partition("?")[0]
        sent = {"Authorization": f"Bearer {token}"} | ({"If-None-Match": etag} if etag else {})
        requester, connection = self._client()
        try:
            with traces.span(f"github {method}", {"url.path": path}) as span:
                status, headers, text = requester.requestJson(
                    method, path, query, sent, body, connection
                )
                span.set_attribute("http.response.status_code", status)
        except (HTTPError, ValueError) as error:  # The second would quote a malformed token.
            self.health.unanswered(route, installation, f"No reply came ({type(error).__name__}).")
            raise Transient(f"{request}: no reply from GitHub ({type(error).__name__})") from None
        metrics.GITHUB_REQUESTS.labels(method, status).inc()
        self.quotas.count(installation, method, path, status)
        if is_link and status == 302:
            return Response(status, headers, headers.get("location"))
        if status >= 300 and status != 304:
            if _is_rate_limit(status, headers, text):
                raise self.rate_limited(headers, installation, route)
            self.health.refused(route, installation, status, _explanation(text))
            raise _failure(request, status, text)
        try:
            data = json.loads(text or "null")
        except ValueError:
            self.health.unanswered(route, installation, "The reply is not JSON.")
            raise Transient(f"{request}: the reply is not JSON; check GITHUB_API_URL") from None
        self.health.succeeded(route, installation, data)
        return Response(status, headers, data)

    def rate_limited(
        self, headers: Mapping[str, str], installation: int, request: str
    ) -> RateLimited:
        seconds: float = _DEFAULT_PAUSE_SECONDS
        is_spent = headers.get("x-ratelimit-remaining") == "0"
        if headers.get("retry-after", "").isdigit():
            seconds = int(headers["retry-after"])
        elif is_spent and "x-ratelimit-reset" in headers:
            seconds = int(headers["x-ratelimit-reset"]) - self._clock()
        limit = "The hourly quota" if is_spent else "A secondary limit, on bursts of requests,"
        detail = f"{limit} stopped a request to {action_of(request)}."
        return RateLimited(max(seconds, 1), installation, detail)

    def _client(self) -> tuple[Requester, Any]:
        """With its connection. Both keep a request's state, so threads cannot share them."""
        if not hasattr(self._per_thread, "client"):
            github = Github(
                base_url=self.api_url,
                user_agent="pullwarden",
                api_version=API_VERSION,
                seconds_between_requests=None,
                seconds_between_writes=None,
            )
            self._per_thread.client = github.requester, Connection(self.api_url)
        client: tuple[Requester, Connection] = self._per_thread.client
        return client


def _is_rate_limit(status: int, headers: Mapping[str, str], text: str) -> bool:
    limited = "retry-after" in headers or headers.get("x-ratelimit-remaining") == "0"
    return status == 429 or (status == 403 and (limited or "rate limit" in text.lower()))


def _failure(request: str, status: int, text: str) -> Exception:
    # For a few seconds after a fork's push, the base repository does not know the commit.
    if status == 422 and "No commit found for SHA" in text:
        return Transient(f"{request}: GitHub does not know the commit yet")
    kinds = {401: Unauthorized, 403: Forbidden, 404: Gone, 410: Expired, 422: Unprocessable}
    # A write to a renamed repository gets 307, and the next try learns the new name.
    kind = kinds.get(status, Permanent if status in (400, 451) else Transient)
    return kind(f"{request}: GitHub answered {status}: {_explanation(text)}")


def _explanation(text: str) -> str:
    try:
        problem = json.loads(text)
        return shorten(f"{problem['message']} {problem.get('errors', '')}".strip(), 300)
    except (ValueError, KeyError, TypeError):
        return "no reason given"


def paged(
    send: Callable[[str, str], Response], path: str, within: str = "", **query: Any
) -> Iterator[Any]:
    """`send` takes a method and a URL. `within` names the field that holds a wrapped list."""
    url: str | None = f"{path}?{urlencode({'per_page': 100, **query})}"
    while url:
        response = send("GET", url)
        yield from response.data[within] if within else response.data
        url = response.next_page
