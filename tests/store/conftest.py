from contextlib import closing

import pytest

from controller.store.database import Database
from controller.store.queue import Queue


@pytest.fixture(params=["sqlite", "postgresql"])
def database_url(request, tmp_path):
    """One suite holds both databases to the same behaviour."""
    if request.param == "postgresql":
        migrated = "database" in request.fixturenames
        return request.getfixturevalue("postgres").new_database(migrated=migrated)
    return f"sqlite:///{tmp_path}/store.db"


@pytest.fixture
def database(database_url, clock):
    with closing(Database(database_url, clock)) as opened:
        opened.migrate()
        yield opened


@pytest.fixture
def queue(database):
    return Queue(database, lease_seconds=60)
