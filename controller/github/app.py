"""The GitHub App: what it may do, what each feature needs, and creating it from a manifest."""

import re
import secrets
import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any
from urllib.parse import quote, urlsplit

import requests

from controller.domain.errors import InvalidConfiguration, Permanent, Transient
from controller.github.connection import DEADLINE_SECONDS
from controller.github.credentials import AppCredentials
from controller.github.transport import API_VERSION, Transport, paged
from controller.network.fetch import fetch

_LEVELS = ("none", "read", "write", "admin")
OWNER_PATTERN = r"\w[\w-]{0,99}"
_MAX_NAME_LENGTH = 34  # GitHub refuses longer ones.
_WEBHOOK_PATH = "/webhooks/github"
CALLBACK_PATH = "/sign-in/github/callback"


@dataclass(frozen=True)
class Rights:
    permissions: Mapping[str, str]
    events: frozenset[str]

    def lacking(self, needed: "Rights") -> "Rights":
        permissions = {
            name: level
            for name, level in needed.permissions.items()
            if _LEVELS.index(self.permissions.get(name, "none")) < _LEVELS.index(level)
        }
        return Rights(permissions, needed.events - self.events)

    def plus(self, more: "Rights") -> "Rights":
        raised = self.lacking(more).permissions
        return Rights({**self.permissions, **raised}, self.events | more.events)

    def without_events(self) -> "Rights":
        return Rights(self.permissions, frozenset())

    def __str__(self) -> str:
        permissions = (f"permission {name}: {level}" for name, level in self.permissions.items())
        return ", ".join((*permissions, *(f"event {event}" for event in sorted(self.events))))


@dataclass(frozen=True)
class Installation:
    id: int
    account: str
    rights: Rights
    suspended: bool
    created_at: float


MERGE_QUEUE_RIGHTS = Rights({"merge_queues": "read"}, frozenset({"merge_group"}))
UNDO_RIGHTS = Rights({"issues": "read"}, frozenset({"issue_comment"}))
REVIEW_BODY_RIGHTS = Rights({}, frozenset({"pull_request_review"}))  # To hear mentions there.
REPLY_RIGHTS = UNDO_RIGHTS.plus(REVIEW_BODY_RIGHTS).plus(
    Rights({"pull_requests": "write"}, frozenset({"pull_request_review_comment"}))
)
LESSONS_RIGHTS = Rights({"contents": "write"}, frozenset())  # Without them, lessons are listed.
APPLY_RIGHTS = Rights({"contents": "write"}, frozenset())
CI_RIGHTS = Rights({"actions": "read"}, frozenset({"workflow_run"}))
CI_STATUS_RIGHTS = Rights({"statuses": "read"}, frozenset({"status"}))  # For CI that has no checks.


def needed_rights(*, autofix: bool, review: bool) -> Rights:
    """GitHub sends check events to any App that may write checks, so they are not listed."""
    pull_requests = "write" if autofix or review else "read"
    permissions = {"checks": "write", "contents": "read", "pull_requests": pull_requests}
    if not review:
        return Rights(permissions, frozenset({"pull_request"}))
    events = {"pull_request", "issue_comment", "pull_request_review_comment"}
    return Rights(permissions | {"issues": "read"}, frozenset(events))


def describe_app(credentials: AppCredentials) -> tuple[str, Rights]:
    app = credentials.as_app("GET", "/app").data
    return app["slug"], _rights(app)


def installations(credentials: AppCredentials) -> list[Installation]:
    return list(map(_installation, paged(credentials.as_app, "/app/installations")))


def _installation(data: dict[str, Any]) -> Installation:
    return Installation(
        id=data["id"],
        account=(data["account"] or {}).get("login", ""),
        rights=_rights(data),
        suspended=bool(data.get("suspended_at")),
        created_at=datetime.fromisoformat(data["created_at"]).timestamp(),
    )


def _rights(data: dict[str, Any]) -> Rights:
    return Rights(data["permissions"], frozenset(data["events"]))


@dataclass(frozen=True)
class Manifest:
    organisation: str | None
    name: str | None
    webhook_url: str | None
    autofix: bool
    review: bool
    apply: bool
    merge_queue: bool
    ci: bool
    dashboard_url: str | None = None

    def __post_init__(self) -> None:
        if self.organisation is not None and not re.fullmatch(OWNER_PATTERN, self.organisation):
            raise InvalidConfiguration("--org takes an organisation's login, such as acme")
        if len(self.name or "") > _MAX_NAME_LENGTH:
            raise InvalidConfiguration(f"GitHub allows {_MAX_NAME_LENGTH} characters in --name")
        if self.webhook_url is not None and not re.fullmatch(
            r"https?://[^\s/?#]+\S*", self.webhook_url
        ):
            raise InvalidConfiguration("--webhook-url should look like https://HOST")
        if self.dashboard_url is not None and not re.fullmatch(
            r"https?://[\w.:\[\]-]+", self.dashboard_url
        ):
            raise InvalidConfiguration("--dashboard-url should be https://HOST, with no path")

    @property
    def rights(self) -> Rights:
        rights = needed_rights(autofix=self.autofix, review=self.review)
        if self.autofix and self.webhook_url:
            rights = rights.plus(UNDO_RIGHTS)
        if self.review:
            rights = rights.plus(REVIEW_BODY_RIGHTS)
        if self.apply:
            rights = rights.plus(APPLY_RIGHTS)
        if self.merge_queue:
            rights = rights.plus(MERGE_QUEUE_RIGHTS)
        if self.ci:
            rights = rights.plus(CI_RIGHTS).plus(CI_STATUS_RIGHTS)
        # GitHub refuses a manifest that has events and nowhere to send them.
        return rights if self.webhook_url else rights.without_events()

    def form_url(self, api_url: str, state: str) -> str:
        owner = f"/organizations/{self.organisation}" if self.organisation else ""
        return f"{web_url(api_url)}{owner}/settings/apps/new?state={state}"

    def as_json(self, api_url: str, redirect_url: str) -> dict[str, object]:
        # An App's name is unique across all of GitHub.
        name = self.name or f"pullwarden-{self.organisation or secrets.token_hex(3)}"
        manifest: dict[str, object] = {
            "name": name[:_MAX_NAME_LENGTH],
            "description": "Checks pull requests.",
            "url": f"{web_url(api_url)}/{self.organisation or ''}",
            "redirect_url": redirect_url,
            "public": False,
            "default_permissions": {"metadata": "read", **self.rights.permissions},
        }
        if url := self.webhook_url:
            if re.fullmatch(r"https?://[^/?#]+/?", url):
                url = url.rstrip("/") + _WEBHOOK_PATH
            manifest["hook_attributes"] = {"url": url, "active": True}
            manifest["default_events"] = sorted(self.rights.events)
        if self.dashboard_url:
            manifest["callback_urls"] = [self.dashboard_url + CALLBACK_PATH]
        return manifest


@dataclass(frozen=True)
class CreatedApp:
    id: int
    slug: str
    install_url: str
    private_key: str = field(repr=False)
    webhook_secret: str | None = field(repr=False)
    client_id: str
    client_secret: str = field(repr=False)


def web_url(api_url: str) -> str:
    """Enterprise Server has its API under a path; the cloud has it on an `api.` host."""
    if api_url.endswith("/api/v3"):
        return api_url.removesuffix("/api/v3")
    parts = urlsplit(api_url)
    return f"{parts.scheme}://{parts.netloc.removeprefix('api.')}"


def install_url(api_url: str, owner: str, slug: str) -> str:
    web = web_url(api_url)
    if web.endswith(".ghe.com"):  # With data residency, an App's page is under its owner.
        folder = f"apps/{quote(owner, safe='')}"
    else:
        folder = "github-apps" if api_url.endswith("/api/v3") else "apps"
    return f"{web}/{folder}/{quote(slug, safe='')}/installations/new"


def redeem(api_url: str, code: str) -> CreatedApp:
    """Not sent through Transport, which needs a token and would put the secret code in errors."""
    try:
        response = fetch(
            "POST",
            f"{api_url}/app-manifests/{quote(code, safe='')}/conversions",
            headers={"X-GitHub-Api-Version": API_VERSION, "User-Agent": "pullwarden"},
            seconds=DEADLINE_SECONDS,
        )
    except requests.RequestException as error:
        raise Transient(f"no reply from GitHub ({type(error).__name__})") from None
    if response.status != 201:
        spent = response.status in (404, 422)
        raise (Permanent if spent else Transient)(f"GitHub answered {response.status}")
    try:
        data = response.json()
        slug, owner = data.get("slug", ""), (data.get("owner") or {}).get("login", "")
        page = install_url(api_url, owner, slug)
        client = data.get("client_id", ""), data.get("client_secret", "")
        return CreatedApp(data["id"], slug, page, data["pem"], data.get("webhook_secret"), *client)
    except (ValueError, KeyError):
        raise Permanent("GitHub's reply holds no key") from None


def is_installed(api_url: str, app: CreatedApp) -> bool:
    transport = Transport(api_url, time.time)
    return bool(
        installations(AppCredentials(transport, app.id, lambda: app.private_key, time.time))
    )
