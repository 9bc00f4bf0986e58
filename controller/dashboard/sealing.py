"""Encrypts what only one browser may bring back."""

import base64
import hmac
from dataclasses import dataclass
from typing import TypeVar

from cryptography.fernet import Fernet, InvalidToken
from pydantic import BaseModel, ValidationError

_Model = TypeVar("_Model", bound=BaseModel)


@dataclass(frozen=True, repr=False)
class Key:
    """It takes both a secret of ours and a browser's cookie, so neither is of use alone."""

    secret: str
    cookie: str

    def seal(self, content: BaseModel) -> str:
        return self._cipher(type(content)).encrypt(content.model_dump_json().encode()).decode()

    def open(self, kind: type[_Model], sealed: str) -> _Model | None:
        try:
            return kind.model_validate_json(self._cipher(kind).decrypt(_encoded(sealed)))
        except (InvalidToken, ValidationError):
            return None

    def digest(self, purpose: str) -> bytes:
        return hmac.digest(_encoded(self.secret), _encoded(f"{purpose}:{self.cookie}"), "sha256")

    def _cipher(self, kind: type[BaseModel]) -> Fernet:
        return Fernet(base64.urlsafe_b64encode(self.digest(kind.__name__)))


def fingerprint(purpose: str, cookie: str) -> str:
    """Shows that one knows a random cookie, without giving the cookie away."""
    return Key("", cookie).digest(purpose).hex()


def _encoded(text: str) -> bytes:
    return text.encode(errors="backslashreplace")
