"""Behind a transaction pooler, a connection's next transaction may get another session."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from controller.domain.work import PullKey, Result, Work
from controller.store.database import Database
from controller.store.locks import Locks
from tests.harness.servers import PgBouncer


@pytest.fixture
def database_url(postgres):
    with PgBouncer(postgres) as pooler:
        yield pooler.new_database()


def test_statements_work_however_often_they_are_repeated(database, queue):
    locks = Locks(database)
    keys = {PullKey("acme/api", number) for number in range(1, 13)}
    # By default, psycopg prepares a statement that runs five times with no rollback between.
    for key in keys:
        queue.enqueue([Work(key)])
    leases = [queue.claim("validate") for _ in keys]
    assert {lease.work.key for lease in leases} == keys
    for lease in leases:
        with locks.holding(lease, "a commit"):
            database.time()
        queue.finish(lease, Result())
    assert queue.claim("validate") is None


def test_replicas_that_start_together_all_migrate(database_url):
    def start(_):
        with closing(Database(database_url)) as database:
            database.migrate()
            database.time()

    with ThreadPoolExecutor(3) as replicas:
        list(replicas.map(start, range(3)))
