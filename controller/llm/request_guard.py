"""Holds an SDK to the one HTTP request that was reserved, and says what became of that request."""

import ssl
from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing
from functools import cache, partial
from typing import TypeVar

import httpx2
from google.auth.exceptions import GoogleAuthError
from google.auth.exceptions import TransportError as GoogleTransportError
from pydantic_ai.exceptions import (
    ModelContextWindowExceededError,
    ModelHTTPError,
    ModelQuotaExceededError,
)

from controller.domain.markdown import code
from controller.domain.model_name import ModelName
from controller.llm import failures

MAX_REPLY_BYTES = 32 * 2**20  # A managed agent's reply holds every step of its run.
_CONNECT_SECONDS = 10
_NO_CONNECTION = (
    httpx2.ConnectError,
    httpx2.ConnectTimeout,
    httpx2.ProxyError,
    GoogleTransportError,
)
_NOT_SENDABLE = (httpx2.UnsupportedProtocol, httpx2.LocalProtocolError)

_Error = TypeVar("_Error", bound=Exception)


class RequestGuard:
    """No setting reaches Gemini's continuations, or pydantic-ai's second try after some 400s."""

    def __init__(self, model: ModelName) -> None:
        self._model = model
        self._was_used = False
        self._response: httpx2.Response | None = None

    def client(self, seconds: float) -> httpx2.AsyncClient:
        """`seconds` bounds only a silence. The caller puts a deadline on the whole request."""
        return httpx2.AsyncClient(
            verify=trusted_certificates(),
            timeout=httpx2.Timeout(seconds, connect=_CONNECT_SECONDS),
            event_hooks={"request": [self._allow_one], "response": [self._note]},
        )

    def allow_another(self) -> None:
        self._was_used, self._response = False, None

    @property
    def status(self) -> int | None:
        return None if self._response is None else self._response.status_code

    def failure(self, error: Exception) -> failures.ModelFailure:
        """SDKs raise whatever their parsers meet, and the ledger needs a verdict on each."""
        name, response = code(str(self._model)), self._response
        if isinstance(error, ModelHTTPError):
            return self._refused(error)
        if response is not None and response.is_error:
            status, headers = response.status_code, dict(response.headers)
            return self._refused(ModelHTTPError(status, name, str(error), headers=headers))
        login = _cause(error, GoogleAuthError)
        if _cause(error, *_NO_CONNECTION) or (login and login.retryable):
            return failures.Unreachable(self._model)
        if login:
            return failures.NoGoogleCredentials(self._model)
        if not self._was_used or _cause(error, *_NOT_SENDABLE):
            return failures.Misconfigured(f"No request to {name} could be made; the log says why.")
        return failures.ReplyLost(name)

    def _refused(self, error: ModelHTTPError) -> failures.ModelFailure:
        # Both can come as a plain 400, which pydantic-ai tells apart by each provider's wording.
        if isinstance(error, ModelContextWindowExceededError):
            return failures.TooLong(self._model)
        if isinstance(error, ModelQuotaExceededError):
            return failures.OutOfQuota(self._model, error.status_code, error.retry_after)
        return failures.for_status(self._model, error.status_code, error.retry_after, str(error))

    async def _allow_one(self, _request: httpx2.Request) -> None:
        if self._was_used:
            raise RuntimeError("the SDK tried to send a second, unreserved request")
        self._was_used = True

    async def _note(self, response: httpx2.Response) -> None:
        self._response = response
        # httpx has no bound of its own, and reads every body, decompressed, through this method.
        response.aiter_bytes = partial(_bounded, response.aiter_bytes)  # type: ignore[method-assign]


async def _bounded(
    read: Callable[..., AsyncGenerator[bytes, None]], chunk_size: int | None = None
) -> AsyncGenerator[bytes, None]:
    size = 0
    async with aclosing(read(chunk_size)) as chunks:
        async for chunk in chunks:
            if (size := size + len(chunk)) > MAX_REPLY_BYTES:
                raise httpx2.ReadError(f"the reply is larger than {MAX_REPLY_BYTES:,} bytes")
            yield chunk


@cache
def trusted_certificates() -> ssl.SSLContext:
    return httpx2.create_ssl_context()


def _cause(error: BaseException | None, *kinds: type[_Error]) -> _Error | None:
    while error is not None and not isinstance(error, kinds):
        error = error.__cause__
    return error
