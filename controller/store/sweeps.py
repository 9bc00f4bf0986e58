"""How far the sweep has come, and what it remembers of each repository. Replicas share it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from sqlalchemy import bindparam, select, update

from controller.domain.frozen import Frozen
from controller.store.database import Database
from controller.store.schema import repositories

_ROW = repositories.c
_UPDATE = update(repositories).where(_ROW.id == bindparam("which"))


class Memory(Frozen, frozen=True):
    """A *stamp* is cheap to read, and changes whenever something that is dear to read may have."""

    base_stamp: str = ""
    base: str = ""  # The digest of what was read from the default branch under that stamp.
    ci_stamp: str = ""  # Under it, the workflow runs held no news.


@dataclass
class DueRepository:
    id: int
    name: str
    default_branch: str
    pushed_at: str
    swept_at: float | None
    memory: Memory


@dataclass(frozen=True)
class Sweeps:
    database: Database

    def begin(self, installation: int, branches: Mapping[int, tuple[str, str]]) -> None:
        """Makes each repository due. `branches` has its default branch and its last push."""
        its = _ROW.installation == installation
        stored = select(_ROW.id, _ROW.default_branch, _ROW.pushed_at).where(its)
        with self.database.write() as connection:
            known = {it: (branch, pushed) for it, branch, pushed in connection.execute(stored)}
            changed = [
                {"which": it, "default_branch": branch, "pushed_at": pushed}
                for it, (branch, pushed) in sorted(branches.items() - known.items())
            ]
            if changed:
                connection.execute(_UPDATE, changed)
            connection.execute(update(repositories).where(its).values(sweep_due=True))

    def due(self, installation: int, limit: int) -> list[DueRepository]:
        """Longest unswept first, or a quota that runs out each time would strand the last ones."""
        query = (
            select(_ROW.id, _ROW.name, _ROW.default_branch, _ROW.pushed_at, _ROW.swept_at)
            .add_columns(_ROW.sweep_memory)
            .where(_ROW.installation == installation, _ROW.sweep_due)
            .order_by(_ROW.swept_at.nulls_first(), _ROW.pushed_at.desc(), _ROW.id)
            .limit(limit)
        )
        with self.database.read() as connection:
            return [
                DueRepository(
                    id_, name, branch, pushed, swept, Memory.model_validate_json(memory or "{}")
                )
                for id_, name, branch, pushed, swept, memory in connection.execute(query)
            ]

    def note_swept(self, swept: Iterable[DueRepository], at: float) -> None:
        done = {"sweep_due": False, "swept_at": at}
        rows = [
            {"which": it.id, "sweep_memory": it.memory.model_dump_json(), **done}
            for it in sorted(swept, key=lambda it: it.id)
        ]
        if rows:
            with self.database.write() as connection:
                connection.execute(_UPDATE, rows)
