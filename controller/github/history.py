"""An owner's repositories and their past pull requests, for a command with no queue to retry in."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from time import sleep
from typing import Any

from controller.domain.errors import Gone, RateLimited, Transient
from controller.domain.pull_request import PullRequest
from controller.github import app, paging, pulls
from controller.github.credentials import AppCredentials
from controller.github.session import GitHub, Session
from controller.github.transport import Forbidden, Response, Unauthorized

_RETRIES = 3


@dataclass
class PatientSession(Session):
    """Sits out short rate limits and passing faults, so that a long listing keeps its place."""

    max_wait: float = 0
    on_wait: Callable[[RateLimited], None] = lambda _: None

    def send_to(self, method: str, url: str, **options: Any) -> Response:
        for tried in range(_RETRIES):
            try:
                return super().send_to(method, url, **options)
            except RateLimited as limit:
                if limit.seconds > self.max_wait:
                    raise
                self.on_wait(limit)
                sleep(limit.seconds)
            except Unauthorized:
                raise
            except Transient:
                sleep(tried)
        return super().send_to(method, url, **options)


def installation_of(github: GitHub, owner: str) -> int:
    """0 for credentials that need none."""
    if not isinstance(github.credentials, AppCredentials):
        return 0
    for installation in app.installations(github.credentials):
        if installation.account.casefold() == owner:
            return installation.id
    raise Gone(f"the App is not installed on {owner}")


def repositories_of(session: Session, owner: str) -> list[str]:
    """Those that the token can see, less the archived ones."""
    try:
        found = list(paging.items(session.send_to, f"/orgs/{owner}/repos"))
    except Gone:
        # A person's list holds only public repositories; the rest are on the token's own list.
        found = list(paging.items(session.send_to, f"/users/{owner}/repos"))
        try:
            found += paging.items(session.send_to, "/user/repos")
        except Forbidden:
            with suppress(Forbidden):
                found += paging.items(session.send_to, "/installation/repositories", "repositories")
    names = {it["full_name"].casefold() for it in found if not it.get("archived")}
    return sorted(name for name in names if name.startswith(f"{owner}/"))


def recent_pulls(session: Session, limit: int) -> Iterator[PullRequest]:
    """Open and closed, newest first."""
    seen = set()
    for data in islice(session.pages("/pulls", state="all"), limit):
        # One that is opened meanwhile pushes another onto the next page as well.
        if data["number"] not in seen:
            seen.add(data["number"])
            yield pulls.parse(data)
