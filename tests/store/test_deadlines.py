"""PostgreSQL keeps a statement waiting, directly and behind PgBouncer."""

import signal
from contextlib import closing

import pytest
from sqlalchemy import text

from controller.store import postgresql
from controller.store.database import Database, StoreUnavailable
from tests.harness.process import eventually
from tests.harness.servers import PgBouncer

LOCK = text("SELECT pg_advisory_xact_lock(1)")
WAITING = text("SELECT count(*) FROM pg_locks WHERE NOT granted")


@pytest.fixture
def pooler(postgres):
    with PgBouncer(postgres) as server:
        yield server


@pytest.mark.timeout(60)
@pytest.mark.parametrize("server", ["postgres", "pooler"])
def test_a_wait_for_a_lock_ends_on_the_server_too(server, request, monkeypatch):
    url = request.getfixturevalue(server).new_database()
    with closing(Database(url)) as database, database.write() as holder:
        holder.execute(LOCK)
        with (
            pytest.raises(StoreUnavailable, match="did not answer"),
            database.write() as waiter,
            monkeypatch.context() as patch,
        ):
            patch.setattr(postgresql, "STATEMENT_SECONDS", 0.2)
            waiter.execute(LOCK)
        eventually(lambda: database.scalar(WAITING) == 0)


@pytest.mark.timeout(60)
def test_a_commit_to_a_silent_server_is_given_up(pooler, monkeypatch):
    with closing(Database(pooler.new_database())) as database:
        with (
            monkeypatch.context() as patch,
            pytest.raises(StoreUnavailable, match="did not answer"),
            database.write() as writer,
        ):
            writer.execute(LOCK)
            patch.setattr(postgresql, "STATEMENT_SECONDS", 0.2)
            patch.setattr(postgresql, "CANCEL_SECONDS", 0.1)
            pooler._process.send_signal(signal.SIGSTOP)
        pooler._process.send_signal(signal.SIGCONT)
        assert database.scalar(text("SELECT 1")) == 1
