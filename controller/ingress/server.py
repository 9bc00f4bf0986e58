"""The public routes. Each authenticates before it parses, and answers 202 only after the commit."""

import asyncio
import hmac
from collections.abc import Callable
from dataclasses import dataclass

import structlog
from aiohttp import web
from aiohttp.typedefs import Handler

from controller.domain.errors import Transient
from controller.ingress import envelopes
from controller.ingress.intake import Intake

log = structlog.get_logger()

MAX_BODY_BYTES = 25 * 1024 * 1024  # GitHub sends nothing larger.


@dataclass(frozen=True)
class Ingress:
    intake: Intake
    check_ready: Callable[[], None]  # Raises Transient, with the reason.
    webhook_secret: Callable[[], str] | None
    relay_token: Callable[[], str] | None

    def application(self) -> web.Application:
        app = web.Application(
            client_max_size=MAX_BODY_BYTES,
            middlewares=[_answer_failures],
            handler_args={"auto_decompress": False},  # Inflating is parsing.
        )
        app.router.add_get("/healthz", self._healthy)
        app.router.add_get("/readyz", self._ready)
        if self.webhook_secret:
            app.router.add_post("/webhooks/github", self._webhook)
        if self.relay_token:
            app.router.add_post("/cloudevents", self._cloud_event)
        return app

    async def _webhook(self, request: web.Request) -> web.Response:
        assert self.webhook_secret
        body = await _body(request)
        expected = hmac.digest(self.webhook_secret().encode(), body, "sha256").hex()
        if not _same(request.headers.get("X-Hub-Signature-256", ""), f"sha256={expected}"):
            raise web.HTTPUnauthorized(text="the signature does not match\n")
        await self.intake.accept(envelopes.from_webhook(request.headers, body))
        return web.Response(status=202)

    async def _cloud_event(self, request: web.Request) -> web.Response:
        assert self.relay_token
        scheme, _, token = request.headers.get("Authorization", "").partition(" ")
        if scheme.lower() != "bearer" or not _same(token.strip(), self.relay_token()):
            challenge = {"WWW-Authenticate": "Bearer"}
            raise web.HTTPUnauthorized(text="the token is not accepted\n", headers=challenge)
        if event := envelopes.from_relay(request.headers, await _body(request)):
            await self.intake.accept(event)
        return web.Response(status=202)

    async def _healthy(self, _request: web.Request) -> web.Response:
        return web.Response(text="ok\n")

    async def _ready(self, _request: web.Request) -> web.Response:
        await asyncio.to_thread(self.check_ready)
        return web.Response(text="ok\n")


@web.middleware
async def _answer_failures(request: web.Request, handler: Handler) -> web.StreamResponse:
    try:
        return await handler(request)
    except envelopes.Malformed as error:
        log.warning("malformed event", path=request.path, error=str(error))
        raise web.HTTPBadRequest(text=f"{error}\n") from None
    except Transient as error:
        log.warning("unavailable", path=request.path, error=str(error))
        text = "not available; the log says why\n"
        raise web.HTTPServiceUnavailable(text=text, headers={"Retry-After": "5"}) from None


async def _body(request: web.Request) -> bytes:
    if (request.content_length or 0) > MAX_BODY_BYTES:
        raise web.HTTPRequestEntityTooLarge(MAX_BODY_BYTES, request.content_length or 0)
    return await request.read()


def _same(given: str, expected: str) -> bool:
    return hmac.compare_digest(given.encode(errors="replace"), expected.encode())
