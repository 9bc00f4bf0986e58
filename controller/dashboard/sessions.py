"""Signing in and out.

A session is a cookie signed with the token: any replica takes it, until the token changes.
"""

import hashlib
import hmac
import re
import secrets
from http import HTTPStatus

import structlog

from controller.dashboard.page import Page, PageRequest, Redirect

log = structlog.get_logger()

MAX_NAME = 60
# Browsers read "//host" and "/\host" as another site, and drop white space before they look.
_OWN_PATH = re.compile(r"/(?!/)[\w/.?&=%+~:@,;!*'()$-]*", re.ASCII)
SESSION_COOKIE = "pullwarden_session"
SIGN_IN_COOKIE = "pullwarden_visitor"  # Ties the sign-in form to one browser.
SESSION_SECONDS = 12 * 3_600


def sign_in_page(request: PageRequest) -> Page | Redirect:
    return Redirect(_destination(request)) if request.viewer.name else _sign_in_form()


def sign_in(request: PageRequest) -> Page | Redirect:
    name, token = " ".join(request.form.get("name", "").split()), request.token()
    if not token or not same(request.form.get("token", "").strip(), token):
        log.warning("dashboard sign-in refused")
        return _sign_in_form(name, "That is not the dashboard's token.", HTTPStatus.FORBIDDEN)
    if not 0 < len(name) <= MAX_NAME or not name.isprintable():
        problem = f"Give a name of up to {MAX_NAME} characters."
        return _sign_in_form(name, problem, HTTPStatus.BAD_REQUEST)
    log.info("dashboard sign-in", by=name)
    session = begin(token, name, request.clients.clock())
    return Redirect(_destination(request), {SESSION_COOKIE: session})


def sign_out(_request: PageRequest) -> Redirect:
    return Redirect("/sign-in", {SESSION_COOKIE: ""})


def _sign_in_form(typed: str = "", problem: str = "", status: HTTPStatus = HTTPStatus.OK) -> Page:
    return Page("sign_in.html", {"typed": typed, "problem": problem, "limit": MAX_NAME}, status)


def _destination(request: PageRequest) -> str:
    wanted = request.url.query.get("next", "")
    return wanted if _OWN_PATH.fullmatch(wanted) else "/"


def begin(token: str, name: str, now: float) -> str:
    claims = f"{int(now) + SESSION_SECONDS}:{secrets.token_hex(16)}:{name.encode().hex()}"
    return f"{claims}:{_signature(token, claims)}"


def name_in(cookie: str, token: str, now: float) -> str | None:
    """Who signed in, if the session still holds."""
    claims, _, signature = cookie.rpartition(":")
    if not token or not same(signature, _signature(token, claims)):
        return None
    expires, _, name = claims.split(":")
    return bytes.fromhex(name).decode() if now < int(expires) else None


def form_key(cookie: str) -> str:
    """Only a page served to this cookie's holder has it.

    The token stays out of it, or the sign-in page would give anyone a hash to guess it against.
    """
    return hashlib.sha256(_encoded(f"form:{cookie}")).hexdigest()


def same(given: str, expected: str) -> bool:
    return hmac.compare_digest(_encoded(given), _encoded(expected))


def _signature(token: str, claims: str) -> str:
    return hmac.new(_encoded(token), _encoded(f"session:{claims}"), hashlib.sha256).hexdigest()


def _encoded(text: str) -> bytes:
    return text.encode(errors="backslashreplace")
