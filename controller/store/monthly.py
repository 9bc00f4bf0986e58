"""Each repository's and team's running total for a month, and the warnings about their caps."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, fields, replace

from sqlalchemy import ColumnElement, Connection, func, insert, select

from controller.domain.budget import (
    NO_TEAM,
    WARNING_PERCENT,
    Balance,
    BudgetWarning,
    Cap,
    Month,
    Scope,
    day_of,
    micros,
)
from controller.domain.policy import BudgetPolicy
from controller.domain.pull_request import PullRequest, digest
from controller.domain.work import NotifyKey, Work
from controller.store.database import Database
from controller.store.names import current_names
from controller.store.queue import Queue
from controller.store.schema import budget_warnings, charges, monthly_totals

# No request outlasts the longest `timeoutSeconds`, so an older reservation was left by a crash.
_IN_FLIGHT_SECONDS = 3 * 3_600
_WARNINGS = select(*(budget_warnings.c[it.name] for it in fields(BudgetWarning)))


@dataclass(frozen=True)
class Account:
    """One repository or team in one month, with the cap that the asking policy puts on it."""

    month: Month
    scope: Scope
    key: str
    name: str
    cap: Cap
    dollars: float | None

    @property
    def row(self) -> dict[str, str]:
        return {"month": str(self.month), "scope": self.scope, "key": self.key}

    @property
    def owns_charge(self) -> ColumnElement[bool]:
        in_month = charges.c.day.between(day_of(self.month.start), day_of(self.month.end) - 1)
        if self.scope is Scope.TEAM:
            return in_month & (charges.c.team == self.key)
        return in_month & (charges.c.repository_id == int(self.key))


def accounts_of(month: Month, pull: PullRequest, team: str, caps: BudgetPolicy) -> list[Account]:
    """In the order in which they are locked. Repositories with no team share one account."""
    repository = str(pull.repository_id), pull.repository, Cap.REPOSITORY_MONTH
    payer = (team, team, Cap.TEAM_MONTH) if team else ("", NO_TEAM, Cap.NO_TEAM_MONTH)
    return [
        Account(month, Scope.REPOSITORY, *repository, caps.per_month_usd),
        Account(month, Scope.TEAM, *payer, caps.per_team_month_usd),
    ]


@dataclass(frozen=True)
class MonthlyTotals:
    database: Database
    queue: Queue
    clock: Callable[[], float]

    def add(self, connection: Connection, accounts: list[Account], amount: int) -> None:
        """Locks the accounts until the commit, even when it adds nothing."""
        new = self.database.upsert(monthly_totals)
        total = {"amount": monthly_totals.c.amount + new.excluded.amount}
        connection.execute(
            new.on_conflict_do_update(index_elements=monthly_totals.primary_key, set_=total),
            [account.row | {"amount": amount} for account in accounts],
        )

    def balances(self, connection: Connection, accounts: list[Account]) -> list[Balance]:
        """Of those that have a cap."""
        return [
            Balance(account.cap, micros(account.dollars), _total(connection, account))
            for account in accounts
            if account.dollars is not None
        ]

    def spent(self, month: Month, scope: Scope) -> Counter[str]:
        """What counts against the caps, by each account's key."""
        query = select(monthly_totals.c.key, monthly_totals.c.amount)
        with self.database.read() as connection:
            rows = connection.execute(query.filter_by(month=str(month), scope=scope))
            return Counter(dict(rows.all()))

    def warn_if_due(self, connection: Connection, accounts: list[Account]) -> None:
        """The accounts must be locked. A warning and its notice are committed together."""
        for account in accounts:
            if account.dollars and (warning := self._due(connection, account, account.dollars)):
                connection.execute(insert(budget_warnings).values(vars(warning) | account.row))
                self.queue.enqueue_within(connection, [Work(NotifyKey(warning.id))])

    def warning(self, name: str) -> BudgetWarning | None:
        return next(iter(self._warnings(budget_warnings.c.id == name)), None)

    def warnings_since(self, moment: float) -> list[BudgetWarning]:
        return self._warnings(budget_warnings.c.at >= moment)

    def warnings_for(self, month: Month) -> list[BudgetWarning]:
        return self._warnings(budget_warnings.c.month == str(month))

    def _warnings(self, which: ColumnElement[bool]) -> list[BudgetWarning]:
        """Each names its repository as it is called now."""
        query = _WARNINGS.add_columns(budget_warnings.c.key).where(which)
        query = query.order_by(budget_warnings.c.at, budget_warnings.c.scope)
        with self.database.read() as connection:
            found = {BudgetWarning(*row): key for *row, key in connection.execute(query)}
            ids = {it: int(key) for it, key in found.items() if it.scope == Scope.REPOSITORY}
            names = current_names(connection, ids.values())
        return [replace(it, name=names.get(ids.get(it, 0), it.name)) for it in found]

    def _due(
        self, connection: Connection, account: Account, dollars: float
    ) -> BudgetWarning | None:
        cap, total, now = micros(dollars), _total(connection, account), self.clock()
        threshold = cap * WARNING_PERCENT / 100
        name = f"budget-{digest(*account.row.values(), str(cap))[:24]}"
        if total < threshold or connection.scalar(_WARNINGS.where(budget_warnings.c.id == name)):
            return None
        # A reservation is a worst case, so it counts only once it can no longer be settled lower.
        in_flight = select(func.coalesce(func.sum(charges.c.amount), 0)).where(
            charges.c.usage.is_(None),
            charges.c.reserved_at.between(now - _IN_FLIGHT_SECONDS, now + _IN_FLIGHT_SECONDS),
            account.owns_charge,
        )
        spent = total - int(connection.scalar(in_flight) or 0)
        if spent < threshold:
            return None
        return BudgetWarning(name, str(account.month), account.scope, account.name, cap, spent, now)


def _total(connection: Connection, account: Account) -> int:
    return connection.scalar(select(monthly_totals.c.amount).filter_by(**account.row)) or 0
