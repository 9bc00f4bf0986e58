"""What retention prunes and what it leaves, on both databases."""

from contextlib import closing

import pytest
from alembic import command
from alembic.config import Config
from sqlalchemy import delete, insert, select

from controller.domain.audit import Entry, Kind
from controller.domain.work import PullKey, Work
from controller.store import audit, retention, schema
from controller.store.audit import Origin
from controller.store.database import Database
from controller.store.store import Store

from .test_forget import NAMES, contents, fill, held_row

DAY = 86_400


def numbers_in(database, table, *conditions):
    with database.read() as connection:
        return set(connection.scalars(select(table.c.number).where(*conditions)))


def say(store, number):
    store.audit.append(Origin(1, NAMES[1], number, "", ""), [Entry(Kind.DECISION, "Said")])


@pytest.fixture
def store(database, clock):
    """Five closed pull requests, with nothing held or queued."""
    store = Store(database, ["validate", "review"], 60, clock)
    store.installed.note_listed(7, {1: NAMES[1]})
    for number in range(1, 6):
        fill(store, 1, number)
    closed = [{"repository_id": 1, "number": it, "at": clock() + it} for it in range(1, 6)]
    with database.write() as connection:
        connection.execute(insert(schema.closed_pulls), closed)
        for table in (schema.held, schema.queue):
            connection.execute(delete(table))
    return store


def test_only_the_history_of_quiet_pull_requests_goes(store, database, clock):
    store.queue.enqueue([Work(PullKey(NAMES[1], 2, "review"))])
    with database.write() as connection:
        connection.execute(insert(schema.held), held_row(NAMES[1], 3, id="h", repository_id=1))
    clock.advance(31 * DAY)
    say(store, 4)
    before = contents(database)

    assert [store.retention.prune(30), store.retention.prune(30)] == [2, 0]
    for table in (schema.records, schema.ended_holds):
        assert numbers_in(database, table) == {2, 3, 4}
    assert numbers_in(database, schema.audit, schema.audit.c.kind != Kind.ERASURE) == {2, 3, 4}
    after = contents(database)
    pruned = {"records", "ended_holds", "finding_outcomes", "audit", "transcripts"}
    assert {it for it in before if before[it] != after[it]} == pruned
    assert len(after["transcripts"]) == 4  # Theirs, and the one that all five shared.
    assert store.audit.tampering_allowed() == []


def test_one_sweep_prunes_a_batch_and_the_oldest_first(store, database, clock, monkeypatch):
    monkeypatch.setattr(retention, "_PER_SWEEP", 2)
    clock.advance(2 * DAY)
    assert (store.retention.prune(1), numbers_in(database, schema.records)) == (2, {3, 4, 5})


def test_transcripts_expire_in_batches(store, database, clock, monkeypatch):
    monkeypatch.setattr(audit, "_EXPIRED_AT_ONCE", 2)
    clock.advance(2 * DAY)
    store.audit.expire_transcripts(1)
    assert (contents(database)["transcripts"], numbers_in(database, schema.transcript_uses)) == (
        [],
        set(),
    )


def test_the_upgrade_finds_those_that_closed_before_it(database_url, clock):
    with closing(Database(database_url, clock)) as database:
        store = Store(database, [], 60, clock)
        with database.write() as connection:
            config = Config(attributes={"connection": connection})
            config.set_main_option("script_location", "controller.store:migrations")
            command.upgrade(config, "0007")
            covered = {"id": 1, "name": NAMES[1], "installation": 7, "since": 0}
            connection.execute(insert(schema.repositories), covered)
            still_open = {
                "repository_id": 1,
                "number": 2,
                "repository": NAMES[1],
                "installation": 7,
            }
            connection.execute(
                insert(schema.open_pulls), {**still_open, "head_sha": "", "watch": "{}"}
            )
        for number in (0, 1, 2):
            say(store, number)
        database.migrate()
        assert numbers_in(database, schema.closed_pulls) == {1}
