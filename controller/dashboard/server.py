"""Serves the routes. Audiences, cross-site checks, failures and headers are settled here."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from http import HTTPStatus
from importlib import resources

import structlog
from aiohttp import web
from aiohttp.typedefs import Handler

from controller.dashboard import problems
from controller.dashboard.access import Audience, Viewer
from controller.dashboard.browser import VISITOR_COOKIE, Browser, is_cross_origin, set_cookie
from controller.dashboard.page import (
    Answer,
    Download,
    HttpError,
    Page,
    PageRequest,
    Redirect,
    bad_input,
    render,
)
from controller.dashboard.pages.sign_in import leading_to
from controller.dashboard.routes import ROUTES, Route, sections_for
from controller.dashboard.sessions import MOST_AWAITING_GITHUB, GitHubUnavailable, Sessions
from controller.domain.errors import InvalidConfiguration, Transient
from controller.domain.text import same_secret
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
_FORM_SECONDS = 10
_THREADS = 2 * MOST_AWAITING_GITHUB + 4  # So that four are left while GitHub hangs.


def mount(app: web.Application, clients: Clients, sessions: Sessions) -> None:
    """Adds the dashboard to a port, and leaves that port's other routes alone."""
    # Not the event loop's own threads, which store webhooks and must never wait behind a page.
    threads = ThreadPoolExecutor(_THREADS, "dashboard")

    async def stop(_app: web.Application) -> None:
        threads.shutdown(wait=False, cancel_futures=True)

    app.on_cleanup.append(stop)
    for name, content_type in _ASSETS.items():
        app.router.add_get(f"/static/{name}", _asset(name, content_type))
    for route in ROUTES:
        endpoint = Endpoint(clients, sessions, threads, route)
        app.add_routes([web.route(route.method, route.path, endpoint.handle)])


def _asset(name: str, content_type: str) -> Handler:
    body = (resources.files("controller.dashboard") / "static" / name).read_bytes()

    async def serve(_request: web.Request) -> web.Response:
        return web.Response(body=body, content_type=content_type, charset="utf-8", headers=HEADERS)

    return serve


@dataclass
class _Visit:
    """One request, and as much as has been learnt of it, for an error page to use."""

    request: web.Request
    browser: Browser
    form: dict[str, str] | None = None
    unreadable: HttpError | None = None
    viewer: Viewer = Viewer()


@dataclass(frozen=True)
class Endpoint:
    clients: Clients
    sessions: Sessions
    threads: ThreadPoolExecutor
    route: Route

    async def handle(self, request: web.Request) -> web.Response:
        visit = _Visit(request, Browser.behind(request))
        try:
            if request.method == "POST":
                visit.form = await _own_form(request, self.sessions.public_url)
        except HttpError as refused:
            visit.unreadable = refused
        return await asyncio.get_running_loop().run_in_executor(self.threads, self._respond, visit)

    def _respond(self, visit: _Visit) -> web.Response:
        try:
            return self._response(visit, self._answer(visit))
        except HttpError as refused:
            page = problems.problem(refused.status, str(refused), visit.form)
        except GitHubUnavailable as error:
            log.warning("dashboard rights not checked", error=str(error))
            page = problems.github_unavailable(visit.form)
        except (Transient, InvalidConfiguration) as error:
            log.warning("dashboard unavailable", error=str(error))
            page = problems.unavailable(visit.form)
        except Exception:
            log.exception("dashboard page failed", route=self.route.path)
            page = problems.crashed(visit.form)
        return self._response(visit, page)

    def _answer(self, visit: _Visit) -> Answer:
        request, browser, form = visit.request, visit.browser, visit.form
        session = self.sessions.find(browser.session)
        visit.viewer = self.sessions.viewer(session)
        if visit.unreadable:
            raise visit.unreadable
        # Signing out must work while GitHub is down.
        if session and self.route.audience is not Audience.ANYONE and self.sessions.is_due(session):
            visit.viewer = self.sessions.viewer(self.sessions.recheck(browser.session, session))
        if not visit.viewer.belongs_to(self.route.audience):
            return _turned_away(visit)
        if form is not None and not same_secret(form.get("form_key", ""), browser.form_key):
            return problems.stale_form(form)
        url, parts = request.rel_url, request.match_info
        return self.route.view(
            PageRequest(self.clients, self.sessions, browser, url, parts, form or {}, visit.viewer)
        )

    def _response(self, visit: _Visit, answer: Answer) -> web.Response:
        if isinstance(answer, Download):
            return _download(answer)
        cookies = {VISITOR_COOKIE: visit.browser.visitor}  # Each time, so that it never runs out.
        if isinstance(answer, Redirect):
            headers = HEADERS | {"Location": answer.to}
            response = web.Response(status=HTTPStatus.SEE_OTHER, headers=headers)
            cookies |= answer.cookies
        else:
            html = render(answer.template, {**self._shared(visit), **answer.values})
            response = web.Response(
                text=html, status=answer.status, content_type="text/html", headers=HEADERS
            )
        for name, value in cookies.items():
            set_cookie(visit.request, response, self.sessions.public_url, name, value)
        return response

    def _shared(self, visit: _Visit) -> dict[str, object]:
        return {
            "viewer": visit.viewer,
            "sections": sections_for(visit.viewer),
            "url": visit.request.rel_url,
            "now": self.clients.clock(),
            "form_key": visit.browser.form_key,
        }


def _download(file: Download) -> web.Response:
    headers = HEADERS | {"Content-Disposition": f'attachment; filename="{file.filename}"'}
    return web.Response(
        body=file.content, content_type=file.content_type, charset="utf-8", headers=headers
    )


def _turned_away(visit: _Visit) -> Page | Redirect:
    if visit.viewer.name:
        is_home = visit.request.path == "/"
        return Redirect("/pulls") if is_home else problems.for_operators(visit.form)
    if visit.form is not None:
        return problems.signed_out(visit.form)
    return Redirect(leading_to(visit.request.raw_path))


async def _own_form(request: web.Request, public_url: str) -> dict[str, str]:
    if is_cross_origin(request, public_url):
        raise HttpError(
            HTTPStatus.FORBIDDEN, "That form came from another site, so it was ignored."
        )
    if request.content_type != "application/x-www-form-urlencoded":
        raise HttpError(HTTPStatus.UNSUPPORTED_MEDIA_TYPE, "Only this site's forms are accepted.")
    try:
        async with asyncio.timeout(_FORM_SECONDS):
            return {key: str(value) for key, value in (await request.post()).items()}
    except (ValueError, LookupError):
        raise bad_input("That form is not UTF-8 text.") from None
    except web.HTTPRequestEntityTooLarge:
        message = "That form is over 1 MiB. Go back, and shorten it."
        raise HttpError(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, message) from None
    except TimeoutError:
        message = "That form came too slowly. Reload this page to send it again."
        raise HttpError(HTTPStatus.REQUEST_TIMEOUT, message) from None
