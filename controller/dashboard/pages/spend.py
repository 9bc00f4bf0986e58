"""What models have cost, beside the caps."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import count

from controller.dashboard.page import Page, PageRequest, moment
from controller.domain.budget import SECONDS_PER_DAY, micros
from controller.store.tallies import SPEND_BY_MODEL, SPEND_BY_REPOSITORY

_PERIODS = ("7", "30", "90")
_REPOSITORIES_PER_PAGE = 10
_LEAST_TOP = 20_000  # Two cents, so that the middle line is a whole one.
_CAP_IN_VIEW = 5  # A cap further above the highest day would flatten every column.


@dataclass(frozen=True)
class Spender:
    name: str
    total: int
    today: int
    cap: int


def show(request: PageRequest) -> Page:
    period = request.choice("days", _PERIODS) or "30"
    repository = request.text("repository").casefold()
    today, tallies = request.today(), request.store.tallies
    days = range(today - int(period) + 1, today + 1)
    by_day = tallies.by_day(SPEND_BY_REPOSITORY, days.start, repository)
    ranked = tallies.by_key(SPEND_BY_REPOSITORY, days.start).most_common()
    spent_today = tallies.by_key(SPEND_BY_REPOSITORY, today)
    paging = request.paging(len(ranked), _REPOSITORIES_PER_PAGE)
    cap = _daily_cap(request, repository) if repository else None
    values = {
        "period": period,
        "periods": [(it, f"{it} days") for it in _PERIODS],
        "repository": repository,
        "total": sum(by_day.values()),
        "cap": cap,
        "chart": day_chart(by_day, days, cap),
        "most": ranked[0][1] if ranked else 0,
        "repositories": [
            Spender(name, total, spent_today[name], _daily_cap(request, name))
            for name, total in ranked[paging.window]
        ],
        "paging": paging,
        "models": tallies.by_key(SPEND_BY_MODEL, days.start).most_common(),
        "installations": _installations(request, spent_today),
    }
    return Page("spend.html", values)


def _daily_cap(request: PageRequest, repository: str) -> int:
    return micros(request.clients.policies().resolve(repository).policy.budget.per_day_usd)


def _installations(request: PageRequest, spent_today: Counter[str]) -> list[tuple[int, int, int]]:
    """Each one's spend today, and the lowest cap that a spending repository's policy gives it."""
    owners, policies = request.figures.installations(), request.clients.policies()
    spent, caps = Counter[int](), dict[int, int]()
    for repository in spent_today.keys() & owners.keys():
        owner = owners[repository]
        cap = micros(policies.resolve(repository).policy.budget.per_installation_day_usd)
        spent[owner] += spent_today[repository]
        caps[owner] = min(cap, caps.get(owner, cap))
    return [(owner, amount, caps[owner]) for owner, amount in spent.most_common()]


@dataclass(frozen=True)
class Column:
    day: str
    amount: int
    left: float
    width: float
    height: float


@dataclass(frozen=True)
class DayChart:
    """In percentages, so that the SVG fits any width while its text keeps its size."""

    columns: list[Column]
    top: int
    cap_height: float | None


def day_chart(amounts: Mapping[int, int], days: range, cap: int | None) -> DayChart:
    peak = max(amounts.values(), default=0)
    drawn_cap = cap if cap is not None and cap <= peak * _CAP_IN_VIEW else None
    top, slot = _round_above(max(peak, drawn_cap or 0)), 100 / len(days)
    columns = [
        Column(
            day=moment(day * SECONDS_PER_DAY, "%d %b").lstrip("0"),
            amount=amounts.get(day, 0),
            left=round((place + 0.12) * slot, 2),
            width=round(0.76 * slot, 2),
            height=round(100 * amounts.get(day, 0) / top, 2),
        )
        for place, day in enumerate(days)
    ]
    return DayChart(columns, top, None if drawn_cap is None else round(100 * drawn_cap / top, 2))


def _round_above(amount: int) -> int:
    tops = (_LEAST_TOP * step * 10**power for power in count() for step in (1, 2, 3, 5))
    return int(next(top for top in tops if top >= amount))
