import re
from unittest.mock import Mock
from urllib.parse import quote

from aiohttp.test_utils import TestClient, TestServer

from controller.app.serve import _admin_and_dashboard
from controller.dashboard.browser import SESSION_COOKIE, VISITOR_COOKIE
from controller.dashboard.guesses import FREE_GUESSES, LONGEST_WAIT_SECONDS, network_of
from controller.dashboard.sessions import SESSION_SECONDS
from controller.store.database import StoreUnavailable

from .conftest import TOKEN, Client, operator, reader


async def test_the_token_turns_it_on_and_its_own_port_has_no_metrics(warden):
    for token, expected in ((None, [404, 200, 404, 404]), (TOKEN, [303, 200, 303, 303])):
        warden.restart(DASHBOARD_TOKEN=token)
        statuses = []
        for app in _admin_and_dashboard(warden.settings, warden.clients):
            async with TestClient(TestServer(app, host="127.0.0.1")) as http:
                for path in ("/", "/metrics"):
                    statuses.append((await http.get(path, allow_redirects=False)).status)
        assert statuses == expected


def test_a_typed_name_cannot_pass_for_a_login(stranger):
    assert stranger.sign_in(token="wröng").status_code == 403
    for name in (" ", "a" * 61, "alice\u202e"):
        assert stranger.sign_in(name=name).status_code == 400
    stranger.sign_in(name=" alice ")
    assert "alice (unverified)" in stranger.read("/")


def test_wrong_guesses_are_slowed_and_lock_out_no_one_for_good(client, clock):
    client.post("/sign-out", data={"form_key": client.form_key("/")})
    with Client(client.origin) as guesser:  # From the same address, as behind a proxy.
        statuses = [guesser.sign_in(token="wrong").status_code for _ in range(FREE_GUESSES + 1)]
        assert statuses == [403] * FREE_GUESSES + [429]
        for seconds in (2, 4, 8, 16, 32, 60, 60):
            clock.advance(seconds - 1)
            early = guesser.sign_in()  # Or the answer would tell a right guess from a wrong one.
            assert (early.status_code, "Try again in 1 s" in early.text) == (429, True)
            clock.advance(1)
            assert guesser.sign_in(token="wrong").status_code == 403
        assert client.sign_in().status_code == 303  # This browser has had the token before.
        assert guesser.sign_in().status_code == 429
        clock.advance(LONGEST_WAIT_SECONDS)
        assert guesser.sign_in().status_code == 303


def test_an_ipv6_host_is_one_guesser():
    addresses = ("2001:db8::1", "2001:db8::2", "::ffff:192.0.2.1", "192.0.2.1", "::ffff:192.0.2.2")
    assert set(map(network_of, addresses)) == {"2001:db8::/64", "192.0.2.1", "192.0.2.2"}


def test_signing_out_ends_a_copy_of_the_cookie_too(client):
    copy = {"Cookie": f"{SESSION_COOKIE}={client.cookies[SESSION_COOKIE]}"}
    assert client.get("/", headers=copy).status_code == 200
    client.post("/sign-out", data={"form_key": client.form_key("/")})
    assert client.get("/", headers=copy).status_code == 303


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
    for altered in (session.replace("token", "github"), session[:-1], "token.", "token.é"):
        assert client.get("/", headers={"Cookie": f"{SESSION_COOKIE}={altered}"}).status_code == 303


def test_a_form_outlasts_a_damaged_cookie(client):
    form = {"form_key": client.form_key("/"), "pattern": "acme/*", "reason": "A loop"}
    cookies = f'{SESSION_COOKIE}={client.cookies[SESSION_COOKIE]}; {VISITOR_COOKIE}="é\\012"'
    stale = client.post("/pause", data=form, headers={"Cookie": cookies})
    assert (stale.status_code, "Send it again" in stale.text) == (403, True)
    kept = dict(re.findall(r'type="hidden" name="(\w+)" value="(.*?)"', stale.text))
    assert client.post("/pause", data=kept).status_code == 303
    assert "A loop" in client.read("/")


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
        assert not any(TOKEN in it.text for it in answers)
        assert not any("Send it again" in it.text for it in answers[2:])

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
        "/held/abc": (404, "No held review"),
        "/spend?days=5": (400, "7, 30, 90"),
        "/pulls?before=nonsense": (400, "not a place in the list"),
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
    for answer in (client.post("/held/abc", data={"reason": "x" * 2**20}), client.put("/held")):
        assert answer.status_code in (413, 404)
        assert "Back to the dashboard" in answer.text


def test_a_failure_keeps_the_form_and_leaves_its_details_to_the_log(client, warden, monkeypatch):
    form = {"form_key": client.form_key("/"), "reason": "<b>Told them</b>"}
    for error, status in ((StoreUnavailable, 503), (ZeroDivisionError, 500)):
        monkeypatch.setattr(warden.database, "read", Mock(side_effect=error("db.internal")))
        page, sent = client.get("/"), client.post("/held/abc", data=form)
        assert (page.status_code, sent.status_code) == (status, status)
        assert ("Try again" in page.text, "db.internal" in page.text + sent.text) == (True, False)
        assert 'name="reason" value="&lt;b&gt;Told them&lt;/b&gt;"' in sent.text


def test_fleet_pages_and_their_links_are_for_operators(client_for, github):
    rita, olga = client_for(reader(github.repo("acme/api"))), client_for(operator())
    refused = rita.get("/dead-letters")
    assert (refused.status_code, 'href="/dead-letters"' in refused.text) == (403, False)
    assert rita.get("/").headers["Location"] == "/pulls"
    assert 'href="/dead-letters"' in olga.get("/").text
