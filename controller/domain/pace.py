"""How fast background work may go, so that it stays under GitHub's secondary rate limits.

GitHub allows an installation 900 REST points and 80 creations a minute, and 500 creations an hour.
No header says how much is left, so we count. Each limit has a leaky bucket, which all requests
fill, and background work waits until each has room. So it gets what events leave of a share.
"""

from dataclasses import dataclass
from enum import StrEnum
from typing import Self

from controller.domain.budget import SECONDS_PER_DAY
from controller.domain.frozen import Frozen

_MINUTE, _HOUR = 60, 3_600
# One of our hours overlaps two of GitHub's at most, so a limit of 500 could not let more through.
_PROOF_OF_EXEMPTION = 1_000
_EXEMPTION_SECONDS = 30 * SECONDS_PER_DAY


class SecondaryLimits(StrEnum):
    STRICT = "strict"  # GitHub does not say whether Check Runs count towards 500 an hour.
    CHECKS_EXEMPT = "checks-exempt"
    OFF = "off"


@dataclass(frozen=True)
class Usage:
    points: int = 0  # A read is one, and a write five.
    writes: int = 0
    creations: int = 0  # The writes that made something.
    checks: int = 0  # The creations that were Check Runs.

    def plus(self, other: Self, times: int = 1) -> "Usage":
        return Usage(
            self.points + times * other.points,
            self.writes + times * other.writes,
            self.creations + times * other.creations,
            self.checks + times * other.checks,
        )


# Charged as a key is claimed, so that workers cannot all start on the same room.
_DEPOSIT = Usage(points=8, writes=1, creations=1, checks=1)


@dataclass(frozen=True)
class _Bucket:
    """Its state is the time at which it will be empty. No window lets out more than both counts."""

    at_once: int
    each_window: int
    window: int

    def filled(self, empty_at: float, amount: int, now: float) -> float:
        later = max(empty_at, now) + amount * self.window / self.each_window
        # What GitHub's window has forgotten is not held against later work.
        return min(later, now + self._depth + self.window)

    def has_room_at(self, empty_at: float) -> float:
        return empty_at - self._depth

    @property
    def _depth(self) -> float:
        return self.at_once * self.window / self.each_window


_POINTS = _Bucket(at_once=150, each_window=300, window=_MINUTE)
_WRITES = _Bucket(at_once=10, each_window=30, window=_MINUTE)
_CREATIONS = _Bucket(at_once=80, each_window=300, window=_HOUR)


class Pace(Frozen, frozen=True):
    """One installation's. It is stored: only add fields with defaults."""

    points_until: float = 0
    writes_until: float = 0
    creations_until: float = 0
    # However busy events are, a key may start then, so that healing never stops.
    overdue_at: float = 0
    held_until: float = 0  # For the hourly quota.
    hour_began: float = 0
    created_in_hour: int = 0
    checks_exempt_until: float = 0

    @property
    def next_start(self) -> float:
        has_room_at = max(
            _POINTS.has_room_at(self.points_until),
            _WRITES.has_room_at(self.writes_until),
            _CREATIONS.has_room_at(self.creations_until),
        )
        return max(self.held_until, min(has_room_at, self.overdue_at))

    def key_started(self, now: float, limits: SecondaryLimits) -> Self:
        return self._charged(_DEPOSIT, now, limits).changed(overdue_at=now + _MINUTE)

    def key_ended(self, cost: Usage, now: float, limits: SecondaryLimits) -> Self:
        """Returns the deposit. The cost itself is charged with all other requests."""
        rest = max(cost.points, cost.creations * _MINUTE)  # A point a second, a creation a minute.
        return self._charged(Usage().plus(_DEPOSIT, -1), now, limits).changed(overdue_at=now + rest)

    def after(self, sent: Usage, now: float, limits: SecondaryLimits) -> Self:
        is_new_hour = now - self.hour_began >= _HOUR
        pace = self.changed(hour_began=now, created_in_hour=0) if is_new_hour else self
        pace = pace.changed(created_in_hour=pace.created_in_hour + sent.creations)
        if pace.created_in_hour > _PROOF_OF_EXEMPTION:
            if pace.checks_exempt_until <= now:
                pace = pace.changed(creations_until=now)
            pace = pace.changed(checks_exempt_until=now + _EXEMPTION_SECONDS)
        return pace._charged(sent, now, limits)

    def _charged(self, usage: Usage, now: float, limits: SecondaryLimits) -> Self:
        is_exempt = limits is SecondaryLimits.CHECKS_EXEMPT or now < self.checks_exempt_until
        counted = usage.creations - (usage.checks if is_exempt else 0)
        return self.changed(
            points_until=_POINTS.filled(self.points_until, usage.points, now),
            writes_until=_WRITES.filled(self.writes_until, usage.writes, now),
            creations_until=_CREATIONS.filled(self.creations_until, counted, now),
        )
