"""What a test has arranged to happen to chosen requests."""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass

from ..loopback import Pace
from .refusals import Refusal


@dataclass
class Trap:
    method: str
    path_regex: str
    times: int | None  # How many more requests it catches. None means all of them.
    installation: int | None

    def spring(self, request, installation):
        """A trap on reading a pull request or its checks catches GraphQL's read of them too."""
        if self.times == 0 or self.installation not in (None, installation):
            return False
        is_named = self._matches(request.method, request.path)
        caught = is_named or any(self._matches("GET", it) for it in _same_reads(request))
        # A fault stays for the REST request that follows, so that the read fails by both ways.
        if caught and self.times is not None and (is_named or not isinstance(self, Fault)):
            self.times -= 1
        return caught

    def _matches(self, method, path):
        return self.method in ("*", method) and re.search(self.path_regex, path) is not None


def _same_reads(request):
    """The REST paths for what a GraphQL query reads."""
    if request.path != "/graphql" or b"pullRequest(number" not in request.content:
        return []
    asked = json.loads(request.content).get("variables") or {}
    repository = f"/repos/{asked.get('owner')}/{asked.get('name')}"
    checks = [f"{repository}/commits/HEAD/check-runs"] * (b"checkSuites" in request.content)
    return [f"{repository}/pulls/{asked.get('number')}", *checks]


@dataclass
class Interruption(Trap):
    callback: Callable[[], object]


@dataclass
class Slowdown(Trap):
    pace: Pace


@dataclass
class Fault(Trap):
    status: int | None
    after_effect: bool
    headers: dict[str, str]
    message: str

    def response(self):
        if self.status is None:
            return None
        response = Refusal(self.status, self.message).response
        if self.status == 200:  # How GraphQL fails. The message serves as the error's type too.
            response.body = {"errors": [{"type": self.message, "message": self.message}]}
        response.headers.update({name.lower(): value for name, value in self.headers.items()})
        return response
