"""How much of each daily and monthly cap is used, as the ledger would count it now."""

import math
from collections.abc import Collection
from dataclasses import dataclass

from controller.domain.budget import NO_TEAM, WARNING_PERCENT, Cap, Month, Scope, day_of, micros
from controller.reconcile.observe import Clients


@dataclass(frozen=True)
class CapUse:
    cap: Cap
    key: int | str  # A repository's or an installation's id, or a team's name.
    name: str
    spent: int
    limit: int

    @property
    def is_shared(self) -> bool:
        """Whether several repositories spend against it."""
        return self.cap not in (Cap.REPOSITORY_DAY, Cap.REPOSITORY_MONTH)

    @property
    def share(self) -> float:
        return self.spent / self.limit if self.limit else math.inf

    @property
    def is_near(self) -> bool:
        return self.spent * 100 >= self.limit * WARNING_PERCENT


def cap_uses(clients: Clients, repository_ids: Collection[int] | None) -> list[CapUse]:
    """Of the caps that bind these repositories and have any spend, the most used first.

    Where policies give one team or installation different caps, each is listed.
    """
    store, policies, now = clients.store, clients.policies(), clients.clock()
    month, today = Month.of(now), range(day_of(now), day_of(now) + 1)
    by_repository = store.spend.by("repository_id", today)
    by_installation = store.spend.by("installation", today)
    repository_months = store.monthly.spent(month, Scope.REPOSITORY)
    team_months = store.monthly.spent(month, Scope.TEAM)
    installations = store.spend.of(repository_ids).installations(month)
    uses = set[CapUse]()
    for it, name in store.spend.names(installations).items():
        policy, installation = policies.resolve(name).policy, installations[it]
        budget, team, owner = policy.budget, policy.team, name.partition("/")[0]
        accounts = (
            (Cap.REPOSITORY_DAY, it, name, by_repository[it]),
            (Cap.REPOSITORY_MONTH, it, name, repository_months[str(it)]),
            (Cap.TEAM_MONTH, team or NO_TEAM, team or NO_TEAM, team_months[team]),
            (Cap.INSTALLATION_DAY, installation, owner, by_installation[installation]),
        )
        dollars = {
            Cap.REPOSITORY_DAY: budget.per_day_usd,
            Cap.REPOSITORY_MONTH: budget.per_month_usd,
            Cap.TEAM_MONTH: budget.per_team_month_usd,
            Cap.INSTALLATION_DAY: budget.per_installation_day_usd,
        }
        for cap, key, label, spent in accounts:
            if spent and (limit := dollars[cap]) is not None:
                uses.add(CapUse(cap, key, label, spent, micros(limit)))
    return sorted(uses, key=lambda it: (-it.share, it.name, it.cap))
