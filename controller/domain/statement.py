"""One month's spend by team, repository, model or step, and its form for a spreadsheet."""

import csv
import io
import re
from dataclasses import dataclass
from decimal import Decimal

from controller.domain.budget import Month
from controller.domain.markdown import printable

GROUPINGS = ("team", "repository", "model", "step")

# Where a formula could begin, full-width signs included. In many locales `;` starts a new cell.
_FORMULA = re.compile(r"""(?:^|(?<=;))(?=[\s"]*[=+\-@\uff1d\uff0b\uff0d\uff20])""")


@dataclass(frozen=True)
class Line:
    name: str
    repository_id: int | None
    requests: int
    amount: int
    cents: int  # Rounded so that the lines add up to the month's total.

    @property
    def usd(self) -> Decimal:
        return Decimal(self.cents).scaleb(-2)

    @property
    def printable_name(self) -> str:
        return printable(" ".join(self.name.split()))


@dataclass(frozen=True)
class Statement:
    month: Month
    by: str
    lines: list[Line]  # The dearest first.

    @property
    def total(self) -> Line:
        return Line(
            name="Total",
            repository_id=None,
            requests=sum(line.requests for line in self.lines),
            amount=sum(line.amount for line in self.lines),
            cents=sum(line.cents for line in self.lines),
        )

    def as_csv(self) -> str:
        """It has no row for the total, so that a column can be summed."""
        text, has_ids = io.StringIO(), self.by == "repository"
        writer = csv.writer(text, lineterminator="\n")
        ids = ["repository_id"] if has_ids else []
        writer.writerow(["month", self.by, *ids, "requests", "usd", "exact_usd"])
        for line in self.lines:
            name, exact = _FORMULA.sub("'", line.printable_name), Decimal(line.amount).scaleb(-6)
            which = [line.repository_id] if has_ids else []
            writer.writerow([self.month, name, *which, line.requests, line.usd, f"{exact:f}"])
        return text.getvalue()
