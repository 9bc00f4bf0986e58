"""Spend. Each model request is charged its worst case first, so caps hold across workers.

Rows are locked in one order, so that PostgreSQL cannot deadlock: the lease, the installation, the
repository's month, the team's month, the day's spend.
"""

import secrets
from collections.abc import Callable
from dataclasses import dataclass, field

from sqlalchemy import Connection, bindparam, func, insert, select, update

from controller.domain.budget import (
    SECONDS_PER_DAY,
    Balance,
    Cap,
    Month,
    OverBudget,
    Usage,
    day_of,
    micros,
)
from controller.domain.policy import BudgetPolicy
from controller.domain.pull_request import PullRequest
from controller.domain.work import Lease
from controller.store.database import Database
from controller.store.monthly import Account, MonthlyTotals, accounts_of
from controller.store.queue import fence
from controller.store.records import about, the
from controller.store.schema import charges, installations

# These count reservations that a crash left unsettled.
_SPENT = select(func.coalesce(func.sum(charges.c.amount), 0))
_SPENT_TODAY = _SPENT.where(charges.c.day == bindparam("day"))
SPENT_ON_PULL = _SPENT.where(about(charges))
_SPENT_UNDER = {
    Cap.PULL_REQUEST: SPENT_ON_PULL,
    Cap.REPOSITORY_DAY: _SPENT_TODAY.where(charges.c.repository_id == bindparam("of")),
    Cap.INSTALLATION_DAY: _SPENT_TODAY.where(charges.c.installation == bindparam("installation")),
    Cap.ATTEMPT: SPENT_ON_PULL.where(charges.c.attempt == bindparam("attempt")),
}


@dataclass(frozen=True)
class Ledger:
    database: Database
    monthly: MonthlyTotals
    clock: Callable[[], float]

    def spent_on(self, pull: PullRequest) -> int:
        return int(self.database.scalar(SPENT_ON_PULL, the(pull)))

    def carry_over(self, lease: Lease, pull: PullRequest, spent: int) -> None:
        """Count what a marker says was spent before this store began. It falls on no day."""
        known = select(func.count()).where(about(charges), charges.c.day == 0)
        place = {
            "repository_id": pull.repository_id,
            "repository": pull.repository,
            "number": pull.number,
        }
        with self.database.write() as connection:
            fence(connection, lease)
            if spent and not connection.scalar(known, the(pull)):
                earlier = {"day": 0, "installation": 0, "attempt": "", "model": "", "amount": spent}
                connection.execute(insert(charges).values(**place, **earlier))

    def left_this_month(self, pull: PullRequest, team: str, caps: BudgetPolicy) -> int | None:
        """What the monthly caps still allow, or None if there are none."""
        accounts = accounts_of(Month.of(self.clock()), pull, team, caps)
        with self.database.read() as connection:
            balances = self.monthly.balances(connection, accounts)
        return min((balance.left for balance in balances), default=None)

    def open_attempt(
        self, lease: Lease, installation: int, pull: PullRequest, caps: BudgetPolicy, team: str
    ) -> "AttemptMeter":
        return AttemptMeter(self, lease, installation, pull, caps, team)


@dataclass(frozen=True)
class AttemptMeter:
    ledger: Ledger
    lease: Lease
    installation: int
    pull: PullRequest
    caps: BudgetPolicy
    team: str
    attempt: str = field(default_factory=lambda: secrets.token_hex(8))

    def left(self) -> int:
        with self.ledger.database.read() as connection:
            return min(balance.left for balance in self._balances(connection, self._today()))

    def reserve(self, model: str, amount: int) -> int:
        day, monthly = self._today(), self.ledger.monthly
        accounts = self._accounts(day)
        with self.ledger.database.write() as connection:
            fence(connection, self.lease)
            self._lock_installation(connection)
            monthly.add(connection, accounts, 0)  # A team can span installations.
            # A cap that has just been lowered may let no request get as far as being settled.
            monthly.warn_if_due(connection, accounts)
            tightest = min(self._balances(connection, day), key=lambda balance: balance.left)
            if amount <= tightest.left:
                return self._charge(connection, day, model, amount)
        raise OverBudget(tightest)  # After the commit, which keeps the warning.

    def settle(self, charge: int, amount: int, usage: Usage) -> None:
        """The cost stays on the day, and so in the month, on which it was reserved."""
        # No fence: what was spent stays true after a lease is lost.
        with self.ledger.database.write() as connection:
            reserved = connection.execute(select(charges).where(charges.c.id == charge)).one()
            accounts = self._accounts(reserved.day)
            self.ledger.monthly.add(connection, accounts, amount - reserved.amount)
            settled = update(charges).values(amount=amount, usage=usage.model_dump_json())
            connection.execute(settled.where(charges.c.id == charge))
            self.ledger.monthly.warn_if_due(connection, accounts)

    def _charge(self, connection: Connection, day: int, model: str, amount: int) -> int:
        charge = insert(charges).values(
            day=day,
            reserved_at=self.ledger.clock(),
            installation=self.installation,
            repository_id=self.pull.repository_id,
            repository=self.pull.repository,
            number=self.pull.number,
            team=self.team,
            step=self.lease.work.key.step,
            attempt=self.attempt,
            model=model,
            amount=amount,
        )
        self.ledger.monthly.add(connection, self._accounts(day), amount)
        return int(connection.execute(charge.returning(charges.c.id)).scalar_one())

    def _accounts(self, day: int) -> list[Account]:
        return accounts_of(Month.of(day * SECONDS_PER_DAY), self.pull, self.team, self.caps)

    def _today(self) -> int:
        return day_of(self.ledger.clock())

    def _lock_installation(self, connection: Connection) -> None:
        """Its row puts in order the reservations under every cap but the monthly ones."""
        connection.execute(
            self.ledger.database.upsert(installations)
            .values(id=self.installation, paused_until=0)
            .on_conflict_do_update(
                index_elements=[installations.c.id],
                set_={"paused_until": installations.c.paused_until},
            )
        )

    def _balances(self, connection: Connection, day: int) -> list[Balance]:
        dollars = {
            Cap.PULL_REQUEST: self.caps.per_pull_request_usd,
            Cap.REPOSITORY_DAY: self.caps.per_day_usd,
            Cap.INSTALLATION_DAY: self.caps.per_installation_day_usd,
            Cap.ATTEMPT: self.caps.per_attempt_usd,
        }
        scope = {"day": day, "installation": self.installation, "attempt": self.attempt}
        scope |= the(self.pull)
        lifetime, *brief = (
            Balance(cap, micros(dollars[cap]), int(connection.scalar(spent, scope)))
            for cap, spent in _SPENT_UNDER.items()
        )
        # Of two caps that are equally tight, the check names the first: the one that lasts longer.
        return [lifetime, *self.ledger.monthly.balances(connection, self._accounts(day)), *brief]
