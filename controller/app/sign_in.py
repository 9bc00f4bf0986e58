"""The dashboard's ways in, from the settings. Nothing is imported for one that is not set up."""

import time
from collections.abc import Callable
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from controller.app.settings import Settings
from controller.domain.errors import InvalidConfiguration
from controller.github.app import CALLBACK_PATH
from controller.github.transport import Transport
from controller.reconcile.observe import Clients

if TYPE_CHECKING:
    from controller.dashboard.sessions import Sessions
    from controller.github.oauth import OAuthClient


def build_sessions(settings: Settings, clients: Clients) -> "Sessions | None":
    """None where there is no way in, and so no dashboard."""
    token, oauth = ways_in(settings)
    if token is None and oauth is None:
        return None
    from controller.dashboard.guesses import Guesses
    from controller.dashboard.sessions import Sessions

    return Sessions(
        stored=clients.store.sessions,
        clock=clients.clock,
        guesses=Guesses(clients.clock),
        token=token,
        oauth=oauth,
        operators=frozenset(settings.dashboard_operators),
        public_url=settings.dashboard_url or "",
    )


def ways_in(settings: Settings) -> "tuple[Callable[[], str] | None, OAuthClient | None]":
    token, oauth = settings.secret("dashboard_token"), build_oauth(settings)
    if token is None and oauth is None and settings.dashboard_port is not None:
        raise InvalidConfiguration("DASHBOARD_PORT needs GITHUB_CLIENT_ID or DASHBOARD_TOKEN")
    return token, oauth


def build_oauth(settings: Settings) -> "OAuthClient | None":
    client_id, secret = settings.github_client_id, settings.secret("github_client_secret")
    if not client_id and secret is None:
        return None
    if not client_id or secret is None or settings.dashboard_url is None:
        given = {
            "GITHUB_CLIENT_ID": client_id,
            "GITHUB_CLIENT_SECRET": secret,
            "DASHBOARD_URL": settings.dashboard_url,
        }
        missing = " and ".join(name for name, value in given.items() if not value)
        raise InvalidConfiguration(f"signing in with GitHub also needs {missing}")
    if urlsplit(settings.dashboard_url)[2:] != ("", "", ""):
        raise InvalidConfiguration("DASHBOARD_URL takes no path: the dashboard needs a host's root")
    require_tls(api_url := settings.github_api_url)
    from controller.github.oauth import OAuthClient

    callback = settings.dashboard_url + CALLBACK_PATH
    return OAuthClient(api_url, client_id, secret, callback, Transport(api_url, time.time))


def require_tls(api_url: str) -> None:
    if is_in_the_clear(api_url):
        raise InvalidConfiguration("signing in with GitHub needs an https:// GITHUB_API_URL")


def is_in_the_clear(url: str) -> bool:
    parts = urlsplit(url)
    return parts.scheme != "https" and parts.hostname not in ("localhost", "127.0.0.1", "::1")
