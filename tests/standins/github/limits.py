"""GitHub's rate limits for an installation, from its pages on those of REST and of GraphQL."""

import math
from collections import Counter, defaultdict, deque
from dataclasses import dataclass

from ..loopback import Response
from . import graph, graph_points
from .refusals import Refusal

MINUTE, HOUR = 60, 3_600
SECONDARY = "You have exceeded a secondary rate limit"
BLOCKED = f"{SECONDARY} and have been temporarily blocked from content creation."


@dataclass(frozen=True)
class Cost:
    resource: str  # Whose hourly quota it comes out of: "core" or "graphql".
    primary: int
    points: int  # Of the secondary limit.
    creates: bool = False
    is_check: bool = False

    @classmethod
    def of(cls, method, path, body):
        if path == "/graphql":
            mutates = graph.is_mutation(body)
            return cls("graphql", graph_points.points(body), 5 if mutates else 1, mutates)
        is_check = path.endswith("/check-runs")
        return cls("core", 1, 1 if method == "GET" else 5, method == "POST", is_check)


class Window:
    """What was spent in the last so many seconds."""

    def __init__(self, seconds):
        self._seconds, self._spent, self._total = seconds, deque(), 0
        self.peak = 0

    def wait(self, now, amount, limit):
        while self._spent and self._spent[0][0] <= now - self._seconds:
            self._total -= self._spent.popleft()[1]
        if self._total + amount <= limit:
            return 0
        return math.ceil(self._spent[0][0] + self._seconds - now) if self._spent else self._seconds

    def add(self, now, amount):
        self._spent.append((now, amount))
        self._total += amount
        self.peak = max(self.peak, self._total)


class Limits:
    """Usage is always counted and reported. Nothing is refused until a test calls `enforce`."""

    def __init__(self, clock):
        self._clock = clock
        self.hourly = {"core": 5_000, "graphql": 5_000}
        # GitHub words the first as a limit for each endpoint. One for them all is stricter.
        self.secondary = {
            "core points": 900,
            "graphql points": 2_000,
            "creations a minute": 80,
            "creations an hour": 500,
        }
        self.is_enforced, self.checks_count_hourly = False, True
        self.used = Counter()  # Of each hourly quota, over all hours and installations.
        self.refused = Counter()  # By the limit's name.
        self._quotas = {}
        self._windows = defaultdict(dict)

    def enforce(self, *, checks_count_hourly=True, **hourly):
        """GitHub does not say whether Check Runs count towards 500 an hour, so a test chooses."""
        self.is_enforced, self.checks_count_hourly = True, checks_count_hourly
        self.hourly |= hourly

    def peak(self, name, installation=1):
        """The most that any one minute or hour has held."""
        window = self._windows[installation].get(name)
        return window.peak if window else 0

    def refusal(self, installation, cost):
        """The answer to a request that is over a limit. Any other is charged its points."""
        now, charges = self._clock(), list(self._secondary_charges(installation, cost))
        used, _ = self._quota(installation, cost.resource)
        if self.is_enforced and used >= self.hourly[cost.resource]:
            self.refused[cost.resource] += 1
            message = f"API rate limit exceeded for installation ID {installation}."
            if cost.resource == "graphql":
                return Response(200, {"errors": [{"type": "RATE_LIMITED", "message": message}]})
            return Refusal(403, message).response
        for name, window, amount in charges:
            if (wait := window.wait(now, amount, self.secondary[name])) and self.is_enforced:
                self.refused[name] += 1
                response = Refusal(403, BLOCKED if "creations" in name else SECONDARY).response
                response.headers["retry-after"] = max(wait, MINUTE)
                return response
        for _, window, amount in charges:
            window.add(now, amount)
        return None

    def charge(self, installation, cost):
        """To the hourly quota, which a 304 leaves alone."""
        used, reset = self._quota(installation, cost.resource)
        most = self.hourly[cost.resource] - (not self.is_enforced)
        self._quotas[installation, cost.resource] = min(used + cost.primary, most), reset
        self.used[cost.resource] += cost.primary

    def headers(self, installation, resource):
        used, reset = self._quota(installation, resource)
        return {
            "x-ratelimit-limit": self.hourly[resource],
            "x-ratelimit-remaining": max(0, self.hourly[resource] - used),
            "x-ratelimit-used": used,
            "x-ratelimit-reset": reset,
            "x-ratelimit-resource": resource,
        }

    def _quota(self, installation, resource):
        now = int(self._clock())
        used, reset = self._quotas.get((installation, resource), (0, now))
        return (used, reset) if reset > now else (0, now + HOUR)

    def _secondary_charges(self, installation, cost):
        def charge(name, seconds, amount):
            return name, self._windows[installation].setdefault(name, Window(seconds)), amount

        yield charge(f"{cost.resource} points", MINUTE, cost.points)
        if cost.creates:
            yield charge("creations a minute", MINUTE, 1)
        if cost.creates and (self.checks_count_hourly or not cost.is_check):
            yield charge("creations an hour", HOUR, 1)
