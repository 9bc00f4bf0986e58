"""Serves the routes. Sign-in, cross-site checks, failures and headers are settled here."""

import asyncio
import secrets
from collections.abc import Callable
from dataclasses import dataclass
from http import HTTPStatus
from importlib import resources

import structlog
from aiohttp import web
from aiohttp.typedefs import Handler
from yarl import URL

from controller.dashboard import sessions
from controller.dashboard.access import Viewer
from controller.dashboard.page import (
    Download,
    HttpError,
    Page,
    PageRequest,
    Redirect,
    bad_input,
    render,
)
from controller.dashboard.routes import ROUTES, SIGN_IN, Route, sections_for
from controller.dashboard.sessions import SESSION_COOKIE, SIGN_IN_COOKIE
from controller.domain.errors import InvalidConfiguration, Transient
from controller.reconcile.observe import Clients

log = structlog.get_logger()

_ASSETS = {"base.css": "text/css", "parts.css": "text/css", "icon.svg": "image/svg+xml"}
HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; style-src 'self'; img-src 'self'; form-action 'self';"
        " base-uri 'none'; frame-ancestors 'none'"
    ),
    "Cache-Control": "no-store",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",  # Under no-referrer, our own forms would send Origin: null.
    "X-Content-Type-Options": "nosniff",
}
_FOREIGN_FORM = "That form has expired, or came from another site. Reload its page and try again."
_UNAVAILABLE = "The database, policies or token cannot be read just now. The log says why."


def mount(app: web.Application, clients: Clients, token: Callable[[], str]) -> None:
    """Adds the dashboard to the admin port, and leaves that port's other routes alone."""
    for name, content_type in _ASSETS.items():
        app.router.add_get(f"/static/{name}", _asset(name, content_type))
    for route in ROUTES:
        app.add_routes(
            [web.route(route.method, route.path, Endpoint(clients, token, route).handle)]
        )


def _asset(name: str, content_type: str) -> Handler:
    body = (resources.files("controller.dashboard") / "static" / name).read_bytes()

    async def serve(_request: web.Request) -> web.Response:
        return web.Response(body=body, content_type=content_type, charset="utf-8", headers=HEADERS)

    return serve


@dataclass(frozen=True)
class Endpoint:
    clients: Clients
    token: Callable[[], str]
    route: Route

    async def handle(self, request: web.Request) -> web.Response:
        viewer = Viewer()
        try:
            viewer = await asyncio.to_thread(self._viewer, request)
            answer = await self._answer(request, viewer)
        except HttpError as refused:
            answer = _problem(refused.status, str(refused))
        except (Transient, InvalidConfiguration) as error:
            log.warning("dashboard unavailable", error=str(error))
            answer = _problem(HTTPStatus.SERVICE_UNAVAILABLE, _UNAVAILABLE)
        if isinstance(answer, Download):
            return _download(answer)
        if isinstance(answer, Redirect):
            return _redirect(request, answer)
        return await asyncio.to_thread(self._rendered, request, answer, viewer)

    def _viewer(self, request: web.Request) -> Viewer:
        cookie = request.cookies.get(SESSION_COOKIE, "")
        name = sessions.name_in(cookie, self.token(), self.clients.clock())
        return Viewer.operator(f"{name} (unverified)") if name else Viewer()

    async def _answer(self, request: web.Request, viewer: Viewer) -> Page | Redirect | Download:
        is_post = request.method == "POST"
        if not viewer.belongs_to(self.route.audience):
            if viewer.name and request.path == "/":
                return Redirect("/pulls")
            if viewer.name:
                raise HttpError(HTTPStatus.FORBIDDEN, "This page is for operators.")
            back = {} if is_post or request.path_qs == "/" else {"next": request.raw_path}
            return Redirect(str(URL(SIGN_IN).with_query(back)))
        form = await _own_form(request, viewer.name) if is_post else {}
        url, parts = request.rel_url, request.match_info
        asked = PageRequest(self.clients, self.token, url, parts, form, viewer)
        return await asyncio.to_thread(self.route.view, asked)

    def _rendered(self, request: web.Request, page: Page, viewer: Viewer) -> web.Response:
        known = _form_cookie(request, viewer.name)
        cookie = known or secrets.token_hex(16)
        shared = {
            "viewer": viewer,
            "sections": sections_for(viewer),
            "url": request.rel_url,
            "now": self.clients.clock(),
            "form_key": sessions.form_key(cookie),
        }
        html = render(page.template, {**shared, **page.values})
        response = web.Response(
            text=html, status=page.status, content_type="text/html", headers=HEADERS
        )
        if not known:
            _set_cookie(request, response, SIGN_IN_COOKIE, cookie)
        return response


def _form_cookie(request: web.Request, name: str) -> str:
    return request.cookies.get(SESSION_COOKIE if name else SIGN_IN_COOKIE, "")


async def _own_form(request: web.Request, name: str) -> dict[str, str]:
    if not (cookie := _form_cookie(request, name)) or _is_cross_origin(request):
        raise HttpError(HTTPStatus.FORBIDDEN, _FOREIGN_FORM)
    if request.content_type != "application/x-www-form-urlencoded":
        raise HttpError(HTTPStatus.UNSUPPORTED_MEDIA_TYPE, "Only this site's forms are accepted.")
    try:
        form = {key: str(value) for key, value in (await request.post()).items()}
    except (ValueError, LookupError):
        raise bad_input("That form is not UTF-8 text.") from None
    if not sessions.same(form.get("form_key", ""), sessions.form_key(cookie)):
        raise HttpError(HTTPStatus.FORBIDDEN, _FOREIGN_FORM)
    return form


def _is_cross_origin(request: web.Request) -> bool:
    """A neighbouring port or subdomain can set our cookies, so the form's key is not enough."""
    if site := request.headers.get("Sec-Fetch-Site"):
        return site != "same-origin"
    origin = request.headers.get("Origin")
    return origin is not None and origin.partition("://")[2] != request.host


def _problem(status: HTTPStatus, message: str) -> Page:
    return Page("problem.html", {"heading": status.phrase.capitalize(), "message": message}, status)


def _download(file: Download) -> web.Response:
    headers = HEADERS | {"Content-Disposition": f'attachment; filename="{file.filename}"'}
    return web.Response(
        body=file.content, content_type=file.content_type, charset="utf-8", headers=headers
    )


def _redirect(request: web.Request, redirect: Redirect) -> web.Response:
    headers = HEADERS | {"Location": redirect.to}
    response = web.Response(status=HTTPStatus.SEE_OTHER, headers=headers)
    for name, value in redirect.cookies.items():
        _set_cookie(request, response, name, value)
    return response


def _set_cookie(request: web.Request, response: web.Response, name: str, value: str) -> None:
    # TLS ends at a proxy, if anywhere, so only the headers tell of it.
    schemes = request.headers.get("X-Forwarded-Proto", ""), request.headers.get("Origin", "")
    response.set_cookie(
        name,
        value,
        max_age=sessions.SESSION_SECONDS if value else 0,
        httponly=True,
        samesite="Lax",  # Strict would ask for a new sign-in after every link from a chat.
        secure=any(scheme.startswith("https") for scheme in schemes),
    )
