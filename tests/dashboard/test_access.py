from urllib.parse import quote

from aiohttp.test_utils import TestClient, TestServer

from controller.app.serve import _admin
from controller.dashboard.sessions import SESSION_COOKIE, SESSION_SECONDS
from controller.store.database import StoreUnavailable

from .conftest import TOKEN, operator, reader
from .test_browser import PAGES


async def test_the_token_turns_it_on_and_metrics_stay_open(warden):
    for token, status in ((None, 404), (TOKEN, 303)):
        warden.restart(DASHBOARD_TOKEN=token)
        app = _admin(warden.settings, warden.clients)
        async with TestClient(TestServer(app, host="127.0.0.1")) as http:
            home, metrics = await http.get("/", allow_redirects=False), await http.get("/metrics")
            assert (home.status, "pullwarden_held" in await metrics.text()) == (status, True)


def test_nothing_shows_or_changes_before_sign_in(stranger):
    assert stranger.sign_in(token="wröng").status_code == 403
    assert stranger.sign_in(name=" ").status_code == 400
    answers = [stranger.get(path) for path in (*PAGES, "/held/abc", "/transcripts/abc", "/x")]
    key = {"form_key": stranger.form_key("/sign-in")}
    answers += [stranger.post(path, data=key) for path in ("/held/abc", "/dead-letters")]
    assert {(it.status_code, it.headers["Location"][:8], it.text) for it in answers} == {
        (303, "/sign-in", "")
    }


def test_a_session_holds_on_every_replica_until_it_expires_or_the_token_changes(replica, clock):
    tokens = [TOKEN]
    first, second = replica(), replica(lambda: tokens[-1])
    cookie = first.sign_in(name="Zoë: on call").headers["Set-Cookie"]
    assert ("HttpOnly" in cookie, "SameSite=Lax" in cookie, TOKEN in cookie) == (True, True, False)
    second.cookies = first.cookies
    assert "Zoë: on call" in second.read("/")
    tokens.append("the-next-token")
    assert (first.get("/").status_code, second.get("/").status_code) == (200, 303)
    clock.advance(SESSION_SECONDS)
    assert first.get("/").status_code == 303


def test_an_altered_session_is_no_session(client):
    session = client.cookies[SESSION_COOKIE]
    for altered in (f"9{session}", session[:-1], ":::", "é"):
        assert client.get("/", headers={"Cookie": f"{SESSION_COOKIE}={altered}"}).status_code == 303


def test_every_form_needs_its_key_and_our_origin(stranger):
    def assert_protected(path, page):
        fields = {"name": "maintainer", "token": TOKEN, "all": "yes"}
        keyed = fields | {"form_key": stranger.form_key(page)}
        answers = [
            stranger.post(path, data=fields),
            stranger.post(path, data=fields | {"form_key": "0" * 64}),
            stranger.post(path, data=keyed, headers={"Origin": "http://127.0.0.1:1"}),
            stranger.post(path, data=keyed, headers={"Origin": "null"}),
            stranger.post(path, data=keyed, headers={"Sec-Fetch-Site": "same-site"}),
        ]
        assert {it.status_code for it in answers} == {403}

    assert_protected("/sign-in", "/sign-in")
    stranger.sign_in()
    for path in ("/sign-out", "/held/abc", "/dead-letters"):
        assert_protected(path, "/")


def test_sign_in_leads_back_to_the_page_and_never_to_another_site(stranger):
    wanted = "/held?reason=security&repository=acme/api"
    assert stranger.sign_in(stranger.get(wanted).headers["Location"]).headers["Location"] == wanted
    for away in ("//a.invalid", "/\\a.invalid", "https://a.invalid", "/\t/a.invalid", "/\r\nA: b"):
        assert stranger.get(f"/sign-in?next={quote(away)}").headers["Location"] == "/"


def test_behind_tls_the_cookie_is_secure(stranger):
    answer = stranger.submit("/sign-in", {"X-Forwarded-Proto": "https"}, name="a", token=TOKEN)
    assert "Secure" in answer.headers["Set-Cookie"]


def test_bad_input_gets_a_clear_refusal_under_the_same_strict_headers(client):
    expected = {
        "/held?page=0": (400, "starts at 1"),
        "/held?page=²": (400, "whole number"),
        "/held?page=" + "9" * 200: (200, "Nothing is held"),
        "/held?reason=whim": (400, "must be one of: security"),
        "/held?repository=%00": (400, "printable"),
        "/held/abc": (404, "not held"),
        "/spend?days=5": (400, "7, 30, 90"),
        "/pulls?pull=nonsense": (400, "OWNER/REPO#N"),
        "/pulls/acme/api/7": (404, "nothing on acme/api#7"),
        "/pulls/acme/api/" + "9" * 30: (404, "no page"),
        "/transcripts/abc": (404, "expire"),
    }
    for path, (status, words) in expected.items():
        answer = client.get(path)
        assert (path, answer.status_code, words in answer.text) == (path, status, True)
        assert answer.headers["Cache-Control"] == "no-store"
        assert answer.headers["Content-Security-Policy"].startswith("default-src 'none';")
    form = {"Content-Type": "application/x-www-form-urlencoded"}
    assert client.post("/dead-letters", data=b"key=\xff", headers=form).status_code == 400
    assert client.post("/dead-letters", json={}).status_code == 415


def test_a_failing_store_is_a_503_that_keeps_its_details_for_the_log(client, warden, monkeypatch):
    def fail():
        raise StoreUnavailable("no route to db.internal")

    monkeypatch.setattr(warden.database, "read", fail)
    answer = client.get("/")
    assert (answer.status_code, "db.internal" in answer.text) == (503, False)


def test_fleet_pages_and_their_links_are_for_operators(client_for, github):
    rita, olga = client_for(reader(github.repo("acme/api"))), client_for(operator())
    refused = rita.get("/dead-letters")
    assert (refused.status_code, 'href="/dead-letters"' in refused.text) == (403, False)
    assert rita.get("/").headers["Location"] == "/pulls"
    assert 'href="/dead-letters"' in olga.get("/").text
