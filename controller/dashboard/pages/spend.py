"""What models have cost, beside the caps. Only an operator sees what others' repositories add."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import count

from controller.dashboard.caps import CapUse, cap_uses
from controller.dashboard.page import Download, Page, PageRequest, bad_input, moment
from controller.dashboard.repository_filter import repository_filter
from controller.domain.budget import SECONDS_PER_DAY, WARNING_PERCENT, Cap, Month, micros
from controller.domain.errors import InvalidConfiguration
from controller.domain.statement import GROUPINGS

_PERIODS = ("7", "30", "90")
_MONTHS_OFFERED = 13
_LEAST_CAPS_SHOWN = 3
_REPOSITORIES_PER_PAGE = 10
_LEAST_TOP = 20_000  # Two cents, so that the middle line is a whole one.
_CAP_IN_VIEW = 5  # A cap further above the highest day would flatten every column.


@dataclass(frozen=True)
class Spender:
    id: int
    name: str
    total: int
    today: int
    cap: int


def show(request: PageRequest) -> Page:
    chosen, month = repository_filter(request), _month(request)
    period = request.choice("days", _PERIODS) or "30"
    spend, today = request.store.spend.of(chosen.ids), request.today()
    days = range(today - int(period) + 1, today + 1)
    by_day, by_repository = spend.by("day", days), spend.by("repository_id", days)
    uses = cap_uses(request.clients, chosen.ids)
    uses = [it for it in uses if request.viewer.is_operator or not it.is_shared]
    near = [it for it in uses if it.is_near]
    ranked = _ranked(by_repository, near)
    paging = request.paging(len(ranked), _REPOSITORIES_PER_PAGE)
    cap = _daily_cap(request, chosen.name) if chosen.name else None
    values = {
        "chosen": chosen,
        "period": period,
        "periods": [(it, f"{it} days") for it in _PERIODS],
        "near_percent": WARNING_PERCENT,
        "near": near,
        "closest": uses[: max(len(near), _LEAST_CAPS_SHOWN)],
        "total": by_day.total(),
        "cap": cap,
        "chart": day_chart(by_day, days, cap),
        "most": max(by_repository.values(), default=0),
        "repositories": _spenders(request, ranked, by_repository, paging.window),
        "paging": paging,
        "models": spend.by("model", days).most_common(),
        "installations": [it for it in uses if it.cap is Cap.INSTALLATION_DAY],
        "statement": spend.statement("team", month),
        "months": [(it, it) for it in _months_offered(request, month)],
        "groupings": [(it, f"By {it}") for it in GROUPINGS],
    }
    return Page("spend.html", values)


def export(request: PageRequest) -> Download:
    spend = request.store.spend.of(repository_filter(request).ids)
    by, month = request.choice("by", GROUPINGS) or "team", _month(request)
    # Without the byte order mark, Excel reads UTF-8 in the system's code page.
    content = spend.statement(by, month).as_csv().encode("utf-8-sig")
    return Download(f"spend-by-{by}-{month}.csv", "text/csv", content)


def _month(request: PageRequest) -> Month:
    asked = request.text("month")
    try:
        return Month.parse(asked) if asked else Month.of(request.clients.clock())
    except InvalidConfiguration as error:
        raise bad_input(f"{error}.") from None


def _months_offered(request: PageRequest, shown: Month) -> list[str]:
    months = [Month.of(request.clients.clock())]
    while len(months) < _MONTHS_OFFERED:
        months.append(Month.of(months[-1].start - 1))
    return sorted({str(it) for it in (*months, shown)}, reverse=True)


def _ranked(totals: Counter[int], near: list[CapUse]) -> list[int]:
    """Those near a cap of their own, and then the dearest."""
    first = (int(it.key) for it in near if not it.is_shared)
    return list(dict.fromkeys([*first, *(it for it, _ in totals.most_common())]))


def _spenders(
    request: PageRequest, ranked: list[int], totals: Counter[int], shown: slice
) -> list[Spender]:
    spend, today = request.store.spend, request.today()
    spent_today, names = spend.by("repository_id", range(today, today + 1)), spend.names(ranked)
    holders = Counter(names.values())
    return [
        Spender(
            id=it,
            name=f"{names[it]} (id {it})" if holders[names[it]] > 1 else names[it],
            total=totals[it],
            today=spent_today[it],
            cap=_daily_cap(request, names[it]),
        )
        for it in ranked[shown]
    ]


def _daily_cap(request: PageRequest, repository: str) -> int:
    return micros(request.clients.policies().resolve(repository).policy.budget.per_day_usd)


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
