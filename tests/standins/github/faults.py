"""What a test has arranged to happen to chosen requests."""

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
        caught = (
            self.times != 0
            and self.method in ("*", request.method)
            and self.installation in (None, installation)
            and re.search(self.path_regex, request.path) is not None
        )
        if caught and self.times is not None:
            self.times -= 1
        return caught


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
