"""Money, in whole millionths of a dollar, and the caps on it."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from enum import StrEnum
from typing import Protocol, Self

from pydantic import BaseModel

from controller.domain.errors import InvalidConfiguration

SECONDS_PER_DAY = 86_400
WARNING_PERCENT = 80
NO_TEAM = "(no team)"
_CENT = 10_000


def micros(dollars: float) -> int:
    return math.ceil(round(dollars * 1_000_000, 3))


def in_dollars(amount: int) -> str:
    places = 4 if 0 < amount < 10_000 else 2  # Less than a cent must not read as nothing.
    return f"${amount / 1_000_000:,.{places}f}"


def in_cents(amounts: Sequence[int]) -> list[int]:
    """Each is rounded up or down, so that together they make their rounded total.

    Those with the largest remainders go up, and among equals, the first.
    """
    cents = [amount // _CENT for amount in amounts]
    missing = (sum(amounts) + _CENT // 2) // _CENT - sum(cents)
    for index in sorted(range(len(amounts)), key=lambda it: -(amounts[it] % _CENT))[:missing]:
        cents[index] += 1
    return cents


def day_of(now: float) -> int:
    """The UTC day, counted from the epoch."""
    return int(now // SECONDS_PER_DAY)


def next_day(now: float) -> float:
    return (day_of(now) + 1) * SECONDS_PER_DAY


@dataclass(frozen=True)
class Month:
    """A calendar month in UTC."""

    year: int
    number: int

    @classmethod
    def of(cls, now: float) -> Self:
        moment = datetime.fromtimestamp(now, UTC)
        return cls(moment.year, moment.month)

    @classmethod
    def parse(cls, text: str) -> Self:
        if found := re.fullmatch(r"(2[0-9]{3})-(0?[1-9]|1[0-2])", text.strip()):
            return cls(int(found[1]), int(found[2]))
        raise InvalidConfiguration(f"{text!r} is not a month; write YYYY-MM, such as 2026-09")

    @property
    def start(self) -> float:
        return datetime(self.year, self.number, 1, tzinfo=UTC).timestamp()

    @property
    def end(self) -> float:
        """The start of the next."""
        return Month(self.year + self.number // 12, self.number % 12 + 1).start

    @property
    def days(self) -> range:
        return range(day_of(self.start), day_of(self.end))

    def __str__(self) -> str:
        return f"{self.year}-{self.number:02}"


class Scope(StrEnum):
    """What a monthly cap covers."""

    REPOSITORY = "repository"
    TEAM = "team"


class Cap(StrEnum):
    ATTEMPT = "this attempt"
    PULL_REQUEST = "this pull request"
    REPOSITORY_DAY = "this repository today"
    INSTALLATION_DAY = "this installation today"
    REPOSITORY_MONTH = "this repository this month"
    TEAM_MONTH = "this team this month"
    NO_TEAM_MONTH = "repositories with no team this month"

    @property
    def resets_monthly(self) -> bool:
        return self in (Cap.REPOSITORY_MONTH, Cap.TEAM_MONTH, Cap.NO_TEAM_MONTH)

    @property
    def resets_daily(self) -> bool:
        return self in (Cap.REPOSITORY_DAY, Cap.INSTALLATION_DAY)


@dataclass(frozen=True)
class Balance:
    cap: Cap
    limit: int
    spent: int

    @property
    def left(self) -> int:
        return max(0, self.limit - self.spent)


@dataclass(frozen=True)
class BudgetWarning:
    """A repository or a team has spent most of a monthly cap."""

    id: str
    month: str
    scope: str
    name: str
    cap: int
    spent: int  # When it was raised.
    at: float

    @property
    def text(self) -> str:
        is_nobody = self.name == NO_TEAM
        who = "Repositories with no team" if is_nobody else f"The {self.scope} {self.name}"
        amounts = f"{in_dollars(self.spent)} of {in_dollars(self.cap)}"
        return f"{who} reached {WARNING_PERCENT}% of the cap for {self.month}: {amounts}."

    def as_json(self) -> dict[str, object]:
        return {
            "id": self.id,
            "month": self.month,
            "scope": self.scope,
            "name": self.name,
            "cap_usd": self.cap / 1_000_000,
            "spent_usd": self.spent / 1_000_000,
            "text": self.text,
        }


class SpendRefused(Exception):
    """A meter will not pay for the next request."""


class OverBudget(SpendRefused):
    def __init__(self, balance: Balance) -> None:
        super().__init__(
            f"The budget for {balance.cap} cannot cover another model request:"
            f" {in_dollars(balance.spent)} of {in_dollars(balance.limit)} is spent."
        )
        self.balance = balance


class Usage(BaseModel, frozen=True):
    """Input tokens include the cached ones, and output tokens include thinking."""

    input_tokens: int = 0
    output_tokens: int = 0
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(**{name: count + getattr(other, name) for name, count in self})


class Meter(Protocol):
    """One attempt's access to the ledger."""

    def left(self) -> int:
        """What the tightest cap still allows."""

    def reserve(self, model: str, amount: int) -> int:
        """Charge `amount` and return the charge's id, or raise SpendRefused."""

    def settle(self, charge: int, amount: int, usage: Usage) -> None:
        """Replace a reservation with the true cost. One that is never settled stays charged."""


class LocalMeter:
    """A meter with one cap and no store, for commands that run alone."""

    def __init__(self, limit: int) -> None:
        self._limit = limit
        self._charges: list[int] = []

    def left(self) -> int:
        return max(0, self._limit - sum(self._charges))

    def reserve(self, model: str, amount: int) -> int:
        if amount > self.left():
            raise OverBudget(Balance(Cap.ATTEMPT, self._limit, sum(self._charges)))
        self._charges.append(amount)
        return len(self._charges) - 1

    def settle(self, charge: int, amount: int, usage: Usage) -> None:
        self._charges[charge] = amount
