"""Spend. Each model request is charged its worst case first, so caps hold across workers."""

import secrets
from collections.abc import Callable
from dataclasses import dataclass, field

from sqlalchemy import Connection, bindparam, func, insert, select, update

from controller.domain.budget import Balance, Cap, OverBudget, Usage, day_of, micros
from controller.domain.policy import BudgetPolicy
from controller.domain.pull_request import PullRequest
from controller.domain.work import Lease
from controller.store.database import Database
from controller.store.queue import fence
from controller.store.records import about, the
from controller.store.schema import charges, installations
from controller.store.tallies import SPEND_BY_MODEL, SPEND_BY_REPOSITORY, Tallies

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

    def open_attempt(
        self, lease: Lease, installation: int, pull: PullRequest, caps: BudgetPolicy
    ) -> "AttemptMeter":
        return AttemptMeter(self, lease, installation, pull, caps)


@dataclass(frozen=True)
class AttemptMeter:
    ledger: Ledger
    lease: Lease
    installation: int
    pull: PullRequest
    caps: BudgetPolicy
    attempt: str = field(default_factory=lambda: secrets.token_hex(8))

    def left(self) -> int:
        with self.ledger.database.read() as connection:
            return min(balance.left for balance in self._balances(connection, self._today()))

    def reserve(self, model: str, amount: int) -> int:
        day = self._today()
        with self.ledger.database.write() as connection:
            fence(connection, self.lease)
            self._lock_installation(connection)
            tightest = min(self._balances(connection, day), key=lambda balance: balance.left)
            if amount > tightest.left:
                raise OverBudget(tightest)
            charge = insert(charges).values(
                day=day,
                installation=self.installation,
                repository_id=self.pull.repository_id,
                repository=self.pull.repository,
                number=self.pull.number,
                attempt=self.attempt,
                model=model,
                amount=amount,
            )
            self._tally(connection, day, model, amount)
            return int(connection.execute(charge.returning(charges.c.id)).scalar_one())

    def settle(self, charge: int, amount: int, usage: Usage) -> None:
        # No fence: what was spent stays true after a lease is lost.
        with self.ledger.database.write() as connection:
            reserved = connection.execute(select(charges).where(charges.c.id == charge)).one()
            self._tally(connection, reserved.day, reserved.model, amount - reserved.amount)
            settled = update(charges).values(amount=amount, usage=usage.model_dump_json())
            connection.execute(settled.where(charges.c.id == charge))

    def _tally(self, connection: Connection, day: int, model: str, amount: int) -> None:
        keys = (SPEND_BY_MODEL, model), (SPEND_BY_REPOSITORY, self.pull.repository)
        Tallies(self.ledger.database).add(connection, day, dict.fromkeys(keys, amount))

    def _today(self) -> int:
        return day_of(self.ledger.clock())

    def _lock_installation(self, connection: Connection) -> None:
        """Every cap lies within one installation, so its row puts reservations in order."""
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
        return [
            Balance(cap, micros(dollars[cap]), int(connection.scalar(spent, scope)))
            for cap, spent in _SPENT_UNDER.items()
        ]
