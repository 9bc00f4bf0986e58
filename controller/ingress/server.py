"""The public routes. Each authenticates before it parses, and answers 202 only after the commit."""

import asyncio
import hmac
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import structlog
from aiohttp import web
from aiohttp.typedefs import Handler

from controller.domain.errors import InvalidConfiguration, Transient
from controller.domain.text import same_secret
from controller.ingress import envelopes
from controller.ingress.intake import Intake

log = structlog.get_logger()

MAX_BODY_BYTES = 25 * 1024 * 1024  # GitHub sends nothing larger.
BODY_SECONDS = 10  # By then GitHub has given up on its delivery.
# Until a request's headers are complete, its connection counts as idle. A load balancer must be the
# one to close an idle connection, and Google's keeps it for 600 seconds.
IDLE_SECONDS = 620


@dataclass(frozen=True)
class Ingress:
    intake: Intake
    check_ready: Callable[[], None]  # Raises Transient, with the reason.
    webhook_secrets: Sequence[Callable[[], str]]
    relay_token: Callable[[], str] | None
    accepts_oidc: Callable[[str], bool] | None = None
    check_alive: Callable[[], None] = lambda: None  # Likewise, if only a restart can help.

    def application(self) -> web.Application:
        app = web.Application(
            client_max_size=MAX_BODY_BYTES,
            middlewares=[_answer_failures],
            handler_args={
                "auto_decompress": False,  # Inflating is parsing.
                "keepalive_timeout": IDLE_SECONDS,
            },
        )
        app.router.add_get("/healthz", self._healthy)
        app.router.add_get("/readyz", self._ready)
        if self.webhook_secrets:
            app.router.add_post("/webhooks/github", self._webhook)
        if self.relay_token or self.accepts_oidc:
            app.router.add_post("/cloudevents", self._cloud_event)
        return app

    async def _webhook(self, request: web.Request) -> web.Response:
        body = await _body(request)
        given = request.headers.get("X-Hub-Signature-256", "")
        digests = (
            hmac.digest(secret().encode(), body, "sha256") for secret in self.webhook_secrets
        )
        if not any(same_secret(given, f"sha256={digest.hex()}") for digest in digests):
            raise web.HTTPUnauthorized(text="the signature does not match\n")
        await self.intake.accept(envelopes.from_webhook(request.headers, body))
        return web.Response(status=202)

    async def _cloud_event(self, request: web.Request) -> web.Response:
        scheme, _, token = request.headers.get("Authorization", "").partition(" ")
        if scheme.lower() != "bearer" or not await self._accepts(token.strip()):
            challenge = {"WWW-Authenticate": "Bearer"}
            raise web.HTTPUnauthorized(text="the token is not accepted\n", headers=challenge)
        if event := envelopes.from_relay(request.headers, await _body(request)):
            await self.intake.accept(event)
        return web.Response(status=202)

    async def _accepts(self, token: str) -> bool:
        if self.relay_token and same_secret(token, self.relay_token()):
            return True
        return self.accepts_oidc is not None and await asyncio.to_thread(self.accepts_oidc, token)

    async def _healthy(self, _request: web.Request) -> web.Response:
        self.check_alive()
        return web.Response(text="ok\n")

    async def _ready(self, _request: web.Request) -> web.Response:
        self.check_alive()
        await asyncio.to_thread(self.check_ready)
        return web.Response(text="ok\n")


@web.middleware
async def _answer_failures(request: web.Request, handler: Handler) -> web.StreamResponse:
    try:
        return await handler(request)
    except envelopes.Malformed as error:
        log.warning("malformed event", path=request.path, error=str(error))
        raise web.HTTPBadRequest(text=f"{error}\n") from None
    except (Transient, InvalidConfiguration) as error:
        log.warning("unavailable", path=request.path, error=str(error))
        text = "not available; the log says why\n"
        raise web.HTTPServiceUnavailable(text=text, headers={"Retry-After": "5"}) from None


async def _body(request: web.Request) -> bytes:
    if (request.content_length or 0) > MAX_BODY_BYTES:
        raise web.HTTPRequestEntityTooLarge(MAX_BODY_BYTES, request.content_length or 0)
    if request.content.is_eof():  # It has all arrived, as most have, and needs no timer.
        return await request.read()
    try:
        async with asyncio.timeout(BODY_SECONDS):
            return await request.read()
    except TimeoutError:
        raise web.HTTPRequestTimeout(text="the body came too slowly\n") from None
