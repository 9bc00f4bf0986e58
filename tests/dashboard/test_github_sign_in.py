"""Signing in through the App's OAuth, against the stand-in."""

import asyncio
import copy
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import select
from structlog.testing import capture_logs
from yarl import URL

from controller.app.settings import Settings
from controller.app.sign_in import build_oauth, build_sessions
from controller.dashboard.browser import SESSION_COOKIE
from controller.dashboard.sessions import MOST_AWAITING_GITHUB, RECHECK_SECONDS, SESSION_SECONDS
from controller.domain.errors import InvalidConfiguration, Transient
from controller.ingress import envelopes
from controller.ingress.intake import Intake
from controller.store import schema
from tests.standins.github import GitHub
from tests.standins.github.oauth import TOKEN_SECONDS
from tests.standins.loopback import DRIPPING_BODY

from .conftest import Client, operator, reader, writer

PAGE = "/sign-in/done"  # Open to all who are signed in.
EXCHANGE = "POST", "/login/oauth/access_token"


def stored(warden):
    with warden.database.read() as connection:
        return connection.execute(select(schema.sessions)).all()


def test_a_session_holds_on_any_replica_and_its_token_is_never_in_the_clear(
    replica, warden, github, repo, clock
):
    first, second = replica(token=None, operators=[]), replica(operators=["alice"])
    form = first.read("/sign-in")
    assert ("Sign in with GitHub" in form, "Token" in form) == (True, False)
    assert first.sign_in_with_github("nobody").status_code == 403  # As when they press Cancel.
    with capture_logs() as logged:
        back = first.get(first.authorise("alice", "/sign-in/github?next=/held%3Fpage%3D2"))
        assert back.headers["Location"] == "/held?page=2"
        second.cookies = first.cookies
        # Each replica's own settings say who is an operator, from the next request on.
        assert [it.get("/dead-letters").status_code for it in (second, first)] == [200, 403]
    [token] = github.credentials.user_tokens("alice")
    seen = f"{stored(warden)} {logged} {back.headers} {first.get(PAGE).text}"
    assert ("alice" in seen, token in seen, "ghr_" in seen) == (True, False, False)
    assert first.cookies[SESSION_COOKIE] not in str(stored(warden))
    assert "unverified" not in first.read(PAGE)

    clock.advance(TOKEN_SECONDS - 1)
    assert first.get(PAGE).status_code == 200
    clock.advance(1)
    assert first.get(PAGE).status_code == 303
    warden.sweep()
    assert stored(warden) == []


def test_a_callback_works_once_and_only_in_the_browser_that_began_it(replica, github, repo, clock):
    browser = replica(operators=[])
    github.oauth.tokens_expire = False
    ours = browser.authorise("alice")
    with Client(browser.origin) as other:
        theirs = URL(other.authorise("alice"))
        assert "began in another browser" in other.get(ours).text
        assert "began in another browser" in other.get(str(theirs.update_query(state="é"))).text
        assert github.oauth.requests[-1].path != EXCHANGE[1]
        # PKCE: our code is of no use with their own, good state.
        stolen = theirs.update_query(code=URL(browser.authorise("alice")).query["code"])
        assert "was used already" in other.get(str(stolen)).text
        clock.advance(601)
        assert "has expired" in other.get(str(theirs)).text
        clock.advance(1_200)
        assert "took too long" in other.get(str(theirs)).text
        assert SESSION_COOKIE not in other.cookies
    ours, second_tab = browser.authorise("alice"), browser.authorise("alice")
    assert [browser.get(it).status_code for it in (ours, second_tab, ours)] == [303] * 3
    assert browser.get(PAGE).status_code == 200
    clock.advance(SESSION_SECONDS)
    assert browser.get(PAGE).status_code == 303
    again = browser.authorise("alice")
    browser.get(again)
    del browser.cookies[SESSION_COOKIE]
    assert "was used already" in browser.get(again).text


def test_a_failed_sign_in_says_why_and_keeps_the_destination(replica, warden, github, repo):
    browser, oauth = replica(operators=[]), github.oauth
    faults = [
        (lambda: github.fail(*EXCHANGE), 503, "not answering"),
        (lambda: github.fail(*EXCHANGE, status=None), 503, "not answering"),
        (lambda: github.fail(*EXCHANGE, status=200), 503, "not answering"),
        (lambda: github.fail("GET", "/repositories$"), 503, "not answering"),
        (lambda: oauth.unverified_emails.add("alice"), 403, "Verify your email"),
        (lambda: setattr(oauth, "client_secret", "rotated"), 503, "run doctor"),
    ]
    for arrange, status, words in faults:
        arrange()
        answer = browser.get(browser.authorise("alice", "/sign-in/github?next=/held"))
        assert (answer.status_code, words in answer.text) == (status, True)
        assert "/sign-in/github?next=/held" in answer.text
    assert stored(warden) == []


def test_rights_follow_github_within_minutes(client_for, warden, github, repo, clock):
    cookie = client_for(writer(repo)).cookies[SESSION_COOKIE]
    sessions = build_sessions(settings_for(github), warden.clients)  # Those of another replica.
    session = sessions.find(cookie)
    clock.advance(RECHECK_SECONDS - 1)
    assert sessions.viewer(session) == writer(repo)
    clock.advance(1)
    assert sessions.viewer(session) == writer()  # No repository, until GitHub has been asked.
    for roles, expected in (({"walt": "triage"}, reader(repo, name="walt")), ({}, writer())):
        repo.collaborators = roles
        sessions.recheck(cookie, session)
        assert sessions.viewer(sessions.find(cookie)) == expected


def test_while_github_is_down_nothing_shows_and_nothing_is_lost(client_for, warden, github, clock):
    olga = client_for(operator())
    form = {"form_key": olga.form_key(PAGE), "reason": "Told them"}
    clock.advance(RECHECK_SECONDS)
    for fault in ({"status": 502}, {"status": 403}, {"status": 429}, {"status": None}):
        github.fail("GET", "^/user$", times=2, **fault)
        page, sent = olga.get("/dead-letters"), olga.post("/dead-letters", data=form)
        assert (page.status_code, "GitHub is not answering" in page.text) == (503, True)
        assert (sent.status_code, 'value="Told them"' in sent.text) == (503, True)
    assert olga.get("/dead-letters").status_code == 200

    clock.advance(RECHECK_SECONDS)
    github.fail("GET", "^/user$")
    github.fail("DELETE", "/token$")
    assert (olga.post("/sign-out", data=form).status_code, stored(warden)) == (303, [])


def test_a_hanging_github_leaves_threads_for_the_token(client_for, warden, github, clock):
    olga = client_for(operator())
    arrived, go = threading.Semaphore(0), threading.Event()
    github.before("GET", "^/user$", lambda: (arrived.release(), go.wait(30)), MOST_AWAITING_GITHUB)
    form = {"form_key": olga.form_key(PAGE)}
    clock.advance(RECHECK_SECONDS)
    with ThreadPoolExecutor(MOST_AWAITING_GITHUB) as tabs, Client(olga.origin) as other:
        waiting = [tabs.submit(olga.get, PAGE) for _ in range(MOST_AWAITING_GITHUB)]
        assert all(arrived.acquire(timeout=30) for _ in waiting)
        statuses = olga.get(PAGE).status_code, other.sign_in().status_code
        # A check that ends after sign-out does not bring the session back.
        github.fail("DELETE", "/token$")
        olga.post("/sign-out", data=form)
        go.set()
        assert (statuses, {it.result().status_code for it in waiting}) == ((503, 303), {303})
    assert len(stored(warden)) == 1


def test_signing_out_and_revoking_end_the_session(replica, warden, github, repo, clock):
    github.oauth.accounts |= {"rita", "walt", "otto"}
    origin = replica(operators=[]).origin
    rita, walt, otto = Client(origin), Client(origin), Client(origin)
    for browser, login in ((rita, "rita"), (walt, "walt"), (otto, "otto")):
        browser.sign_in_with_github(login)

    def signed_in():
        return [it.get(PAGE).status_code == 200 for it in (rita, walt, otto)]

    cookies = rita.cookies.copy()
    rita.post("/sign-out", data={"form_key": rita.form_key(PAGE)})
    rita.cookies = cookies
    assert (signed_in(), github.credentials.user_tokens("rita")) == ([False, True, True], [])

    github.oauth.revoke("walt")
    [delivery] = github.take_deliveries()
    github.oauth.revoke("otto")  # Its webhook is lost.
    event = envelopes.from_webhook(delivery.unsigned_headers, delivery.body)
    asyncio.run(Intake(warden.store, warden.router).accept(event))
    assert signed_in() == [False, False, True]
    clock.advance(RECHECK_SECONDS)
    assert (signed_in(), stored(warden)) == ([False, False, False], [])


def settings_for(hub, **changes):
    given = {
        "github_api_url": hub.url,
        "github_client_id": hub.oauth.client_id,
        "github_client_secret": hub.oauth.client_secret,
        "dashboard_url": "https://pullwarden.example/",
    }
    return Settings.load(**given | changes)


def test_enterprise_server_with_many_repositories_and_a_slow_reply(tmp_path, monkeypatch):
    with GitHub(tmp_path, api_prefix="/api/v3") as hub, Client("") as browser:
        hub.oauth.knows_pkce = False
        hub.oauth.callback_urls = ["https://pullwarden.example/sign-in/github/callback"]
        written = hub.repo("acme/api")
        hub.repo("suspended/api", installation=2)
        hub.installations[2].suspended = True
        for number in range(100):
            hub.repositories[number] = read = copy.copy(written)
            read.id, read.collaborators = number, {"alice": "read"}
        oauth = build_oauth(settings_for(hub))
        page = oauth.authorize_url("state", "v" * 43)
        assert page.startswith(f"{hub.origin}/login/oauth/authorize?")
        back = URL(browser.post(page, data={"account": "alice"}).headers["Location"])
        token = oauth.exchange(back.query["code"], "v" * 43).value
        assert oauth.repositories(token) == ({*range(100), written.id}, {written.id})

        monkeypatch.setattr("controller.github.oauth._LISTING_SECONDS", 0.1)
        monkeypatch.setattr("controller.github.oauth.DEADLINE_SECONDS", 0.1)
        hub.slow("GET", "/repositories$", DRIPPING_BODY)
        hub.slow(*EXCHANGE, DRIPPING_BODY)
        for slow in (lambda: oauth.repositories(token), oauth.check_credentials):
            with pytest.raises(Transient, match="no reply"):
                slow()


def test_settings_are_read_as_people_type_them_or_refused_clearly(github):
    typed = settings_for(github, dashboard_operators=" Olga ,@BOB_acme  carol-2,, ")
    assert typed.dashboard_operators == ("olga", "bob_acme", "carol-2")
    refusals = {
        "DASHBOARD_OPERATORS.*not teams": {"dashboard_operators": "acme/sre"},
        "also needs DASHBOARD_URL": {"dashboard_url": None},
        "also needs GITHUB_CLIENT_SECRET": {"github_client_secret": None},
        "also needs GITHUB_CLIENT_ID": {"github_client_id": ""},
        "DASHBOARD_URL.*[Pp]ort": {"dashboard_url": "https://example.com:port"},
        "takes no path": {"dashboard_url": "https://example.com/pullwarden"},
        "https:// GITHUB_API_URL": {"github_api_url": "http://github.example/api/v3"},
    }
    for words, changes in refusals.items():
        with pytest.raises(InvalidConfiguration, match=words):
            build_oauth(settings_for(github, **changes))
