"""What a browser shows of itself: its cookies, its address, and whether a form is our own."""

import re
import secrets
from dataclasses import dataclass
from typing import Self

from aiohttp import web
from yarl import URL

from controller.dashboard.sealing import fingerprint

SESSION_COOKIE = "pullwarden_session"
VISITOR_COOKIE = "pullwarden_visitor"
KNOWN_COOKIE = "pullwarden_known"
_COOKIE_SECONDS = 90 * 86_400  # A session ends by its own record, long before its cookie does.


@dataclass(frozen=True, repr=False)
class Browser:
    visitor: str  # Random. It outlasts sessions, so a form does too.
    session: str
    known: str  # Proof that it has signed in with the token before.
    address: str

    @classmethod
    def behind(cls, request: web.Request) -> Self:
        cookies = request.cookies
        visitor = cookies.get(VISITOR_COOKIE, "")  # We send it back, so it must be one of ours.
        return cls(
            visitor if re.fullmatch("[0-9a-f]{32}", visitor) else secrets.token_hex(16),
            cookies.get(SESSION_COOKIE, ""),
            cookies.get(KNOWN_COOKIE, ""),
            request.remote or "",
        )

    @property
    def form_key(self) -> str:
        """No secret of ours goes in, or the sign-in page would give a hash to guess it against."""
        return fingerprint("form", self.visitor)


def is_cross_origin(request: web.Request, public_url: str) -> bool:
    """A neighbouring port or subdomain can set our cookies, so the form's key is not enough."""
    if site := request.headers.get("Sec-Fetch-Site"):
        return site != "same-origin"
    origin = request.headers.get("Origin")
    return origin is not None and origin.partition("://")[2] not in _hosts(request, public_url)


def _hosts(request: web.Request, public_url: str) -> set[str]:
    return {request.host, URL(public_url).host_port_subcomponent or request.host}


def set_cookie(
    request: web.Request, response: web.Response, public_url: str, name: str, value: str
) -> None:
    """An empty value removes it."""
    # TLS ends at a proxy, if anywhere, so only the headers and the settings tell of it.
    schemes = [request.headers.get("X-Forwarded-Proto", ""), request.headers.get("Origin", "")]
    if request.host == URL(public_url).host_port_subcomponent:
        schemes.append(public_url)
    response.set_cookie(
        name,
        value,
        max_age=_COOKIE_SECONDS if value else 0,
        httponly=True,
        samesite="Lax",  # Strict would ask for a new sign-in after every link from a chat.
        secure=any(scheme.startswith("https") for scheme in schemes),
    )
