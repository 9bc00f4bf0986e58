"""What each of GitHub's answers shows about GitHub, our credentials and our permissions.

A request is a method and a path, such as `GET /app`. Nothing that is noted names a repository.
"""

import re

from controller.domain.failure import Access, Component, Subject
from controller.telemetry.health import HealthRecorder

_REPOSITORY = r"/repos/[^/]+/[^/]+"
_AS_APP = re.compile(rf"\w+ (/app(/|$)|{_REPOSITORY}/installation$)")
# What the product does without, such as reactions and CI's logs, is left out.
_NEEDS = {
    Access.WRITE_CHECKS: re.compile(rf"(POST|PATCH) {_REPOSITORY}/check-runs"),
    Access.READ_PULLS: re.compile(rf"GET {_REPOSITORY}/pulls(/\d+)?$"),
    Access.READ_CONTENTS: re.compile(rf"GET {_REPOSITORY}/git/"),
    Access.WRITE_PULLS: re.compile(rf"(POST|PATCH) {_REPOSITORY}/pulls(/\d+(/reviews)?)?$"),
    Access.COMMENT: re.compile(rf"POST {_REPOSITORY}/(issues|pulls)/\d+/comments$"),
    Access.WRITE_CONTENTS: re.compile(rf"(POST|PATCH) {_REPOSITORY}/git/"),
}
# These refusals concern one repository or conversation, and no permission would help.
_READ_ONLY = re.compile(r"\b(archived|locked)\b", re.IGNORECASE)
_READS, _WRITES = "reads", "writes"


def action_of(request: str) -> str:
    """What it was for, in a few words."""
    if access := _access(request):
        return access
    if _AS_APP.match(request):
        return "sign in as the App"
    return "read from GitHub" if _is_read(request) else "write to GitHub"


class RequestHealth:
    """A request that is neither the App's nor an installation's shows nothing about us."""

    def __init__(self, recorder: HealthRecorder) -> None:
        self.recorder = recorder

    def unanswered(self, request: str, installation: int, detail: str) -> None:
        if installation or _AS_APP.match(request):
            self.recorder.failed(_service(request, installation), detail)

    def succeeded(self, request: str, installation: int, data: object) -> None:
        succeeded = self.recorder.succeeded
        if _AS_APP.match(request):
            succeeded(Subject(Component.APP))
        elif not installation:
            return
        else:
            succeeded(Subject(Component.TOKEN, "", installation))
        self._answered(request, installation)
        access = _access(request)
        if isinstance(data, dict) and request.endswith("/graphql") and not data.get("errors"):
            access = Access.READ_PULLS  # While GraphQL works, REST is never asked for them.
        if access:
            succeeded(Subject(Component.PERMISSION, access, installation))

    def refused(self, request: str, installation: int, status: int, reason: str) -> None:
        """For any error but a rate limit."""
        is_app, detail = _AS_APP.match(request), f"It answered {status}: {reason.rstrip('.')}."
        if not (installation or is_app):
            return
        if status >= 500:
            self.unanswered(request, installation, detail)
            return
        self._answered(request, installation)
        if is_app:
            # An unknown id gets a 404, as a repository on which the App is not installed does.
            # So does a wrong address, which shows where nothing else could be missing.
            is_misaddressed = status == 404 and request in ("GET /app", "GET /app/installations")
            if status == 401 or "Integration not found" in reason or is_misaddressed:
                self.recorder.failed(Subject(Component.APP), detail.replace("It", "GitHub", 1))
        elif status == 401:
            self.recorder.failed(Subject(Component.TOKEN, "", installation), detail)
        elif status == 403 and (access := _access(request)) and not _READ_ONLY.search(reason):
            self.recorder.failed(Subject(Component.PERMISSION, access, installation), detail)

    def _answered(self, request: str, installation: int) -> None:
        self.recorder.succeeded(_service(request, installation))
        self.recorder.succeeded(Subject(Component.GITHUB, _READS))  # The App's own are rare.


def _service(request: str, installation: int) -> Subject:
    return Subject(Component.GITHUB, _READS if _is_read(request) else _WRITES, installation)


def _is_read(request: str) -> bool:
    return request.startswith("GET") or request.endswith(("/graphql", "/access_tokens"))


def _access(request: str) -> Access | None:
    return next((access for access, pattern in _NEEDS.items() if pattern.match(request)), None)
