"""The audit trail, which triggers keep append-only, its transcripts, and one PR's story."""

import json
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Self

from sqlalchemy import Connection, Executable, delete, exc, insert, select, update

from controller.domain.audit import Entry, Kind
from controller.domain.budget import SECONDS_PER_DAY
from controller.domain.markdown import printable
from controller.domain.pull_request import digest
from controller.store.database import Database
from controller.store.ledger import SPENT_ON_PULL
from controller.store.schema import audit, transcript_uses, transcripts

PUBLIC = "public"  # The detail that stores `Entry.public`.
_EXPIRED_AT_ONCE = 200
_KINDS = frozenset(Kind)


@dataclass(frozen=True)
class Origin:
    """What all the entries of one reconcile have in common."""

    repository_id: int
    repository: str
    number: int
    delivery: str
    policy: str

    @classmethod
    def of_fleet(cls) -> Self:
        """For what an operator does to no one pull request."""
        return cls(0, "", 0, "", "")


@dataclass(frozen=True)
class Row:
    id: int
    at: float
    kind: Kind | str  # Plain text if only a later release knows it.
    text: str
    details: dict[str, Any]
    actor: str
    delivery: str
    policy: str


class AuditTrail:
    def __init__(self, database: Database) -> None:
        self.database = database
        self._append = insert(audit).values(at=database.now())
        keep = database.upsert(transcripts).values(at=database.now())
        self._keep = keep.on_conflict_do_update(
            index_elements=["digest"], set_={"at": keep.excluded.at}
        )
        self._use = database.upsert(transcript_uses).on_conflict_do_nothing()

    def append(self, origin: Origin, entries: Sequence[Entry]) -> None:
        if entries:
            with self.database.write() as connection:
                self.append_within(connection, origin, entries)

    def append_within(
        self, connection: Connection, origin: Origin, entries: Sequence[Entry]
    ) -> None:
        rows = []
        for entry in entries:
            details = {**entry.details, **({PUBLIC: True} if entry.public else {})}
            if entry.transcript:
                details["transcript"] = name = digest(entry.transcript)
                kept = {"digest": name, "content": printable(entry.transcript)}
                connection.execute(self._keep, kept)
                user = {"repository_id": origin.repository_id, "number": origin.number}
                connection.execute(self._use, {"digest": name, **user})
            said = {
                "text": printable(entry.text),
                "details": json.dumps(details),
                "actor": entry.actor,
            }
            rows.append({**vars(origin), "kind": entry.kind, **said})
        if rows:
            connection.execute(self._append, rows)

    def repository_id(self, repository: str) -> int | None:
        """Of the repository that last had this name. Its story goes back through renames."""
        query = select(audit.c.repository_id).where(audit.c.repository == repository)
        found: int | None = self.database.scalar(query.order_by(audit.c.id.desc()).limit(1))
        return found

    def story(self, repository_id: int, number: int) -> list[Row]:
        """With the entries about its whole repository, which have the number 0."""
        columns = (audit.c[name] for name in Row.__annotations__)
        about = (audit.c.repository_id == repository_id) & audit.c.number.in_((0, number))
        with self.database.read() as connection:
            rows = connection.execute(select(*columns).where(about).order_by(audit.c.id)).mappings()
            return [
                Row(**{**it, "kind": _kind(it["kind"]), "details": json.loads(it["details"])})
                for it in rows
            ]

    def cost(self, repository_id: int, number: int) -> int:
        return int(self.database.scalar(SPENT_ON_PULL, {"of": repository_id, "pull": number}))

    def transcript(self, name: str, used_by: Collection[int] | None = None) -> str | None:
        """With `used_by`, only if one of those repositories has it."""
        query = select(transcripts.c.content).where(transcripts.c.digest == name)
        if used_by is not None:
            uses = transcript_uses.c
            theirs = select(uses.digest).where(uses.digest == name, uses.repository_id.in_(used_by))
            query = query.where(theirs.exists())
        content: str | None = self.database.scalar(query)
        return content

    def expire_transcripts(self, days: float) -> None:
        """In batches, so that lowering the setting makes no transaction that outlasts its limit."""
        is_old = transcripts.c.at <= self.database.now() - days * SECONDS_PER_DAY
        batch = select(transcripts.c.digest).where(is_old).limit(_EXPIRED_AT_ONCE).correlate(None)
        expired = delete(transcripts).where(is_old, transcripts.c.digest.in_(batch))
        while True:
            with self.database.write() as connection:
                names = connection.scalars(expired.returning(transcripts.c.digest)).all()
                connection.execute(
                    delete(transcript_uses).where(transcript_uses.c.digest.in_(names))
                )
            if len(names) < _EXPIRED_AT_ONCE:
                return

    def tampering_allowed(self) -> list[str]:
        """Tries to change a row of its own, names each way that worked, and rolls it all back."""
        probe = audit.c.repository_id == -1
        attempts: dict[str, Executable] = {
            "UPDATE": update(audit).where(probe).values(text="changed"),
            "DELETE": delete(audit).where(probe),
        }
        allowed = []
        with self.database.write() as connection:
            self.append_within(
                connection, Origin(-1, "", 0, "", ""), [Entry(Kind.DECISION, "probe")]
            )
            for name, statement in attempts.items():
                try:
                    with connection.begin_nested():
                        connection.execute(statement)
                    allowed.append(name)
                except exc.DBAPIError as refusal:
                    if "append-only" not in str(refusal):
                        raise
            connection.rollback()
        return allowed


def _kind(stored: str) -> Kind | str:
    return Kind(stored) if stored in _KINDS else stored


@dataclass(frozen=True)
class Story:
    repository: str
    number: int
    timeline: list[Row]
    findings: list[dict[str, Any]]  # Each as it last stood, with its `fate`.
    policy: str  # The digest of the last that applied.
    policy_sources: list[str]
    cost: int


def story_of(trail: AuditTrail, repository: str, number: int) -> Story | None:
    repository_id = trail.repository_id(repository)
    rows = [] if repository_id is None else trail.story(repository_id, number)
    if repository_id is None or not rows:
        return None
    sources = [row.details["policy_sources"] for row in rows if "policy_sources" in row.details]
    return Story(
        repository=repository,
        number=number,
        timeline=each_delivery_once(rows),
        findings=last_findings(rows),
        policy=next((row.policy for row in reversed(rows) if row.policy), ""),
        policy_sources=sources[-1] if sources else [],
        cost=trail.cost(repository_id, number),
    )


def last_findings(rows: Iterable[Row]) -> list[dict[str, Any]]:
    by_id = {row.details["id"]: row.details for row in rows if row.kind is Kind.FINDING}
    return list(by_id.values())


def each_delivery_once(rows: list[Row]) -> list[Row]:
    """Each step and each try that a delivery led to has recorded it, and what it asked for."""
    told, once = set(), []
    for row in rows:
        telling = (row.kind, str(row.details.get("delivery", row.id)))
        if telling not in told:
            told.add(telling)
            once.append(row)
    return once
