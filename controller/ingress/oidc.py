"""Checks the OIDC tokens that Knative and Pub/Sub push send."""

import math
import threading
import time
from collections.abc import Callable, Collection
from pathlib import Path

import jwt

from controller.domain.errors import Transient
from controller.network.deadline import Deadline
from controller.network.fetch import Reply, fetch

DEADLINE_SECONDS = 5  # For the discovery document and the keys together.
_ALGORITHMS = ["RS256", "ES256"]
_KEYS_FRESH_SECONDS = 3_600
_REFETCH_SECONDS = 10  # Anyone can name an unknown key, so that may not cost a request each time.
_CLOCK_SKEW_SECONDS = 30


class IssuerKeys:
    def __init__(
        self,
        issuer: str,
        url: str | None,
        file: Path | None,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self._issuer, self._url, self._file, self._clock = issuer, url, file, clock
        self._keys: dict[str | None, jwt.PyJWK] = {}
        self._tried_at = -math.inf
        self._failure: str | None = None
        self._lock = threading.Lock()

    def get(self, key_id: str | None) -> jwt.PyJWK | None:
        """While another thread fetches, a key that is known is used, and any other waits."""
        known = self._keys.get(key_id)
        if not self._lock.acquire(timeout=0 if known else DEADLINE_SECONDS):
            if known:
                return known
            raise Transient(f"the keys of {self._issuer} are still being read")
        try:
            age = self._clock() - self._tried_at
            if age > (_KEYS_FRESH_SECONDS if key_id in self._keys else _REFETCH_SECONDS):
                self._refresh()
            if key_id not in self._keys and self._failure:
                raise Transient(self._failure)  # A 503 makes the broker send the event again.
            return self._keys.get(key_id)
        finally:
            self._lock.release()

    def _refresh(self) -> None:
        self._tried_at, self._failure = self._clock(), None
        try:
            self._keys = {key.key_id: key for key in jwt.PyJWKSet.from_json(self._read()).keys}
        except (OSError, ValueError, KeyError, TypeError, jwt.PyJWTError) as error:
            self._failure = f"cannot read the keys of {self._issuer}: {error}"

    def _read(self) -> str:
        if self._file:
            return self._file.read_text(encoding="utf-8-sig")
        discovery = f"{self._issuer}/.well-known/openid-configuration"
        with Deadline(DEADLINE_SECONDS):
            return _get(self._url or _get(discovery).json()["jwks_uri"]).body.decode("utf-8-sig")


class OidcVerifier:
    def __init__(
        self, issuer: str, audience: str, subjects: Collection[str], keys: IssuerKeys
    ) -> None:
        self._issuers = [issuer, f"{issuer}/"]
        self._audience, self._subjects, self._keys = audience, subjects, keys

    def accepts(self, token: str) -> bool:
        """It may block to fetch keys, and raises Transient when it cannot."""
        try:
            key = self._keys.get(jwt.get_unverified_header(token).get("kid"))
            if key is None:
                return False
            claims = jwt.decode(
                token,
                key,
                algorithms=_ALGORITHMS,
                audience=self._audience,
                issuer=self._issuers,
                leeway=_CLOCK_SKEW_SECONDS,
                options={"require": ["exp", "sub"]},
            )
        except (jwt.PyJWTError, UnicodeError):
            return False
        # Google's subject is a number; people know a service account by its address.
        email = claims.get("email") if claims.get("email_verified") is True else None
        return claims["sub"] in self._subjects or email in self._subjects


def _get(url: str) -> Reply:
    reply = fetch("GET", url, DEADLINE_SECONDS)
    if reply.status != 200:
        raise ValueError(f"{url} answered {reply.status}")
    return reply
