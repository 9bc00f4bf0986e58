"""The held queue: a listing of the holds in review records, and people's decisions on them.

An item that has ended is kept apart for a while, so that an old page or link can say how it did.
"""

import secrets
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import (
    ColumnElement,
    Connection,
    Executable,
    Row,
    Table,
    delete,
    func,
    select,
    update,
)

from controller.domain.audit import Entry, Kind
from controller.domain.budget import SECONDS_PER_DAY
from controller.domain.decision import Decision, Outcome, TooLate, accepted
from controller.domain.hold import Hold, HoldReason
from controller.domain.markdown import printable
from controller.domain.pull_request import PullRequest
from controller.domain.work import PullKey, Work
from controller.store.audit import AuditTrail, Origin
from controller.store.database import Database
from controller.store.names import current_names, ids_named_like
from controller.store.pauses import Pauses
from controller.store.queue import Queue
from controller.store.schema import ended_holds, held, queue

ENDED_KEPT_DAYS = 30
_STEP = "review"  # It carries decisions out.
_URGENCY = held.c.priority, held.c.created_at, held.c.id

Repositories = Collection[int] | None  # By id. None stands for all of them.


@dataclass(frozen=True)
class HeldItem:
    repository_id: int
    repository: str
    number: int
    installation: int
    title: str
    url: str
    hold: Hold
    decision: Decision | None  # The latest.

    @property
    def key(self) -> PullKey:
        return PullKey(self.repository, self.number, _STEP)

    @property
    def standing_decision(self) -> Decision | None:
        """One that failed has changed nothing."""
        return None if self.decision is None or self.decision.has_failed else self.decision

    @property
    def is_pending(self) -> bool:
        return self.decision is not None and self.decision.outcome is Outcome.PENDING

    @property
    def awaits_decision(self) -> bool:
        return not (self.hold.resolution or self.is_pending)


@dataclass(frozen=True)
class HeldQueue:
    database: Database
    queue: Queue
    audit: AuditTrail
    pauses: Pauses

    def mirror(
        self, connection: Connection, installation: int, pull: PullRequest, holds: Iterable[Hold]
    ) -> None:
        """Called in the transaction that saves these holds. A resolved one leaves the listing."""
        for hold in holds:
            row = {
                "repository_id": pull.repository_id,
                "repository": pull.repository,
                "number": pull.number,
                "installation": installation,
                "title": pull.title,
                "url": pull.url,
                "payload": hold.model_dump_json(exclude_defaults=True),
            }
            if hold.resolution:
                unlisted = delete(held).where(held.c.id == hold.id).returning(held.c.decision)
                if was := connection.execute(unlisted).first():
                    row |= {"id": hold.id, "at": self.database.now(), "decision": was.decision}
                    connection.execute(self.database.upsert(ended_holds).values(row))
                continue
            row |= {"reason": hold.reason, "priority": hold.priority, "created_at": hold.created_at}
            insert = self.database.upsert(held).values(id=hold.id, decided=False, **row)
            connection.execute(insert.on_conflict_do_update(index_elements=["id"], set_=row))

    def settle(self, connection: Connection, decisions: Iterable[Decision]) -> None:
        """Called in the transaction that saves what came of these decisions."""
        for decision in decisions:
            _put(connection, decision)

    def listed(
        self,
        reason: HoldReason | None = None,
        repository: str = "",
        limit: int | None = None,
        offset: int = 0,
        among: Repositories = None,
    ) -> list[HeldItem]:
        query = select(held).where(*_filters(reason, repository, among)).order_by(*_URGENCY)
        with self.database.read() as connection:
            return _items(connection, query.limit(limit).offset(offset))

    def count(
        self, reason: HoldReason | None = None, repository: str = "", among: Repositories = None
    ) -> int:
        query = select(func.count()).select_from(held).where(*_filters(reason, repository, among))
        return int(self.database.scalar(query))

    def lately_decided(self, limit: int, among: Repositories = None) -> list[HeldItem]:
        """Items that someone decided on and that have ended, the latest first."""
        query = select(ended_holds).where(
            ended_holds.c.decision.is_not(None), *_within(ended_holds, among)
        )
        with self.database.read() as connection:
            return _items(connection, query.order_by(ended_holds.c.at.desc()).limit(limit))

    def get(self, hold_id: str) -> HeldItem | None:
        """It may have ended."""
        with self.database.read() as connection:
            return _find(connection, hold_id)

    def successor(self, item: HeldItem) -> HeldItem | None:
        """The newest item that the same pull request has had listed since."""
        later = select(held).where(
            held.c.repository_id == item.repository_id,
            held.c.number == item.number,
            held.c.created_at >= item.hold.created_at,
            held.c.id != item.hold.id,
        )
        with self.database.read() as connection:
            found = _items(connection, later.order_by(held.c.created_at.desc()).limit(1))
        return next(iter(found), None)

    def decide(
        self,
        hold_id: str,
        publish: Sequence[str],
        reason: str,
        by: str,
        dismiss: Sequence[str] = (),
        *,
        may_slip: bool = True,
    ) -> Decision:
        """Publish these findings and dismiss the rest, which must include those in `dismiss`."""
        asked = Decision(
            id=f"decision-{secrets.token_hex(8)}",
            hold=hold_id,
            by=by,
            at=self.database.time(),
            publish=tuple(dict.fromkeys(publish)),
            dismiss=tuple(dismiss),
            note=printable(reason).strip(),
        )
        with self.database.write() as connection:
            item = _existing(connection, hold_id)
            # Locks the key's row, which rival deciders and the worker's every save also take first.
            self.queue.enqueue_within(connection, [Work(item.key, item.installation, asked.id)])
            item = _existing(connection, hold_id, lock=True)
            decision = accepted(asked, item.hold, item.standing_decision, may_slip=may_slip)
            if decision == item.decision:
                connection.rollback()
                return decision
            self._take(connection, item, decision)
        self.queue.announce([_STEP])
        return decision

    def delay(self, item: HeldItem) -> str:
        """What keeps the item's decision, or the check that follows it, from GitHub. Or ""."""
        if (decision := item.standing_decision) is None:
            return ""
        its = select(queue.c.due, queue.c.error).where(queue.c.key == str(item.key))
        with self.database.read() as connection:
            key = connection.execute(its).first()
        if key and key.error:
            dead = "An operator must retry its dead letter."
            then = dead if key.due is None else "It will be tried again."
            what = "The last try" if item.is_pending else "The check may be out of date. Its update"
            return f"{what} failed ({key.error}). {then}"
        if not item.is_pending:
            return ""
        if key is None:
            return f"GitHub no longer shows {item.repository}#{item.number} to pullwarden."
        if decision.publish and (pause := self.pauses.covering(item.repository)):
            return f"{pause.by} has paused pullwarden. It goes on when that is lifted."
        if seconds := self.queue.paused_for(item.installation):
            return f"GitHub's rate limit ends in {seconds:.0f} seconds."
        return ""

    def forget_old_endings(self) -> None:
        is_old = ended_holds.c.at < self.database.now() - ENDED_KEPT_DAYS * SECONDS_PER_DAY
        with self.database.write() as connection:
            connection.execute(delete(ended_holds).where(is_old))

    def _take(self, connection: Connection, item: HeldItem, decision: Decision) -> None:
        work = Work(item.key, item.installation, decision.id, (decision.intent,))
        self.queue.enqueue_within(connection, [work])
        _put(connection, decision)
        text = f"Decided on held item {decision.hold}: {decision.choice}. {decision.note}".strip()
        entry = Entry(Kind.HUMAN, text, decision.details, decision.by)
        origin = Origin(item.repository_id, item.repository, item.number, decision.id, "")
        self.audit.append_within(connection, origin, [entry])


def _put(connection: Connection, decision: Decision) -> None:
    stored = {"decision": decision.model_dump_json()}
    listed = update(held).where(held.c.id == decision.hold).values(decided=not decision.has_failed)
    if not connection.execute(listed.values(stored)).rowcount:
        ended = update(ended_holds).where(ended_holds.c.id == decision.hold)
        connection.execute(ended.values(stored))


def _find(connection: Connection, hold_id: str, *, lock: bool = False) -> HeldItem | None:
    for table in (held, ended_holds):  # In the order that an item moves, so that none is missed.
        query = select(table).where(table.c.id == hold_id)
        if found := _items(connection, query.with_for_update() if lock else query):
            return found[0]
    return None


def _existing(connection: Connection, hold_id: str, *, lock: bool = False) -> HeldItem:
    if item := _find(connection, hold_id, lock=lock):
        return item
    raise TooLate(f"nothing is held as {hold_id}")


def _within(table: Table, among: Repositories) -> list[ColumnElement[bool]]:
    return [] if among is None else [table.c.repository_id.in_(among)]


def _filters(
    reason: HoldReason | None, repository: str, among: Repositories
) -> list[ColumnElement[bool]]:
    filters = _within(held, among)
    if reason:
        filters.append(held.c.reason == reason)
    if repository:
        as_listed = held.c.repository.contains(repository, autoescape=True)
        filters.append(as_listed | held.c.repository_id.in_(ids_named_like(repository)))
    return filters


def _items(connection: Connection, query: Executable) -> list[HeldItem]:
    """Each under its repository's current name, since a decision is queued by that name."""
    rows = connection.execute(query).all()
    names = current_names(connection, {row.repository_id for row in rows})
    return [_item(row, names.get(row.repository_id, row.repository)) for row in rows]


def _item(row: Row[*tuple[Any, ...]], repository: str) -> HeldItem:
    return HeldItem(
        repository_id=row.repository_id,
        repository=repository,
        number=row.number,
        installation=row.installation,
        title=row.title,
        url=row.url,
        hold=Hold.model_validate_json(row.payload),
        decision=Decision.model_validate_json(row.decision) if row.decision else None,
    )
