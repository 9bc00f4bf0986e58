import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import text

from controller.domain.errors import InvalidConfiguration, LeaseLost
from controller.domain.work import (
    CommitKey,
    Intent,
    IntentKind,
    MergeGroupKey,
    PullKey,
    Result,
    SweepKey,
    Work,
)
from controller.store import locks, schema
from controller.store.database import Database
from controller.store.queue import Queue

VALIDATE = "validate"
MIGRATE = "import sys, controller.store.database as it; it.Database(sys.argv[1]).migrate()"


def work(number=1, installation=1, *intents):
    return Work(PullKey("acme/api", number), installation, "delivery", intents)


def drain(queue):
    return list(iter(lambda: queue.claim(VALIDATE), None))


def test_the_migrations_build_the_schema(database):
    database.migrate()
    with database.read() as connection:
        assert compare_metadata(MigrationContext.configure(connection), schema.metadata) == []


def test_a_database_from_a_later_release_is_refused(database):
    with database.write() as connection:
        connection.execute(text("UPDATE alembic_version SET version_num = '9999'"))
    with pytest.raises(InvalidConfiguration, match="newer pullwarden"):
        database.migrate()


@pytest.mark.parametrize(
    "key",
    [
        PullKey("a/b.c", 7, "autofix"),
        CommitKey("a/b", "f" * 40),
        MergeGroupKey("a/b", "f" * 40, 0),
        SweepKey("7"),
    ],
)
def test_each_kind_of_key_comes_back_as_it_went_in(queue, key):
    queue.enqueue([Work(key)])
    assert queue.claim(key.step).work.key == key


def test_duplicates_merge(queue):
    queue.enqueue([work(), work()])
    queue.enqueue([work(installation=0)])
    [lease] = drain(queue)
    assert lease.work == work()
    queue.finish(lease, Result())
    assert drain(queue) == []


def test_merged_deliveries_are_all_remembered_for_one_run(queue):
    for cause in "aba":
        queue.enqueue([replace(work(), causes=(cause,))])
    lease = queue.claim(VALIDATE)
    queue.enqueue([replace(work(), causes=("c",))])
    queue.finish(lease, Result())
    assert (lease.work.causes, queue.claim(VALIDATE).work.causes) == (("a", "b"), ("c",))


def test_enqueues_during_a_run_cause_exactly_one_more(queue):
    queue.enqueue([work()])
    lease = queue.claim(VALIDATE)
    for _ in range(5):
        queue.enqueue([work()])
    assert drain(queue) == []
    queue.finish(lease, Result())
    [again] = drain(queue)
    queue.finish(again, Result())
    assert drain(queue) == []


def test_racing_workers_never_share_a_key(queue):
    queue.enqueue([work(number, number % 3) for number in range(1, 101)])
    with ThreadPoolExecutor(8) as threads:
        claimed = [it.work.key.number for mine in threads.map(drain, [queue] * 8) for it in mine]
    assert sorted(claimed) == list(range(1, 101))


def test_a_failure_waits_but_news_does_not(queue, clock):
    queue.enqueue([work()])
    queue.fail(queue.claim(VALIDATE), "oops", retry_in=10)
    clock.advance(9)
    assert drain(queue) == []
    clock.advance(1)
    lease = queue.claim(VALIDATE)
    assert lease.tries == 2
    queue.enqueue([work()])
    queue.fail(lease, "oops", retry_in=None)
    assert queue.claim(VALIDATE).tries == 1


def test_a_dead_letter_stays_until_it_is_enqueued_again(queue, clock):
    queue.enqueue([work()])
    queue.fail(queue.claim(VALIDATE), "oops", retry_in=None)
    clock.advance(10**6)
    assert drain(queue) == []
    queue.enqueue([work()])
    assert len(drain(queue)) == 1


def test_a_lease_lasts_while_it_is_renewed_and_is_then_lost(queue, clock):
    queue.enqueue([work()])
    first = queue.claim(VALIDATE)
    clock.advance(50)
    queue.renew([first])
    clock.advance(50)
    assert drain(queue) == []
    clock.advance(11)
    assert queue.claim(VALIDATE).tries == 2
    with pytest.raises(LeaseLost):
        queue.finish(first, Result())


def test_a_pause_holds_one_installation_and_cannot_be_undercut(queue, clock):
    queue.enqueue([work(1), work(2)])
    first, second = drain(queue)
    queue.pause(first, 1, 60)
    queue.pause(second, 1, 5)
    queue.enqueue([work(1), work(3), work(4, installation=2)])
    clock.advance(59)
    assert [lease.work.key.number for lease in drain(queue)] == [4]
    clock.advance(1)
    assert [lease.tries for lease in drain(queue)] == [1, 1, 1]


def test_a_busy_installation_cannot_starve_another(queue, clock):
    queue.enqueue([work(number) for number in range(1, 50)])
    clock.advance(1)
    queue.enqueue([work(99, installation=2)])
    assert [lease.work.installation for lease in drain(queue)[:3]] == [1, 2, 1]


def test_an_intent_outlives_failure_and_is_used_once(queue):
    intent = Intent(delivery="d-1", kind=IntentKind.RERUN)
    queue.enqueue([work(1, 1, intent)] * 2)
    queue.fail(queue.claim(VALIDATE), "oops", retry_in=0)
    lease = queue.claim(VALIDATE)
    assert lease.work.intents == (intent,)
    queue.finish(lease, Result())
    queue.forget_old_intents()
    queue.enqueue([work(1, 1, intent)])
    assert queue.claim(VALIDATE).work.intents == ()


def test_a_lock_excludes_others_until_its_lease_lapses(database, queue, clock, monkeypatch):
    monkeypatch.setattr(locks, "_PATIENCE_SECONDS", 0)
    queue.enqueue([work(1), work(2)])
    (first, second), held = drain(queue), locks.Locks(database)
    with held.holding(first, "commit"):
        with pytest.raises(locks.LockBusy), held.holding(second, "commit"):
            pass
        clock.advance(61)
        with held.holding(second, "commit"), pytest.raises(LeaseLost):
            queue.finish(first, Result())


def test_background_work_yields_to_events_and_keeps_to_a_back_off(queue, clock):
    swept = [replace(work(number), background=True) for number in (1, 2)]
    queue.enqueue(swept)
    clock.advance(1)
    queue.enqueue([work(3), work(2)])
    leases = drain(queue)
    assert [lease.work.key.number for lease in leases] == [2, 3, 1]
    queue.fail(leases[0], "oops", retry_in=10)
    queue.fail(leases[2], "oops", retry_in=None)
    queue.enqueue(swept)
    assert [(lease.work.key.number, lease.tries) for lease in drain(queue)] == [(1, 10)]


def test_replicas_that_start_together_migrate_once(database_url):
    def start(_):
        return subprocess.run([sys.executable, "-c", MIGRATE, database_url]).returncode

    with ThreadPoolExecutor(3) as threads:
        assert list(threads.map(start, range(3))) == [0, 0, 0]


def test_without_an_injected_clock_the_database_keeps_the_time(database_url):
    with closing(Database(database_url)) as database:
        database.migrate()
        queue = Queue(database, lease_seconds=60)
        queue.enqueue([work()])
        queue.pause(queue.claim(VALIDATE), 1, 600)
        assert (drain(queue), 0 < queue.paused_for(1) <= 600) == ([], True)


def test_idle_workers_are_woken_only_while_work_is_left(queue, monkeypatch):
    queue.enqueue([work(1), work(2)])
    announced = []
    monkeypatch.setattr(queue, "announce", announced.extend)
    first = queue.claim(VALIDATE)
    assert announced == [VALIDATE]
    last = queue.claim(VALIDATE)
    queue.finish(first, Result())
    assert announced == [VALIDATE]
    queue.finish(last, Result(again_in=0))
    assert announced == [VALIDATE, VALIDATE]
