"""What every request passes through: delays, faults, quota headers, ETags and the log."""

import contextlib
import hashlib
import json
import re
from dataclasses import dataclass, field, replace

from ..loopback import Response
from . import graph, oauth, routes, smart_http
from .limits import Cost
from .refusals import Refusal, not_found

TOKEN_MINTING = re.compile(r"/app/installations/(\d+)/access_tokens")


@dataclass
class Exchange:
    """One logged request. Its path lacks the API prefix; its status is None if we hung up."""

    method: str
    path: str
    query: dict[str, str]
    headers: dict[str, str] = field(repr=False)
    body: object
    status: int | None
    response: object = field(repr=False)
    injected: bool = False

    @property
    def is_write(self):
        if self.path == "/graphql":
            return graph.is_mutation(self.body)
        return self.method != "GET" and not TOKEN_MINTING.fullmatch(self.path)


class Gateway:
    def __init__(self, hub):
        self._hub = hub

    def respond(self, request):
        hub = self._hub
        is_git = smart_http.PATH.fullmatch(request.path) is not None
        is_oauth = request.path in oauth.PATHS  # On the web host, outside the API.
        api_path = None if is_git or is_oauth else self._api_path(request.path)
        request = replace(request, path=api_path or request.path)
        installation = self._installation_behind(request, is_git)
        self._interrupt(request, installation)
        with hub.lock:
            fault = next((it for it in hub.faults if it.spring(request, installation)), None)
            slowdown = next((it for it in hub.slowdowns if it.spring(request, installation)), None)

        # A fetch only reads immutable objects, so it need not hold up other requests.
        with contextlib.nullcontext() if is_git else hub.lock:
            response = None
            if fault is None or fault.after_effect:
                response = self._serve_within_limits(request, is_git, api_path, installation)
            if fault:
                response = fault.response()
            if response and not is_git and not is_oauth:
                resource = "graphql" if request.path == "/graphql" else "core"
                response.headers = hub.limits.headers(installation, resource) | response.headers
            status, answer = (response.status, response.body) if response else (None, None)
            sent = (request.method, request.path, request.query, request.headers, _body(request))
            log = hub.git_requests if is_git else hub.oauth.requests if is_oauth else hub.requests
            log.append(Exchange(*sent, status, answer, injected=bool(fault or slowdown)))
        return replace(response, pace=slowdown.pace) if response and slowdown else response

    def _interrupt(self, request, installation):
        hub = self._hub
        hub.server.stopping.wait(hub.latency)
        with hub.lock:
            sprung = [it for it in hub.interruptions if it.spring(request, installation)]
        for interruption in sprung:
            interruption.callback()

    def _api_path(self, path):
        """The path as github.com would have it, or None if it lies outside the API."""
        prefix = self._hub.api_prefix
        if path == f"{prefix.removesuffix('/v3')}/graphql":
            return "/graphql"
        if path.startswith(f"{prefix}/") and path != f"{prefix}/graphql":
            return path.removeprefix(prefix)
        return None

    def _installation_behind(self, request, is_git):
        if minting := TOKEN_MINTING.fullmatch(request.path):
            return int(minting[1])
        credentials = self._hub.credentials
        identify = credentials.identify_git if is_git else credentials.identify
        try:
            return identify(request.headers.get("Authorization")).installation
        except Refusal:
            return None

    def _serve_within_limits(self, request, is_git, api_path, installation):
        """Git has no quota, and what the App asks as itself is not an installation's."""
        if is_git or installation is None or TOKEN_MINTING.fullmatch(request.path):
            return self._serve(request, is_git, api_path)
        limits, cost = self._hub.limits, Cost.of(request.method, request.path, _body(request))
        if refusal := limits.refusal(installation, cost):
            return refusal
        response = self._serve(request, is_git, api_path)
        if response.status != 304:
            limits.charge(installation, cost)
        return response

    def _serve(self, request, is_git, api_path):
        hub = self._hub
        if is_git:
            return smart_http.serve(hub, request)
        if api_path is None and request.path in oauth.PATHS:
            return hub.oauth.serve(request)
        try:
            if api_path is None:
                raise not_found()
            caller = hub.credentials.identify(request.headers.get("Authorization"))
            body = _body(request)
            if isinstance(body, bytes):
                raise Refusal(400, "Problems parsing JSON")
            if (request.method, request.path) == ("POST", "/graphql"):
                return graph.serve(hub, caller, body)
            return _conditional(request, routes.serve(hub, caller, request, body))
        except Refusal as refusal:
            return refusal.response


def _body(request):
    """The request's JSON, None if it has no content, or its bytes if they are not JSON."""
    try:
        return json.loads(request.content or b"null")
    except ValueError:
        return request.content


def _conditional(request, response):
    if request.method != "GET" or response.status != 200:
        return response
    # GitHub's ETags vary with the token, so a renewed token starts with a cold cache.
    content = request.headers["Authorization"] + repr(response.body)
    response.headers["etag"] = etag = f'W/"{hashlib.sha256(content.encode()).hexdigest()}"'
    if request.headers.get("If-None-Match") == etag:
        return Response(304, None, {"etag": etag})
    return response
