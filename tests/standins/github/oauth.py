"""The App's OAuth: the page where a person chooses an account, and codes that buy a token once."""

import base64
import hashlib
import math
import secrets
from dataclasses import dataclass
from html import escape
from urllib.parse import parse_qsl, urlencode

from ..loopback import Response
from .refusals import not_found

PATHS = ("/login/oauth/authorize", "/login/oauth/access_token")
CODE_SECONDS = 600
TOKEN_SECONDS = 28_800
REFRESH_SECONDS = 15_897_600


@dataclass
class Code:
    login: str
    callback: str
    challenge: str | None
    expires_at: float


@dataclass
class RefreshToken:
    login: str
    access_token: str
    expires_at: float


class OAuth:
    client_id = "Iv23liStandInClient0"

    def __init__(self, hub):
        self.client_secret = secrets.token_hex(20)
        self.callback_urls = []
        self.accounts = set()  # Those that are no repository's collaborators.
        self.unverified_emails = set()
        self.tokens_expire = True
        self.knows_pkce = True  # Enterprise Server may ignore it.
        self.requests = []
        self._hub = hub
        self._codes = {}
        self._refresh_tokens = {}

    def serve(self, request):
        form = request.query | dict(parse_qsl(request.content.decode()))
        if form.get("client_id") != self.client_id:
            return not_found().response
        if request.path == PATHS[0]:
            return self._authorize(request, form)
        if request.method != "POST":
            return not_found().response
        answer = self._grant(form)
        if "application/json" in request.headers.get("Accept", ""):
            return Response(200, answer)
        kind = {"Content-Type": "application/x-www-form-urlencoded"}
        return Response(200, urlencode(answer).encode(), kind)

    def revoke(self, login):
        """As the person does in their settings. The event names no installation."""
        with self._hub.lock:
            self._hub.credentials.revoke_user_tokens(login)
            kept = self._refresh_tokens.items()
            self._refresh_tokens = {token: it for token, it in kept if it.login != login}
            self._hub.deliver("github_app_authorization", login, {"action": "revoked"})

    def _logins(self):
        repos = self._hub.repositories.values()
        return sorted(self.accounts.union(*(repo.collaborators for repo in repos)))

    def _authorize(self, request, form):
        if not self.callback_urls:
            return _page(400, "<p>This GitHub App must be configured with a callback URL.</p>")
        callback = form.get("redirect_uri", self.callback_urls[0])
        if callback not in self.callback_urls:
            return _page(400, "<p>The redirect_uri is not associated with this application.</p>")
        challenge = form.get("code_challenge") if self.knows_pkce else None
        if challenge and (form.get("code_challenge_method"), len(challenge)) != ("S256", 43):
            return _page(400, "<p>The code_challenge must be made with S256.</p>")
        if request.method == "GET":
            return self._chooser()
        answer = {"error": "access_denied"}
        if (login := form.get("account")) in self._logins():
            answer = {"code": secrets.token_hex(10)}
            expires_at = self._hub.clock() + CODE_SECONDS
            self._codes[answer["code"]] = Code(login, callback, challenge, expires_at)
        answer |= {"state": form["state"]} if "state" in form else {}
        return Response(302, None, {"location": f"{callback}?{urlencode(answer)}"})

    def _chooser(self):
        def row(login):
            repos = self._hub.repositories.values()
            roles = [
                f"{it.collaborators[login]} on {it.full_name}"
                for it in repos
                if login in it.collaborators
            ]
            name, rights = escape(login), escape(", ".join(roles) or "no repository")
            return f'<p><button name="account" value="{name}">{name}</button> {rights}</p>'

        rows = "".join(map(row, self._logins()))
        choice = f'<form method="post">{rows}<p><button>Cancel</button></p></form>'
        return _page(200, f"<p>Choose the account that authorises {self._hub.slug}.</p>{choice}")

    def _grant(self, form):
        if form.get("client_secret") != self.client_secret:
            return _error("incorrect_client_credentials")
        kind, now = form.get("grant_type", "authorization_code"), self._hub.clock()
        if kind == "refresh_token":
            old = self._refresh_tokens.pop(form.get("refresh_token"), None)
            if old is None or old.expires_at <= now:
                return _error("bad_refresh_token")
            self._hub.credentials.revoke_user_token(old.access_token)
            return self._tokens(old.login)
        if kind != "authorization_code":
            return _error("unsupported_grant_type")
        code = self._codes.pop(form.get("code"), None)
        if code is None or code.expires_at <= now:
            return _error("bad_verification_code")
        if form.get("redirect_uri", code.callback) != code.callback:
            return _error("redirect_uri_mismatch")
        if code.challenge and code.challenge != challenge_for(form.get("code_verifier", "")):
            return _error("bad_verification_code")
        if code.login in self.unverified_emails:
            return _error("unverified_user_email")
        return self._tokens(code.login)

    def _tokens(self, login):
        now = self._hub.clock()
        ends = now + TOKEN_SECONDS if self.tokens_expire else math.inf
        token = self._hub.credentials.for_user(login, ends)
        answer = {"access_token": token, "scope": "", "token_type": "bearer"}
        if not self.tokens_expire:
            return answer
        refresh = f"ghr_{secrets.token_hex(38)}"
        self._refresh_tokens[refresh] = RefreshToken(login, token, now + REFRESH_SECONDS)
        lifetimes = {"expires_in": TOKEN_SECONDS, "refresh_token_expires_in": REFRESH_SECONDS}
        return answer | lifetimes | {"refresh_token": refresh}


def challenge_for(verifier):
    return base64.urlsafe_b64encode(hashlib.sha256(verifier.encode()).digest()).decode().rstrip("=")


def _error(name):
    description = name.replace("_", " ").capitalize()
    return {"error": name, "error_description": description, "error_uri": "https://docs.github.com"}


def _page(status, body):
    html = (
        '<!doctype html><html lang="en"><meta name="viewport" content="width=device-width">'
        '<title>Authorise</title><link rel="icon" href="data:,">'
        '<body style="font: 1rem/1.5 system-ui; max-width: 30rem; margin: auto; padding: 1rem">'
        f"<main><h1>A stand-in for GitHub</h1>{body}</main>"
    )
    return Response(status, html.encode(), {"Content-Type": "text/html; charset=utf-8"})
