"""Signing in, with GitHub or with the token, and signing out."""

import math
import re
import secrets
from http import HTTPStatus

import structlog
from yarl import URL

from controller.dashboard.browser import KNOWN_COOKIE, SESSION_COOKIE
from controller.dashboard.guesses import network_of
from controller.dashboard.page import Page, PageRequest, Redirect
from controller.dashboard.sealing import Key
from controller.dashboard.sessions import GitHubUnavailable
from controller.domain.errors import InvalidConfiguration, Permanent
from controller.domain.frozen import Frozen
from controller.domain.text import duration, same_secret

log = structlog.get_logger()

SIGN_IN = "/sign-in"
WITH_GITHUB = "/sign-in/github"
MAX_NAME = 60
_ATTEMPT_SECONDS = 1_800  # Time to find a password and a second factor.
# Browsers read "//host" and "/\host" as another site, and drop white space before they look.
_OWN_PATH = re.compile(r"/(?!/)[\w/.?&=%+~:@,;!*'()$-]{0,1000}", re.ASCII)
_UNAUTHORISED = {
    "access_denied": "You did not authorise the App on GitHub, so you are not signed in.",
    "redirect_uri_mismatch": "The App's settings on GitHub lack this dashboard's callback URL."
    " Tell an operator: pullwarden doctor prints it.",
}


class Attempt(Frozen):
    """OAuth's `state`, sealed for one browser. So each tab has its own, and we store none."""

    verifier: str
    destination: str
    expires_at: float


def show(request: PageRequest) -> Page | Redirect:
    return Redirect(_destination(request)) if request.viewer.name else _form(request)


def done(_request: PageRequest) -> Page:
    return Page("signed_in.html", {})


def with_token(request: PageRequest) -> Page | Redirect:
    sessions, browser = request.sessions, request.browser
    if sessions.token is None:
        return _form(request, "This dashboard takes no token.", HTTPStatus.FORBIDDEN)
    token = sessions.token()
    # A browser that has had the token before waits for no one else, even behind the same proxy.
    proof = Key(token, browser.visitor).digest("known").hex()
    guesser = proof if same_secret(browser.known, proof) else network_of(browser.address)
    if wait := sessions.guesses.take_turn(guesser):
        problem = f"Too many wrong tokens were tried. Try again in {duration(math.ceil(wait))}."
        return _form(request, problem, HTTPStatus.TOO_MANY_REQUESTS)
    if not token or not same_secret(request.form.get("token", "").strip(), token):
        log.warning("dashboard sign-in refused", address=browser.address)
        return _form(request, "That is not the dashboard's token.", HTTPStatus.FORBIDDEN)
    sessions.guesses.forgive(guesser)
    name = " ".join(request.form.get("name", "").split())
    if not 0 < len(name) <= MAX_NAME or not name.isprintable():
        problem = f"Give a name of up to {MAX_NAME} characters."
        return _form(request, problem, HTTPStatus.BAD_REQUEST)
    cookies = {SESSION_COOKIE: sessions.begin_with_token(name), KNOWN_COOKIE: proof}
    return Redirect(_destination(request), cookies)


def to_github(request: PageRequest) -> Redirect:
    if (oauth := request.sessions.oauth) is None:
        return Redirect(SIGN_IN)
    attempt = Attempt(
        verifier=secrets.token_urlsafe(32),
        destination=_destination(request),
        expires_at=request.clients.clock() + _ATTEMPT_SECONDS,
    )
    state = Key(oauth.client_secret(), request.browser.visitor).seal(attempt)
    return Redirect(oauth.authorize_url(state, attempt.verifier))


def from_github(request: PageRequest) -> Page | Redirect:
    if (oauth := request.sessions.oauth) is None:
        return Redirect(SIGN_IN)
    query = request.url.query
    key = Key(oauth.client_secret(), request.browser.visitor)
    attempt = key.open(Attempt, query.get("state", ""))
    destination = attempt.destination if attempt else "/"
    if request.viewer.name:  # By another tab, or this is the Back button.
        return Redirect(destination)
    if attempt is None or attempt.expires_at <= request.clients.clock():
        problem = "That sign-in took too long, or began in another browser. Sign in again."
        return _form(request, problem, HTTPStatus.BAD_REQUEST, destination)
    if not query.get("code"):
        problem = _UNAUTHORISED.get(query.get("error", ""), "GitHub did not sign you in.")
        return _form(request, problem, HTTPStatus.FORBIDDEN, destination)
    try:
        cookie = request.sessions.begin_with_github(query["code"], attempt.verifier)
    except (GitHubUnavailable, Permanent) as error:
        log.warning("dashboard sign-in failed", error=str(error))
        return _form(request, *_explained(error), destination)
    return Redirect(destination, {SESSION_COOKIE: cookie})


def sign_out(request: PageRequest) -> Redirect:
    request.sessions.end(request.browser.session)
    return Redirect(SIGN_IN, {SESSION_COOKIE: ""})


def _explained(error: Exception) -> tuple[str, HTTPStatus]:
    if isinstance(error, GitHubUnavailable):
        return "GitHub is not answering. Try again in a minute.", HTTPStatus.SERVICE_UNAVAILABLE
    if isinstance(error, InvalidConfiguration):
        problem = "Signing in with GitHub is misconfigured. Ask an operator to run doctor."
        return problem, HTTPStatus.SERVICE_UNAVAILABLE
    if str(error) == "unverified_user_email":
        return "Verify your email address on GitHub, then sign in again.", HTTPStatus.FORBIDDEN
    return "That sign-in has expired, or was used already. Sign in again.", HTTPStatus.BAD_REQUEST


def _form(
    request: PageRequest,
    problem: str = "",
    status: HTTPStatus = HTTPStatus.OK,
    destination: str = "",
) -> Page:
    sessions, destination = request.sessions, destination or _destination(request)
    # GitHub comes back to the public address, so the attempt's cookie has to be set there.
    github = sessions.public_url + leading_to(destination, WITH_GITHUB)
    values = {
        "github": github if sessions.oauth else "",
        "action": leading_to(destination) if sessions.token else "",
        "typed": request.form.get("name", ""),
        "problem": problem,
        "limit": MAX_NAME,
    }
    return Page("sign_in.html", values, status)


def leading_to(destination: str, path: str = SIGN_IN) -> str:
    return str(URL(path).with_query({} if destination == "/" else {"next": destination}))


def _destination(request: PageRequest) -> str:
    wanted = request.url.query.get("next", "")
    return wanted if _OWN_PATH.fullmatch(wanted) else "/"
