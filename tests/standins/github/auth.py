"""Who is calling, and what they may do: the App itself, an installation, or a person."""

import base64
import binascii
import functools
import math
import secrets
import time
from dataclasses import dataclass

import jwt
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa

from .refusals import Refusal

LEVELS = {None: 0, "read": 1, "triage": 1, "write": 2, "maintain": 2, "admin": 3}
TOKEN_SECONDS = 3600
JWT_SECONDS = 600
CLOCK_SKEW_SECONDS = 5


@functools.cache
def app_key():
    return rsa.generate_private_key(public_exponent=65537, key_size=2048)


def app_key_pem():
    layout = serialization.PrivateFormat.TraditionalOpenSSL
    pem = app_key().private_bytes(serialization.Encoding.PEM, layout, serialization.NoEncryption())
    return pem.decode()


@dataclass
class Caller:
    kind: str  # "app", "installation", "person", or the App as OAuth's "client"
    login: str
    installation: int | None = None
    expires_at: float = math.inf
    # What the token was narrowed to. None means all that the installation has.
    permissions: dict[str, str] | None = None
    repository_ids: set[int] | None = None
    through_app: bool = False  # A person's token that the App's OAuth gave.

    def reaches(self, repo):
        if self.kind == "person":
            return not repo.private or self.login in repo.collaborators
        if self.kind == "app":
            return repo.installation in repo.hub.installations
        chosen = self.repository_ids is None or repo.id in self.repository_ids
        return chosen and repo.installation == self.installation

    def may(self, repo, need):
        """Whether the caller holds a permission such as "checks:write" in a repository."""
        name, level = need.split(":")
        if self.kind == "person":
            writer = LEVELS[repo.collaborators.get(self.login)] >= LEVELS["write"]
            return level == "read" or (writer and name != "checks")
        grants = [repo.hub.granted(self.installation)]
        if self.permissions is not None:
            grants.append({"metadata": "read"} | self.permissions)
        return all(LEVELS[granted.get(name)] >= LEVELS[level] for granted in grants)

    def require(self, repo, *alternatives):
        if any(self.may(repo, need) for need in alternatives):
            return
        holder = "personal access token" if self.kind == "person" else "integration"
        refusal = Refusal(403, f"Resource not accessible by {holder}")
        accepted = "; ".join(alternatives).replace(":", "=")
        refusal.response.headers["x-accepted-github-permissions"] = accepted
        raise refusal


class Credentials:
    def __init__(self, hub):
        self._hub = hub
        self._callers = {}

    def for_installation(self, installation, permissions=None, repository_ids=None):
        hub = self._hub
        expires_at = hub.clock() + TOKEN_SECONDS
        claims = {"installation": installation, "jti": secrets.token_hex(8)}
        token = f"ghs_{hub.app_id}_{jwt.encode(claims, secrets.token_bytes(32))}"
        scope = (installation, expires_at, permissions, repository_ids)
        self._callers[token] = Caller("installation", hub.bot, *scope)
        return token

    def for_person(self, login):
        token = f"ghp_{secrets.token_hex(18)}"
        self._callers[token] = Caller("person", login)
        return token

    def for_user(self, login, expires_at):
        token = f"ghu_{secrets.token_hex(18)}"
        self._callers[token] = Caller("person", login, expires_at=expires_at, through_app=True)
        return token

    def user_tokens(self, login):
        return [
            token for token, it in self._callers.items() if it.through_app and it.login == login
        ]

    def revoke_user_token(self, token):
        return token.startswith("ghu_") and self._callers.pop(token, None) is not None

    def revoke_user_tokens(self, login):
        for token in self.user_tokens(login):
            self.revoke_user_token(token)

    def expire_installation_tokens(self):
        for caller in self._callers.values():
            if caller.kind == "installation":
                caller.expires_at = -math.inf

    def identify(self, authorization):
        """The caller behind an API request's Authorization header."""
        scheme, _, secret = (authorization or "").partition(" ")
        client = f"{self._hub.oauth.client_id}:{self._hub.oauth.client_secret}"
        if (scheme.lower(), secret) == ("basic", base64.b64encode(client.encode()).decode()):
            return Caller("client", self._hub.bot)
        if scheme.lower() not in ("bearer", "token"):
            raise Refusal(401, "Requires authentication")
        if scheme.lower() == "bearer" and secret.startswith("eyJ"):
            return self._app(secret)
        return self._holder(secret)

    def identify_git(self, authorization):
        scheme, _, encoded = (authorization or "").partition(" ")
        try:
            user, _, token = base64.b64decode(encoded).decode(errors="replace").partition(":")
        except binascii.Error:
            user = token = ""
        caller = self._holder(token)
        if scheme.lower() != "basic" or (caller.kind != "person" and user != "x-access-token"):
            raise Refusal(401, "Invalid username or token")
        return caller

    def _holder(self, token):
        caller = self._callers.get(token)
        if caller is None or caller.expires_at <= self._hub.clock():
            raise Refusal(401, "Bad credentials")
        if caller.kind == "installation":
            installation = self._hub.installations.get(caller.installation)
            if installation is None:
                raise Refusal(401, "Bad credentials")
            if installation.suspended:
                raise Refusal(403, "This installation has been suspended")
        return caller

    def _app(self, token):
        # Times are compared below, against two clocks, and GitHub accepts a numeric issuer.
        options = {"require": ["iss", "iat", "exp"], "verify_exp": False, "verify_iat": False}
        try:
            claims = jwt.decode(token, app_key().public_key(), ["RS256"], options=options)
        except jwt.InvalidTokenError:
            raise Refusal(401, "A JSON web token could not be decoded") from None
        if str(claims["iss"]) != str(self._hub.app_id):
            raise Refusal(404, "Integration not found")
        # Client libraries sign with the wall clock even when a test has injected another.
        if not any(_is_current(claims, now) for now in (self._hub.clock(), time.time())):
            raise Refusal(401, "'Expiration time' claim ('exp') must be in the next ten minutes")
        return Caller("app", self._hub.bot)


def _is_current(claims, now):
    latest = now + CLOCK_SKEW_SECONDS
    return claims["iat"] <= latest and now < claims["exp"] <= latest + JWT_SECONDS
