"""Erasures, on both databases."""

import json
from contextlib import closing

import pytest
from alembic import command
from alembic.config import Config
from sqlalchemy import insert, select, text

from controller.domain.audit import Entry, Kind
from controller.domain.pull_request import digest
from controller.domain.work import CommitKey, Intent, NotifyKey, PullKey, Work
from controller.store import forget, schema
from controller.store.audit import Origin
from controller.store.database import Database
from controller.store.store import Store

# An underscore is a wildcard in SQL, and one name begins with another.
NAMES = {1: "acme/a_i", 2: "acme/api", 3: "acme/a_i.js"}
TABLES = ("records", "previews", "held", "audit", "queue", "intents", "set_aside", "transcripts")
TABLES += ("lessons", "ended_holds", "finding_outcomes")


def held_row(name, number, **fields):
    blank = dict.fromkeys(("title", "url", "reason", "payload"), "")
    zero = dict.fromkeys(("installation", "priority", "created_at"), 0)
    return {"repository": name, "number": number, "decided": False, **blank, **zero, **fields}


def fill(store, repository_id, number):
    name = NAMES[repository_id]
    key, pull = PullKey(name, number), {"repository_id": repository_id, "number": number}
    calls = [Entry(Kind.MODEL_CALL, "Asked", transcript=it) for it in ("Shared", f"Of {key}")]
    store.audit.append(Origin(repository_id, name, number, "", ""), calls)
    asked = (Intent(kind="review", delivery="d"),)
    keys = key, key.at("review"), NotifyKey(str(key))
    store.queue.enqueue([Work(it, intents=asked if it == key else ()) for it in keys])
    store.poison.put(f"intent d for {key}", "unreadable", b"")
    with store.database.write() as connection:
        connection.execute(insert(schema.records), {**pull, "step": "review", "payload": "{}"})
        connection.execute(insert(schema.previews), {**pull, "check_name": "c", "payload": "{}"})
        connection.execute(insert(schema.held), held_row(name, id=str(key), **pull))
        outcome = {"finding": "f", "counted_in": "[]", "outcome": "open", "at": 0}
        connection.execute(insert(schema.finding_outcomes), pull | outcome)
        ended = held_row(name, id=str(key), at=0, **pull)
        connection.execute(insert(schema.ended_holds), ended)
        blank = dict.fromkeys(schema.lessons.c.keys(), "")
        connection.execute(insert(schema.lessons), blank | pull | {"url": str(key), "at": 0})


def contents(database):
    with database.read() as connection:
        rows = {it: connection.execute(select(schema.metadata.tables[it])).all() for it in TABLES}
    rows["audit"] = [it for it in rows["audit"] if it.kind != Kind.ERASURE]
    return {table: sorted(map(str, found)) for table, found in rows.items()}


@pytest.fixture
def store(database, clock):
    store = Store(database, [], 60, clock)
    for repository_id in (2, 3):
        fill(store, repository_id, 1)
    return store


def test_one_pull_request_or_one_repository_goes_and_nothing_else(store, database):
    without_repository = contents(database)
    fill(store, 1, 12)
    store.queue.enqueue([Work(CommitKey(NAMES[1], "a" * 40))])
    store.poison.put("GITHUB:7", "malformed", b'{"repository": {"full_name": "Acme/A_i"}}')
    without_pull = contents(database)
    fill(store, 1, 1)

    erasure = store.erasures.forget(store.erasures.scope(1, 1), "dana")
    assert contents(database) == without_pull
    assert erasure.removed == dict.fromkeys(TABLES, 1) | {"audit": 2, "queue": 3}
    store.erasures.forget(store.erasures.scope(1), "dana")
    assert contents(database) == without_repository
    assert [it.kind for it in store.audit.story(1, 1)] == [Kind.ERASURE] * 4

    for repository_id in (2, 3):
        assert store.audit.transcript(digest("Shared")) == "Shared"
        store.erasures.forget(store.erasures.scope(repository_id), "dana")
    assert contents(database) == {table: [] for table in TABLES}


def test_the_trail_stays_append_only_for_a_repository_that_was_forgotten(store, database):
    store.erasures.forget(store.erasures.scope(2), "dana")
    fill(store, 2, 1)
    permit = "INSERT INTO erasure_permits SELECT entry FROM erasures"
    wipe = "DELETE FROM audit" if database.is_sqlite else "TRUNCATE audit"
    for statements in (
        [wipe],
        ["DELETE FROM audit WHERE repository_id = 2 AND kind <> 'erasure'"],
        ["UPDATE audit SET text = '' WHERE repository_id = 2"],
        # Even an erasure reaches neither another repository nor its own record, and changes no row.
        [permit, "DELETE FROM audit WHERE repository_id = 3"],
        [permit, "DELETE FROM audit WHERE kind = 'erasure'"],
        [permit, "UPDATE audit SET text = '' WHERE repository_id = 2 AND kind <> 'erasure'"],
    ):
        with pytest.raises(Exception, match="append-only"), database.write() as connection:
            for statement in statements:
                connection.execute(text(statement))
    assert (len(store.audit.story(2, 1)), store.audit.tampering_allowed()) == (4, [])


def test_a_crash_after_any_batch_loses_no_count_and_leaves_no_row(store, database, monkeypatch):
    before = contents(database)
    for number in (1, 2, 3):
        fill(store, 1, number)
    monkeypatch.setattr(forget, "_BATCH", 2)
    monkeypatch.setattr(forget, "_REST_SECONDS", 0)
    take, crashes, has_removed = forget._Batch._take, 0, []

    def take_or_crash(batch, *arguments):
        rows = take(batch, *arguments)
        assert len(rows) <= 2
        if rows and has_removed and has_removed[0] is not batch:
            raise KeyboardInterrupt
        has_removed.extend([batch] if rows else [])
        return rows

    monkeypatch.setattr(forget._Batch, "_take", take_or_crash)
    while True:
        try:
            erasure = store.erasures.forget(store.erasures.scope(1), "dana")
            break
        except KeyboardInterrupt:
            crashes += 1
            has_removed.clear()
    assert crashes > 10
    assert contents(database) == before
    assert erasure.removed == dict.fromkeys(TABLES, 3) | {"audit": 6, "queue": 9}
    assert len(store.audit.story(1, 1)) == 2


def test_a_lost_lease_still_tells_what_it_did_unless_it_was_forgotten(store, clock):
    lease = store.queue.claim_key(PullKey(NAMES[2], 1))
    store.queue.hand_back(lease)

    def tell():
        entries, origin = [Entry(Kind.WRITE, "Late")], Origin(2, NAMES[2], 1, "", "")
        store.erasures.append_unless_forgotten(lease, forget.Erased(), origin, entries)
        return [it.text for it in store.audit.story(2, 1)].count("Late")

    assert tell() == 1
    store.erasures.forget(store.erasures.scope(2), "dana")
    assert tell() == 0


def test_what_an_earlier_release_stored_is_attributed(database_url, clock):
    config, shared = Config(), digest("Shared")
    config.set_main_option("script_location", "controller.store:migrations")
    with closing(Database(database_url, clock)) as database:
        with database.write() as connection:
            config.attributes["connection"] = connection
            command.upgrade(config, "0005")
            blank = dict.fromkeys(("delivery", "policy", "actor", "text"), "")
            for it in (1, 2):
                pull = {"repository_id": it, "number": 1}
                call = {"kind": "model-call", "details": json.dumps({"transcript": shared})}
                named = {"at": 0, "repository": NAMES[it]}
                connection.execute(insert(schema.audit), pull | blank | call | named)
                record = {"step": "review", "payload": json.dumps({"id": f"hold{it}"})}
                connection.execute(insert(schema.records), pull | record)
                connection.execute(insert(schema.held), held_row("acme/old", 1, id=f"hold{it}"))
            kept = {"digest": shared, "at": 0, "content": "Shared"}
            connection.execute(insert(schema.transcripts), kept)
        database.migrate()
        store = Store(database, [], 60, clock)
        store.installed.note_active()
        assert store.installed.outside([7]) == {1: NAMES[1], 2: NAMES[2]}
        removed = [store.erasures.forget(store.erasures.scope(it), "").removed for it in (1, 2)]
    each = {"audit": 1, "pulls": 1, "records": 1, "held": 1}
    assert removed == [each, each | {"transcripts": 1}]
