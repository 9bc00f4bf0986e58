"""Whose key is claimed next, and what a claim costs."""

import pytest
from sqlalchemy import event, text

from controller.domain.fairness import AtLimit
from controller.domain.work import CommitKey, PullKey, Result, Work
from controller.store.inventory import Inventory
from controller.store.queue import Queue


def keys(repository, installation, count, start=1):
    return [Work(PullKey(repository, it), installation) for it in range(start, start + count)]


def fill(queue, workers):
    """What a step's workers hold if none of them ever finishes."""
    running = []
    while len(running) < workers:
        if not (lease := queue.claim("validate", AtLimit.among(running, workers))):
            break
        running.append(lease.work)
    return [it.key.repository for it in running]


@pytest.fixture
def cover(database, queue):
    return lambda installation, names: Inventory(database, queue).cover(installation, names, 0)


@pytest.mark.parametrize(("workers", "share"), [(1, 1), (2, 1), (4, 3), (8, 6)])
def test_a_repository_leaves_workers_for_the_others(queue, cover, workers, share):
    cover(1, {1: "acme/api", 2: "acme/api2"})
    queue.enqueue([*keys("acme/api", 1, 9), Work(CommitKey("acme/api", "f" * 40), 1)])
    assert fill(queue, workers) == ["acme/api"] * share


def test_the_workers_that_it_leaves_go_to_a_later_key(queue, cover, clock):
    cover(1, {1: "acme/api", 2: "acme/api2"})
    queue.enqueue(keys("acme/api", 1, 9))
    clock.advance(1)
    queue.enqueue(keys("acme/api2", 1, 9))
    assert fill(queue, 8) == ["acme/api"] * 6 + ["acme/api2"] * 2


def test_an_installation_leaves_a_worker_for_the_others(queue, cover):
    cover(1, {1: "acme/api", 2: "acme/web"})
    cover(2, {3: "other/api"})
    queue.enqueue([*keys("acme/api", 1, 5), *keys("acme/web", 1, 5)])
    assert len(fill(queue, 8)) == 7


def test_no_worker_idles_where_there_is_no_one_else(queue, cover):
    cover(1, {1: "acme/api"})
    queue.enqueue(keys("acme/api", 1, 9))
    assert len(fill(queue, 8)) == 8


def effort(database, action):
    """SQLite's instructions, or the rows that PostgreSQL reads: unlike time, they repeat."""
    engine, counts = database._engine, []
    read = text(
        "SELECT sum(pg_stat_get_xact_tuples_returned(oid)) FROM pg_class WHERE relname ~ '^queue'"
    )

    def before(connection, *_):
        raw = connection.connection.driver_connection
        if database.is_sqlite:
            raw.set_progress_handler(lambda: counts.append(1), 1)
        else:
            counts.append(-raw.execute(str(read)).fetchone()[0])

    def after(connection, *_):
        if not database.is_sqlite:
            counts.append(connection.connection.driver_connection.execute(str(read)).fetchone()[0])

    listeners = {"before_cursor_execute": before, "after_cursor_execute": after}
    for name, listener in listeners.items():
        event.listen(engine, name, listener)
    action()
    for name, listener in listeners.items():
        event.remove(engine, name, listener)
    total = int(sum(counts))
    engine.dispose()
    return total


def test_a_rate_limited_queue_does_not_slow_a_claim(database, queue):
    def claim_past(waiting, start):
        queue.enqueue([*keys("acme/api", 1, waiting, start), *keys("other/api", 2, 1)])
        with database.write() as connection:
            connection.execute(text("ANALYZE"))
        return effort(database, claim_until_idle)

    def claim_until_idle():
        queue.finish(queue.claim("validate"), Result())
        assert queue.claim("validate") is None

    queue.enqueue(keys("acme/api", 1, 1))
    queue.pause(queue.claim("validate"), 1, 3_600)
    few, many = claim_past(500, 2), claim_past(2_500, 502)
    assert 0 < many < few * 1.5


def test_a_poll_wakes_only_the_steps_with_a_due_key(database, queue):
    names = ["answer", "ci", "review", "validate"]
    Queue(database).enqueue([Work(PullKey("acme/api", 1, it), 1) for it in names[1:]])
    queue.finish(queue.claim("review"), Result(again_in=60))
    queue._arrivals.clear()
    queue.poll(names)
    assert list(queue._arrivals) in (["ci", "validate"], ["validate", "ci"])


@pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
def test_an_event_is_flushed_to_disk_even_after_a_claim_that_was_not(database, queue):
    def is_flushed():
        return database.scalar(text("PRAGMA synchronous")) == 2

    for number in (1, 2):
        queue.enqueue(keys("acme/api", 1, 1, number))
        assert is_flushed()
        assert queue.claim("validate") and not is_flushed()
