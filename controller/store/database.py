"""Opens SQLite or PostgreSQL, and hides the few places where they differ."""

import sqlite3
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Any

from sqlalchemy import (
    URL,
    ColumnElement,
    Connection,
    Double,
    Engine,
    Executable,
    Table,
    bindparam,
    cast,
    column,
    create_engine,
    event,
    exc,
    func,
    inspect,
    make_url,
    select,
    table,
)
from sqlalchemy.dialects import postgresql, sqlite
from tenacity import retry, retry_if_exception_message, stop_after_delay, wait_fixed

from controller.domain.errors import InvalidConfiguration, Transient
from controller.network.deadline import Deadline
from controller.store.schema import notes

_WAIT_SECONDS = 4  # Twice this is still inside the ten seconds that GitHub gives a webhook.
_MIGRATION_SECONDS = 3_600  # It may rewrite a large table, or wait for a replica that does.
_MIGRATION_LOCK = 0x70756C6C
_MIGRATIONS = Path(__file__).with_name("migrations")  # Each file's name starts with its revision.
_REVISION = table("alembic_version", column("version_num"))


Transaction = Connection  # For callers that only pass one on.


class StoreUnavailable(Transient):
    pass


class Database:
    def __init__(self, url: str, clock: Callable[[], float] | None = None) -> None:
        """Without a clock, PostgreSQL keeps the time, so replicas need not agree on it."""
        address = _parse(url)
        self.is_sqlite = address.get_backend_name() == "sqlite"
        self._engine = _sqlite(address) if self.is_sqlite else _postgresql(address)
        self._clock = clock or (time.time if self.is_sqlite else None)
        self._writer = threading.Lock()
        self._synchronous = {True: "FULL", False: "NORMAL"}
        self._replacing: dict[Table, Executable] = {}

    def now(self) -> ColumnElement[float]:
        if self._clock:
            return bindparam(None, callable_=self._clock, type_=Double)  # Read as a statement runs.
        return cast(func.extract("epoch", func.statement_timestamp()), Double)

    def time(self) -> float:
        return float(self.scalar(select(self.now())))

    def upsert(self, table: Table) -> sqlite.Insert | postgresql.Insert:
        return sqlite.insert(table) if self.is_sqlite else postgresql.insert(table)

    def replacing(self, table: Table) -> Executable:
        """Inserts a whole row, over any that has its primary key."""
        if table not in self._replacing:
            insert = self.upsert(table)
            rest = {it.name: insert.excluded[it.name] for it in table.c if not it.primary_key}
            self._replacing[table] = insert.on_conflict_do_update(
                index_elements=table.primary_key, set_=rest
            )
        return self._replacing[table]

    @contextmanager
    def read(self) -> Iterator[Connection]:
        try:
            with self._engine.connect() as connection:
                yield connection
        except exc.IntegrityError:
            raise
        except (exc.DBAPIError, exc.TimeoutError, sqlite3.Error) as error:
            reason = str(getattr(error, "orig", error)).partition("\n")[0]
            raise StoreUnavailable(f"the database failed: {reason}") from error

    @contextmanager
    def write(self, *, flush: bool = True) -> Iterator[Connection]:
        """A transaction, which is on disk when the block ends.

        Without `flush`, SQLite leaves that to the next one, so a power cut can undo it. That suits
        leases and locks, whose holders all stop with the machine. PostgreSQL's do not.
        """
        with self._turn_to_write(), self.read() as connection, connection.begin():
            if self.is_sqlite:
                cursor = connection.connection.cursor()
                cursor.execute(f"PRAGMA synchronous={self._synchronous[flush]}")
                # A transaction that began by reading could not wait for the write lock later.
                cursor.execute("BEGIN IMMEDIATE")
            yield connection

    def scalar(self, query: Executable, values: Mapping[str, object] | None = None) -> Any:
        with self.read() as connection:
            return connection.scalar(query, values)

    def migrate(self) -> None:
        with self.write() as connection, Deadline(_MIGRATION_SECONDS):
            if not self.is_sqlite:
                connection.execute(select(func.pg_advisory_xact_lock(_MIGRATION_LOCK)))
            if not _is_up_to_date(connection):
                _upgrade(connection)
            born = self.upsert(notes).values(name="created_at", value=self.now())
            connection.execute(born.on_conflict_do_nothing())

    def close(self) -> None:
        self._engine.dispose()

    def _turn_to_write(self) -> AbstractContextManager[None]:
        return _held(self._writer) if self.is_sqlite else nullcontext()


def _is_up_to_date(connection: Connection) -> bool:
    """Asked without Alembic, which would add its import to the start of every command."""
    if not inspect(connection).has_table(_REVISION.name):
        return False
    newest = max(file.name.partition("_")[0] for file in _MIGRATIONS.glob("versions/[0-9]*.py"))
    return bool(connection.scalar(select(_REVISION)) == newest)


def _upgrade(connection: Connection) -> None:
    from alembic import command
    from alembic.config import Config
    from alembic.util import CommandError

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", "controller.store:migrations")
    try:
        command.upgrade(config, "head")
    except CommandError as error:
        reason = f"a newer pullwarden wrote this database; upgrade to use it ({error})"
        raise InvalidConfiguration(reason) from error


@contextmanager
def _held(lock: threading.Lock) -> Iterator[None]:
    """SQLite makes a waiting writer sleep and poll; a lock wakes it at once."""
    if not lock.acquire(timeout=_WAIT_SECONDS):
        raise StoreUnavailable("the database is busy")
    try:
        yield
    finally:
        lock.release()


def _parse(url: str) -> URL:
    problem = InvalidConfiguration("DATABASE_URL should be sqlite:///FILE or postgresql://…")
    try:
        address = make_url(url)
    except (exc.ArgumentError, ValueError):
        raise problem from None
    if address.get_backend_name() in ("postgres", "postgresql"):
        return address.set(drivername="postgresql+psycopg")
    if address.drivername != "sqlite" or address.database in (None, "", ":memory:"):
        raise problem
    return address


def _sqlite(address: URL) -> Engine:
    file = Path(str(address.database)).expanduser()
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InvalidConfiguration(f"DATABASE_URL: {error}") from error
    engine = create_engine(
        address.set(database=str(file)),
        connect_args={"timeout": _WAIT_SECONDS, "isolation_level": None},
        max_overflow=-1,
        pool_use_lifo=True,  # A connection drops its cached pages once another has written.
        hide_parameters=True,
    )

    @event.listens_for(engine, "do_connect")
    def create_privately(*_: object) -> None:
        """It will hold undisclosed vulnerabilities. SQLite itself names any other trouble."""
        with suppress(OSError):
            file.touch(mode=0o600, exist_ok=False)

    @event.listens_for(engine, "connect")
    def prepare(connection: Any, _record: object) -> None:
        _use_write_ahead_log(connection)

    return engine


@retry(
    retry=retry_if_exception_message("database is locked"),
    wait=wait_fixed(0.05),
    stop=stop_after_delay(_WAIT_SECONDS),
    reraise=True,
)
def _use_write_ahead_log(connection: sqlite3.Connection) -> None:
    """Two processes may start on a new file together, and SQLite does not wait for this lock."""
    connection.execute("PRAGMA journal_mode=WAL")


def _postgresql(address: URL) -> Engine:
    from controller.store.postgresql import BoundedConnection  # SQLite's users never load psycopg.

    engine = create_engine(
        address,
        # Behind PgBouncer, each transaction may get another session. So nothing may live in one:
        # no prepared statement, setting, start-up option or session lock.
        connect_args={"connect_timeout": _WAIT_SECONDS, "prepare_threshold": None},
        pool_size=10,
        pool_timeout=_WAIT_SECONDS,
        pool_pre_ping=True,
        hide_parameters=True,
    )

    @event.listens_for(engine, "do_connect")
    def connect(_dialect: object, _record: object, arguments: Any, options: Any) -> Any:
        return BoundedConnection.connect(*arguments, **options)

    return engine
