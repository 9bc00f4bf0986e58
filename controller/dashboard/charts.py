"""Chart geometry, in percentages, so that an SVG fits any width while its text keeps its size."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import count

from controller.dashboard.rendering import moment
from controller.domain.budget import SECONDS_PER_DAY

_LEAST_TOP = 20_000  # Two cents, so that the middle line is a whole one.
_CAP_IN_VIEW = 5  # A cap further above the highest day would flatten every column.


@dataclass(frozen=True)
class Column:
    day: str
    amount: int
    left: float
    width: float
    height: float


@dataclass(frozen=True)
class DayChart:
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
