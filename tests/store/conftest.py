from contextlib import closing

import pytest

from controller.store.database import Database
from controller.store.queue import Queue


@pytest.fixture
def database_url(tmp_path):
    return f"sqlite:///{tmp_path}/store.db"


@pytest.fixture
def database(database_url, clock):
    with closing(Database(database_url, clock)) as opened:
        opened.migrate()
        yield opened


@pytest.fixture
def queue(database):
    return Queue(database, lease_seconds=60)
