"""The failures that replicas have seen, each kept until one of them sees a success."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from sqlalchemy import ColumnElement, and_, case, delete, select

from controller.domain.failure import Component, Failure, Subject
from controller.domain.health import EXPIRY_SECONDS
from controller.store.database import Database
from controller.store.notes import MISSING_MODEL
from controller.store.schema import failures, notes

_ALL = select(failures).where(failures.c.component.in_(list(Component)))


@dataclass(frozen=True)
class Failures:
    database: Database

    def all(self) -> list[Failure]:
        with self.database.read() as connection:
            rows = connection.execute(_ALL).all()
        return [
            Failure(
                Subject(Component(it.component), it.name, it.installation, it.repository_id),
                it.detail,
                it.since,
                it.last_seen,
                it.ends_at,
            )
            for it in rows
        ]

    def merge(self, successes: Mapping[Subject, float], new: Sequence[Failure], now: float) -> None:
        """Takes in what one replica saw. It writes only if there is a failure to add or to end.

        `now` is by that replica's clock. Times are stored by the database's, which all share.
        """
        mended = [it for it in self.all() if it.subject.scope in successes]
        if not (mended or new):
            return
        skew = self.database.time() - now
        for failure in mended:
            succeeded_at = successes[failure.subject.scope] + skew
            if failure.last_seen <= succeeded_at:  # Asked twice, as it may just have recurred.
                self._delete(_is_of(failure.subject), failures.c.last_seen <= succeeded_at)
        if new:
            self._add(sorted(new, key=lambda it: it.subject), skew)

    def expire(self) -> None:
        now = self.database.now()
        is_old = failures.c.ends_at.is_(None) & (failures.c.last_seen < now - EXPIRY_SECONDS)
        self._delete(is_old | (failures.c.ends_at < now))

    def keep_only(self, installations: Collection[int]) -> None:
        """The others are removed or suspended, so no success would ever end their failures."""
        self._delete(failures.c.installation.not_in([0, *installations]))

    def forget_unused(
        self, component: Component, kept: Collection[str], untried_for: float
    ) -> None:
        """Those of a model or an image that is no longer used, which no success would end."""
        before, row = self.database.now() - untried_for, failures.c
        self._delete(row.component == component, row.name.not_in(kept), row.last_seen <= before)

    def forget_models(self, kept: Collection[str], untried_for: float) -> None:
        self.forget_unused(Component.MODEL, kept, untried_for)
        before = self.database.now() - untried_for
        named = notes.c.name.in_([f"{MISSING_MODEL}{it}" for it in kept])
        unused = notes.c.name.startswith(MISSING_MODEL), ~named, notes.c.value <= before
        with self.database.write() as connection:
            connection.execute(delete(notes).where(*unused))

    def _add(self, new: Sequence[Failure], skew: float) -> None:
        insert = self.database.upsert(failures)
        old, given = failures.c, insert.excluded
        merged = insert.on_conflict_do_update(
            index_elements=failures.primary_key,
            set_={
                "since": case((old.ends_at <= given.since, given.since), else_=old.since),
                **{name: given[name] for name in ("detail", "last_seen", "ends_at")},
            },
            where=old.last_seen <= given.last_seen,
        )
        rows = [
            it.subject._asdict()
            | {"detail": it.detail, "since": it.since + skew, "last_seen": it.last_seen + skew}
            | {"ends_at": it.ends_at and it.ends_at + skew}
            for it in new
        ]
        with self.database.write() as connection:
            connection.execute(merged, rows)

    def _delete(self, *conditions: ColumnElement[bool]) -> None:
        with self.database.write() as connection:
            connection.execute(delete(failures).where(*conditions))


def _is_of(subject: Subject) -> ColumnElement[bool]:
    return and_(*(failures.c[name] == value for name, value in subject._asdict().items()))
