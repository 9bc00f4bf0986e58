"""The repositories that we cover and their open pull requests, as last reported on."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache
from typing import NamedTuple

from sqlalchemy import Connection, Executable, bindparam, delete, select, union, update

from controller.domain.last_seen import LastSeen
from controller.domain.pull_request import PullRequest
from controller.domain.work import FIRST_STEP, CommitKey, Lease, PullKey, Work
from controller.store.database import Database
from controller.store.queue import Queue, fence
from controller.store.records import about, the
from controller.store.schema import closed_pulls, open_pulls, previews, repositories

_HEAD = select(open_pulls.c.head_sha).where(about(open_pulls))
_RECALL = select(
    select(open_pulls.c.watch).where(about(open_pulls)).scalar_subquery(),
    select(repositories.c.since).where(repositories.c.id == bindparam("of")).scalar_subquery(),
)
_ON_COMMIT = select(open_pulls.c.number, open_pulls.c.watch).where(
    open_pulls.c.repository == bindparam("name"), open_pulls.c.head_sha == bindparam("sha")
)


class Recalled(NamedTuple):
    last_seen: LastSeen | None = None
    predates_install: bool = False


@dataclass(frozen=True)
class Inventory:
    database: Database
    queue: Queue

    def recall(self, pull: PullRequest) -> Recalled:
        with self.database.read() as connection:
            payload, covered_since = connection.execute(_RECALL, the(pull)).one()
        seen = None if payload is None else LastSeen.model_validate_json(payload)
        return Recalled(seen, pull.created_at < int(covered_since or 0))

    def all_last_seen(self, repository_id: int) -> dict[int, LastSeen]:
        mine = open_pulls.c.repository_id == repository_id
        with self.database.read() as connection:
            rows = connection.execute(select(open_pulls.c.number, open_pulls.c.watch).where(mine))
            return {number: LastSeen.model_validate_json(payload) for number, payload in rows}

    def enqueue_events(self, work: Sequence[Work]) -> None:
        """News of a commit's CI goes to the pull requests that follow it. Most goes to none.

        A head that is not known yet loses nothing: once it is validated, its steps are queued.
        """
        followers = cache(self._followers)
        addressed = []
        for item in work:
            if isinstance(item.key, CommitKey) and item.key.step != FIRST_STEP:
                addressed += [replace(item, key=key) for key in followers(item.key)]
            else:
                addressed.append(item)
        self.queue.enqueue(addressed)

    def _followers(self, key: CommitKey) -> list[PullKey]:
        with self.database.read() as connection:
            rows = connection.execute(_ON_COMMIT, {"name": key.repository, "sha": key.sha}).all()
        return [
            PullKey(key.repository, number, key.step)
            for number, payload in rows
            if key.step in LastSeen.model_validate_json(payload).following_ci
        ]

    @contextmanager
    def noting_reported(
        self, lease: Lease, installation: int, pull: PullRequest, seen: LastSeen
    ) -> Iterator[Connection]:
        """Whatever the block writes is committed with it.

        It also wakes the pull requests on a commit that this one has left: its verdict went too.
        """
        woken: list[Work] = []
        row = {
            "repository_id": pull.repository_id,
            "number": pull.number,
            "repository": pull.repository,
            "installation": installation,
            "head_sha": pull.head_sha,
            "watch": seen.model_dump_json(exclude_defaults=True),
        }
        with self.database.write() as connection:
            fence(connection, lease)
            last_head = connection.scalar(_HEAD, the(pull))
            if pull.is_open:
                connection.execute(self.database.replacing(open_pulls), row)
            else:
                for table in (open_pulls, previews):
                    connection.execute(delete(table).where(about(table)), the(pull))
                connection.execute(self._note_closed(pull))
            if last_head and (last_head != pull.head_sha or not pull.is_open):
                left_behind = select(open_pulls.c.number).where(
                    open_pulls.c.repository_id == pull.repository_id,
                    open_pulls.c.head_sha == last_head,
                )
                keys = (PullKey(pull.repository, it) for it in connection.scalars(left_behind))
                woken += map(lease.follow_up, keys)
                self.queue.enqueue_within(connection, woken)
            yield connection
        self.queue.announce(work.key.step for work in woken)

    def _note_closed(self, pull: PullRequest) -> Executable:
        now = self.database.now()
        row = {"repository_id": pull.repository_id, "number": pull.number, "at": now}
        insert = self.database.upsert(closed_pulls).values(row)
        return insert.on_conflict_do_update(
            index_elements=closed_pulls.primary_key, set_={"at": now}
        )

    def mark_stale(self, key: PullKey) -> None:
        """The next sweep will enqueue this pull request."""
        named = (open_pulls.c.repository == key.repository) & (open_pulls.c.number == key.number)
        stored = select(open_pulls.c.watch).where(named).with_for_update()
        with self.database.write() as connection:
            if payload := connection.scalar(stored):
                stale = (
                    LastSeen.model_validate_json(payload).changed(fingerprint="").model_dump_json()
                )
                connection.execute(update(open_pulls).where(named).values(watch=stale))

    def cover(self, installation: int, names: Mapping[int, str], since: float) -> None:
        """Make these the installation's repositories. A new one counts as covered from `since`."""
        known = select(repositories.c.id, repositories.c.name)
        known = known.where(repositories.c.installation == installation)
        with self.database.write() as connection:
            before = dict(connection.execute(known).all())
            for repository_id, name in names.items() - before.items():
                row = {"name": name, "installation": installation}
                insert = self.database.upsert(repositories).values(
                    id=repository_id, since=since, **row
                )
                connection.execute(insert.on_conflict_do_update(index_elements=["id"], set_=row))
            for repository_id in before.keys() - names.keys():
                connection.execute(delete(repositories).where(repositories.c.id == repository_id))
                connection.execute(
                    delete(open_pulls).where(open_pulls.c.repository_id == repository_id)
                )

    def keep_only(self, installations: Collection[int]) -> None:
        """Forget what the others covered. Records and spend stay, in case they return."""
        with self.database.write() as connection:
            for table in (repositories, open_pulls):
                connection.execute(delete(table).where(table.c.installation.not_in(installations)))

    def repository_names(self) -> list[str]:
        with self.database.read() as connection:
            both = union(select(repositories.c.name), select(open_pulls.c.repository))
            return list(connection.scalars(both))

    def open_in(self, repository: str) -> list[Work]:
        query = select(open_pulls.c.number, open_pulls.c.installation)
        with self.database.read() as connection:
            rows = connection.execute(query.where(open_pulls.c.repository == repository))
            return [Work(PullKey(repository, number), it, background=True) for number, it in rows]
