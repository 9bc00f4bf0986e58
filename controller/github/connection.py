"""The HTTP connection that PyGithub sends its requests over."""

from dataclasses import dataclass
from urllib.parse import urljoin

import requests
from requests.adapters import HTTPAdapter
from urllib3 import HTTPConnectionPool, HTTPHeaderDict
from urllib3.util import make_headers

from controller.network.deadline import Deadline
from controller.network.pools import bound_pool, read_body

DEADLINE_SECONDS = 30  # From connecting to the reply's last byte.
MAX_REPLY_BYTES = 32 * 2**20  # A page of 100 pull requests with the longest bodies is 26 MB.
_HEADERS = {"Accept": "*/*", **make_headers(accept_encoding=True)}


@dataclass(frozen=True)
class Reply:
    status: int
    headers: HTTPHeaderDict
    body: bytes

    def getheaders(self) -> list[tuple[str, str]]:
        return list(self.headers.itermerged())

    def read(self) -> str:
        return self.body.decode(errors="replace")


class Connection:
    """It has the methods of PyGithub's own, at less than half the CPU a request.

    That one has `requests` look up the proxy and the certificates anew for each request. Here it
    does so once, and the urllib3 pool that it sets up sends them.
    """

    def __init__(self, api_url: str) -> None:
        root = requests.Request("GET", urljoin(api_url, "/")).prepare()
        found = requests.Session().merge_environment_settings(root.url, {}, None, True, None)
        adapter, verify, proxies = HTTPAdapter(), found["verify"], found["proxies"]
        pool = adapter.get_connection_with_tls_context(root, verify, proxies)
        adapter.cert_verify(pool, root.url, verify, None)  # type: ignore[no-untyped-call]
        assert isinstance(pool, HTTPConnectionPool)
        bound_pool(pool, MAX_REPLY_BYTES)
        self._pool = pool
        # Empty, unless a proxy has to be told the host.
        self._origin = adapter.request_url(root, proxies).removesuffix("/")

    def request(
        self, method: str, path: str, body: str | None, headers: dict[str, str], _stream: bool
    ) -> None:
        with Deadline(DEADLINE_SECONDS):
            response = self._pool.urlopen(
                method,
                self._origin + path,
                body and body.encode(),
                _HEADERS | headers,
                retries=False,  # A write that is resent could land twice.
                redirect=False,
                assert_same_host=False,
                preload_content=False,
            )
        self._reply = Reply(response.status, response.headers, read_body(response, MAX_REPLY_BYTES))

    def getresponse(self) -> Reply:
        return self._reply
