"""A session is a cookie signed with the token: any replica takes it, until the token changes."""

import hashlib
import hmac
import secrets

SESSION_COOKIE = "pullwarden_session"
VISITOR_COOKIE = "pullwarden_visitor"  # Ties the sign-in form to one browser.
SESSION_SECONDS = 12 * 3_600


def begin(token: str, name: str, now: float) -> str:
    claims = f"{int(now) + SESSION_SECONDS}:{secrets.token_hex(16)}:{name.encode().hex()}"
    return f"{claims}:{_signature(token, claims)}"


def name_in(cookie: str, token: str, now: float) -> str | None:
    """Who signed in, if the session still holds."""
    claims, _, signature = cookie.rpartition(":")
    if not token or not same(signature, _signature(token, claims)):
        return None
    expires, _, name = claims.split(":")
    return bytes.fromhex(name).decode() if now < int(expires) else None


def form_key(cookie: str) -> str:
    """Only a page served to this cookie's holder has it.

    The token stays out of it, or the sign-in page would give anyone a hash to guess it against.
    """
    return hashlib.sha256(_encoded(f"form:{cookie}")).hexdigest()


def same(given: str, expected: str) -> bool:
    return hmac.compare_digest(_encoded(given), _encoded(expected))


def _signature(token: str, claims: str) -> str:
    return hmac.new(_encoded(token), _encoded(f"session:{claims}"), hashlib.sha256).hexdigest()


def _encoded(text: str) -> bytes:
    return text.encode(errors="backslashreplace")
