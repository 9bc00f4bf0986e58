"""Counts of what became of findings.

The fleet's come from tallies, which name no repository and are kept for good. A repository's come
from a row for each finding, which is forgotten with its pull request.
"""

import json
from collections.abc import Collection, Mapping
from dataclasses import dataclass

from sqlalchemy import ColumnElement, Connection, func, select

from controller.domain.acceptance import (
    IGNORED_AFTER_DAYS,
    WHILE_HELD,
    Counts,
    FindingOutcome,
    Outcome,
)
from controller.domain.budget import SECONDS_PER_DAY
from controller.domain.pull_request import PullRequest
from controller.store.database import Database
from controller.store.schema import finding_outcomes, open_pulls
from controller.store.tallies import ACCEPTANCE, Tallies

RECENT_DAYS = 90


@dataclass(frozen=True)
class Acceptance:
    database: Database

    def note(
        self, connection: Connection, pull: PullRequest, outcomes: Mapping[str, FindingOutcome]
    ) -> None:
        """`outcomes` has those that have just changed, by the finding's id."""
        if not outcomes:
            return
        at = connection.scalar(select(self.database.now()))
        shared = {"repository_id": pull.repository_id, "number": pull.number, "at": at}
        rows = [
            shared | {"finding": name, "counted_in": json.dumps(it.groups), "outcome": it.outcome}
            for name, it in outcomes.items()
        ]
        connection.execute(self.database.replacing(finding_outcomes), rows)

    def of_fleet(self) -> Counts:
        counts = Counts()
        for key, amount in Tallies(self.database).by_key(ACCEPTANCE).items():
            group, _, outcome = key.rpartition(" ")
            counts[group, Outcome(outcome)] = amount
        return self._with_waiting_apart(+counts)

    def of_repositories(self, ids: Collection[int], writable: Collection[int] | None) -> Counts:
        """Of recent findings. Those that were never posted count only in `writable`, if given."""
        row = finding_outcomes.c
        which = row.repository_id.in_(ids) & self._is_within(RECENT_DAYS)
        if writable is not None:
            which &= row.repository_id.in_(writable) | row.outcome.not_in(WHILE_HELD.values())
        return self._with_waiting_apart(self._count(which), which)

    def _with_waiting_apart(self, counts: Counts, *which: ColumnElement[bool]) -> Counts:
        row = finding_outcomes.c
        is_open = select(open_pulls.c.number).where(
            open_pulls.c.repository_id == row.repository_id, open_pulls.c.number == row.number
        )
        is_waiting = (row.outcome == Outcome.UNANSWERED) & self._is_within(IGNORED_AFTER_DAYS)
        # Only as many as were counted: the two are read one after the other.
        waiting = self._count(is_waiting, is_open.exists(), *which) & counts
        apart = Counts({(group, Outcome.WAITING): it for (group, _), it in waiting.items()})
        return counts - waiting + apart

    def _count(self, *which: ColumnElement[bool]) -> Counts:
        keys, counts = (finding_outcomes.c.counted_in, finding_outcomes.c.outcome), Counts()
        query = select(*keys, func.count()).where(*which).group_by(*keys)
        with self.database.read() as connection:
            for groups, outcome, amount in connection.execute(query):
                counts.update({(group, Outcome(outcome)): amount for group in json.loads(groups)})
        return counts

    def _is_within(self, days: int) -> ColumnElement[bool]:
        return finding_outcomes.c.at > self.database.time() - days * SECONDS_PER_DAY
