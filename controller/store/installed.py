"""Which repositories the App is installed on, and when it was removed from the others."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

from sqlalchemy import ColumnElement, delete, select, update

from controller.domain.budget import SECONDS_PER_DAY
from controller.store.database import Database
from controller.store.names import note_names
from controller.store.schema import installations, installed, open_pulls

_IS_PRESENT = installed.c.removed_at.is_(None)


@dataclass(frozen=True)
class Installed:
    """Its answers are names by repository id."""

    database: Database

    def note_active(self) -> None:
        """Adds those that events have told of, but no listing yet."""
        columns = open_pulls.c.repository_id, open_pulls.c.repository, open_pulls.c.installation
        is_new = open_pulls.c.repository_id.not_in(select(installed.c.repository_id))
        new = self.database.upsert(installed).from_select(
            ["repository_id", "name", "installation"], select(*columns).where(is_new).distinct()
        )
        with self.database.write() as connection:
            connection.execute(new.on_conflict_do_nothing())

    def note_listed(self, installation: int, listed: Mapping[int, str]) -> dict[int, str]:
        """Returns those that the installation had, and that this listing lacks."""
        known = self._names(_IS_PRESENT, installed.c.installation == installation)
        changed = dict(sorted(listed.items() - known.items()))
        rows = [
            {"repository_id": it, "name": name, "installation": installation, "removed_at": None}
            for it, name in changed.items()
        ]
        if rows:
            with self.database.write() as connection:
                connection.execute(self.database.replacing(installed), rows)
                note_names(self.database, connection, changed)
        return {it: name for it, name in known.items() if it not in listed}

    def note_accounts(self, accounts: Mapping[int, str]) -> None:
        """Whose each installation is."""
        insert = self.database.upsert(installations)
        named = insert.on_conflict_do_update(
            index_elements=[installations.c.id], set_={"account": insert.excluded.account}
        )
        with self.database.read() as connection:
            known = dict(
                connection.execute(select(installations.c.id, installations.c.account)).all()
            )
        changed = sorted(accounts.items() - known.items())
        if rows := [{"id": it, "account": name, "paused_until": 0} for it, name in changed]:
            with self.database.write() as connection:
                connection.execute(named, rows)

    def outside(self, installations: Collection[int]) -> dict[int, str]:
        return self._names(_IS_PRESENT, installed.c.installation.not_in(installations))

    def removed(self, days_ago: float = 0) -> dict[int, str]:
        horizon = self.database.now() - days_ago * SECONDS_PER_DAY
        return self._names(installed.c.removed_at <= horizon)

    def note_removed(self, repository_id: int) -> None:
        this = update(installed).where(installed.c.repository_id == repository_id, _IS_PRESENT)
        with self.database.write() as connection:
            connection.execute(this.values(removed_at=self.database.now()))
            connection.execute(
                delete(open_pulls).where(open_pulls.c.repository_id == repository_id)
            )

    def note_returned(self, repository_id: int) -> None:
        this = update(installed).where(installed.c.repository_id == repository_id)
        with self.database.write() as connection:
            connection.execute(this.values(removed_at=None))

    def _names(self, *conditions: ColumnElement[bool]) -> dict[int, str]:
        query = select(installed.c.repository_id, installed.c.name).where(*conditions)
        with self.database.read() as connection:
            return dict(connection.execute(query).all())
