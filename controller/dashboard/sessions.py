"""Sessions: how one begins, whose it is, and how it ends.

A session is a row that any replica can find by the browser's cookie. The row is encrypted with
that cookie and with the secret that let the person in, so a new secret ends its sessions.
"""

import secrets
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import structlog
from pydantic import Field

from controller.dashboard.access import Viewer
from controller.dashboard.guesses import Guesses
from controller.dashboard.sealing import Key, fingerprint
from controller.domain.errors import Permanent, RateLimited, Transient, Unauthorized
from controller.domain.frozen import Frozen
from controller.store.names import Repository
from controller.store.sessions import StoredSessions

if TYPE_CHECKING:  # Its library is loaded only where GitHub's sign-in is set up.
    from controller.github.oauth import OAuthClient

log = structlog.get_logger()

SESSION_SECONDS = 12 * 3_600
RECHECK_SECONDS = 300
MOST_AWAITING_GITHUB = 8
_BY_TOKEN, _BY_GITHUB = "token.", "github."


class GitHubUnavailable(Exception):
    """It did not say who someone is, or what they may reach."""


class Session(Frozen):
    name: str
    expires_at: float
    # The rest is for those who signed in with GitHub.
    user_token: str = Field(default="", repr=False)
    checked_at: float = 0
    is_operator: bool = False
    readable: frozenset[int] = frozenset()
    writable: frozenset[int] = frozenset()


def _turns() -> threading.Semaphore:
    return threading.Semaphore(MOST_AWAITING_GITHUB)


@dataclass(frozen=True)
class Sessions:
    stored: StoredSessions
    clock: Callable[[], float]
    guesses: Guesses
    token: Callable[[], str] | None = None
    oauth: "OAuthClient | None" = None
    operators: frozenset[str] = frozenset()  # Logins, in lower case.
    public_url: str = ""
    # Apart, so that what any stranger can keep asking for takes no turn from the rechecks.
    _for_anyone: threading.Semaphore = field(default_factory=_turns)
    _rechecking: threading.Semaphore = field(default_factory=_turns)

    def begin_with_token(self, name: str) -> str:
        """Returns the cookie. No login has a space or a bracket, so this name passes for none."""
        session = Session(name=f"{name} (unverified)", expires_at=self.clock() + SESSION_SECONDS)
        return self._begin(_BY_TOKEN, None, session)

    def begin_with_github(self, code: str, verifier: str) -> str:
        """Returns the cookie. Raises Permanent if GitHub refuses the code, or our settings."""
        assert self.oauth
        now = self.clock()
        with _turn(self._for_anyone):
            token = self.oauth.exchange(code, verifier)
            ends = now + min(SESSION_SECONDS, token.seconds or SESSION_SECONDS)
            try:
                account, session = self._ask_github(token.value, ends)
            except Permanent as error:
                raise GitHubUnavailable(str(error)) from None
        return self._begin(_BY_GITHUB, account, session)

    def find(self, cookie: str) -> Session | None:
        key = self._key(cookie)
        sealed = key and self.stored.get(_row(cookie))
        session = key.open(Session, sealed) if key and sealed else None
        return session if session and self.clock() < session.expires_at else None

    def viewer(self, session: Session | None) -> Viewer:
        """Rights that are due for a check count for nothing."""
        if session is None:
            return Viewer()
        if self.is_due(session):
            return Viewer(session.name)
        if session.is_operator or not session.user_token:
            return Viewer.operator(session.name)
        return Viewer(session.name, session.readable, session.writable)

    def is_due(self, session: Session) -> bool:
        if not session.user_token:
            return False
        is_old = self.clock() - session.checked_at >= RECHECK_SECONDS
        return is_old or session.is_operator != self._is_operator(session.name)

    def recheck(self, cookie: str, session: Session) -> Session | None:
        """None if the session has ended, as it does when GitHub no longer takes its token."""
        with _turn(self._rechecking):
            try:
                _, fresh = self._ask_github(session.user_token, session.expires_at)
            except Unauthorized:
                fresh = None
            except Permanent as error:
                raise GitHubUnavailable(str(error)) from None
        key = self._key(cookie)
        if fresh and key and self.stored.replace(_row(cookie), key.seal(fresh)):
            return fresh
        log.info("dashboard session revoked", by=session.name)
        self.stored.end(_row(cookie))
        return None

    def is_public(self, cookie: str, repository: Repository) -> bool:
        """Asked anew each time, with this person's token, so it spends none of the App's quota."""
        session = self.find(cookie)
        if not (self.oauth and session and session.user_token):
            return False
        with _turn(self._for_anyone):
            return self.oauth.public_id(session.user_token, repository.name) == repository.id

    def end(self, cookie: str) -> None:
        if (session := self.find(cookie)) is None:
            return
        self.stored.end(_row(cookie))
        log.info("dashboard sign-out", by=session.name)
        if self.oauth and session.user_token:
            try:
                self.oauth.revoke(session.user_token)
            except Transient as error:  # Our only copy of the token is gone all the same.
                log.warning("user token not revoked", by=session.name, error=str(error))

    def _begin(self, way_in: str, account: int | None, session: Session) -> str:
        cookie = way_in + secrets.token_urlsafe(32)
        key = self._key(cookie)
        assert key
        self.stored.add(_row(cookie), account, session.expires_at, key.seal(session))
        log.info("dashboard sign-in", by=session.name)
        return cookie

    def _ask_github(self, token: str, expires_at: float) -> tuple[int, Session]:
        assert self.oauth
        checked_at, account = self.clock(), self.oauth.account(token)
        is_operator = self._is_operator(account.login)
        readable = writable = frozenset[int]()
        if not is_operator:
            readable, writable = self.oauth.repositories(token)
        return account.id, Session(
            name=account.login,
            expires_at=expires_at,
            user_token=token,
            checked_at=checked_at,
            is_operator=is_operator,
            readable=readable,
            writable=writable,
        )

    def _is_operator(self, login: str) -> bool:
        return login.lower() in self.operators

    def _key(self, cookie: str) -> Key | None:
        if self.token and cookie.startswith(_BY_TOKEN):
            return Key(self.token(), cookie)
        if self.oauth and cookie.startswith(_BY_GITHUB):
            return Key(self.oauth.client_secret(), cookie)
        return None


def _row(cookie: str) -> str:
    return fingerprint("session", cookie)


@contextmanager
def _turn(turns: threading.Semaphore) -> Iterator[None]:
    """A slow GitHub must not hold every thread: that is when an operator needs the pages most."""
    if not turns.acquire(blocking=False):
        raise GitHubUnavailable(f"{MOST_AWAITING_GITHUB} others are waiting for GitHub")
    try:
        yield
    except (Transient, RateLimited) as error:
        raise GitHubUnavailable(str(error)) from None
    finally:
        turns.release()
