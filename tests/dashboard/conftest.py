import asyncio
import os
import re
import socket
import threading
from contextlib import ExitStack, contextmanager
from dataclasses import replace

import pytest
import requests
from aiohttp import web
from aiohttp.test_utils import make_mocked_request
from pydantic import SecretStr

from controller.app.sign_in import build_sessions
from controller.dashboard.access import Viewer
from controller.dashboard.routes import ROUTES
from controller.dashboard.server import mount
from controller.github.app import CALLBACK_PATH
from tests.harness.requirements import program
from tests.harness.scripts import (
    BASE,
    FAULTY,
    GOOD_BODY,
    INJECTABLE,
    finding,
    reporting,
    vulnerability,
)

TOKEN = "a-token-for-the-tests"
CHECK = "pullwarden/review"


class Client(requests.Session):
    def __init__(self, origin):
        super().__init__()
        self.origin, self.trust_env = origin, False

    def request(self, method, url, **options):
        """Follows no redirect, so that each test sees where one leads."""
        return super().request(method, self.origin + url, **options | {"allow_redirects": False})

    def form_key(self, path):
        return re.search(r'name="form_key" value="(\w+)"', self.get(path).text)[1]

    def submit(self, path, headers=None, **fields):
        return self.post(path, data={"form_key": self.form_key(path), **fields}, headers=headers)

    def sign_in(self, path="/sign-in", name="maintainer", token=TOKEN):
        return self.submit(path, name=name, token=token)

    def authorise(self, login, path="/sign-in/github"):
        """Chooses an account on GitHub, and returns the path that GitHub sends the browser to."""
        page = self.get(path).headers["Location"]
        answer = requests.post(page, data={"account": login}, allow_redirects=False, timeout=30)
        return answer.headers["Location"].removeprefix(self.origin)

    def sign_in_with_github(self, login):
        return self.get(self.authorise(login))

    def read(self, path):
        """A page's words."""
        response = self.get(path)
        assert response.status_code == 200
        return " ".join(re.sub(r"<[^>]*>", " ", response.text).split())


@contextmanager
def serving(warden, token, operators=None):
    """With `operators`, even none, people can also sign in with GitHub."""
    listener = socket.create_server(("127.0.0.1", 0))
    origin, oauth = f"http://127.0.0.1:{listener.getsockname()[1]}", warden.github.oauth
    settings = {"dashboard_token": SecretStr(TOKEN)}
    if operators is not None:
        oauth.callback_urls.append(origin + CALLBACK_PATH)
        settings |= {
            "dashboard_url": origin,
            "dashboard_operators": tuple(login.lower() for login in operators),
            "github_client_id": oauth.client_id,
            "github_client_secret": SecretStr(oauth.client_secret),
        }
    sessions = build_sessions(warden.settings.model_copy(update=settings), warden.clients)
    app, loop = web.Application(), asyncio.new_event_loop()
    mount(app, warden.clients, replace(sessions, token=token))
    runner = web.AppRunner(app, shutdown_timeout=0.1)
    loop.run_until_complete(runner.setup())
    loop.run_until_complete(web.SockSite(runner, listener).start())
    thread = threading.Thread(target=loop.run_forever)
    thread.start()
    try:
        yield origin
    finally:
        loop.call_soon_threadsafe(loop.stop)
        thread.join()
        loop.run_until_complete(runner.cleanup())
        loop.close()


@pytest.fixture
def replica(warden):
    """Starts one more dashboard on the same database, and returns a client for it."""
    warden.restart("review: {mode: blocking}, budget: {perDayUsd: 20}", ENABLE_REVIEW=True)
    with ExitStack() as stack:

        def start(token=lambda: TOKEN, operators=None):
            origin = stack.enter_context(serving(warden, token, operators))
            return stack.enter_context(Client(origin))

        yield start


@pytest.fixture
def stranger(replica):
    return replica()


@pytest.fixture
def client(stranger):
    assert stranger.sign_in().status_code == 303
    return stranger


@pytest.fixture
def client_for(replica, github):
    """Returns a client that has signed in with GitHub as a `Viewer`, on a replica of its own.

    Name the viewer as a GitHub login, and give it repositories' ids.
    """

    def signed_in(viewer):
        github.oauth.accounts.add(viewer.name)
        for number in viewer.readable or ():
            if number not in github.repositories:  # A test that fills the store by hand.
                made_up = github.repo(f"acme/number-{number}")
                github.repositories[number] = github.repositories.pop(made_up.id)
                made_up.id = number
            role = "write" if viewer.may_write(number) else "read"
            github.repositories[number].collaborators[viewer.name] = role
        client = replica(operators=[viewer.name] * viewer.is_operator)
        assert client.sign_in_with_github(viewer.name).headers["Location"] == "/"
        return client

    return signed_in


def reader(*repos, name="rita"):
    return Viewer(name, frozenset(repo.id for repo in repos))


def writer(*repos, name="walt"):
    ids = frozenset(repo.id for repo in repos)
    return Viewer(name, ids, ids)


def operator(name="olga"):
    return Viewer.operator(name)


@pytest.fixture
def open_reviewed(replica, warden, github, models):
    def open_one(*reports, title="feat: find users by name"):
        models.script = reporting(*(reports or (vulnerability(), finding())))
        repo = github.repo("acme/api", {"cart.py": BASE})
        files = {"users.py": INJECTABLE, "cart.py": FAULTY}
        pr = repo.open_pull(title, GOOD_BODY, files, labels=[CHECK])
        warden.settle()
        return pr

    return open_one


def routes_missed_by(requests):
    """Each request is written as "GET /path", and so is each route."""

    async def unused(_request):
        raise AssertionError

    async def reached():
        found = [await router.resolve(make_mocked_request(*it.split())) for it in requests]
        return {routes[it.route] for it in found}

    router = web.UrlDispatcher()
    routes = {router.add_route(it.method, it.path, unused): it for it in ROUTES}
    tried = asyncio.run(reached())
    return [f"{it.method} {it.path}" for it in ROUTES if it not in tried]


@contextmanager
def chromium():
    from playwright.sync_api import sync_playwright

    executable = program("chromium")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=executable,
            chromium_sandbox=os.geteuid() != 0,  # As root, Chromium cannot start with it.
            args=[
                "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
                "--no-proxy-server",
                "--disable-background-networking",
                "--disable-component-update",
                "--disable-gpu",
                "--disable-quic",
                "--disable-sync",
            ],
        )
        yield browser
        browser.close()
