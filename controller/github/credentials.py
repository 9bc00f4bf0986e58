"""Where tokens come from, and whose checks count as ours."""

import hmac
import re
import threading
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from datetime import datetime
from functools import lru_cache, partial
from typing import Any, Protocol

import jwt
import structlog
from cachetools import LRUCache
from github import Auth

from controller.domain.errors import (
    Forbidden,
    Gone,
    InvalidConfiguration,
    Permanent,
    RateLimited,
    Transient,
)
from controller.domain.failure import Component, Subject
from controller.github.transport import Response, Transport
from controller.network.turns import Turns

log = structlog.get_logger()

_RENEW_EARLY_SECONDS = 600  # A token must outlast the fetch or review that it is handed to.
_NOBODY = "(unknown)"
_SIGNATURE = re.compile(r"\r?\n<!-- pullwarden:seal:([0-9a-f]{64}) -->\s*\Z")


@dataclass(frozen=True)
class AccessToken:
    installation: int
    value: str = field(repr=False)
    expires_at: float
    may_comment: bool = True  # Only one that we mint tells us its permissions.


class Credentials(Protocol):
    def token(self, repository: str, installation: int) -> AccessToken:
        """A token for the repository. `installation` is what an event said, or 0."""

    def forget(self, repository: str, token: AccessToken) -> None:
        """GitHub refused this token: get a new one next time."""

    def is_ours(self, app: dict[str, Any]) -> bool:
        """Whether a Check Run's `app` is the one that we write as."""

    def writes_as(self, login: str) -> bool:
        """Whether our reviews and comments have this author."""


class AppCredentials:
    def __init__(
        self,
        transport: Transport,
        app_id: int,
        private_key: Callable[[], str],
        clock: Callable[[], float],
    ) -> None:
        self._transport = transport
        self.app_id = app_id
        self._private_key = private_key
        self._clock = clock
        self._installations: LRUCache[str, int] = LRUCache(maxsize=100_000)
        self._foreign: set[int] = set()
        self._tokens: dict[int, AccessToken] = {}
        self._minting = Turns()
        self._login = ""
        self._lock = threading.Lock()
        self._signed_token()  # A bad key should stop the start, not the first event.

    def token(self, repository: str, installation: int) -> AccessToken:
        with self._lock:
            known = self._installations.get(repository, 0)
        # A relayed event may name another App's installation, and ours may have been replaced.
        for candidate in filter(
            None, (0 if installation in self._foreign else installation, known)
        ):
            try:
                return self.installation_token(candidate)
            except Gone:
                self._foreign.add(candidate)
        return self.installation_token(self._look_up(repository))

    def installation_token(self, installation: int) -> AccessToken:
        if token := self._live_token(installation):
            return token
        with self._minting.take(installation):
            return self._live_token(installation) or self._mint(installation)

    def _mint(self, installation: int) -> AccessToken:
        path = f"/app/installations/{installation}/access_tokens"
        try:
            minted = self.as_app("POST", path, installation=installation).data
        except Forbidden as error:  # Suspended. Lifting that sets off a sweep.
            raise Gone(str(error)) from None
        expiry = datetime.fromisoformat(minted["expires_at"]).timestamp()
        granted = minted.get("permissions")
        may_comment = granted is None or granted.get("pull_requests") == "write"
        token = AccessToken(installation, minted["token"], expiry, may_comment)
        self._tokens[installation] = token
        return token

    def mint_read_only(self, installation: int, repository_id: int, readable: Iterable[str]) -> str:
        """A token for one repository, to lend out. The caller revokes it."""
        path = f"/app/installations/{installation}/access_tokens"
        scope = {"repository_ids": [repository_id], "permissions": dict.fromkeys(readable, "read")}
        return str(self.as_app("POST", path, installation=installation, body=scope).data["token"])

    def revoke(self, token: str) -> None:
        """A failure is not worth losing work over: the token expires within the hour."""
        try:
            self._transport.send("DELETE", "/installation/token", token)
        except (Transient, Permanent, RateLimited) as error:
            log.warning("a lent token could not be revoked", error=str(error))

    def forget(self, repository: str, token: AccessToken) -> None:
        with self._lock:
            self._installations.pop(repository, None)
            self._tokens[token.installation] = AccessToken(token.installation, "", 0)

    def is_ours(self, app: dict[str, Any]) -> bool:
        return app.get("id") == self.app_id

    def writes_as(self, login: str) -> bool:
        if not login.endswith("[bot]"):
            return False
        # Not a cached_property, which in Python 3.11 holds a lock while it asks.
        self._login = self._login or f"{self.as_app('GET', '/app').data['slug']}[bot]"
        return login == self._login

    def as_app(self, method: str, path: str, **options: Any) -> Response:
        try:
            token = self._signed_token()
        except InvalidConfiguration as error:  # The key's file was replaced by a bad one.
            self._transport.health.recorder.failed(Subject(Component.APP), f"{error}.")
            raise
        return self._transport.send(method, path, token, **options)

    def _signed_token(self) -> str:
        # A key pasted into a one-line variable has its line breaks written out.
        key = self._private_key().replace("\\n", "\n")
        try:
            sign = partial(jwt.encode, key=_loaded(key), algorithm="RS256")
            return Auth.AppAuth(self.app_id, sign_func=sign).token
        except (jwt.PyJWTError, ValueError, TypeError, AttributeError):
            problem = "GITHUB_APP_PRIVATE_KEY is not the PEM private key that GitHub generated"
            raise InvalidConfiguration(problem) from None

    def _live_token(self, installation: int) -> AccessToken | None:
        token = self._tokens.get(installation)
        return token if token and token.expires_at - self._clock() > _RENEW_EARLY_SECONDS else None

    def _look_up(self, repository: str) -> int:
        try:
            installation: int = self.as_app("GET", f"/repos/{repository}/installation").data["id"]
        except Gone:
            raise Gone(f"the App is not installed on {repository}") from None
        with self._lock:
            self._installations[repository] = installation
        self._foreign.discard(installation)
        return installation


class TokenCredentials:
    """A token that someone else minted, such as an Actions job's."""

    def __init__(self, transport: Transport, token: Callable[[], str], app_id: int | None) -> None:
        self._transport = transport
        self._token = token
        self._login = ""
        self._app_id = app_id

    def token(self, repository: str, installation: int) -> AccessToken:
        return AccessToken(installation, self._token(), float("inf"))

    def forget(self, repository: str, token: AccessToken) -> None:
        pass

    def is_ours(self, app: dict[str, Any]) -> bool:
        if self._app_id is not None:
            return app.get("id") == self._app_id
        return self.writes_as(f"{app.get('slug')}[bot]")

    def writes_as(self, login: str) -> bool:
        self._login = self._login or self._ask_login()
        return login == self._login

    def _ask_login(self) -> str:
        """REST will not tell an installation token who it is; GraphQL will."""
        url, query = self._transport.graphql_url, {"query": "{ viewer { login } }"}
        try:
            reply = self._transport.send("POST", url, self._token(), body=query).data
        except Permanent:
            return _NOBODY
        if reply.get("data"):
            return str(reply["data"]["viewer"]["login"])
        if any(error.get("type") == "FORBIDDEN" for error in reply.get("errors", ())):
            return _NOBODY
        # Guessing would disown our earlier writes, and so repeat them.
        raise Transient("GitHub's GraphQL API did not say whose token this is")


@lru_cache(maxsize=2)
def _loaded(pem: str) -> Any:
    """Checking an RSA key takes fifty times as long as signing with it."""
    return jwt.get_algorithm_by_name("RS256").prepare_key(pem)


@dataclass(frozen=True)
class Signer:
    """Tells our markers from those of others who share our App. With no secret it does nothing."""

    secret: Callable[[], str] | None = None

    def sign(self, text: str, place: str) -> str:
        if self.secret is None:
            return text
        return f"{text}\n<!-- pullwarden:seal:{self._signature(text, place)} -->"

    def verify(self, text: str, place: str) -> str | None:
        """The text without its signature, or None if it was not signed by us for this place."""
        if self.secret is None:
            return text
        found = _SIGNATURE.search(text)
        if found and hmac.compare_digest(found[1], self._signature(text[: found.start()], place)):
            return text[: found.start()]
        return None

    def _signature(self, text: str, place: str) -> str:
        assert self.secret is not None
        marker = text.rpartition("\n")[2]  # The only part that is ever believed.
        return hmac.digest(self.secret().encode(), f"{place}\n{marker}".encode(), "sha256").hex()
