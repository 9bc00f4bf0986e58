"""The stand-in's OAuth refuses what GitHub's documentation says that it refuses."""

from urllib.parse import parse_qsl

import requests
from yarl import URL

from .conftest import Api

CALLBACK = "https://pullwarden.example/back"
# The example of RFC 7636, appendix B.
VERIFIER = "dBjftJeZ4CVP-mB92K27uhbUJU1p1r_wW1gFWFOEjXk"
CHALLENGE = "E9Melhoa2OwvFrEMTJguCHaoeK1t8URWbuGJSstw-cM"


def test_codes_callbacks_and_refresh_tokens_are_strict(gh, repo):
    gh.oauth.callback_urls = [CALLBACK, f"{CALLBACK}2"]
    client = {"client_id": gh.oauth.client_id}

    def authorize(**query):
        query = client | {"code_challenge": CHALLENGE, "code_challenge_method": "S256"} | query
        url = f"{gh.origin}/login/oauth/authorize"
        return requests.post(url, {"account": "alice"}, params=query, allow_redirects=False)

    def grant(**form):
        form = client | {"client_secret": gh.oauth.client_secret} | form
        answer = requests.post(f"{gh.origin}/login/oauth/access_token", form)
        assert answer.status_code == 200
        return dict(parse_qsl(answer.text))  # It is JSON only for those who ask.

    def code():
        return {
            "code": URL(authorize().headers["Location"]).query["code"],
            "code_verifier": VERIFIER,
        }

    refused = [{"redirect_uri": f"{CALLBACK}?a=b"}, {"code_challenge_method": "plain"}]
    assert [authorize(**it).status_code for it in refused] == [400, 400]
    assert authorize(client_id=gh.app_id).status_code == 404
    assert grant(**code(), client_secret="x")["error"] == "incorrect_client_credentials"
    assert grant(**code(), redirect_uri=f"{CALLBACK}2")["error"] == "redirect_uri_mismatch"
    assert grant(code=code()["code"])["error"] == "bad_verification_code"
    first = grant(**(once := code()))
    assert grant(**once)["error"] == "bad_verification_code"

    refresh = {"grant_type": "refresh_token", "refresh_token": first["refresh_token"]}
    second = grant(**refresh)
    assert grant(**refresh)["error"] == "bad_refresh_token"
    statuses = [Api(gh, it["access_token"])("GET", "/user").status_code for it in (first, second)]
    assert statuses == [401, 200]
    assert Api(gh, gh.personal_token())("GET", "/user/installations").status_code == 403
