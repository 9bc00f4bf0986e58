"""Finds a request's handler, and checks what GitHub checks before it runs one."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass
from urllib.parse import quote, urlencode

from ...loopback import Request, Response
from ..auth import Caller
from ..refusals import Refusal, moved_to, not_found

API_VERSION = "2022-11-28"
REPOSITORY_PATH = re.compile(r"/(?:repos/(?P<name>[^/]+/[^/]+)|repositories/(?P<id>\d+))(/.*)?")


@dataclass
class Route:
    method: str
    pattern: re.Pattern
    needs: tuple[str, ...]
    for_app: bool
    handler: Callable


ROUTES = []


def route(method, pattern, *needs, for_app=False):
    """Register a handler, which is passed an ApiCall and the pattern's groups.

    A pattern that starts with `~` lies under a repository, where the caller must hold one of
    `needs`. A route `for_app` takes the App's JWT, which no other route accepts.
    """

    def register(handler):
        ROUTES.append(Route(method, re.compile(pattern), needs, for_app, handler))
        return handler

    return register


@dataclass
class ApiCall:
    hub: object
    caller: Caller
    request: Request
    body: object
    repo: object = None

    @property
    def query(self):
        return self.request.query

    def issue(self, number):
        if int(number) not in self.repo.issues:
            raise not_found()
        return self.repo.issues[int(number)]

    def pull(self, number):
        if not self.issue(number).is_pull:
            raise not_found()
        return self.issue(number)

    def page(self, items, shape, *, under=None):
        """One page of `items`, with links to the others. `under` wraps it in a counted object."""
        size = min(self._positive("per_page", default=30), 100)
        number = self._positive("page", default=1)
        last = max(math.ceil(len(items) / size), 1)
        neighbours = {"prev": number - 1, "first": 1} if number > 1 else {}
        neighbours |= {"next": number + 1, "last": last} if number < last else {}
        url = self.hub.url + quote(self.request.path)
        link = ", ".join(
            f'<{url}?{urlencode(self.query | {"page": page})}>; rel="{relation}"'
            for relation, page in neighbours.items()
        )
        shown = [shape(item) for item in items[(number - 1) * size : number * size]]
        body = {"total_count": len(items), under: shown} if under else shown
        return Response(200, body, {"link": link} if link else {})

    def _positive(self, name, default):
        text = self.query.get(name, "")
        return (int(text) if text.isdecimal() else 0) or default


def serve(hub, caller, request, body):
    # GitHub would assume a version. Insisting on it proves that the client pins one.
    if request.headers.get("X-GitHub-Api-Version") != API_VERSION:
        raise Refusal(400, f"X-GitHub-Api-Version must be {API_VERSION}")
    call = ApiCall(hub, caller, request, {} if body is None else body)
    address = REPOSITORY_PATH.fullmatch(request.path)
    found, arguments = _find(request.method, f"~{address[3] or ''}" if address else request.path)
    if found.for_app != (caller.kind == "app"):
        reason = "A JSON web token could not be decoded" if found.for_app else "Bad credentials"
        raise Refusal(401, reason)
    if caller.kind == "client" and not request.path.startswith("/applications/"):
        raise Refusal(401, "Requires authentication")
    if address:
        call.repo = repo = _repository(hub, caller, address)
        if address["name"] and address["name"].casefold() != repo.full_name.casefold():
            return _redirect(call, address[3] or "")
        if found.needs:
            caller.require(repo, *found.needs)
        if repo.archived and request.method != "GET":
            raise Refusal(403, "Repository was archived so is read-only.")
    result = found.handler(call, *arguments)
    return result if isinstance(result, Response) else Response(200, result)


def _find(method, path):
    for candidate in ROUTES:
        if candidate.method == method and (match := candidate.pattern.fullmatch(path)):
            return candidate, match.groups()
    raise not_found()


def _repository(hub, caller, address):
    if address["id"]:
        repo = hub.repositories.get(int(address["id"]))
    else:
        repo = hub.names.get(address["name"].casefold())
    if repo is None or not caller.reaches(repo):
        raise not_found()
    return repo


def _redirect(call, rest):
    url = f"{call.hub.url}/repositories/{call.repo.id}{quote(rest)}"
    url += f"?{urlencode(call.query)}" if call.query else ""
    return moved_to(url, 301 if call.request.method == "GET" else 307)
