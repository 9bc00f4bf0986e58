"""Tokens from Octo STS, which trades the workload's OIDC token for one on a repository."""

import threading
import zlib
from collections.abc import Callable
from typing import Any
from urllib.parse import quote

import requests
from cachetools import TTLCache

from controller.domain.errors import Gone, Permanent, RateLimited, Transient
from controller.domain.failure import Component, Subject
from controller.github.credentials import AccessToken
from controller.github.transport import API_VERSION
from controller.network.fetch import fetch
from controller.network.turns import Turns
from controller.telemetry.health import HealthRecorder

DEADLINE_SECONDS = 15
_KEPT_SECONDS = 45 * 60  # The service states no expiry. GitHub's tokens last an hour.
_SPELLING_SECONDS = 24 * 60 * 60


class OctoStsCredentials:
    """Its App is shared, and may be any of a pool. Only a Signer tells our writes from others'."""

    def __init__(
        self,
        url: str,
        identity: str,
        oidc_token: Callable[[], str],
        clock: Callable[[], float],
        github_url: str,
        health: HealthRecorder | None = None,
    ) -> None:
        self._health = health or HealthRecorder(clock)
        self._github_url = github_url
        self._url = url
        self._identity = identity
        self._oidc_token = oidc_token
        self._tokens: TTLCache[object, str] = TTLCache(100_000, _KEPT_SECONDS, clock)
        self._spellings: TTLCache[str, str] = TTLCache(10_000, _SPELLING_SECONDS, clock)
        self._lock = threading.Lock()
        self._exchanging = Turns()

    def token(self, repository: str, installation: int) -> AccessToken:
        """`repository` may be an owner alone, for a token that lists its repositories."""
        return AccessToken(installation_of(repository), self._token_for(repository), float("inf"))

    def forget(self, repository: str, token: AccessToken) -> None:
        with self._lock:
            self._tokens.pop(repository, None)

    def is_ours(self, app: dict[str, Any]) -> bool:
        return True

    def writes_as(self, login: str) -> bool:
        return login.endswith("[bot]")

    def _token_for(self, scope: str) -> str:
        if token := self._kept(scope):
            return token
        with self._exchanging.take(scope):
            if token := self._kept(scope):
                return token
            token = self._exchange(scope)
            with self._lock:
                self._tokens[scope] = token
            return token

    def _kept(self, scope: str) -> str | None:
        with self._lock:
            return self._tokens.get(scope)

    def _exchange(self, scope: str) -> str:
        """Our names are in lower case, and the service knows an owner only as GitHub spells it."""
        owner, slash, name = scope.partition("/")
        with self._lock:
            known = self._spellings.get(owner)
        try:
            return self._ask(f"{known or owner}{slash}{name}")
        except Gone:
            if known or (spelt := self._look_up(owner)) == owner:
                raise
        return self._ask(f"{spelt}{slash}{name}")

    def _look_up(self, owner: str) -> str:
        """Asked with no token, since there is none yet. GitHub allows 60 such requests an hour."""
        spelt = owner
        try:
            response = fetch(
                "GET",
                f"{self._github_url}/users/{quote(owner, safe='')}",
                headers={"X-GitHub-Api-Version": API_VERSION, "User-Agent": "pullwarden"},
                seconds=DEADLINE_SECONDS,
                allow_redirects=False,
            )
            if response.status not in (401, 404):  # These hide the account from strangers.
                spelt = str(response.json()["login"])
        except (requests.RequestException, ValueError, KeyError, TypeError) as error:
            # Not Transient: one absent repository would then stop its owner's whole sweep.
            raise Gone(
                f"Octo STS answered 404 for {owner}, and GitHub did not say how that name is spelt"
                f" ({type(error).__name__})"
            ) from None
        with self._lock:
            self._spellings[owner] = spelt
        return spelt

    def _ask(self, scope: str) -> str:
        subject = Subject(Component.OCTO_STS, "", installation_of(scope))
        self._health.accounts[subject.installation] = scope.partition("/")[0].casefold()
        try:
            response = fetch(
                "GET",
                f"{self._url}/sts/exchange",
                params={"scope": scope, "identity": self._identity},
                headers={"Authorization": f"Bearer {self._oidc_token()}"},
                seconds=DEADLINE_SECONDS,
                allow_redirects=False,
            )
            if response.status == 200:
                token = str(response.json()["token"])
                self._health.succeeded(subject)
                return token
        except (requests.RequestException, ValueError, KeyError, TypeError) as error:
            self._health.failed(subject, f"No usable reply came ({type(error).__name__}).")
            raise Transient(f"no usable reply from Octo STS ({type(error).__name__})") from None
        if response.status == 429:
            raise RateLimited(60, installation_of(scope), "It stopped a request to Octo STS.")
        if response.status != 404:  # That repository has only not opted in.
            self._health.failed(subject, f"It answered {response.status}.")
        kind = {400: Permanent, 403: Permanent, 404: Gone}.get(response.status, Transient)
        policy = f".github/chainguard/{self._identity}.sts.yaml"
        raise kind(f"Octo STS answered {response.status} for {scope}; check its {policy}")


def installation_of(scope: str) -> int:
    """The service names no installation. Quotas and caps go by owner, so this stands for one."""
    return 2**32 + zlib.crc32(scope.partition("/")[0].casefold().encode())
