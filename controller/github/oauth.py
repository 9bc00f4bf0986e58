"""Signing a person in through the App's OAuth, and asking GitHub what they may reach."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any
from urllib.parse import quote, urlsplit

import requests
from oauthlib.oauth2 import OAuth2Error, WebApplicationClient

from controller.domain.errors import (
    Forbidden,
    Gone,
    InvalidConfiguration,
    Permanent,
    Transient,
    Unauthorized,
)
from controller.github.app import web_url
from controller.github.connection import DEADLINE_SECONDS
from controller.github.transport import API_VERSION, Response, Transport, paged
from controller.network.deadline import Deadline
from controller.network.fetch import Reply, fetch

_LISTING_SECONDS = 60  # For all of one person's repositories, at 100 a request.
_REVOKING_SECONDS = 5
_HEADERS = {"Accept": "application/json", "User-Agent": "pullwarden"}
_REMEDIES = {
    "incorrect_client_credentials": "GitHub refuses GITHUB_CLIENT_ID or GITHUB_CLIENT_SECRET",
    "redirect_uri_mismatch": "the App's settings lack the callback URL {callback}",
}


class CodeRefused(Permanent):
    """The message is GitHub's name for the reason, such as `bad_verification_code`."""


@dataclass(frozen=True)
class UserToken:
    value: str = field(repr=False)
    seconds: int | None  # None if the App has opted out of expiry.


@dataclass(frozen=True)
class Account:
    id: int
    login: str


@dataclass(frozen=True)
class OAuthClient:
    api_url: str
    client_id: str
    client_secret: Callable[[], str]
    callback_url: str
    transport: Transport  # Its own, so that a person's quota and refusals are not the App's.

    def authorize_url(self, state: str, verifier: str) -> str:
        client, web = WebApplicationClient(self.client_id), urlsplit(web_url(self.api_url))
        # oauthlib insists on https, even on loopback, the one place where we allow http.
        url: str = client.prepare_request_uri(
            f"https://{web.netloc}{web.path}/login/oauth/authorize",
            self.callback_url,
            state=state,
            code_challenge=client.create_code_challenge(verifier, "S256"),
            code_challenge_method="S256",
        )
        return web.scheme + url.removeprefix("https")

    def exchange(self, code: str, verifier: str) -> UserToken:
        """The refresh token is dropped: it would be worth six months to a thief."""
        client = WebApplicationClient(self.client_id)
        form = client.prepare_request_body(
            code, self.callback_url, code_verifier=verifier, client_secret=self.client_secret()
        )
        url = f"{web_url(self.api_url)}/login/oauth/access_token"
        headers = _HEADERS | {"Content-Type": "application/x-www-form-urlencoded"}
        reply = _send("POST", url, DEADLINE_SECONDS, data=form, headers=headers)
        if reply.status == 404:
            raise InvalidConfiguration("GitHub knows no App with this GITHUB_CLIENT_ID")
        if reply.status != 200:  # Its refusals come with a 200.
            raise Transient(f"GitHub answered {reply.status} to a sign-in")
        try:
            token = client.parse_request_body_response(reply.body.decode())
        except OAuth2Error as error:
            if remedy := _REMEDIES.get(error.error):
                raise InvalidConfiguration(remedy.format(callback=self.callback_url)) from None
            if error.error != "missing_token":
                raise CodeRefused(error.error) from None
        except (ValueError, TypeError):
            pass
        else:
            return UserToken(token["access_token"], token.get("expires_in"))
        raise Transient("GitHub's answer to a sign-in holds no token")

    def check_credentials(self) -> None:
        """GitHub looks at the client's id and secret before it looks at the code."""
        with suppress(CodeRefused):
            self.exchange("no-such-code", "0" * 43)

    def account(self, token: str) -> Account:
        """Raises Unauthorized once the token has expired or been revoked."""
        user = self.transport.send("GET", "/user", token).data
        return Account(user["id"], user["login"])

    def repositories(self, token: str) -> tuple[frozenset[int], frozenset[int]]:
        """Of the App's repositories, the ids of those that the person may read, and write."""
        with Deadline(_LISTING_SECONDS):
            found = {it["id"]: it.get("permissions") or {} for it in self._repositories(token)}
        readable = frozenset(number for number, may in found.items() if may.get("pull"))
        return readable, frozenset(number for number in readable if found[number].get("push"))

    def public_id(self, token: str, name: str) -> int | None:
        """The id of the repository that this name leads to, if everyone may read it."""
        with suppress(Permanent, Unauthorized):
            found = self.transport.send("GET", f"/repos/{name}", token).data
            return None if found["private"] else int(found["id"])
        return None

    def revoke(self, token: str) -> None:
        reply = _send(
            "DELETE",
            f"{self.api_url}/applications/{quote(self.client_id, safe='')}/token",
            _REVOKING_SECONDS,
            auth=(self.client_id, self.client_secret()),
            json={"access_token": token},
            headers=_HEADERS | {"X-GitHub-Api-Version": API_VERSION},
        )
        if reply.status not in (204, 404):
            raise Transient(f"GitHub answered {reply.status} to revoking a token")

    def _repositories(self, token: str) -> Iterator[Any]:
        # An installation's own `permissions` are the App's, and say nothing of the person.
        send: Callable[[str, str], Response] = partial(self.transport.send, token=token)
        for installation in paged(send, "/user/installations", "installations"):
            path = f"/user/installations/{installation['id']}/repositories"
            with suppress(Forbidden, Gone):  # It is suspended, behind SAML, or just removed.
                yield from paged(send, path, "repositories")


def _send(method: str, url: str, seconds: float, **options: Any) -> Reply:
    """Not through Transport, which speaks only JSON, and only with a bearer token."""
    try:
        return fetch(method, url, seconds, allow_redirects=False, **options)
    except requests.RequestException as error:
        raise Transient(f"no reply from GitHub ({type(error).__name__})") from None
