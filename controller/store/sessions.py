"""The dashboard's sessions, which every replica shares. Their content is encrypted."""

from dataclasses import dataclass

from sqlalchemy import bindparam, delete, insert, select, update

from controller.store.database import Database
from controller.store.schema import sessions

_GET = select(sessions.c.sealed).where(sessions.c.id == bindparam("id"))


@dataclass(frozen=True)
class StoredSessions:
    database: Database

    def add(self, session_id: str, account: int | None, expires_at: float, sealed: str) -> None:
        row = {"id": session_id, "account": account, "expires_at": expires_at, "sealed": sealed}
        with self.database.write() as connection:
            connection.execute(insert(sessions), row)

    def get(self, session_id: str) -> str | None:
        sealed: str | None = self.database.scalar(_GET, {"id": session_id})
        return sealed

    def replace(self, session_id: str, sealed: str) -> bool:
        """False if the session has ended meanwhile, and then it stays ended."""
        change = update(sessions).where(sessions.c.id == session_id).values(sealed=sealed)
        with self.database.write() as connection:
            return bool(connection.execute(change).rowcount)

    def end(self, session_id: str) -> None:
        with self.database.write() as connection:
            connection.execute(delete(sessions).where(sessions.c.id == session_id))

    def end_all_of(self, account: int) -> None:
        with self.database.write() as connection:
            connection.execute(delete(sessions).where(sessions.c.account == account))

    def expire(self) -> None:
        with self.database.write() as connection:
            connection.execute(delete(sessions).where(sessions.c.expires_at <= self.database.now()))
