"""Proposed lessons: who said each, and what has become of it.

Whoever writes holds the repository's lock on lessons, so what it has read stays true.
"""

import json
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import asdict, dataclass
from enum import StrEnum
from typing import Any
from unicodedata import normalize

from sqlalchemy import Connection, Row, delete, insert, select, update

from controller.domain.lessons import EVERYWHERE, Lesson
from controller.domain.pull_request import PullRequest, digest
from controller.domain.work import Lease
from controller.store.database import Database
from controller.store.queue import fence
from controller.store.schema import lessons

# For one repository.
MAX_UNDECIDED = 100
MAX_DECIDED = 1_000
MAX_SOURCES = 10  # Of one lesson.


class State(StrEnum):
    WAITING = "waiting"  # It is in no pull request yet.
    PROPOSED = "proposed"
    ADOPTED = "adopted"
    DECLINED = "declined"

    @property
    def is_decided(self) -> bool:
        return self in (State.ADOPTED, State.DECLINED)


@dataclass(frozen=True)
class Progress:
    state: State = State.WAITING
    # These two are saved before the branch is moved, so a waiting lesson may be on it already.
    branch: str = ""
    commit_sha: str = ""
    pull_url: str = ""


@dataclass(frozen=True)
class Source:
    """A comment that proposed it."""

    url: str
    number: int
    by: str
    at: float


@dataclass(frozen=True)
class Proposal:
    id: str
    lesson: Lesson  # As it was first said.
    sources: tuple[Source, ...]
    progress: Progress

    @property
    def state(self) -> State:
        return self.progress.state

    @property
    def paths(self) -> tuple[str, ...]:
        """For people to read: none if it is for the whole repository."""
        return () if self.lesson.paths == EVERYWHERE else self.lesson.paths


def identity(lesson: Lesson) -> str:
    """Repeats have the same paths and words. Anything looser would take a rule for its opposite."""
    text = normalize("NFKC", lesson.text).casefold()
    words = re.sub(r"[`'\"“”‘’]|[.,;:!?。](?=\s|$)", "", text).split()
    return digest(" ".join(words), *sorted(lesson.paths))[:12]


def by_state(proposals: Iterable[Proposal]) -> list[Proposal]:
    """Those that need a person come first, and among them the most repeated."""
    return sorted(proposals, key=lambda it: (list(State).index(it.state), -len(it.sources)))


@dataclass(frozen=True)
class Lessons:
    database: Database

    def of(self, repository_id: int) -> list[Proposal]:
        """The oldest first."""
        with self.database.read() as connection:
            return _proposals(connection, repository_id)

    def said_at(self, repository_id: int, url: str) -> str | None:
        """The id of the lesson that this comment proposed."""
        this = lessons.c.repository_id == repository_id, lessons.c.url == url
        found: str | None = self.database.scalar(select(lessons.c.id).where(*this))
        return found

    def repository_ids(self, among: Collection[int] | None) -> set[int]:
        """Those that have any. None stands for all."""
        query = select(lessons.c.repository_id).distinct()
        if among is not None:
            query = query.where(lessons.c.repository_id.in_(among))
        with self.database.read() as connection:
            return set(connection.scalars(query))

    def add(self, lease: Lease, pull: PullRequest, lesson: Lesson, by: str) -> str | None:
        """Its id, or None if too many are undecided. A repeat shares the first one's progress."""
        lesson_id, ours = identity(lesson), lessons.c.repository_id == pull.repository_id
        with self.database.write() as connection:
            fence(connection, lease)
            known = _proposals(connection, pull.repository_id)
            first = next((it for it in known if it.id == lesson_id), None)
            if first and len(first.sources) >= MAX_SOURCES:
                return lesson_id
            if not first and sum(not it.state.is_decided for it in known) >= MAX_UNDECIDED:
                return None
            row = insert(lessons).values(
                repository_id=pull.repository_id,
                url=lesson.source_url,
                id=lesson_id,
                repository=pull.repository,
                number=pull.number,
                by=by,
                at=self.database.now(),
                text=lesson.text,
                paths=json.dumps(lesson.paths),
                **asdict(first.progress if first else Progress()),
            )
            connection.execute(row)
            decided = [it for it in known if it.state.is_decided and it is not first]
            stalest = sorted(decided, key=lambda it: it.sources[-1].at)[:-MAX_DECIDED]
            dropped = lessons.c.id.in_([it.id for it in stalest])
            connection.execute(delete(lessons).where(ours, dropped))
        return lesson_id

    def move(
        self, lease: Lease, repository_id: int, proposals: Iterable[Proposal], to: Progress
    ) -> None:
        if ids := [it.id for it in proposals if it.progress != to]:
            these = lessons.c.repository_id == repository_id, lessons.c.id.in_(ids)
            with self.database.write() as connection:
                fence(connection, lease)
                connection.execute(update(lessons).where(*these).values(asdict(to)))


def _proposals(connection: Connection, repository_id: int) -> list[Proposal]:
    query = select(lessons).where(lessons.c.repository_id == repository_id)
    repeats = defaultdict(list)
    for row in connection.execute(query.order_by(lessons.c.at, lessons.c.url)):
        repeats[row.id].append(row)
    return list(map(_proposal, repeats.values()))


def _proposal(rows: Sequence[Row[*tuple[Any, ...]]]) -> Proposal:
    first = rows[0]
    return Proposal(
        first.id,
        Lesson(text=first.text, paths=tuple(json.loads(first.paths)), source_url=first.url),
        tuple(Source(row.url, row.number, row.by, row.at) for row in rows),
        Progress(State(first.state), first.branch, first.commit_sha, first.pull_url),
    )
