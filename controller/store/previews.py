"""What the checks that are observed, or only warn, would say if they were enforced."""

from collections import Counter
from dataclasses import dataclass
from typing import Self

from sqlalchemy import ColumnElement, bindparam, select

from controller.domain.check import Check, Conclusion, Mode
from controller.domain.frozen import Frozen
from controller.domain.last_seen import LastSeen
from controller.domain.pull_request import PullRequest
from controller.domain.text import counted
from controller.domain.work import Lease, PullKey
from controller.store.database import Database
from controller.store.queue import fence
from controller.store.records import about, the
from controller.store.schema import open_pulls, previews

_LOAD = select(previews.c.payload).where(
    about(previews), previews.c.check_name == bindparam("name")
)


class Preview(Frozen, frozen=True):
    check: str
    mode: Mode
    head: str
    title: str
    summary: str  # Markdown.
    failing_rules: tuple[str, ...] = ()

    @property
    def as_check(self) -> Check:
        """For commands that print the checks, when there is none on GitHub to print."""
        return Check(self.check, Conclusion.NEUTRAL, f"Observed only: {self.title}", self.summary)


@dataclass(frozen=True)
class Forecast:
    """What enforcing one check would do to the open pull requests on which it is not enforced."""

    check: str
    modes: Counter[Mode]
    failing: int
    by_rule: Counter[str]
    by_repository: Counter[str]

    @property
    def sentence(self) -> str:
        pulls = counted(self.modes.total(), "open pull request")
        modes = " or ".join(sorted(self.modes))
        return f"Enforced, {self.check} would fail {self.failing} of {pulls} in {modes} mode."

    @classmethod
    def of_each_check(cls, previews: list[tuple[str, int, Preview]]) -> list[Self]:
        return [cls._of(check, previews) for check in sorted({it.check for _, _, it in previews})]

    @classmethod
    def _of(cls, check: str, previews: list[tuple[str, int, Preview]]) -> Self:
        ours = [(repository, it) for repository, _, it in previews if it.check == check]
        failing = [(repository, it) for repository, it in ours if it.failing_rules]
        return cls(
            check=check,
            modes=Counter(it.mode for _, it in ours),
            failing=len(failing),
            by_rule=Counter(rule for _, it in failing for rule in it.failing_rules),
            by_repository=Counter(repository for repository, _ in failing),
        )


@dataclass(frozen=True)
class Previews:
    database: Database

    def put(self, lease: Lease, pull: PullRequest, preview: Preview) -> bool:
        """Returns whether it is news."""
        payload = preview.model_dump_json(exclude_defaults=True)
        if self.database.scalar(_LOAD, {**the(pull), "name": preview.check}) == payload:
            return False
        row = {"repository_id": pull.repository_id, "number": pull.number, "payload": payload}
        with self.database.write() as connection:
            fence(connection, lease)
            replace = self.database.replacing(previews)
            connection.execute(replace, row | {"check_name": preview.check})
        return True

    def observed(self, key: PullKey) -> dict[str, Check]:
        """By name, the checks of one pull request that were recorded instead of written."""
        named = open_pulls.c.repository == key.repository, open_pulls.c.number == key.number
        ours = (preview for _, _, preview in self.current(*named))
        return {it.check: it.as_check for it in ours if it.mode is Mode.OBSERVE}

    def in_repository(self, repository_id: int) -> list[tuple[str, int, Preview]]:
        return self.current(open_pulls.c.repository_id == repository_id)

    def current(self, *filters: ColumnElement[bool]) -> list[tuple[str, int, Preview]]:
        """With each open pull request's repository and number."""
        is_same = (previews.c.repository_id == open_pulls.c.repository_id) & (
            previews.c.number == open_pulls.c.number
        )
        columns = open_pulls.c.repository, open_pulls.c.number, open_pulls.c.watch
        query = select(*columns, previews.c.payload).join_from(previews, open_pulls, is_same)
        with self.database.read() as connection:
            return [
                (repository, number, preview)
                for repository, number, seen, payload in connection.execute(query.where(*filters))
                if (preview := Preview.model_validate_json(payload)).check
                in LastSeen.model_validate_json(seen).previewed
            ]
