"""Slow and dripping replies for the simulation, with the real deadlines and none of the waiting.

When a stand-in begins to drip, the clock that the deadline is on jumps past it. The client notices
at the next byte. A short deadline would instead cut off healthy requests on a busy machine.
"""

import time
from contextlib import contextmanager
from dataclasses import replace
from unittest.mock import patch

from tests.standins.loopback import Pace
from tests.standins.models import Slow

_LATE = Pace(delay=0.005)
_DRIPPING = Pace(gap=0.002)
_SILENT_UNTIL_TOO_LATE = Pace(delay=0.005, gap=0.002, from_head=True)
_REQUESTS = [
    *(("POST", it) for it in ("/reviews", "/check-runs", "/comments", "/access_tokens")),
    ("PATCH", "/repos/"),
    ("*", "/repos/"),
]


class _JumpingTime:
    """Takes the place of the `time` module."""

    get_clock_info = staticmethod(time.get_clock_info)
    ahead = 0

    def monotonic(self):
        return time.monotonic() + self.ahead


class SlowPeers:
    def __init__(self, chance, github, counts):
        self._chance, self._github, self._counts = chance, github, counts
        self._github_time, self._model_time = _JumpingTime(), _JumpingTime()
        self._respond, github.server.respond = github.server.respond, self._respond_slowly

    @contextmanager
    def clocks(self):
        with (
            patch("controller.network.deadline.time", self._github_time),
            patch("asyncio.base_events.time", self._model_time),
        ):
            yield

    def slow_github(self):
        pace = self._chance.choice([_LATE, _DRIPPING, _SILENT_UNTIL_TOO_LATE])
        self._github.slow(*self._chance.choice(_REQUESTS), pace)

    def drip(self, reply):
        self._counts["model_drips"] += 1
        self._model_time.ahead += 10_000
        return Slow(reply, self._chance.choice([_DRIPPING, _SILENT_UNTIL_TOO_LATE]))

    def _respond_slowly(self, request):
        response = self._respond(request)
        if not (response and response.pace and response.pace.gap):
            return response
        self._counts["github_drips"] += 1
        self._github_time.ahead += 31
        return response if response.body else replace(response, pace=_SILENT_UNTIL_TOO_LATE)
